"""Repairs the stale intervals of the DAGs that set `repair_within`, once writes have paused."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from msgspec import structs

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
from scheduler.rules.spans import END
from scheduler.store.intervals import StoredRecords

QUIET = timedelta(seconds=10)  # without a late write, before the repair starts
LONGEST_WAIT = timedelta(minutes=5)  # for that quiet


class UnattendedRepairs:
    """Knows which DAGs may have become stale. None of it is stored: a new leader checks all."""

    def __init__(self, state: State, backfills: ActiveBackfills) -> None:
        self._state, self._backfills = state, backfills
        self._waiting: dict[Dag, tuple[datetime, datetime]] = {}  # since when, and until when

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
            del self._waiting[dag]
        start = partial(self._start, tx, access)
        owner_of = partial(Owner, "firing", name="repair")
        tx.steps("planning a repair", due, lambda d: owner_of(d.dag_id), start, ignore_failure)

    def _is_free(self, dag: Dag) -> bool:
        """A backfill of the DAG or of a producer is one burst of writes, however long it takes."""
        names = dag.dag_id, *self._state.data.producers(dag.dag_id)
        return not any(self._state.dags[name].lanes for name in names)

    def _start(self, tx: Transaction, access: AccessChecks, due: Sequence[Dag]) -> None:
        state = self._state

        def may_run(name: str) -> bool:
            dag = state.dags[name]
            head, is_free = dag.stored.head, not (dag.lanes or state.is_set_aside(name))
            if not (head.repair_within and is_free):
                return False
            is_exempt = exemption_of(head, dag.paused_at, dag.stored.retired_at)
            return not (is_exempt or access.refusal(head, identity_of(head, None)))

        named = [dag.dag_id for dag in due if may_run(dag.dag_id)]
        names = reachable(named, lambda name: filter(may_run, state.data.consumers(name)))
        heads = {name: state.dags[name].stored.head for name in names}
        oldest = {n: tx.now - timedelta(seconds=h.repair_within or 0) for n, h in heads.items()}

        def exemption(interval: Interval) -> str | None:
            is_old = interval.spans[-1][1] <= oldest[interval.dag_id]
            return "it needs a person" if is_old or interval.state == IntervalState.FAILED else None

        tx.flush()
        assessment = Assessment(state.data.only(names), StoredRecords(tx.conn))
        plan = plan_repair(assessment, {name: (oldest[name], END) for name in named}, exemption)
        if plan.groups:
            pins = {name: state.current_pin(state.dags[name]) for name in names}
            asked = RepairOptions(tuple(named), unattended=True)
            whole = as_backfill(plan, assessment, asked, pins, lambda _: SCHEDULE, tx.now)
            self._backfills.begin(tx, structs.replace(whole, by="scheduler", identity=SYSTEM))
