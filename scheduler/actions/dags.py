"""Looking at DAGs, and steering their schedules."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any

from sqlalchemy import Connection

from dag_parser.spec.dag import DagSettings, DagSpec
from dag_parser.spec.demand import StandingDemand
from dag_parser.spec.errors import Argument, did_you_mean
from dag_parser.timetables import format_duration, zone_named
from scheduler.actions import leader, user_input
from scheduler.actions import set_aside as set_aside_actions
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import UserError
from scheduler.rules.demand.graph import DemandState
from scheduler.rules.requests import SetPaused, SkipThrough
from scheduler.rules.schedules import tick_ranges
from scheduler.rules.schedules.descriptions import schedule_in_words
from scheduler.rules.schedules.schedule import SCHEDULE, Schedule, Tick
from scheduler.rules.triggers import cron_ticks
from scheduler.store import demand, triggers
from scheduler.store.containment import set_aside
from scheduler.store.containment.set_aside import Entry
from scheduler.store.datasets import deliveries
from scheduler.store.ingest import dags, versions
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.leadership import inbox
from scheduler.store.runs import dag_runs
from scheduler.store.triggers import TriggerRow


def require(installation: Installation, dag_id: str) -> StoredDag:
    name = dag_id.strip()
    with installation.database.read() as conn:
        stored = dags.load(conn, [dag_id, name]) if name.isprintable() else {}
        if dag := stored.get(dag_id) or stored.get(name):
            return dag
        hint = did_you_mean(name, dags.names(conn)) or " `dagbeat dags list` shows those there are."
    raise UserError(f"There is no DAG {name!r}.{hint}")


def require_filter(installation: Installation, dag_id: str | None) -> str | None:
    """The DAG that a listing is limited to. An empty name is a mistake, not all DAGs."""
    return None if dag_id is None else require(installation, dag_id).head.dag_id


def require_live(dag: StoredDag) -> None:
    if dag.retired_at:
        raise UserError(
            f"DAG {dag.head.dag_id!r} is no longer in its folder. Restore {dag.file} and ingest."
        )


def zone_of(dag: StoredDag) -> tzinfo:
    return zone_named(dag.head.timezone)


def zones(installation: Installation, records: Iterable[Mapping[str, Any]]) -> dict[str, tzinfo]:
    """The zones of the DAGs that these records belong to."""
    with installation.database.read() as conn:
        stored = dags.load(conn, {record["dag_id"] for record in records})
    return {dag_id: zone_of(dag) for dag_id, dag in stored.items()}


def overview(installation: Installation, *, retired: bool) -> list[dict[str, Any]]:
    with installation.database.read() as conn:
        stored, last = dags.load(conn), dag_runs.last_states(conn)
        rows, states = triggers_by_dag(triggers.load(conn)), demand.load(conn)
        shunned, aside = versions.rolled_back(conn), set_aside.by_dag(conn, stored.values())
    now = installation.clock.now()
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


def details(installation: Installation, dag: StoredDag) -> dict[str, Any]:
    head = dag.head
    with installation.database.read() as conn:
        aside = set_aside.by_dag(conn, [dag]).get(head.dag_id, [])
        version = current_version(conn, dag, aside)
        waiting = deliveries.undelivered(conn, head.dag_id)
        rows = triggers.load(conn, [head.dag_id])
        state = demand.load(conn, [head.dag_id]).get(head.dag_id)
        rolled_back = head.dag_id in versions.rolled_back(conn)
    windows = (*(head.demand.windows if head.demand else ()), *(state.windows if state else ()))
    return _summary(dag, rows, state, rolled_back, aside, installation.clock.now()) | {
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


def standing_trigger(head: DagSettings, state: DemandState | None) -> StandingDemand | None:
    """A command holds until the file says otherwise."""
    declared = head.demand.standing if head.demand else None
    return state.standing if state and state.declared == declared else declared


def describe_standing_trigger(trigger: StandingDemand) -> str:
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
    standing = standing_trigger(head, state)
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
        "demand": standing and describe_standing_trigger(standing),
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


def next_ticks(installation: Installation, dag: StoredDag, count: int) -> list[Tick]:
    with installation.database.read() as conn:
        rows = triggers.load(conn, [dag.head.dag_id])
    return upcoming(
        dag, rows, installation.clock.now(), count, set_aside_actions.entries_of(installation, dag)
    )


def triggers_by_dag(rows: Iterable[TriggerRow]) -> dict[str, list[TriggerRow]]:
    grouped: dict[str, list[TriggerRow]] = {}
    for row in rows:
        grouped.setdefault(row.dag_id, []).append(row)
    return grouped


def cron_schedules(head: DagSettings, rows: Iterable[TriggerRow]) -> list[Schedule]:
    on = (row for row in rows if not row.off_reason)
    return [own for row in on if (own := cron_ticks.schedule_of(row.spec, head, row.created_at))]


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
    return tick_ranges.upcoming(
        dag.schedule if is_on(SCHEDULE) else None, dag.cursor, crons, now, count
    )


def set_paused(installation: Installation, dag: StoredDag, paused: bool) -> None:
    leader.ask(installation, SetPaused(dag.head.dag_id, paused))


def set_all_paused(
    installation: Installation, names: Collection[str] | None, paused: bool
) -> list[str]:
    """Those named, or else every live DAG. If a name is unknown, none changes."""
    if names is None:
        with installation.database.read() as conn:
            ids = sorted(id_ for id_, dag in dags.load(conn).items() if not dag.retired_at)
    else:
        ids = list(dict.fromkeys(require(installation, name).head.dag_id for name in names))
    if ids:
        with installation.database.write() as conn:
            for dag_id in ids[:-1]:
                inbox.post(
                    installation.database, conn, SetPaused(dag_id, paused), installation.clock.now()
                )
        leader.ask(installation, SetPaused(ids[-1], paused))  # the inbox is read in order
    return ids


def skip(installation: Installation, dag: StoredDag, through: str) -> int:
    """Returns how many ticks were skipped."""
    at = user_input.instant(through, Argument("--through"), zone_of(dag), end_of_day=True)
    skipped: int = leader.ask(installation, SkipThrough(dag.head.dag_id, at, whoami()))
    return skipped
