"""Naming all that a file imports and this environment lacks, even in code that has not run."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from dag_parser.airflow_compat import installed
from dag_parser.airflow_compat.import_hook import (
    Lacking,
    StandIn,
    name_locations,
    present_name,
    refusal,
)
from dag_parser.airflow_compat.import_scanner import Use, scan_modules
from dag_parser.airflow_compat.name_table import QUERIES
from dag_parser.airflow_compat.providers.registry import DECORATORS
from dag_parser.airflow_compat.unsupported.distributions import distribution_for
from dag_parser.airflow_compat.unsupported.hints import remedy_for
from dag_parser.sdk.definition.collector import FileWarning
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.sdk.orm_columns import NO_DATABASE
from dag_parser.spec.errors import did_you_mean

_CLASS = re.compile(r"[A-Z][^_]*")


class MissingProviders(LocatedError):
    """The file lacks nothing of Airflow's but providers, which can be installed."""


class _Lack(NamedTuple):
    file: str
    use: Use
    fatal: bool  # the file needs it to load
    distribution: str | None  # which would supply it


def report(path: str, source: bytes, failure: Exception | None) -> list[FileWarning]:
    """Raises one `PlacedError` for all that keeps the file from loading, or returns warnings.

    `failure` is what running the file raised. What only a task lacks fails only that task.
    """
    lacks = list(_lacks(path, source))
    if failure and (fatal := [lack for lack in lacks if lack.fatal]):
        message = _message([lack for lack in lacks if lack.fatal or lack.distribution], path)
        if type(failure) is ModuleNotFoundError:
            message += f" Also install {failure.name!r}, or put it in the DAG folder."
        kind = MissingProviders if all(lack.distribution for lack in fatal) else LocatedError
        raise kind(message, fatal[0].file, fatal[0].use.line) from failure
    warnings = (FileWarning(lack.file, lack.use.line, _warning(lack)) for lack in lacks)
    return [*warnings, *_queries(path, source)]


def _warning(lack: _Lack) -> str:
    name = lack.use.name
    if lack.distribution:
        return f"This line will fail if it runs: {_refusal(name)}"
    if lack.use.idle:
        unused = f"dagbeat does not support {name}, which this file imports and never uses."
        return f"{unused} Remove it.{_nearest(name)}"
    return f"Code that uses this will fail: {refusal(name)}"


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
    for module in scan_modules(path, source):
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


def _queries(path: str, source: bytes) -> Iterator[FileWarning]:
    """One warning for each module that uses a session of Airflow's metadata database."""
    for module in scan_modules(path, source):
        for use in module.uses:
            name = use.name.rpartition(".")[2]
            if name in QUERIES and use.name.startswith("airflow.") and not use.idle:
                message = f"A task that queries through {name} will fail. {NO_DATABASE}"
                yield FileWarning(module.path, use.line, message)
                break


def _nearest(name: str) -> str:
    module, _, last = name.rpartition(".")
    return did_you_mean(last, name_locations()[module]) if module in name_locations() else ""


def _lacks(path: str, source: bytes) -> Iterator[_Lack]:
    for module in scan_modules(path, source):
        named: list[str] = []
        for use in module.uses:
            if use.excused or use.name.partition(".")[0] != "airflow":
                continue
            # Whether top-level code under an `if` runs is settled by running it.
            if use.conditional and not (use.in_function or use.late):
                continue
            if (name := _lacking(use.name)) and not f"{name}.".startswith(tuple(named)):
                distribution, runs = _distribution(name), module.always_loaded and use.always_runs
                if distribution and use.conditional and not use.in_function:
                    continue
                named += [f"{name}."] if runs else []
                fatal = runs and bool(distribution or not use.late)
                yield _Lack(module.path, use._replace(name=name), fatal, distribution)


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
    return name if isinstance(found, Lacking) else None


def _message(lacks: list[_Lack], path: str) -> str:
    distributions = " ".join(sorted({lack.distribution for lack in lacks if lack.distribution}))
    by_remedy: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for file, use, _, distribution in lacks:
        where = "line " if file == path else f"{os.path.basename(file)}:"
        remedy = "" if distribution else remedy_for(use.name, name_locations())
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
