"""Naming all of Airflow that a file uses and dagbeat lacks, even in code that has not run."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from dag_parser.airflow_names.modules import StandIn, homes, refusal
from dag_parser.airflow_names.reading import Use, modules_of, uses_in
from dag_parser.airflow_names.remedies import DATABASE, is_a_vendors, remedy_for
from dag_parser.airflow_names.table import QUERIES
from dag_parser.dynamic.harvest import Notice
from dag_parser.dynamic.places import PlacedError
from dag_parser.spec.errors import did_you_mean

_CLASS = re.compile(r"[A-Z][^_]*")


class _Lack(NamedTuple):
    file: str
    use: Use
    fatal: bool


def report(path: str, source: bytes, failure: Exception | None) -> list[Notice]:
    """Raises one `PlacedError` for all that is sure to fail, and returns warnings of what may.

    `failure` is what running the file raised.
    """
    lacks = list(_lacks(path, source))
    if fatal := [lack for lack in lacks if lack.fatal]:
        message = _message(fatal, path)
        if type(failure) is ModuleNotFoundError:
            message += f" Also install {failure.name!r}, or put it in the DAG folder."
        raise PlacedError(message, fatal[0].file, fatal[0].use.line) from failure
    idle = "dagbeat does not support {}, which this file imports and never uses. Remove it."
    return [
        Notice(path, use.line, idle.format(use.name) + _nearest(use.name))
        for use in _idle_lacks(source)
    ] + [
        Notice(file, use.line, f"This line will fail if it runs: {refusal(use.name)}")
        for file, use, _ in lacks
    ]


def _nearest(name: str) -> str:
    module, _, last = name.rpartition(".")
    return did_you_mean(last, homes()[module]) if module in homes() else ""


def without_idle_lacks(source: bytes) -> bytes | ast.Module:
    """The file, less its imports of what dagbeat lacks and it never uses."""
    if not (idle := {(use.name, use.line) for use in _idle_lacks(source)}):
        return source
    return _Dropping(idle).visit(ast.parse(source))  # type: ignore[no-any-return]


class _Dropping(ast.NodeTransformer):
    def __init__(self, imports: set[tuple[str, int]]) -> None:
        self._imports = imports

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.stmt:
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        node.names = [a for a in node.names if (prefix + a.name, a.lineno) not in self._imports]
        return node if node.names else ast.copy_location(ast.Pass(), node)

    visit_ImportFrom = visit_Import


def _idle_lacks(source: bytes) -> list[Use]:
    """For a DAG file only: another file may take from a shared module what that one imports."""
    return [
        use
        for use in uses_in(source)
        if use.idle
        and not use.excused
        and use.name.startswith("airflow.")
        and _lacking(use.name)
        and not is_a_vendors(use.name)
    ]


def _lacks(path: str, source: bytes) -> Iterator[_Lack]:
    idle = _idle_lacks(source)
    for module in modules_of(path, source):
        named: list[str] = []
        for use in module.uses:
            if use.excused or use.name.partition(".")[0] != "airflow":
                continue
            if module.path == path and use in idle:
                continue
            # Whether top-level code under an `if` runs is settled by running it.
            if use.conditional and not use.in_function:
                continue
            if (name := _lacking(use.name)) and not f"{name}.".startswith(tuple(named)):
                # A shared module may hold functions that only other files call.
                loaded = module.always_loaded and use.always_runs
                sure = loaded or (module.path == path and not use.conditional)
                named += [f"{name}."] if sure else []
                yield _Lack(module.path, use._replace(name=name), sure)


def _lacking(name: str) -> str | None:
    """The name, up to the class or function that is missing; None if it is there."""
    parts = name.split(".")
    found: object = import_module("airflow")
    for depth, part in enumerate(parts[1:], 2):
        if not isinstance(found, StandIn):
            is_asked = isinstance(found, type) or parts[depth - 2] == "task"
            is_query = f"{parts[depth - 2]}.{part}" in QUERIES
            lacking = is_query or (is_asked and not hasattr(found, part))
            return ".".join(parts[:depth]) if lacking else None
        if not hasattr(found, part):
            end = next(
                (n for n in range(depth, len(parts)) if _CLASS.fullmatch(parts[n - 1])), None
            )
            return ".".join(parts[:end]).removesuffix(".*") if part != "*" else None
        found = getattr(found, part)
    return None


def _message(lacks: list[_Lack], path: str) -> str:
    by_remedy: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for file, use, _ in lacks:
        where = "line " if file == path else f"{os.path.basename(file)}:"
        is_query = ".".join(use.name.split(".")[-2:]) in QUERIES
        remedy = DATABASE if is_query else remedy_for(use.name, homes())
        module, _dot, name = use.name.rpartition(".")
        by_remedy[remedy][module].append(f"{name} ({where}{use.line})")
    sentences = []
    for remedy, modules in by_remedy.items():
        named = "; ".join(f"{module}.{', '.join(names)}" for module, names in modules.items())
        sentences.append(f"Not supported: {named}. {remedy}")
    return " ".join(sentences)
