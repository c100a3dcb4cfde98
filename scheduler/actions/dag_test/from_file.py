"""`dags test`: loading a DAG file in the foreground, and running one of its DAGs."""

import os
import sys
from bdb import BdbQuit
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path

from dag_parser import interpreter
from dag_parser.airflow_compat import search_path
from dag_parser.parsing.parser.value_requests import ValueSource
from dag_parser.runtime.foreground import load, restoring
from dag_parser.sdk import current
from dag_parser.spec.dag import DagSpec
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.timetables import zone_named
from scheduler.actions import user_input
from scheduler.actions.dag_test import read_pattern, subprocess_runner
from scheduler.actions.dag_test.outcome import RunOutcome
from scheduler.actions.dag_test.runner import Loaded, Stage, in_this_process, staged
from scheduler.actions.ingest.stored_values import StoredValues
from scheduler.actions.installation import Installation, connect_if_exists
from scheduler.errors import UserError
from scheduler.settings import Settings
from scheduler.store.db import scratch
from scheduler.store.ingest import catalog


def test_file(
    settings: Settings,
    file: Path,
    dag_id: str | None,
    conf: str | bytes | None,
    logical_date: str | None,
    pattern: str | None,
    dialect: DialectName | None,
    python: str | None,
) -> RunOutcome:
    """An existing installation is only read. It lends its values, dialects and interpreters."""
    path = Path(os.path.abspath(file))
    if not path.is_file():
        raise UserError(f"There is no file {file}. Name the .py file that defines the DAG.")
    text, marked = user_input.json_object(conf, "The conf", MAX_CONF_BYTES), read_pattern(pattern)
    with connect_if_exists(settings) as lender:
        folder = _folder_of(path, lender)
        values = StoredValues(lender.database) if lender else ValueSource()
        dialects = _dialects(lender) | ({"*": dialect} if dialect else {})
        python = interpreter.chosen(python, _interpreter(folder, lender))
        with (
            staged(folder, settings.clock, values) as stage,
            _loaded(stage, folder, path, dialects, python) as dags,
        ):
            head = _choose(dags.specs, dag_id, file).head
            at = None
            if logical_date is not None:
                at = user_input.instant(logical_date, "--logical-date", zone_named(head.timezone))
            try:
                return stage.run(dags, head.dag_id, at, text, marked, decode_xcoms=False)
            except BdbQuit:
                raise UserError("The run was ended from the debugger.") from None


def _folder_of(path: Path, lender: Installation | None) -> Path:
    """What its imports start from: the ingested folder it lies in, or a `dags` above it."""
    ingested: list[Path] = []
    if lender:
        with lender.database.read() as conn:
            ingested = list(map(Path, scratch.source_folders(conn)))
    known = (folder for folder in path.parents if folder in ingested)
    named = (folder for folder in path.parents if folder.name == "dags")
    return next(known, None) or next(named, path.parent)


def _dialects(lender: Installation | None) -> dict[str, DialectName]:
    if lender is None:
        return {}
    with lender.database.read() as conn:
        return catalog.airflow_dialects(conn)


def _interpreter(folder: Path, lender: Installation | None) -> str | None:
    if lender is None:
        return None
    with lender.database.read() as conn:
        return catalog.interpreter_in(conn, str(folder))


@contextmanager
def _loaded(
    stage: Stage, folder: Path, path: Path, dialects: Mapping[str, DialectName], python: str | None
) -> Iterator[Loaded]:
    if python or _has_own_scheduler(folder, path):
        python = python or sys.executable
        with subprocess_runner.started(python, folder, path, dialects) as runner:
            specs = runner.specs(stage)
            files = dict.fromkeys(specs, path.relative_to(folder).as_posix())
            yield Loaded(specs, files, runner.perform)
    else:
        with restoring(vars(current)):
            current.supervisor = stage
            yield in_this_process(load(folder, path, dialects))


def _has_own_scheduler(folder: Path, path: Path) -> bool:
    """Whether the file could import a module `scheduler`. In this process, dagbeat's hides it."""
    search_path.set_dag_folder(str(folder))
    spec = PathFinder.find_spec(
        "scheduler", [*search_path.extra_folders_for("scheduler"), str(path.parent)]
    )
    return bool(spec and spec.origin)


def _choose(defined: Mapping[str, DagSpec], dag_id: str | None, file: Path) -> DagSpec:
    if not defined:
        raise UserError(f"{file} defines no DAG.")
    names = ", ".join(defined)
    if dag_id is None and len(defined) > 1:
        raise UserError(f"{file} defines several DAGs. Name one of them: {names}")
    name = next(iter(defined)) if dag_id is None else dag_id.strip()
    if name not in defined:
        hint = did_you_mean(name, defined) or f" It defines: {names}"
        raise UserError(f"{file} defines no DAG {name!r}.{hint}")
    return defined[name]
