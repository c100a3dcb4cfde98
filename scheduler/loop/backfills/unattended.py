"""Repairs the stale intervals of the DAGs that set `repair_within`, once writes have paused."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from msgspec import structs

from scheduler.loop import budget
from scheduler.loop.access import AccessChecks
from scheduler.loop.backfills.active import ActiveBackfills
from scheduler.loop.state import Dag, RepairTimer, State
from scheduler.loop.transaction import Transaction, ignore_failure
from scheduler.rules.access.grants import SYSTEM, identity_of
from scheduler.rules.backfills import RepairOptions
from scheduler.rules.containment import Owner
from scheduler.rules.intervals.repair_plan import Interval, exemption_of, plan_repair
from scheduler.rules.intervals.repair_steps import as_backfill
from scheduler.rules.intervals.staleness import Assessment, IntervalState
from scheduler.rules.reachability import reachable
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.spans import BEGINNING, END, Span
from scheduler.store import intervals
from scheduler.store.intervals import StoredRecords

QUIET = timedelta(seconds=10)  # without a late write, before the repair starts
LONGEST_WAIT = timedelta(minutes=5)  # for that quiet


class UnattendedRepairs:
    """Knows which DAGs may have become stale. None of it is stored: a new leader checks all."""

    def __init__(self, state: State, backfills: ActiveBackfills) -> None:
        self._state, self._backfills = state, backfills
        self._waiting: dict[Dag, tuple[datetime, datetime]] = {}  # since when, and until when
        # A pass checks a limited number of runs. This is how far each DAG's check has come.
        self._checked_until: dict[Dag, datetime] = {}

    def check(self, dag: Dag, now: datetime, *, after: timedelta = QUIET) -> None:
        """Have the DAG's intervals looked at, if it sets `repair_within`."""
        if dag.stored.head.repair_within and self._state.scope is None:
            since, before = self._waiting.get(dag, (now, now))
            until = max(before, min(now + after, since + LONGEST_WAIT))
            self._waiting[dag] = since, until
            if until > before:
                self._state.timers.set(until, RepairTimer())

    def is_debouncing(self, now: datetime) -> bool:
        """Return whether a DAG waits for late writes to pause."""
        return any(until > now for _, until in self._waiting.values())

    def start_due(self, tx: Transaction, access: AccessChecks) -> None:
        """Start one repair for the DAGs that have waited long enough, if any of them is stale."""
        due = [d for d, (_, until) in self._waiting.items() if until <= tx.now and self._is_free(d)]
        for dag in due:
            if dag not in self._checked_until:  # or constant writes would keep it from finishing
                del self._waiting[dag]
                self._checked_until[dag] = BEGINNING
        due = list(filter(self._is_free, self._checked_until))
        start = partial(self._start, tx, access, {d: self._checked_until.pop(d) for d in due})
        owner_of = partial(Owner, "firing", name="repair")
        tx.steps("planning a repair", due, lambda d: owner_of(d.dag_id), start, ignore_failure)

    def _is_free(self, dag: Dag) -> bool:
        """Return whether no backfill runs the DAG or a producer, and so may still be writing."""
        names = dag.dag_id, *self._state.data.producers(dag.dag_id)
        return not any(self._state.dags[name].lanes for name in names)

    def _start(
        self,
        tx: Transaction,
        access: AccessChecks,
        checked: Mapping[Dag, datetime],
        due: Sequence[Dag],
    ) -> None:
        state = self._state

        def may_run(name: str) -> bool:
            dag = state.dags[name]
            head, is_free = dag.stored.head, not (dag.lanes or state.is_set_aside(name))
            if not (head.repair_within and is_free):
                return False
            is_exempt = exemption_of(head, dag.paused_at, dag.stored.retired_at)
            return not (is_exempt or access.refusal(head, identity_of(head, None)))

        if not (named := [dag.dag_id for dag in due if may_run(dag.dag_id)]):
            return
        names = reachable(named, lambda name: filter(may_run, state.data.consumers(name)))
        heads = {name: state.dags[name].stored.head for name in names}
        oldest = {n: tx.now - timedelta(seconds=h.repair_within or 0) for n, h in heads.items()}

        def exemption(interval: Interval) -> str | None:
            is_old = interval.spans[-1][1] <= oldest[interval.dag_id]
            return "it needs a person" if is_old or interval.state == IntervalState.FAILED else None

        tx.flush()
        starts = {name: max(oldest[name], checked[state.dags[name]]) for name in named}
        windows = self._next_windows(tx, starts, list(names))
        assessment = Assessment(state.data.only(names), StoredRecords(tx.conn))
        plan = plan_repair(assessment, windows, exemption)
        if plan.groups:
            pins = {name: state.current_pin(state.dags[name]) for name in names}
            asked = RepairOptions(tuple(named), unattended=True)
            whole = as_backfill(plan, assessment, asked, pins, lambda _: SCHEDULE, tx.now)
            self._backfills.begin(tx, structs.replace(whole, by="scheduler", identity=SYSTEM))

    def _next_windows(
        self, tx: Transaction, starts: Mapping[str, datetime], reached: Sequence[str]
    ) -> dict[str, Span]:
        """Return the spans to check in this pass, and leave what follows them to the next.

        `reached` has the DAGs whose runs the check will read.
        """
        most = budget.RUNS_CHECKED_FOR_REPAIR
        end = intervals.date_beyond(tx.conn, reached, min(starts.values()), most)
        dags = {self._state.dags[name]: max(start, end) for name, start in starts.items()}
        if end < END:
            self._checked_until |= dags
        if end < END or not dags.keys().isdisjoint(self._waiting):
            self._state.timers.set(tx.now, RepairTimer())
        return {name: (start, end) for name, start in starts.items() if start < end}
