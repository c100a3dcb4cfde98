"""The README and every page under docs/, taken apart."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = [ROOT / "docs/tutorial.md", *sorted((ROOT / "docs/how-to").glob("*.md"))]
REFERENCE = sorted((ROOT / "docs/reference").glob("*.md"))
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks(*languages, pages=PAGES):
    return [
        Block(page, line, found[1], textwrap.dedent(found[2]))
        for page in pages
        for found in _FENCE.finditer(page.read_text())
        if found[1] in languages
        for line in [found.string.count("\n", 0, found.start()) + 1]
    ]


def prose(page):
    return _FENCE.sub("", page.read_text())


def spans(page):
    """What stands between backticks."""
    return re.findall(r"`([^`]+)`", prose(page))


def code(page):
    return "\n".join([*spans(page), *(body for _, body in _FENCE.findall(page.read_text()))])
