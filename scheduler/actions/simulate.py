"""Forecasting what would run until some time, by running the engine on a copy of the state."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Literal, cast

from sqlalchemy import Connection

from dag_parser.spec.errors import Argument, did_you_mean
from scheduler.actions import dags as dag_actions
from scheduler.actions.installation import Installation
from scheduler.actions.results import Loose, Masked, Result, Unlisted, from_attributes
from scheduler.errors import UserError
from scheduler.explain import explainer
from scheduler.loop.state import State
from scheduler.rules import simulation as rules
from scheduler.rules.reasons import command
from scheduler.rules.runs import gate
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.schedules.tick_ranges import ticks_between
from scheduler.simulation.simulator import SimulatedRun as BegunRun
from scheduler.simulation.simulator import Simulator
from scheduler.store import backfills, simulation, triggers
from scheduler.store.containment import set_aside
from scheduler.store.db.lazy_writes import lazy_write_buffer
from scheduler.store.db.scratch import scratch_database
from scheduler.store.ingest import dags
from scheduler.store.triggers import TriggerRow

DEFAULT_SECONDS = 60.0
MAX_SECONDS = 366 * 86_400
MAX_RUNS = 100_000
# Skipped ticks and the runs of DAGs that are not shown take passes too, so these have a bound.
PASSES_PER_RUN, SPARE_PASSES = 3, 20_000
LATE_SECONDS = 1


class SimulatedRun(Result):
    """A run that would start."""

    dag_id: str
    run_type: str
    logical_date: datetime
    started_at: datetime
    ended_at: datetime
    state: str
    data_interval_start: datetime
    data_interval_end: datetime
    trigger_id: Unlisted[str | None]
    tick: Unlisted[datetime | None]
    late_seconds: Unlisted[float | None]


class Setback(Result):
    """A trigger's ticks that would be late, skipped, missed or left waiting for one reason."""

    dag_id: str
    trigger_id: str
    outcome: str
    count: int
    first: datetime
    last: datetime
    reason: str


class _Duration(Result):
    seconds: float
    basis: Literal["given", "median", "empty", "default"]


class Forecast(Result):
    """What would run from `start` to `end`. `cut_off` says that `end` is earlier than was asked."""

    start: datetime
    end: datetime
    cut_off: bool
    runs: list[SimulatedRun]  # in order of their starts
    peak: int  # the most runs at once
    peak_at: datetime | None
    setbacks: list[Loose[Setback]]
    durations: dict[str, Loose[_Duration]]
    unforeseen: Masked[list[dict[str, Any]]]  # the triggers that cannot be simulated


def choose(installation: Installation, names: Sequence[str]) -> tuple[list[str] | None, tzinfo]:
    """Return the ids of the named DAGs (None for all), and their common time zone or else UTC."""
    chosen = [dag_actions.require(installation, name) for name in names]
    zones = {dag_actions.zone_of(dag) for dag in chosen}
    return [dag.head.dag_id for dag in chosen] or None, zones.pop() if len(zones) == 1 else UTC


def simulate(
    installation: Installation,
    to: datetime,
    *,
    durations: Mapping[str, float] | None = None,
    dag_ids: Collection[str] | None = None,
    max_runs: int | None = None,
) -> Forecast:
    """Forecast the runs until `to`. `dag_ids` limits it to those DAGs and what affects them.

    It stops after `max_runs`. Without that limit, a span with too many ticks is refused.
    """
    start, given = installation.clock.now(), durations or {}
    if to < start:
        raise UserError(
            f"{to:%Y-%m-%d %H:%M:%S %Z} has passed. Give a time after {start:%Y-%m-%d %H:%M %Z}."
        )
    if max(given.values(), default=0) > MAX_SECONDS:
        raise UserError("A simulated run lasts at most 366d. Give a shorter duration.")
    with scratch_database() as copy:
        with installation.database.consistent_read() as source, copy.write() as target:
            declared = triggers.load(source)
            involved = _dags_to_simulate(source, dag_ids, given, declared)
            medians = simulation.median_durations(source, involved)
            copied = simulation.copy(source, target, involved)
        lengths = {id_: _duration(id_, given, medians, copied.instant_dags) for id_ in involved}
        spans = {id_: timedelta(seconds=length["seconds"]) for id_, length in lengths.items()}
        simulator = Simulator(copy, start, spans.__getitem__, copied, explainer)
        state = simulator.take_over()
        if max_runs is None:
            _refuse_if_too_large(state, start, to)
        shown = involved if dag_ids is None else set(dag_ids)
        with copy.write() as conn, lazy_write_buffer(conn) as changes:
            passes = simulator.passes(conn, changes, to)
            begun, cut_off = _run_passes(
                simulator, passes, shown, min(max_runs or MAX_RUNS, MAX_RUNS)
            )
            lost = [cast(Setback, row._asdict()) for row in simulation.problems_by_cause(conn)]
    end = simulator.clock.now() if cut_off else to
    simulator.standalone.stop_at(end)
    runs = [_describe_run(simulator, each) for each in begun]
    runs.sort(key=lambda run: (run["started_at"], run["dag_id"]))
    setbacks = [*lost, *_late(runs), *_still_waiting(state, end)]
    peak, at = rules.peak_concurrency((max(start, r["started_at"]), r["ended_at"]) for r in runs)
    return Forecast(
        start=start,
        end=end,
        cut_off=cut_off,
        runs=runs,
        peak=peak,
        peak_at=at,
        setbacks=sorted((s for s in setbacks if s["dag_id"] in shown), key=lambda s: s["dag_id"]),
        durations={id_: lengths[id_] for id_ in sorted({r.row.dag_id for r in simulator.begun})},
        unforeseen=list(_unforeseen(state, declared)),
    )


def _dags_to_simulate(
    conn: Connection,
    chosen: Collection[str] | None,
    timed: Collection[str],
    declared: Sequence[TriggerRow],
) -> set[str]:
    names = set(dags.names(conn))
    for name in {*timed, *(chosen or ())} - names:
        raise UserError(f"There is no DAG {name!r}.{did_you_mean(name, names)}")
    aside = {entry.owner.dag_id for entry in set_aside.load(conn)}  # their rows may be damaged
    for name in aside.intersection(chosen or ()):
        raise UserError(
            f"Something of DAG {name!r} is set aside. `{command('why', name)}` says what."
        )
    if chosen is None:
        return names - aside
    heads = {dag_id: dag.head for dag_id, dag in dags.load(conn).items()}
    lanes = (backfill.lanes for backfill in backfills.load(conn, running=True))
    specs = [(row.dag_id, row.spec) for row in declared]
    return rules.with_related_dags(chosen, heads, specs, lanes) - aside


def _duration(
    dag_id: str, given: Mapping[str, float], medians: Mapping[str, float], instant: set[str]
) -> _Duration:
    if dag_id in given:
        return {"seconds": given[dag_id], "basis": "given"}
    if dag_id in instant:
        return {"seconds": 0.0, "basis": "empty"}
    if dag_id in medians:
        return {"seconds": medians[dag_id], "basis": "median"}
    return {"seconds": DEFAULT_SECONDS, "basis": "default"}


def _refuse_if_too_large(state: State, start: datetime, to: datetime) -> None:
    ticks: Counter[str] = Counter()
    for dag_id, dag in state.dags.items():
        on = (each.row for each in dag.triggers.values() if state.is_active(each))
        crons = dag_actions.cron_schedules(dag.stored.head, on)
        for schedule in filter(None, (dag.stored.schedule, *crons)):
            due = ticks_between(schedule, start, to)
            if due and not (dag.paused_at or dag.stored.retired_at):
                ticks[dag_id] += due.ticks
    if ticks.total() > MAX_RUNS:
        [(busiest, most)] = ticks.most_common(1)
        raise UserError(
            f"That is {ticks.total():,} ticks, {most:,} of them of {busiest!r}, and a simulation "
            f"takes {MAX_RUNS:,}. Give an earlier ",
            Argument("--to"),
            ", choose DAGs with ",
            Argument("--dag", "dag_ids"),
            ", or see the first runs with ",
            Argument("--limit"),
            ".",
        )


def _run_passes(
    simulator: Simulator, passes: Iterator[datetime], shown: set[str], max_runs: int
) -> tuple[list[BegunRun], bool]:
    """Return the first runs of the DAGs that are shown, and whether there may be more."""
    kept: list[BegunRun] = []
    seen = 0

    def is_over() -> bool:
        nonlocal seen
        kept.extend(each for each in simulator.begun[seen:] if each.row.dag_id in shown)
        seen = len(simulator.begun)
        return len(kept) > max_runs

    for number, _ in enumerate(passes):
        if is_over() or seen > MAX_RUNS or number > PASSES_PER_RUN * max_runs + SPARE_PASSES:
            return kept[:max_runs], True
    cut_off = is_over()
    return kept[:max_runs], cut_off


def _describe_run(simulator: Simulator, begun: BegunRun) -> SimulatedRun:
    row, due = begun.row, simulator.due_at(begun.row)
    started, ended = begun.started_at, row.ended_at or begun.ends_at
    late = (started - due).total_seconds() if due else None
    return from_attributes(SimulatedRun, row, started_at=started, ended_at=ended, late_seconds=late)


def _setback(
    dag_id: str, trigger_id: str, outcome: str, span: tuple[int, datetime, datetime], reason: str
) -> Setback:
    values = dag_id, trigger_id, outcome, *span, reason
    return cast(Setback, dict(zip(Setback.__annotations__, values, strict=True)))


def _late(runs: Sequence[SimulatedRun]) -> Iterator[Setback]:
    late: dict[tuple[str, str], list[tuple[datetime, float]]] = {}
    for run in runs:
        if run["tick"] and (seconds := run["late_seconds"] or 0) >= LATE_SECONDS:
            key = run["dag_id"], run["trigger_id"] or SCHEDULE
            late.setdefault(key, []).append((run["tick"], seconds))
    for key, own in late.items():
        ticks, delays = zip(*own, strict=True)
        reason = f"starts up to {timedelta(seconds=round(max(delays)))} after its tick"
        yield _setback(*key, "late", (len(ticks), min(ticks), max(ticks)), reason)


def _still_waiting(state: State, end: datetime) -> Iterator[Setback]:
    for dag_id, dag in state.dags.items():
        schedule = None if dag.stored.retired_at else dag.stored.schedule
        if schedule and (
            due := ticks_between(schedule, dag.cursor.settled, schedule.started_through(end))
        ):
            why = gate.block_reason(dag.run_counts(), automatic=True) or "its data has not come"
            span = due.ticks, due.first, due.last
            yield _setback(dag_id, SCHEDULE, "waiting", span, f"no run by the end: {why}")
        lines = [("-", dag.waiting), *dag.queued_by_trigger.items()]
        queued = [(name, rows, "still queued at the end") for name, rows in lines]
        for name, rows, why in [*queued, ("-", dag.blocked, "held by depends_on_past")]:
            if dates := [row.logical_date for row in rows.values()]:
                yield _setback(dag_id, name, "waiting", (len(dates), min(dates), max(dates)), why)


def _unforeseen(state: State, declared: Sequence[TriggerRow]) -> Iterator[dict[str, Any]]:
    for row in declared:
        dag, spec = state.dags.get(row.dag_id), row.spec
        is_on = dag and not (dag.stored.retired_at or row.off_reason)
        if is_on and not spec.can_simulate:
            names = {"dag_id": row.dag_id, "trigger_id": row.id}
            yield names | {"kind": spec.kind, "subject": spec.subject}
