"""Looking at DAGs, and steering their schedules."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo
from typing import Any

from dag_parser.spec.errors import did_you_mean
from dag_parser.timetables import zone_named
from scheduler.actions import leader, typed
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import Refusal
from scheduler.rules.requests import SetPaused, SkipThrough
from scheduler.rules.schedule import Tick
from scheduler.store import dags, events, runs
from scheduler.store.dags import StoredDag


def require(found: Installation, dag_id: str) -> StoredDag:
    name = dag_id.strip()
    with found.database.read() as conn:
        stored = dags.load(conn, [dag_id, name]) if name.isprintable() else {}
        if dag := stored.get(dag_id) or stored.get(name):
            return dag
        hint = did_you_mean(name, dags.names(conn)) or " `dagbeat dags list` shows those there are."
    raise Refusal(f"There is no DAG {name!r}.{hint}")


def narrowed_to(found: Installation, dag_id: str | None) -> str | None:
    """The DAG that a listing is limited to. An empty name is a mistake, not all DAGs."""
    return None if dag_id is None else require(found, dag_id).head.dag_id


def require_live(dag: StoredDag) -> None:
    if dag.retired_at:
        raise Refusal(
            f"DAG {dag.head.dag_id!r} is no longer in its folder. Restore {dag.file} and ingest."
        )


def zone_of(dag: StoredDag) -> tzinfo:
    return zone_named(dag.head.timezone)


def zones(found: Installation, records: Iterable[Mapping[str, Any]]) -> dict[str, tzinfo]:
    """The zones of the DAGs that these records belong to."""
    with found.database.read() as conn:
        stored = dags.load(conn, {record["dag_id"] for record in records})
    return {dag_id: zone_of(dag) for dag_id, dag in stored.items()}


def overview(found: Installation, *, retired: bool) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        stored, last = dags.load(conn), runs.last_states(conn)
    now = found.clock.now()
    return [
        _summary(dag, now) | {"last_run_state": last.get(dag_id)}
        for dag_id, dag in sorted(stored.items())
        if retired or not dag.retired_at
    ]


def details(found: Installation, dag: StoredDag) -> dict[str, Any]:
    head = dag.head
    with found.database.read() as conn:
        version = dags.load_versions(conn, [dag.version_id])[dag.version_id]
        waiting = events.undelivered(conn, head.dag_id)
    return _summary(dag, found.clock.now()) | {
        "dialect": head.dialect,
        "start_date": head.start_date,
        "end_date": head.end_date,
        "catchup": head.clock and head.clock.catchup,
        "date_by": head.clock and head.clock.date_by,
        "max_active_runs": head.max_active_runs,
        "outlets": head.outlets,
        "waiting_events": waiting,
        "version": version.id,
        "version_created_at": version.created_at,
        "params": _params(version.spec.params),
        "tasks": [
            {name: getattr(task, name) for name in task.__struct_fields__}
            for task in version.spec.tasks
        ],
    }


def _params(schema: str | None) -> list[dict[str, Any]]:
    whole = json.loads(schema or "{}")
    return [
        {
            "name": name,
            "required": name in whole.get("required", ()) and "default" not in rules,
            "default": rules.get("default"),
            "schema": rules,
        }
        for name, rules in whole.get("properties", {}).items()
    ]


def _summary(dag: StoredDag, now: datetime) -> dict[str, Any]:
    head = dag.head
    coming = [] if dag.retired_at else _upcoming(dag, now, 1)
    return {
        "dag_id": head.dag_id,
        "description": head.description,
        "tags": head.tags,
        "schedule": head.schedule,
        "timezone": head.timezone,
        "paused": dag.paused_at is not None,
        "retired": dag.retired_at is not None,
        "next_tick": coming[0].at if coming else None,
        "source": dag.source,
        "file": dag.file,
        "load_error": dag.load_error,
    }


def next_ticks(found: Installation, dag: StoredDag, count: int) -> list[Tick]:
    return _upcoming(dag, found.clock.now(), count)


def _upcoming(dag: StoredDag, now: datetime, count: int) -> list[Tick]:
    if dag.schedule is None:
        return []
    cursor = dag.cursor
    first = dag.schedule.next_after(cursor.settled)
    carry = cursor.carry if first and first > now else None
    return dag.schedule.upcoming(max(now, cursor.settled or now), count, carry)


def set_paused(found: Installation, dag: StoredDag, paused: bool) -> None:
    leader.ask(found, SetPaused(dag.head.dag_id, paused))


def skip(found: Installation, dag: StoredDag, through: str) -> int:
    """Returns how many ticks were skipped."""
    at = typed.instant(through, "--through", zone_of(dag), end_of_day=True)
    skipped: int = leader.ask(found, SkipThrough(dag.head.dag_id, at, whoami()))
    return skipped
