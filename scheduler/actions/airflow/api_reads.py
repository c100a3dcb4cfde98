"""Reads runs, task instances, XComs, events and assets for the API that Airflow's clients call."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection

from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.task import TaskSpec
from scheduler.actions import attempt_details, runs
from scheduler.actions import dags as dag_actions
from scheduler.actions.installation import Installation
from scheduler.actions.operations import set_aside
from scheduler.errors import UserError
from scheduler.rules.schedules.schedule import Tick
from scheduler.store import airflow_api, triggers
from scheduler.store.airflow_api import Search
from scheduler.store.containment import set_aside as stored_aside
from scheduler.store.datasets import deliveries
from scheduler.store.db.batches import AnyRow
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag, Version
from scheduler.store.runs import dag_runs, health
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances
from scheduler.store.tasks.task_instances import AttemptRow

MAX_SORTED = 200_000  # task instances or XComs in one list, since no index gives their order


class Dag(NamedTuple):
    """A DAG with its current version and its next tick."""

    stored: StoredDag
    version: Version
    next_tick: Tick | None


class Run(NamedTuple):
    """A row of `find_runs`, with the run's version and its note."""

    row: AnyRow
    version: Version | None
    note: str | None


class TaskInstance(NamedTuple):
    """A row of `find_task_instances`, with what is stored elsewhere of it."""

    row: AnyRow
    version: Version | None
    spec: TaskSpec
    process: AnyRow | None  # of its last try
    note: str | None


class Event(NamedTuple):
    """A row of `find_events`, with the rows of `runs_given` for it."""

    row: AnyRow
    runs: list[AnyRow]


def all_dags(installation: Installation) -> list[StoredDag]:
    """Return every DAG, retired ones included, by id."""
    with installation.database.read() as conn:
        return [dag for _, dag in sorted(dags.load(conn).items())]


def last_run_states(installation: Installation) -> dict[str, str | None]:
    """Return the state of each DAG's latest run until that ends, then of the last to end."""
    with installation.database.read() as conn:
        latest, ended = dag_runs.latest_unfinished_states(conn), health.last_ended_states(conn)
    return {dag_id: state or ended.get(dag_id) for dag_id, state in latest.items()}


def describe_dags(installation: Installation, chosen: Sequence[StoredDag]) -> list[Dag]:
    """Add their versions and next ticks to these DAGs."""
    now, described = installation.clock.now(), []
    with installation.database.read() as conn:
        rows = dag_actions.triggers_by_dag(triggers.load(conn, [d.head.dag_id for d in chosen]))
        all_aside = stored_aside.by_dag(conn, chosen)
        for dag in chosen:
            own, aside = rows.get(dag.head.dag_id, []), all_aside.get(dag.head.dag_id, [])
            coming = [] if dag.retired_at else dag_actions.upcoming(dag, own, now, 1, aside)
            version = dag_actions.current_version(conn, dag, aside)
            described.append(Dag(dag, version, next(iter(coming), None)))
    return described


def require_run(installation: Installation, dag: StoredDag, run_id: str) -> RunRow:
    """Return the run with this id. Unlike `runs.require`, it takes no date and no `latest`."""
    return runs.require(installation, dag, set_aside.require_run(installation, dag, run_id))


def require_task(version: Version, task_id: str) -> TaskSpec:
    """Return a task of a version of a DAG, or refuse an unknown id."""
    for task in version.spec.tasks:
        if task.task_id == task_id:
            return task
    hint = did_you_mean(task_id, (task.task_id for task in version.spec.tasks))
    raise UserError(f"DAG {version.spec.head.dag_id!r} has no task {task_id!r}.{hint}")


def find_runs(installation: Installation, search: Search) -> tuple[list[Run], int]:
    """Return a page of runs, and how many there are in all."""
    with installation.database.read() as conn:
        rows, total = airflow_api.find_runs(conn, search)
        versions = dags.load_versions(conn, {row.version_id for row in rows} - {None})
        notes = airflow_api.notes(conn, [row.id for row in rows])
    found = [Run(r, versions.get(r.version_id), _note(notes, (r.id, None, None))) for r in rows]
    return found, total


def _note(notes: dict[Any, tuple[int, str]], *keys: object) -> str | None:
    return max((notes[key] for key in keys if key in notes), default=(0, ""))[1] or None


def _check_size(total: int, what: str) -> None:
    if total > MAX_SORTED:
        raise UserError(
            f"More than {MAX_SORTED:,} {what} match, which one list cannot take. "
            "Narrow it with a DAG, a run or a range of dates."
        )


def find_task_instances(
    installation: Installation, search: Search
) -> tuple[list[TaskInstance], int]:
    """Return a page of task instances, and how many there are in all."""
    with installation.database.read() as conn:
        rows, total = airflow_api.find_task_instances(conn, search, MAX_SORTED)
        _check_size(total, "task instances")
        versions = dags.load_versions(conn, {row.version_id for row in rows})
        notes, hosts = airflow_api.notes(conn, {r.run for r in rows}), airflow_api.hosts(conn, rows)
    specs = {(id_, t.task_id): t for id_, version in versions.items() for t in version.spec.tasks}
    found = [
        TaskInstance(
            row,
            versions.get(row.version_id),
            specs.get((row.version_id, row.task_id)) or TaskSpec(row.task_id, ""),
            hosts.get((row.run, row.task_id, row.map_index, row.try_number)),
            _note(notes, (row.run, row.task_id, row.map_index), (row.run, row.task_id, None)),
        )
        for row in rows
    ]
    return found, total


def tries_of(installation: Installation, task: TaskInstance) -> dict[int, AttemptRow]:
    """Return a task instance's attempts, by try number."""
    with installation.database.read() as conn:
        return _attempts(conn, task)


def _attempts(conn: Connection, task: TaskInstance) -> dict[int, AttemptRow]:
    return task_instances.attempts_of(conn, task.row.run, task.row.task_id, task.row.map_index)


def rendered_fields(installation: Installation, task: TaskInstance) -> dict[str, Any]:
    """Return the template fields of a task instance's last try."""
    with installation.database.read() as conn:
        attempt = _attempts(conn, task).get(task.row.try_number)
        return attempt_details.of_attempt(conn, attempt)["rendered_fields"] if attempt else {}


def find_xcoms(
    installation: Installation, search: Search, *, with_values: bool = False
) -> tuple[Sequence[AnyRow], int]:
    """Return a page of XComs, and how many there are in all."""
    with installation.database.read() as conn:
        rows, total = airflow_api.find_xcoms(conn, search, MAX_SORTED, with_values=with_values)
    _check_size(total, "XComs")
    return rows, total


def find_events(installation: Installation, search: Search) -> tuple[list[Event], int]:
    """Return a page of dataset events, and how many there are in all."""
    with installation.database.read() as conn:
        rows, total = airflow_api.find_events(conn, search)
        given = airflow_api.runs_given(conn, [row.id for row in rows])
    by_event: dict[int, dict[int, AnyRow]] = {row.id: {} for row in rows}
    for run in sorted(given, key=lambda run: (run.id, run.is_first)):
        by_event[run.event_id][run.id] = run
    return [Event(row, [*by_event[row.id].values()]) for row in rows], total


def consumed_ids(installation: Installation, run: RunRow) -> list[int]:
    """Return the ids of the events that a run was given."""
    with installation.database.read() as conn:
        return deliveries.consumed_ids(conn, [run.id])[run.id]


def first_and_last_events(
    installation: Installation, uris: Collection[str]
) -> dict[str, list[tuple[int, datetime]]]:
    """Return the id and the time of each dataset's first and last events."""
    with installation.database.read() as conn:
        return airflow_api.first_and_last_events(conn, uris)
