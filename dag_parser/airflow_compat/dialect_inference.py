"""Infers from a file's imports whether it is written for dagbeat, Airflow 2 or Airflow 3."""

import re
from itertools import takewhile

from dag_parser.airflow_compat import installed
from dag_parser.airflow_compat.import_scanner import Module, scan_modules, source_at
from dag_parser.sdk.definition.source_locations import is_installed, user_frames
from dag_parser.spec.dialects import DialectName

_AIRFLOW = re.compile(r"airflow(\.|$)")
# An import of something that makes DAGs, or of `*` from dagbeat's SDK.
_MAKES_DAGS = re.compile(r"(airflow|dag_parser)\.(.*\.)?(DAG|dag|asset)$|dag_parser\..*\*$")
# Imports and an argument that Airflow 3 would refuse.
_GONE_IN_3 = re.compile(r"airflow\.(contrib\.|utils\.dates\.|operators\.(dummy|\w+_operator)\b)")
_OLD_SCHEDULE = re.compile(rb"[(,]\s*schedule_interval\s*=")

# The last result, so that a file which makes a thousand DAGs is scanned once.
_last: tuple[object, DialectName] = (None, "dagbeat")


def is_airflow_3_path(name: str) -> bool:
    """Return whether the dotted name is one of Airflow 3's own import paths."""
    return f"{name}.".startswith(("airflow.sdk.", "airflow.providers.standard."))


def infer(path: str | None, source: bytes) -> DialectName:
    """Return the dialect of the DAG that is being made, judging by what its code imports.

    `path` and `source` are those of the DAG file that is being loaded. If `path` is None, as when
    a test imports the file, the nearest module on the stack is taken for the DAG file. The file
    that calls `DAG(...)` is scanned too, since it may be a DAG factory in an installed package.
    """
    global _last
    frames = list(user_frames())
    depth = len(list(takewhile(lambda frame: frame.f_code.co_name != "<module>", frames)))
    dag_file = path or frames[min(depth, len(frames) - 1)].f_code.co_filename
    caller = frames[0].f_code.co_filename
    key = (dag_file, source, caller)
    if path is None or _last[0] != key:
        modules = scan_modules(dag_file, source if path else source_at(dag_file))
        if all(module.path != caller for module in modules):
            modules += scan_modules(caller, source_at(caller))
        _last = (key, _dialect_of(modules))
    return _last[1]


def _dialect_of(modules: list[Module]) -> DialectName:
    for module in modules:
        # The nearest module that imports `DAG` decides, by the package that it takes it from.
        packages = {use.name.split(".")[0] for use in module.uses if _MAKES_DAGS.match(use.name)}
        if packages == {"dag_parser"}:
            return "dagbeat"
        if packages:
            break
    names = [use.name for module in modules for use in module.uses]
    if any(map(is_airflow_3_path, names)):
        # Code that supports both versions gets the one that is installed.
        return "airflow2" if installed.has_airflow_2() else "airflow3"
    if not any(map(_AIRFLOW.match, names)):
        return "dagbeat"
    # These imports suit both versions. Choose 3 only if the user has it, and it can run the code.
    if not installed.user_installed_airflow_3() or any(map(_GONE_IN_3.match, names)):
        return "airflow2"
    sources = (source_at(module.path) for module in modules if not is_installed(module.path))
    return "airflow2" if any(map(_OLD_SCHEDULE.search, sources)) else "airflow3"
