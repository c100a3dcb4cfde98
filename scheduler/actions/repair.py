"""Planning a repair. It is then started, waited for and cancelled as a backfill."""

from collections.abc import Sequence
from datetime import UTC
from typing import Annotated, NamedTuple

from msgspec import structs

from dag_parser.timetables import zone_named
from scheduler.actions import dags as dag_actions
from scheduler.actions.access import rights
from scheduler.actions.access.caller import whoami
from scheduler.actions.installation import Installation
from scheduler.actions.intervals import IntervalDates, TypedRange, dates_of
from scheduler.actions.results import Doc, Masked
from scheduler.explain import StoredState
from scheduler.explain.intervals import Intervals
from scheduler.rules.backfills import Plan, RepairOptions
from scheduler.rules.intervals import repair_plan
from scheduler.rules.intervals.records import RunRecord
from scheduler.rules.intervals.repair_plan import Interval
from scheduler.rules.intervals.repair_steps import as_backfill
from scheduler.rules.intervals.staleness import IntervalState
from scheduler.rules.schedules.schedule import SCHEDULE, Tick
from scheduler.rules.spans import without
from scheduler.store import backfills
from scheduler.store.backfills import BackfillRow
from scheduler.store.ingest import dags
from scheduler.store.intervals import StoredRecords


class PlannedInterval(IntervalDates):
    """An interval that a repair runs."""

    reason: Annotated[IntervalState, Doc("Its state, or `stale` if the repair will make it so.")]


class LeftAlone(IntervalDates):
    """An interval that is not fresh, or will not be, and that a repair does not run."""

    state: IntervalState
    why: Masked[str]


class Proposal(NamedTuple):
    """A repair's plan, before it is stored."""

    plan: Plan | None  # None if there is nothing to run
    intervals: list[PlannedInterval]  # in running order
    left_alone: list[LeftAlone]
    unfinished: int | None  # the id of an unfinished repair that was asked for in the same words


def propose(
    installation: Installation, names: Sequence[str], typed: TypedRange, *, missing: bool = False
) -> Proposal:
    """Plan the repair of the named DAGs, or of all, without storing it."""
    now, named = installation.clock.now(), [dag_actions.require(installation, n) for n in names]
    for dag in named:
        dag_actions.require_live(dag)
    dag_ids = tuple(sorted({dag.head.dag_id for dag in named}))
    asked = RepairOptions(dag_ids, tuple(typed), missing)
    with installation.database.read() as conn:
        s = StoredState(conn, now)
        s.load(every := dag_ids or sorted(dags.names(conn)))
        live = [dag for dag in map(s.dag, every) if not dag.stored.retired_at]
        zones = {dag.stored.head.timezone for dag in live}
        spans = {zone: typed.parse(zone_named(zone), now) for zone in zones}
        if not spans:
            typed.parse(UTC, now)  # so that bad input is refused all the same

        def exemption(interval: Interval) -> str | None:
            dag = s.dag(interval.dag_id)
            reason = repair_plan.exemption_of(dag.stored.head, dag.paused_at, dag.stored.retired_at)
            return reason or ("the DAG is set aside" if s.is_set_aside(dag.dag_id) else None)

        def clock_of(name: str) -> str:
            return grain.clock if missing and (grain := intervals.grain(name)) else SCHEDULE

        intervals = Intervals(s)
        wanted = {dag.dag_id: spans[dag.stored.head.timezone] for dag in live}
        found = repair_plan.plan_repair(
            intervals.assessment, wanted, exemption, intervals.missing if missing else None
        )
        plan, snapshots = None, dags.current_snapshots(conn)
        if found.groups:
            stored = (s.dag(name).stored for name in {each.dag_id for each in found.intervals})
            pins = {dag.head.dag_id: (dag.version_id, snapshots[dag.source]) for dag in stored}
            plan = as_backfill(found, intervals.assessment, asked, pins, clock_of, now)
            plan = structs.replace(plan, by=whoami(), identity=rights.own_identity())
        same = (row for row in backfills.load(conn, running=True) if row.plan.repair == asked)
        unfinished = next((row.id for row in same if not row.plan.reopened), None)
    return Proposal(
        plan,
        [{**dates_of(each), "reason": each.state} for each in found.intervals],
        [{**dates_of(each), "state": each.state, "why": why} for each, why in found.left_alone],
        unfinished,
    )


def unrepaired(installation: Installation, repair: BackfillRow) -> list[LeftAlone]:
    """Return the intervals of a repair that have failed in it, and those that they have blocked."""
    found: list[LeftAlone] = []
    with installation.database.read() as conn:
        records = StoredRecords(conn)
        for lane in repair.plan.lanes:
            name, row = lane.dag_id, repair.lanes[lane.dag_id]
            if not (row.blocked or row.failed or row.cancelled):
                continue
            span, blocked = (lane.steps[0].spans[0][0], lane.steps[-1].at), row.blocked_times
            runs = {run.id: run for run in records.runs(name, span)}
            for run in runs.values():
                if run.ended_at and run.backfill_id == repair.id and not run.has_succeeded:
                    dates = dates_of(Interval(name, IntervalState.FAILED, run))
                    found.append({**dates, "state": IntervalState.FAILED, "why": run.state})
            for step in lane.steps:
                source = step.tick or runs.get(step.run or 0)
                if source and not without(step.spans, blocked):
                    state = _state_of(source)
                    dates = dates_of(Interval(name, state, source))
                    found.append({**dates, "state": state, "why": "blocked"})
    return found


def _state_of(blocked: RunRecord | Tick) -> IntervalState:
    if isinstance(blocked, Tick):
        return IntervalState.MISSING
    return IntervalState.STALE if blocked.has_succeeded else IntervalState.FAILED
