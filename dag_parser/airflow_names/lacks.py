"""Naming all that a file imports and this environment lacks, even in code that has not run."""

import ast
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from dag_parser.airflow_names import installed
from dag_parser.airflow_names.modules import StandIn, homes, present_name, refusal
from dag_parser.airflow_names.packages import distribution_for
from dag_parser.airflow_names.providers import DECORATORS
from dag_parser.airflow_names.reading import Use, modules_of, uses_in
from dag_parser.airflow_names.remedies import remedy_for
from dag_parser.airflow_names.table import QUERIES
from dag_parser.dynamic.columns import NO_DATABASE
from dag_parser.dynamic.harvest import Notice
from dag_parser.dynamic.places import PlacedError
from dag_parser.spec.errors import did_you_mean

_CLASS = re.compile(r"[A-Z][^_]*")


class MissingProviders(PlacedError):
    """The file lacks nothing of Airflow's but providers, which can be installed."""


class _Lack(NamedTuple):
    file: str
    use: Use
    fatal: bool  # it runs whenever the file loads
    distribution: str | None  # which would supply it


def report(path: str, source: bytes, failure: Exception | None) -> list[Notice]:
    """Raises one `PlacedError` for all that keeps the file from loading, or returns warnings.

    `failure` is what running the file raised. What only a task lacks fails only that task.
    """
    lacks = list(_lacks(path, source))
    if failure and (fatal := [lack for lack in lacks if lack.fatal]):
        message = _message([lack for lack in lacks if lack.fatal or lack.file == path], path)
        if type(failure) is ModuleNotFoundError:
            message += f" Also install {failure.name!r}, or put it in the DAG folder."
        kind = MissingProviders if all(lack.distribution for lack in fatal) else PlacedError
        raise kind(message, fatal[0].file, fatal[0].use.line) from failure
    idle = "dagbeat does not support {}, which this file imports and never uses. Remove it."
    fails = "This line will fail if it runs: {}"
    return [
        *(
            Notice(path, use.line, idle.format(use.name) + _nearest(use.name))
            for use in _idle_lacks(source)
        ),
        *(Notice(file, use.line, fails.format(_refusal(use.name))) for file, use, *_ in lacks),
        *_queries(path, source),
    ]


def missing(path: str, source: bytes, failure: BaseException | None) -> list[str]:
    """The distributions to install for what the file and its local modules import."""
    found = {lack.distribution for lack in _lacks(path, source)}
    cause = failure and (failure.__cause__ or failure)
    if isinstance(cause, ModuleNotFoundError) and (name := cause.name):  # perhaps in a library
        found.add(installed.missing_provider(present_name(name)) or distribution_for(name))
    if failure:
        found |= {distribution_for(name) for name, _ in _failing_imports(path, source)}
    return sorted(filter(None, found))


def unknown_modules(path: str, source: bytes) -> list[str]:
    """The missing modules that the file needs as it loads, and whose distribution is not known."""
    imports = _failing_imports(path, source)
    return sorted({absent for name, absent in imports if not distribution_for(name)})


def _failing_imports(path: str, source: bytes) -> Iterator[tuple[str, str]]:
    """Each name that is imported, with the module at which that fails."""
    for module in modules_of(path, source):
        for use in module.uses:
            if module.always_loaded and use.always_runs and (absent := _absent_part(use.name)):
                yield use.name, absent


def _absent_part(name: str) -> str | None:
    """Imports nothing but namespace packages, such as `google`, which hold no code."""
    parts = name.split(".")
    if parts[0] in ("", "airflow") or parts[0] in sys.stdlib_module_names:
        return None
    for depth in range(1, len(parts) + 1):
        try:
            spec = find_spec(module := ".".join(parts[:depth]))
        except (ImportError, ValueError):
            return None  # something that is loaded already, and has no spec
        if spec is None or spec.origin:
            return None if spec else module
    return None


def _queries(path: str, source: bytes) -> Iterator[Notice]:
    """One warning for each module that uses a session of Airflow's metadata database."""
    for module in modules_of(path, source):
        for use in module.uses:
            name = use.name.rpartition(".")[2]
            if name in QUERIES and use.name.startswith("airflow.") and not use.idle:
                message = f"A task that queries through {name} will fail. {NO_DATABASE}"
                yield Notice(module.path, use.line, message)
                break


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
        and not _distribution(use.name)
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
                fatal = module.always_loaded and use.always_runs
                named += [f"{name}."] if fatal else []
                yield _Lack(module.path, use._replace(name=name), fatal, _distribution(name))


def _distribution(name: str) -> str | None:
    *_, owner, last = name.split(".")
    if owner == "task" and last in DECORATORS:
        name = f"airflow.providers.{DECORATORS[last]}"
    return installed.missing_provider(present_name(name))


def _refusal(name: str) -> str:
    if (distribution := _distribution(name)) and ".task." in name:
        return f"@task.{name.rpartition('.')[2]} needs a provider: pip install {distribution}"
    return refusal(name)


def _lacking(name: str) -> str | None:
    """The name, up to the class or function that is missing; None if it is there."""
    provider = installed.provider_of(present_name(name))
    if provider and installed.has_provider(provider):
        return None  # only importing it would tell, and that may take seconds
    parts = name.split(".")
    found: object = import_module("airflow")
    for depth, part in enumerate(parts[1:], 2):
        if not isinstance(found, StandIn):
            if parts[depth - 2] == "task" and part in DECORATORS:
                return ".".join(parts[:depth]) if _distribution(f"task.{part}") else None
            is_asked = isinstance(found, type) or parts[depth - 2] == "task"
            return ".".join(parts[:depth]) if is_asked and not hasattr(found, part) else None
        if not hasattr(found, part):
            end = next(
                (n for n in range(depth, len(parts)) if _CLASS.fullmatch(parts[n - 1])), None
            )
            return ".".join(parts[:end]).removesuffix(".*") if part != "*" else None
        found = getattr(found, part)
    return None


def _message(lacks: list[_Lack], path: str) -> str:
    distributions = " ".join(sorted({lack.distribution for lack in lacks if lack.distribution}))
    by_remedy: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for file, use, _, distribution in lacks:
        where = "line " if file == path else f"{os.path.basename(file)}:"
        remedy = "" if distribution else remedy_for(use.name, homes())
        module, _dot, name = use.name.rpartition(".")
        by_remedy[remedy][module].append(f"{name} ({where}{use.line})")
    sentences = []
    for remedy, modules in sorted(by_remedy.items(), key=lambda item: not item[0]):
        named = "; ".join(f"{module}.{', '.join(names)}" for module, names in modules.items())
        sentences.append(
            f"Not supported: {named}. {remedy}"
            if remedy
            else f"Not installed: {named}. Run `pip install {distributions}`."
        )
    return " ".join(sentences)
