"""Decides which Python files may define a DAG. No other file is ever executed."""

import ast
import re
import sys
import warnings
from collections import defaultdict
from functools import cache
from pathlib import PurePosixPath

from dag_parser.parsing.discovery.scanning import Scan

_IMPORT = re.compile(r"(?:\bfrom[ \t]+[\w.]+[ \t]+)?\bimport\b(?:[ \t]*\([^()]*\)|(?:\\\r?\n|.)*)")
# Not in the middle of a word such as "bandage", unless that is imported.
_DAG_WORD = re.compile(
    rb"D[Aa][Gg]|(?<![A-Za-z])dag|dags?(?![a-z])|^[ \t]*(?:from|import)\b.*dag", re.MULTILINE
)


def candidates(scan: Scan) -> set[str]:
    """Return the files that mention DAGs, or import a local module that does, even indirectly."""
    python = {
        path: content
        for path, content in scan.contents.items()
        if path.endswith(".py") and not path.startswith("../")
    }
    found = {path for path, content in python.items() if _mentions_dags(content)}

    # Building every file's syntax tree would cost more than the rest of an unchanged ingest.
    may_import = defaultdict(list)
    for path in python.keys() - found:
        statements = " ".join(_IMPORT.findall(python[path].decode(errors="replace")))
        for word in set(re.findall(r"\w+", statements)):
            may_import[word].append(path)
    imports = cache(lambda path: _imported_stems(path, python[path]))

    queue = list(found)
    while queue:
        stem = queue.pop().removesuffix(".py").removesuffix("/__init__")
        for path in may_import.get(stem.rpartition("/")[2], ()):
            if path not in found and ((stems := imports(path)) is None or stem in stems):
                found.add(path)
                queue.append(path)
    return found - scan.ignored


def _mentions_dags(content: bytes) -> bool:
    # Without its zero bytes, a file saved as UTF-16 is reported instead of overlooked.
    text = content.replace(b"\0", b"").replace(b"\r", b"\n")
    lower = text.lower()
    return b"airflow" in lower or (b"dag" in lower and bool(_DAG_WORD.search(text)))


def _imported_stems(path: str, content: bytes) -> set[str] | None:
    """Return where the file's imports could lie, such as `lib/sales`. None for a syntax error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    # Any folder above the file may be an import root, and relative imports start from one.
    roots = PurePosixPath(path).parents
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{'.' * node.level}{node.module or ''}.{alias.name}" for alias in node.names]
    return {
        str(root.joinpath(*parts[: depth + 1]))
        for parts in (name.split(".") for name in names)
        if parts[0] not in sys.stdlib_module_names  # which no local file hides
        for depth in range(len(parts))
        for root in roots
    }
