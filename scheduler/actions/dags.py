"""Looking at DAGs, and steering their schedules."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any

from sqlalchemy import Connection

from dag_parser.spec.dag import DagHead, DagSpec
from dag_parser.spec.demand import StandingTrigger
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.triggers import CronSpec
from dag_parser.timetables import format_duration, zone_named
from scheduler.actions import leader, typed
from scheduler.actions import set_aside as set_aside_actions
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import Refusal
from scheduler.rules import cron_triggers, outlook
from scheduler.rules.requests import SetPaused, SkipThrough
from scheduler.rules.schedule import SCHEDULE, Schedule, Tick
from scheduler.rules.supply import DemandState
from scheduler.rules.wording import schedule_in_words
from scheduler.store import dags, demand, events, inbox, runs, set_aside, triggers, versions
from scheduler.store.dags import StoredDag
from scheduler.store.set_aside import Entry
from scheduler.store.triggers import TriggerRow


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
        rows, states = by_dag(triggers.load(conn)), demand.load(conn)
        shunned, aside = versions.shunned(conn), set_aside.by_dag(conn, stored.values())
    now = found.clock.now()
    return [
        _summary(
            dag,
            rows.get(dag_id, []),
            states.get(dag_id),
            dag_id in shunned,
            aside.get(dag_id, []),
            now,
        )
        | {"last_run_state": last.get(dag_id)}
        for dag_id, dag in sorted(stored.items())
        if retired or not dag.retired_at
    ]


def details(found: Installation, dag: StoredDag) -> dict[str, Any]:
    head = dag.head
    with found.database.read() as conn:
        aside = set_aside.by_dag(conn, [dag]).get(head.dag_id, [])
        version = current_version(conn, dag, aside)
        waiting = events.undelivered(conn, head.dag_id)
        rows = triggers.load(conn, [head.dag_id])
        state = demand.load(conn, [head.dag_id]).get(head.dag_id)
        rolled_back = head.dag_id in versions.shunned(conn)
    windows = (*(head.demand.windows if head.demand else ()), *(state.windows if state else ()))
    return _summary(dag, rows, state, rolled_back, aside, found.clock.now()) | {
        "windows": [window.name for window in windows],
        "freshness": state and state.succeeded and state.succeeded.at,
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


def current_version(conn: Connection, dag: StoredDag, aside: Sequence[Entry]) -> dags.Version:
    """Without tasks or files, if the DAG is set aside and its version cannot be read."""
    try:
        return dags.load_versions(conn, [dag.version_id])[dag.version_id]
    except (ValueError, LookupError):
        if not aside:
            raise
        at = dag.first_ingested_at
        return dags.Version(dag.version_id, DagSpec(dag.head), "", dag.file, {}, at, None)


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


def standing_of(head: DagHead, state: DemandState | None) -> StandingTrigger | None:
    """A command holds until the file says otherwise."""
    declared = head.demand.standing if head.demand else None
    return state.standing if state and state.declared == declared else declared


def standing_in_words(trigger: StandingTrigger) -> str:
    if trigger.kind == "wave":
        return "wave"
    return f"tide {format_duration(timedelta(seconds=trigger.limit))}"


def _summary(
    dag: StoredDag,
    rows: list[TriggerRow],
    state: DemandState | None,
    rolled_back: bool,
    aside: Sequence[Entry],
    now: datetime,
) -> dict[str, Any]:
    head = dag.head
    coming = [] if dag.retired_at else upcoming(dag, rows, now, 1, aside)
    standing = standing_of(head, state)
    return {
        "dag_id": head.dag_id,
        "description": head.description,
        "tags": head.tags,
        "schedule": head.schedule,
        "schedule_in_words": schedule_in_words(head),
        "triggers": [
            {"id": r.id, "kind": r.spec.kind, "on": r.spec.subject, "enabled": not r.off_reason}
            for r in rows
        ],
        "demand": standing and standing_in_words(standing),
        "timezone": head.timezone,
        "paused": dag.paused_at is not None,
        "retired": dag.retired_at is not None,
        "rolled_back": rolled_back,
        "set_aside": [set_aside_actions.summary(entry) for entry in aside],
        "next_tick": coming[0].at if coming else None,
        "source": dag.source,
        "file": dag.file,
        "load_error": dag.load_error,
    }


def next_ticks(found: Installation, dag: StoredDag, count: int) -> list[Tick]:
    with found.database.read() as conn:
        rows = triggers.load(conn, [dag.head.dag_id])
    return upcoming(dag, rows, found.clock.now(), count, set_aside_actions.entries_of(found, dag))


def by_dag(rows: Iterable[TriggerRow]) -> dict[str, list[TriggerRow]]:
    grouped: dict[str, list[TriggerRow]] = {}
    for row in rows:
        grouped.setdefault(row.dag_id, []).append(row)
    return grouped


def cron_schedules(head: DagHead, rows: Iterable[TriggerRow]) -> list[Schedule]:
    return [
        cron_triggers.schedule_of(row.spec, head, row.created_at)
        for row in rows
        if isinstance(row.spec, CronSpec) and not row.off_reason
    ]


def upcoming(
    dag: StoredDag,
    rows: Iterable[TriggerRow],
    now: datetime,
    count: int,
    aside: Sequence[Entry] = (),
) -> list[Tick]:
    def is_on(trigger_id: str) -> bool:
        return not any(entry.owner.covers(trigger_id) for entry in aside)

    crons = cron_schedules(dag.head, (row for row in rows if is_on(row.id)))
    return outlook.upcoming(
        dag.schedule if is_on(SCHEDULE) else None, dag.cursor, crons, now, count
    )


def set_paused(found: Installation, dag: StoredDag, paused: bool) -> None:
    leader.ask(found, SetPaused(dag.head.dag_id, paused))


def set_all_paused(found: Installation, names: Collection[str] | None, paused: bool) -> list[str]:
    """Those named, or else every live DAG. If a name is unknown, none changes."""
    if names is None:
        with found.database.read() as conn:
            ids = sorted(id_ for id_, dag in dags.load(conn).items() if not dag.retired_at)
    else:
        ids = list(dict.fromkeys(require(found, name).head.dag_id for name in names))
    if ids:
        with found.database.write() as conn:
            for dag_id in ids[:-1]:
                inbox.post(found.database, conn, SetPaused(dag_id, paused), found.clock.now())
        leader.ask(found, SetPaused(ids[-1], paused))  # the inbox is read in order
    return ids


def skip(found: Installation, dag: StoredDag, through: str) -> int:
    """Returns how many ticks were skipped."""
    at = typed.instant(through, "--through", zone_of(dag), end_of_day=True)
    skipped: int = leader.ask(found, SkipThrough(dag.head.dag_id, at, whoami()))
    return skipped
