"""The `dagbeat` commands in the pages' shell blocks."""

import re
import shlex

from tests.docs.manual import PAGES, blocks


def shell_blocks(pages=PAGES):
    return blocks("", "sh", "bash", "console", pages=pages)


def commands(block):
    """The arguments of each, up to any pipe or redirection."""
    text = re.sub(r"\$\([^)]*\)", "output", block.text.replace("\\\n", " "))
    start = r"(?:^ *(?:\$ )?|[|&] +|ExecStart=)(?:\w+=\S+ +)*(?:\S*/)?dagbeat +(.*)"
    for rest in re.findall(start, text, re.MULTILINE):
        words = shlex.split(rest, comments=True)
        ends = [n for n, word in enumerate(words) if re.match(r"[|&<>]|2>", word)]
        yield words[: min(ends, default=None)]
