"""`dags test`: loads a DAG file, and runs one of its DAGs."""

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
from scheduler.actions.dag_test.runner import LoadedDags, Runner, in_this_process, open_runner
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
    """Run a file's DAG. An installation is only read, for its values, dialects and interpreters."""
    path = Path(os.path.abspath(file))
    if not path.is_file():
        raise UserError(f"There is no file {file}. Name the .py file that defines the DAG.")
    text, marked = user_input.json_object(conf, "The conf", MAX_CONF_BYTES), read_pattern(pattern)
    with connect_if_exists(settings) as installation:
        folder, dialects, stored_python = _source_of(path, installation)
        values = StoredValues(installation.database) if installation else ValueSource()
        dialects |= {"*": dialect} if dialect else {}
        python = interpreter.chosen(python, stored_python)
        with (
            open_runner(folder, settings.clock, values) as runner,
            _loaded(runner, folder, path, dialects, python) as dags,
        ):
            head = _choose(dags.specs, dag_id, file).head
            at = None
            if logical_date is not None:
                at = user_input.instant(logical_date, "--logical-date", zone_named(head.timezone))
            try:
                return runner.run(dags, head.dag_id, at, text, marked, decode_xcoms=False)
            except BdbQuit:
                raise UserError("The run was ended from the debugger.") from None


def _source_of(
    path: Path, installation: Installation | None
) -> tuple[Path, dict[str, DialectName], str | None]:
    """Return the file's DAG folder, the stored dialects, and the folder's stored interpreter.

    The folder is the ingested one that the file lies in, or else a `dags` above it, or its parent.
    """
    folder = next((above for above in path.parents if above.name == "dags"), path.parent)
    if installation is None:
        return folder, {}, None
    with installation.database.read() as conn:
        ingested = list(map(Path, scratch.source_folders(conn)))
        folder = next((above for above in path.parents if above in ingested), folder)
        return folder, catalog.airflow_dialects(conn), catalog.interpreter_in(conn, str(folder))


@contextmanager
def _loaded(
    runner: Runner,
    folder: Path,
    path: Path,
    dialects: Mapping[str, DialectName],
    python: str | None,
) -> Iterator[LoadedDags]:
    if python or _has_own_scheduler(folder, path):
        python = python or sys.executable
        with subprocess_runner.started(python, folder, path, dialects) as child:
            specs = child.specs(runner)
            files = dict.fromkeys(specs, path.relative_to(folder).as_posix())
            yield LoadedDags(specs, files, child.perform)
    else:
        with restoring(vars(current)):
            current.supervisor = runner
            yield in_this_process(load(folder, path, dialects))


def _has_own_scheduler(folder: Path, path: Path) -> bool:
    """Whether the file could import a module `scheduler`. In this process, dagbeat's hides it."""
    search_path.set_dag_folder(str(folder))
    folders = [*search_path.extra_folders_for("scheduler"), str(path.parent)]
    spec = PathFinder.find_spec("scheduler", folders)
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
