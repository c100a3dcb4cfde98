"""What would run from now until some time. The stored state is only read."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from dag_parser.spec.errors import Argument, did_you_mean
from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.loop.state import State
from scheduler.rules import simulation as rules
from scheduler.rules.reasons import command
from scheduler.rules.runs import gate
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.states import RunType
from scheduler.simulation import SimulatedRun, Simulator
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

Record = dict[str, Any]


@dataclass(frozen=True)
class Forecast:
    start: datetime
    end: datetime
    cut_off: bool  # it stopped at `end`, short of what was asked
    runs: list[Record]  # in order of their starts
    peak: int  # runs at once
    peak_at: datetime | None
    setbacks: list[Record]  # {dag_id, trigger_id, outcome, count, first, last, reason}
    durations: dict[str, Record]  # {seconds, basis}: given, median, empty or default
    unforeseen: list[Record]  # {dag_id, trigger_id, kind, subject}


def simulate(
    installation: Installation,
    to: datetime,
    *,
    durations: Mapping[str, float] | None = None,
    dag_ids: Collection[str] | None = None,
    max_runs: int | None = None,
) -> Forecast:
    """With `dag_ids`, only those are reported, and only what bears on them is simulated.

    It stops at `max_runs`. Without that, what the clocks alone make too large is refused.
    """
    start, given = installation.clock.now(), durations or {}
    if to < start:
        raise UserError(
            f"{to:%Y-%m-%d %H:%M:%S %Z} has passed. Give a time after {start:%Y-%m-%d %H:%M %Z}."
        )
    if max(given.values(), default=0) > MAX_SECONDS:
        raise UserError("A simulated run lasts at most 366d. Give a shorter duration.")
    with scratch_database() as copy:
        with simulation.consistent_read(installation.database) as source, copy.write() as target:
            declared = triggers.load(source)
            involved = _involved(source, dag_ids, given, declared)
            medians = simulation.median_durations(source, involved)
            copied = simulation.copy(source, target, involved)
        lengths = {id_: _length(id_, given, medians, copied.instant_dags) for id_ in involved}
        spans = {id_: timedelta(seconds=length["seconds"]) for id_, length in lengths.items()}
        simulator = Simulator(copy, start, spans.__getitem__, copied.outlets_left)
        state = simulator.take_over()
        if max_runs is None:
            _refuse_if_too_large(state, start, to)
        shown = involved if dag_ids is None else set(dag_ids)
        with copy.write() as conn, lazy_write_buffer(conn) as changes:
            passes = simulator.passes(conn, changes, to)
            begun, cut_off = _follow(simulator, passes, shown, min(max_runs or MAX_RUNS, MAX_RUNS))
            lost = [row._asdict() for row in simulation.problems_by_cause(conn)]
    end = simulator.clock.now() if cut_off else to
    runs = [_record(state, each) for each in begun]
    runs.sort(key=lambda run: (run["started_at"], run["dag_id"]))
    setbacks = [*lost, *_late(runs), *_still_waiting(state, end)]
    return Forecast(
        start,
        end,
        cut_off,
        runs,
        *rules.peak_concurrency((max(start, run["started_at"]), run["ended_at"]) for run in runs),
        sorted((s for s in setbacks if s["dag_id"] in shown), key=lambda s: s["dag_id"]),
        {id_: lengths[id_] for id_ in sorted({each.row.dag_id for each in simulator.begun})},
        list(_unforeseen(state, declared)),
    )


def _involved(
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
    return (
        rules.with_related_dags(chosen, heads, [(r.dag_id, r.spec) for r in declared], lanes)
        - aside
    )


def _length(
    dag_id: str, given: Mapping[str, float], medians: Mapping[str, float], instant: set[str]
) -> Record:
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
        crons = (each.schedule for each in dag.triggers.values() if state.is_active(each))
        for schedule in filter(None, (dag.stored.schedule, *crons)):
            due = rules.ticks_between(schedule, start, to)
            if due and not (dag.paused_at or dag.stored.retired_at):
                ticks[dag_id] += due[0]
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


def _follow(
    simulator: Simulator, passes: Iterator[datetime], shown: set[str], max_runs: int
) -> tuple[list[SimulatedRun], bool]:
    """The first runs of the DAGs shown, and whether there may be more."""
    kept: list[SimulatedRun] = []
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


def _record(state: State, begun: SimulatedRun) -> Record:
    row, dag = begun.row, state.dags[begun.row.dag_id]
    due = row.tick if row.run_type == RunType.SCHEDULED and not row.is_backfill else None
    trigger = dag.triggers.get(row.trigger_id or "")
    if due and (schedule := trigger.schedule if trigger else dag.stored.schedule):
        due = schedule.starts_at(due)  # jitter is no lateness
    return {
        "dag_id": row.dag_id,
        "run_type": row.run_type,
        "logical_date": row.logical_date,
        "started_at": begun.started_at,
        "ended_at": row.ended_at or begun.ends_at,
        "state": row.state,
        "data_interval_start": row.data_interval_start,
        "data_interval_end": row.data_interval_end,
        "trigger_id": row.trigger_id,
        "tick": row.tick,
        "late_seconds": (begun.started_at - due).total_seconds() if due else None,
    }


def _setback(
    dag_id: str, trigger_id: str, outcome: str, span: tuple[int, datetime, datetime], reason: str
) -> Record:
    names = "dag_id", "trigger_id", "outcome", "count", "first", "last", "reason"
    return dict(zip(names, (dag_id, trigger_id, outcome, *span, reason), strict=True))


def _late(runs: Sequence[Record]) -> Iterator[Record]:
    late: dict[tuple[str, str], list[Record]] = {}
    for run in runs:
        if (run["late_seconds"] or 0) >= LATE_SECONDS:
            late.setdefault((run["dag_id"], run["trigger_id"] or SCHEDULE), []).append(run)
    for (dag_id, trigger_id), own in late.items():
        ticks = [run["tick"] for run in own]
        worst = timedelta(seconds=round(max(run["late_seconds"] for run in own)))
        span = len(own), min(ticks), max(ticks)
        yield _setback(dag_id, trigger_id, "late", span, f"starts up to {worst} after its tick")


def _still_waiting(state: State, end: datetime) -> Iterator[Record]:
    for dag_id, dag in state.dags.items():
        schedule = None if dag.stored.retired_at else dag.stored.schedule
        if schedule and (
            due := rules.ticks_between(schedule, dag.cursor.settled, schedule.started_through(end))
        ):
            why = gate.block_reason(dag.run_counts(), automatic=True) or "its data has not come"
            yield _setback(dag_id, SCHEDULE, "waiting", due, f"no run by the end: {why}")
        lines = [("-", dag.waiting), *dag.queued_by_trigger.items()]
        queued = [(name, rows, "still queued at the end") for name, rows in lines]
        for name, rows, why in [*queued, ("-", dag.blocked, "held by depends_on_past")]:
            if dates := [row.logical_date for row in rows.values()]:
                yield _setback(dag_id, name, "waiting", (len(dates), min(dates), max(dates)), why)


def _unforeseen(state: State, declared: Sequence[TriggerRow]) -> Iterator[Record]:
    for row in declared:
        dag, spec = state.dags.get(row.dag_id), row.spec
        is_on = dag and not (dag.stored.retired_at or row.off_reason)
        if is_on and not spec.can_simulate:
            names = {"dag_id": row.dag_id, "trigger_id": row.id}
            yield names | {"kind": spec.kind, "subject": spec.subject}
