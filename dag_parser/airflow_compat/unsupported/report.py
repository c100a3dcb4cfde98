"""Reports everything that a file imports and this environment lacks, even in code yet to run."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from dag_parser.airflow_compat import installed
from dag_parser.airflow_compat.import_hook import ShimModule, UnsupportedModule, unsupported_message
from dag_parser.airflow_compat.import_scanner import Use, scan_modules
from dag_parser.airflow_compat.name_lookup import name_locations, provider_path
from dag_parser.airflow_compat.name_table import SESSION_NAMES
from dag_parser.airflow_compat.providers.registry import DECORATORS
from dag_parser.airflow_compat.unsupported.distributions import distribution_for
from dag_parser.airflow_compat.unsupported.hints import hint_for
from dag_parser.sdk.definition.collector import FileWarning
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.sdk.orm_columns import NO_DATABASE
from dag_parser.spec.errors import did_you_mean

_CLASS = re.compile(r"[A-Z][^_]*")


class MissingProviders(LocatedError):
    """A file failed to load only because providers are missing, which pip can install."""


class _MissingName(NamedTuple):
    file: str
    use: Use
    fatal: bool  # the file needs it to load
    distribution: str | None  # the distribution that would supply it


def report(path: str, source: bytes, failure: Exception | None) -> list[FileWarning]:
    """Raise one `LocatedError` for all that keeps the file from loading, or return warnings.

    `failure` is what running the file raised. A name that only a task needs fails only that task.
    """
    found = list(_missing_names(path, source))
    if failure and (fatal := [each for each in found if each.fatal]):
        message = _message([each for each in found if each.fatal or each.distribution], path)
        if type(failure) is ModuleNotFoundError:
            message += f" Also install {failure.name!r}, or put it in the DAG folder."
        kind = MissingProviders if all(each.distribution for each in fatal) else LocatedError
        raise kind(message, fatal[0].file, fatal[0].use.line) from failure
    warnings = (FileWarning(each.file, each.use.line, _warning(each)) for each in found)
    return [*warnings, *_session_warnings(path, source)]


def _warning(absent: _MissingName) -> str:
    name = absent.use.name
    if absent.distribution:
        return f"This line will fail if it runs: {_provider_message(name)}"
    if absent.use.unused:
        unused = f"dagbeat does not support {name}, which this file imports and never uses."
        return f"{unused} Remove it.{_suggestion(name)}"
    return f"Code that uses this will fail: {unsupported_message(name)}"


def missing(path: str, source: bytes, failure: BaseException | None) -> list[str]:
    """Return the distributions to install for what the file and its local modules import."""
    found = {each.distribution for each in _missing_names(path, source)}
    cause = failure and (failure.__cause__ or failure)
    if isinstance(cause, ModuleNotFoundError) and (name := cause.name):  # perhaps in a library
        found.add(installed.missing_provider(provider_path(name)) or distribution_for(name))
    if failure:
        found |= {distribution_for(name) for name, _ in _failing_imports(path, source)}
    return sorted(filter(None, found))


def unknown_modules(path: str, source: bytes) -> list[str]:
    """Return the missing modules that the file needs to load, and whose distribution is unknown."""
    imports = _failing_imports(path, source)
    return sorted({absent for name, absent in imports if not distribution_for(name)})


def _failing_imports(path: str, source: bytes) -> Iterator[tuple[str, str]]:
    """Yield each name whose import fails, with the module at which it fails."""
    for module in scan_modules(path, source):
        for use in module.uses:
            if module.always_loaded and use.always_runs and (absent := _absent_part(use.name)):
                yield use.name, absent


def _absent_part(name: str) -> str | None:
    """Return the first missing module of a name, importing only namespace packages on the way."""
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


def _session_warnings(path: str, source: bytes) -> Iterator[FileWarning]:
    """Yield a warning for each module that uses a session of Airflow's metadata database."""
    for module in scan_modules(path, source):
        for use in module.uses:
            name = use.name.rpartition(".")[2]
            if name in SESSION_NAMES and use.name.startswith("airflow.") and not use.unused:
                message = f"A task that queries through {name} will fail. {NO_DATABASE}"
                yield FileWarning(module.path, use.line, message)
                break


def _suggestion(name: str) -> str:
    module, _, last = name.rpartition(".")
    return did_you_mean(last, name_locations()[module]) if module in name_locations() else ""


def _missing_names(path: str, source: bytes) -> Iterator[_MissingName]:
    for module in scan_modules(path, source):
        named: list[str] = []
        for use in module.uses:
            if use.optional or use.name.partition(".")[0] != "airflow":
                continue
            # Whether top-level code under an `if` runs is settled by running it.
            if use.conditional and not (use.in_function or use.used_late):
                continue
            if (name := _missing_prefix(use.name)) and not f"{name}.".startswith(tuple(named)):
                distribution, runs = _distribution(name), module.always_loaded and use.always_runs
                if distribution and use.conditional and not use.in_function:
                    continue
                named += [f"{name}."] if runs else []
                fatal = runs and bool(distribution or not use.used_late)
                yield _MissingName(module.path, use._replace(name=name), fatal, distribution)


def _distribution(name: str) -> str | None:
    *_, owner, last = name.split(".")
    if owner == "task" and last in DECORATORS:
        name = f"airflow.providers.{DECORATORS[last]}"
    return installed.missing_provider(provider_path(name))


def _provider_message(name: str) -> str:
    if (distribution := _distribution(name)) and ".task." in name:
        return f"@task.{name.rpartition('.')[2]} needs a provider: pip install {distribution}"
    return unsupported_message(name)


def _missing_prefix(name: str) -> str | None:
    """Return the name up to the class or function that is missing, or None if all of it exists."""
    provider = installed.provider_of(provider_path(name))
    if provider and installed.has_provider(provider):
        return None  # only importing the provider would tell, which may take seconds
    parts = name.split(".")
    found: object = import_module("airflow")
    for depth, part in enumerate(parts[1:], 2):
        if not isinstance(found, ShimModule):
            if parts[depth - 2] == "task" and part in DECORATORS:
                return ".".join(parts[:depth]) if _distribution(f"task.{part}") else None
            can_be_checked = isinstance(found, type) or parts[depth - 2] == "task"
            return ".".join(parts[:depth]) if can_be_checked and not hasattr(found, part) else None
        if not hasattr(found, part):
            end = next(
                (n for n in range(depth, len(parts)) if _CLASS.fullmatch(parts[n - 1])), None
            )
            return ".".join(parts[:end]).removesuffix(".*") if part != "*" else None
        found = getattr(found, part)
    return name if isinstance(found, UnsupportedModule) else None


def _message(found: list[_MissingName], path: str) -> str:
    distributions = " ".join(sorted({each.distribution for each in found if each.distribution}))
    by_hint: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for file, use, _, distribution in found:
        where = "line " if file == path else f"{os.path.basename(file)}:"
        hint = "" if distribution else hint_for(use.name)
        module, _dot, name = use.name.rpartition(".")
        by_hint[hint][module].append(f"{name} ({where}{use.line})")
    sentences = []
    for hint, modules in sorted(by_hint.items(), key=lambda item: not item[0]):
        named = "; ".join(f"{module}.{', '.join(names)}" for module, names in modules.items())
        sentences.append(
            f"Not supported: {named}. {hint}"
            if hint
            else f"Not installed: {named}. Run `pip install {distributions}`."
        )
    return " ".join(sentences)
