"""Planning a repair. It is then started, waited for and cancelled as a backfill."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

from msgspec import structs

from dag_parser.timetables import zone_named
from scheduler.actions import dags as dag_actions
from scheduler.actions.access import rights
from scheduler.actions.access.caller import whoami
from scheduler.actions.installation import Installation
from scheduler.actions.intervals import IntervalDates, TypedRange, dates_of, run_id_of
from scheduler.actions.results import Doc, Masked
from scheduler.explain import StoredState
from scheduler.explain.intervals import Intervals
from scheduler.rules.backfills import Plan, RepairOptions
from scheduler.rules.fingerprints import digest
from scheduler.rules.intervals import repair_plan
from scheduler.rules.intervals.records import RunRecord
from scheduler.rules.intervals.repair_plan import Interval
from scheduler.rules.intervals.repair_steps import as_backfill
from scheduler.rules.intervals.staleness import IntervalState, state_of
from scheduler.rules.reasons import short_list
from scheduler.rules.schedules.schedule import SCHEDULE, Tick
from scheduler.rules.spans import END, Spans, merged, without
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
    run_id: Annotated[str | None, Doc("Null if it is missing.")]
    why: Masked[str]


class Proposal(NamedTuple):
    """A repair's plan, before it is stored."""

    plan: Plan | None  # None if there is nothing to run
    intervals: list[PlannedInterval]  # in running order
    left_alone: list[LeftAlone]
    unfinished: int | None  # the id of an unfinished repair with the same options

    @property
    def fingerprint(self) -> str:
        """A digest of what starting the repair would do, and with which versions of its DAGs."""
        versions = [lane.version_id for lane in self.plan.lanes] if self.plan else []
        return digest(self.unfinished or (self.intervals, self.left_alone, versions))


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
        [_left_alone(each, why) for each, why in found.left_alone],
        unfinished,
    )


def code_warnings(installation: Installation, proposal: Proposal) -> list[str]:
    """Warn if the repair would not run the latest edits, with which someone may have mended it."""
    from scheduler.actions.ingest import stale_code

    if number := proposal.unfinished:
        with installation.database.read() as conn:
            [repair] = backfills.load(conn, id_=number)
            pinned = {lane.dag_id: lane.version_id for lane in repair.plan.lanes}
            current = dags.load(conn, pinned)
        if not (edited := sorted(n for n, dag in current.items() if dag.version_id != pinned[n])):
            return []
        return [
            f"Repair {number} keeps the code that it began with, without the edits to "
            f"{short_list(edited)}. To use them, run `dagbeat backfills cancel {number}` and "
            "repair again."
        ]
    failed = {i["dag_id"] for i in proposal.intervals if i["reason"] == IntervalState.FAILED}
    with installation.database.read() as conn:
        by_file = {(dag.source, dag.file): dag for dag in dags.load(conn, failed).values()}
    return [
        warning
        for dag in by_file.values()
        for warning in stale_code.warnings(installation, dag, "repair")
    ]


def unrepaired(installation: Installation, repair: BackfillRow) -> list[LeftAlone]:
    """Return the intervals that failed or were blocked in a repair, unless mended since."""
    found: list[LeftAlone] = []
    with installation.database.read() as conn:
        records = StoredRecords(conn)
        for lane in repair.plan.lanes:
            name, row = lane.dag_id, repair.lanes[lane.dag_id]
            if not (row.blocked or row.failed or row.cancelled):
                continue
            span = lane.steps[0].spans[0][0], lane.steps[-1].at
            runs = {run.id: run for run in records.runs(name, span)}
            causes: list[tuple[RunRecord | Tick, str]] = [
                (run, run.state)
                for run in runs.values()
                if run.ended_at and run.backfill_id == repair.id and not run.has_succeeded
            ]
            for step in lane.steps:
                source = step.tick or runs.get(step.run or 0)
                if source and not without(step.spans, row.blocked_times):
                    causes.append((source, "blocked"))
            mended = _succeeded_after(runs.values(), repair.ended_at or END)
            found += (
                _left_alone(Interval(name, _state_of(source), source), why)
                for source, why in causes
                if without(source.spans, mended)
            )
    return found


def _succeeded_after(runs: Iterable[RunRecord], at: datetime) -> Spans:
    later = (run for run in runs if run.has_succeeded and run.ended_at and run.ended_at > at)
    return merged(span for run in later for span in run.spans)


def _state_of(source: RunRecord | Tick) -> IntervalState:
    if isinstance(source, Tick):
        return IntervalState.MISSING
    return IntervalState.STALE if source.has_succeeded else state_of(source, None)


def _left_alone(interval: Interval, why: str) -> LeftAlone:
    run_id = run_id_of(interval)
    return {**dates_of(interval), "state": interval.state, "run_id": run_id, "why": why}
