"""`dags test`: loading a DAG file into this process, and running one of its DAGs."""

import os
from bdb import BdbQuit
from collections.abc import Mapping
from pathlib import Path

from dag_parser.dynamic import DAG, current
from dag_parser.loading.asking import Values
from dag_parser.loading.failures import from_exception
from dag_parser.loading.importing import import_file
from dag_parser.loading.places import Places
from dag_parser.loading.records import Problem
from dag_parser.running import log
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import MAX_CONF_BYTES
from scheduler.actions import typed
from scheduler.actions.file_values import StoredValues
from scheduler.actions.foreground import read_pattern
from scheduler.actions.foreground.borrowing import kept
from scheduler.actions.foreground.outcome import RunOutcome
from scheduler.actions.foreground.stage import staged
from scheduler.actions.installation import Installation, if_any
from scheduler.errors import Refusal
from scheduler.settings import Settings
from scheduler.store import catalog, scratch


def test_file(
    settings: Settings,
    file: Path,
    dag_id: str | None,
    conf: str | bytes | None,
    logical_date: str | None,
    pattern: str | None,
    dialect: DialectName | None,
) -> RunOutcome:
    """An existing installation lends its variables, connections and dialects, and is only read."""
    path = Path(os.path.abspath(file))
    if not path.is_file():
        raise Refusal(f"There is no file {file}. Name the .py file that defines the DAG.")
    text, marked = typed.json_object(conf, "The conf", MAX_CONF_BYTES), read_pattern(pattern)
    with if_any(settings) as lender:
        folder = _folder_of(path, lender)
        values = StoredValues(lender.database) if lender else Values()
        with kept(vars(current)), staged(folder, settings.clock, values) as stage:
            current.supervisor = stage
            defined = _load(folder, path, _dialects(lender) | ({"*": dialect} if dialect else {}))
            dag = _choose(defined, dag_id, file)
            at = None
            if logical_date is not None:
                at = typed.instant(logical_date, "--logical-date", dag.timezone)
            try:
                return stage.run(defined, dag.dag_id, at, text, marked)
            except BdbQuit:
                raise Refusal("The run was ended from the debugger.") from None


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


def _load(folder: Path, path: Path, dialects: Mapping[str, DialectName]) -> dict[str, DAG]:
    name, places = path.relative_to(folder).as_posix(), Places(str(folder))
    source = path.read_bytes()
    try:
        imported = import_file(folder, name, source, dialects)
        defined = {dag_id: imported.dags[dag_id] for dag_id in imported.specs}
    except (Exception, SystemExit) as error:
        raise Refusal(str(from_exception(places, name, error))) from None
    for file, line, message in imported.warnings:
        log.say(f"Warning: {Problem(places.below(file) or file, line, message)}")
    return defined


def _choose(defined: Mapping[str, DAG], dag_id: str | None, file: Path) -> DAG:
    if not defined:
        raise Refusal(f"{file} defines no DAG.")
    names = ", ".join(defined)
    if dag_id is None and len(defined) > 1:
        raise Refusal(f"{file} defines several DAGs. Name one of them: {names}")
    name = next(iter(defined)) if dag_id is None else dag_id.strip()
    if name not in defined:
        hint = did_you_mean(name, defined) or f" It defines: {names}"
        raise Refusal(f"{file} defines no DAG {name!r}.{hint}")
    return defined[name]
