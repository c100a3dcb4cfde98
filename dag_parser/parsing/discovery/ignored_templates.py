"""Finds which ignored template files are in use, and so belong in a snapshot.

An ignored folder may hold a DAG's SQL, but it may also hold any amount of output.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dag_parser.parsing.discovery.ignore_files import IGNORE_FILES, Rule, ignoring_rule, read_rules
from dag_parser.project_paths import TEMPLATE_SUFFIXES
from dag_parser.spec.errors import DefinitionError

_QUOTED_NAME = (
    rf"""(?i)["']([^"'\n]{{1,300}}(?:{"|".join(map(re.escape, TEMPLATE_SUFFIXES))}))\\?["']"""
)
# As in {% include 'sql/' ~ name %}
_INCLUDED_FOLDER = (
    r"""\{%[-+]?\s*(?:include|import|from|extends)\s+\\?["']([^"'\n]*/)[^"'./]*["']"""
)


class IgnoreFiles:
    """The ignore files of a DAG folder, each read on first use."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[str, tuple[list[Rule], str | None]] = {}

    def hiding(self, path: str) -> str | None:
        """Return a file's outermost ignored folder, "" if only the file is ignored, or None."""
        rules, top = self._in(path[: path.rfind("/") + 1])
        return top or ("" if ignoring_rule(rules, path) else None)

    def _in(self, prefix: str) -> tuple[list[Rule], str | None]:
        if prefix not in self._known:
            rules, top = self._in(prefix[: prefix.rfind("/", 0, -1) + 1]) if prefix else ([], None)
            if prefix and not top and ignoring_rule(rules, prefix):
                top = prefix
            for name in () if top else IGNORE_FILES:
                with suppress(OSError, DefinitionError):  # the scan reports these
                    content = (self._folder / prefix / name).read_bytes()
                    rules = rules + read_rules(prefix + name, content)
            self._known[prefix] = rules, top
        return self._known[prefix]


class IgnoredTemplates:
    """An index of a folder's ignored templates, searched by how code refers to them."""

    def __init__(self) -> None:
        self.hidden_by: dict[str, str] = {}  # by path, as `IgnoreFiles.hiding` gives it
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, path: str, hidden_by: str) -> None:
        """Index a template, with its outermost ignored folder, or "" if only it is ignored."""
        self.hidden_by[path] = hidden_by
        self._by_name[posixpath.basename(path)].append(path)

    def named_in(self, content: bytes) -> Iterator[str]:
        """Yield the templates whose paths end in a name that this code or template quotes."""
        text = content.decode(errors="replace")
        for name in set(re.findall(_QUOTED_NAME, text)):
            ending = "/" + posixpath.normpath(name).rpartition("../")[2]
            alike = self._by_name.get(posixpath.basename(ending), ())
            yield from (path for path in alike if f"/{path}".endswith(ending))
        for folder in set(re.findall(_INCLUDED_FOLDER, text)):
            yield from (path for path in self.hidden_by if f"/{folder}" in f"/{path}")

    def searched_in(self, folder: str) -> Iterator[str]:
        """Yield the templates in a `template_searchpath` folder, outside its ignored subfolders."""
        prefix = f"{folder}/"
        for path, top in self.hidden_by.items():
            if path.startswith(prefix) and prefix.startswith(top):
                yield path
