"""Listing and describing DAGs, pausing them, and showing or skipping their ticks."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Annotated, Any

from msgspec import structs
from sqlalchemy import Connection

from dag_parser.spec.dag import DagSettings, DagSpec
from dag_parser.spec.demand import StandingDemand
from dag_parser.spec.errors import Argument, did_you_mean
from dag_parser.timetables import zone_named
from scheduler.actions import user_input
from scheduler.actions.access.caller import whoami
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Masked, Result, Unlisted, from_attributes
from scheduler.errors import UserError
from scheduler.rules.demand.graph import DemandState
from scheduler.rules.reasons import command
from scheduler.rules.schedules import tick_ranges
from scheduler.rules.schedules.descriptions import format_seconds, schedule_in_words
from scheduler.rules.schedules.schedule import SCHEDULE, Schedule, Tick
from scheduler.rules.states import RunState
from scheduler.rules.triggers import cron_ticks
from scheduler.store import demand, triggers
from scheduler.store.containment import set_aside
from scheduler.store.containment.set_aside import Entry
from scheduler.store.datasets import deliveries
from scheduler.store.ingest import catalog, dags, former_ids, versions
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs import dag_runs, health
from scheduler.store.triggers import TriggerRow


class SetAside(Result):
    """Something that the scheduler has set aside, with the commands that retry and remove it."""

    kind: str
    name: str | None
    what: str
    reason: Masked[str]
    at: datetime | None
    retry: str
    remove: str


def set_aside_summary(entry: Entry) -> SetAside:
    """Describe something that is set aside."""
    owner = entry.owner
    return {
        "kind": "dag" if owner.kind == "definition" else owner.kind,
        "name": owner.name or None,
        "what": owner.in_words,
        "reason": entry.reason,
        "at": entry.at,
        "retry": command("dags", "retry", owner.dag_id),
        "remove": owner.removal,
    }


def set_aside_entries(installation: Installation, dag: StoredDag) -> list[Entry]:
    """Return what is set aside of a DAG."""
    with installation.database.read() as conn:
        return set_aside.by_dag(conn, [dag]).get(dag.head.dag_id, [])


class Dates(Result):
    """The logical date and the data interval of a tick's run."""

    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime


class DagSummary(Result):
    """What both the list of DAGs and a DAG's details say of it."""

    dag_id: str
    description: str | None
    tags: Sequence[str]
    schedule: str | None
    schedule_in_words: str | None
    triggers: Masked[list[dict[str, Any]]]  # each has an id, a kind, `on` and `enabled`
    demand: str | None
    timezone: str
    paused: bool
    retired: bool
    rolled_back: bool
    set_aside: list[SetAside]
    next_tick: datetime | None
    source: str
    file: str
    load_error: Masked[str | None]


class ListedDag(DagSummary):
    """A DAG, as lists show it."""

    last_run_state: Annotated[
        str | None,
        Doc("Of its latest run until that has ended, and then of the run that ended last."),
    ]
    last_ended_state: Annotated[
        str | None, Doc("The DAG's health: as its last run ended, but a cancel leaves it failed.")
    ]


class LoadError(Result):
    """An error that the last ingest found in a file."""

    source: str
    file: str
    error: Masked[str]


def load_errors(installation: Installation) -> list[LoadError]:
    """Return the errors of every source's files, whether or not they ever defined a DAG."""
    with installation.database.read() as conn:
        return [
            {"source": each.source, "file": each.problem.file, "error": str(each.problem)}
            for each in catalog.file_problems(conn)
            if not each.dag_id
        ]


class Param(Result):
    """A param of a DAG, with its JSON Schema."""

    name: str
    required: bool
    default: Any
    schema: dict[str, Any]


class DagDetails(DagSummary):
    """A DAG with its settings, params and tasks."""

    windows: Unlisted[list[str]]
    freshness: datetime | None
    dialect: Unlisted[str]
    start_date: datetime | None
    end_date: datetime | None
    catchup: Unlisted[str | None]
    date_by: Unlisted[str | None]
    max_active_runs: int
    outlets: Sequence[str]
    lookbacks: Annotated[dict[str, str], Doc("By dataset, such as `6d`.")]
    repair_within: str | None
    waiting_events: dict[str, int]
    libraries: Annotated[list[str], Doc("The modules with whose imports its file begins.")]
    unshared_libraries: Annotated[str | None, Doc("Those that it imports later, and after what.")]
    version: int
    version_created_at: Unlisted[datetime]
    params: list[Param]
    tasks: list[dict[str, Any]]  # each has the fields of a `TaskSpec`


class Paused(Result):
    """Whether a DAG is paused."""

    dag_id: str
    paused: bool


class Skipped(Result):
    """How many ticks of a DAG were skipped."""

    dag_id: str
    skipped: int


def require(installation: Installation, dag_id: str, *, or_renamed: bool = False) -> StoredDag:
    """Return a stored DAG, or refuse an unknown id with a hint. `or_renamed` takes a former id."""
    name = dag_id.strip()
    with installation.database.read() as conn:
        stored = dags.load(conn, [dag_id, name]) if name.isprintable() else {}
        if dag := stored.get(dag_id) or stored.get(name):
            return dag
        if present := name.isprintable() and former_ids.present_id(conn, name):
            if or_renamed and (dag := dags.load(conn, [present]).get(present)):
                return dag
            raise UserError(f"There is no DAG {name!r}. It has been renamed to {present!r}.")
        hint = did_you_mean(name, dags.names(conn)) or " `dagbeat dags list` shows those there are."
    raise UserError(f"There is no DAG {name!r}.{hint}")


def require_filter(installation: Installation, dag_id: str | None) -> str | None:
    """Return the id of the DAG that limits a list, if any. An empty name is refused."""
    return None if dag_id is None else require(installation, dag_id).head.dag_id


def require_live(dag: StoredDag) -> None:
    """Refuse a DAG that is retired."""
    if dag.retired_at:
        raise UserError(
            f"DAG {dag.head.dag_id!r} is no longer in its folder, or its deploy has been undone. "
            f"Restore or mend {dag.file}, and ingest."
        )


def zone_of(dag: StoredDag) -> tzinfo:
    """Return a DAG's time zone."""
    return zone_named(dag.head.timezone)


def zones(installation: Installation, records: Iterable[Mapping[str, Any]]) -> dict[str, tzinfo]:
    """Return the time zones of the DAGs that these results belong to, by DAG id."""
    with installation.database.read() as conn:
        stored = dags.load(conn, {record["dag_id"] for record in records})
    return {dag_id: zone_of(dag) for dag_id, dag in stored.items()}


def overview(installation: Installation, *, retired: bool) -> list[ListedDag]:
    """Return the DAGs by id. `retired` adds those that have left their folder."""
    with installation.database.read() as conn:
        stored, latest = dags.load(conn), dag_runs.latest_unfinished_states(conn)
        ended = health.last_ended_states(conn)
        cancelled = [dag_id for dag_id, state in ended.items() if state == RunState.CANCELLED]
        healths = ended | {n: run.state for n, run in health.last_ended(conn, cancelled).items()}
        summaries = _summaries(conn, stored, None, installation.clock.now())
    shown = (each for each in summaries if retired or not each["retired"])
    return [
        {
            **each,
            "last_run_state": latest.get(each["dag_id"]) or ended.get(each["dag_id"]),
            "last_ended_state": healths.get(each["dag_id"]),
        }
        for each in shown
    ]


def details(installation: Installation, dag: StoredDag) -> DagDetails:
    """Describe a DAG with its settings, params and tasks."""
    head, dag_id = dag.head, dag.head.dag_id
    with installation.database.read() as conn:
        [summary] = _summaries(conn, {dag_id: dag}, [dag_id], installation.clock.now())
        version = current_version(conn, dag, summary["set_aside"])
        waiting = deliveries.undelivered(conn, dag_id)
        state = demand.load(conn, [dag_id]).get(dag_id)
    windows = (*(head.demand.windows if head.demand else ()), *(state.windows if state else ()))
    return from_attributes(
        DagDetails,
        head,
        **summary,
        windows=[window.name for window in windows],
        freshness=state and state.succeeded and state.succeeded.at,
        catchup=head.clock and head.clock.catchup,
        date_by=head.clock and head.clock.date_by,
        lookbacks={uri: format_seconds(seconds) for uri, seconds in head.lookbacks},
        repair_within=format_seconds(head.repair_within) if head.repair_within else None,
        waiting_events=waiting,
        libraries=[name for name in head.libraries if ":" not in name],
        version=version.id,
        version_created_at=version.created_at,
        params=params_of(version.spec.params),
        tasks=[structs.asdict(task) for task in version.spec.tasks],
    )


def current_version(conn: Connection, dag: StoredDag, aside: Sequence[object]) -> dags.Version:
    """Return a DAG's version, or an empty one if it is set aside and that cannot be read."""
    try:
        return dags.load_versions(conn, [dag.version_id])[dag.version_id]
    except (ValueError, LookupError):
        if not aside:
            raise
        at = dag.first_ingested_at
        return dags.Version(dag.version_id, DagSpec(dag.head), "", dag.file, {}, at, None)


def params_of(schema: str | None) -> list[Param]:
    """List the params in a DAG's stored JSON Schema. One that has a default is not required."""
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
    """Return a DAG's Wave or Tide. One that a command set holds until the file's own changes."""
    declared = head.demand.standing if head.demand else None
    return state.standing if state and state.declared == declared else declared


def describe_standing_trigger(trigger: StandingDemand) -> str:
    """Return a Wave or Tide in words, such as `tide 1d`."""
    if trigger.kind == "wave":
        return "wave"
    return f"tide {format_seconds(trigger.limit)}"


def _summaries(
    conn: Connection, stored: Mapping[str, StoredDag], only: list[str] | None, now: datetime
) -> list[DagSummary]:
    """Summarise the stored DAGs. `only` lists their ids, unless they are all the DAGs."""
    all_triggers, states = triggers_by_dag(triggers.load(conn, only)), demand.load(conn, only)
    rolled_back, all_aside = versions.rolled_back(conn), set_aside.by_dag(conn, stored.values())

    def summary(dag_id: str, dag: StoredDag) -> DagSummary:
        rows, aside = all_triggers.get(dag_id, []), all_aside.get(dag_id, [])
        coming = [] if dag.retired_at else upcoming(dag, rows, now, 1, aside)
        standing = standing_trigger(dag.head, states.get(dag_id))
        return from_attributes(
            DagSummary,
            dag.head,
            schedule_in_words=schedule_in_words(dag.head),
            triggers=[
                {"id": r.id, "kind": r.spec.kind, "on": r.spec.subject, "enabled": not r.off_reason}
                for r in rows
            ],
            demand=standing and describe_standing_trigger(standing),
            paused=dag.paused_at is not None,
            retired=dag.retired_at is not None,
            rolled_back=dag_id in rolled_back,
            set_aside=[set_aside_summary(entry) for entry in aside],
            next_tick=coming[0].at if coming else None,
            source=dag.source,
            file=dag.file,
            load_error=dag.load_error,
        )

    return [summary(dag_id, dag) for dag_id, dag in sorted(stored.items())]


def next_ticks(installation: Installation, dag: StoredDag, count: int) -> list[Tick]:
    """Return the next ticks of a DAG's schedule and cron triggers."""
    with installation.database.read() as conn:
        rows = triggers.load(conn, [dag.head.dag_id])
    aside = set_aside_entries(installation, dag)
    return upcoming(dag, rows, installation.clock.now(), count, aside)


def triggers_by_dag(rows: Iterable[TriggerRow]) -> dict[str, list[TriggerRow]]:
    """Group triggers by the id of the DAG that they start."""
    grouped: dict[str, list[TriggerRow]] = {}
    for row in rows:
        grouped.setdefault(row.dag_id, []).append(row)
    return grouped


def cron_schedules(head: DagSettings, rows: Iterable[TriggerRow]) -> list[Schedule]:
    """Return the schedules of the enabled cron triggers among these triggers."""
    on = (row for row in rows if not row.off_reason)
    return [own for row in on if (own := cron_ticks.schedule_of(row.spec, head, row.created_at))]


def upcoming(
    dag: StoredDag,
    rows: Iterable[TriggerRow],
    now: datetime,
    count: int,
    aside: Sequence[Entry] = (),
) -> list[Tick]:
    """Return the next ticks of a DAG's schedule and cron triggers, but for those set aside."""

    def is_on(trigger_id: str) -> bool:
        return not any(entry.owner.covers(trigger_id) for entry in aside)

    crons = cron_schedules(dag.head, (row for row in rows if is_on(row.id)))
    schedule = dag.schedule if is_on(SCHEDULE) else None
    return tick_ranges.upcoming(schedule, dag.cursor, crons, now, count)


def set_paused(installation: Installation, dag: StoredDag, paused: bool) -> Paused:
    """Pause or unpause one DAG."""
    return set_all_paused(installation, [dag.head.dag_id], paused)[0]


def set_all_paused(
    installation: Installation, names: Collection[str] | None, paused: bool
) -> list[Paused]:
    """Pause or unpause the named DAGs, or all live ones. If a name is unknown, none changes."""
    from scheduler.actions import leader
    from scheduler.rules.requests import SetPaused

    if names is None:
        with installation.database.read() as conn:
            ids = sorted(id_ for id_, dag in dags.load(conn).items() if not dag.retired_at)
    else:
        ids = list(dict.fromkeys(require(installation, name).head.dag_id for name in names))
    if len(ids) > 1:
        with installation.database.write() as conn:
            for dag_id in ids[:-1]:
                installation.post(conn, SetPaused(dag_id, paused))
    if ids:
        leader.ask(installation, SetPaused(ids[-1], paused))  # the inbox is read in order
    return [{"dag_id": dag_id, "paused": paused} for dag_id in ids]


def skip(installation: Installation, dag: StoredDag, through: str) -> Skipped:
    """Move a DAG's schedule past a time without running anything."""
    from scheduler.actions import leader
    from scheduler.rules.requests import SkipThrough

    at = user_input.instant(through, Argument("--through"), zone_of(dag), end_of_day=True)
    skipped = leader.ask(installation, SkipThrough(dag.head.dag_id, at, whoami()))
    return {"dag_id": dag.head.dag_id, "skipped": skipped}
