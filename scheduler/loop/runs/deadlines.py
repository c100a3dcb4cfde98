"""Checks DAGs' deadlines, and reports each miss once, with its causes."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from dag_parser.spec.dag import DeadlineSpec
from dag_parser.timetables import zone_named
from scheduler.loop import alerts
from scheduler.loop.state import Dag, DagDeadlineTimer, State
from scheduler.loop.tasks.callbacks import Callbacks
from scheduler.loop.transaction import Transaction
from scheduler.rules.containment import DEADLINE, Owner
from scheduler.rules.demand.propagation import Demand
from scheduler.rules.reasons import Reason
from scheduler.rules.runs.deadlines import DeadlineCheck, SuccessfulRun, check_by_age, check_by_time
from scheduler.rules.states import Outcome, RunState
from scheduler.store.db import schema
from scheduler.store.db.write_buffer import as_row
from scheduler.store.runs import dag_runs, deadlines
from scheduler.store.runs.deadlines import DeadlineRow

log = logging.getLogger("dagbeat")

_RECENT_SUCCESSES = 200

# Given a connection and an instant, returns a function that says what a DAG waits for. The engine
# is given `scheduler.explain.explainer`, which lies in a higher layer.
Explainer = Callable[[Connection, datetime], Callable[[str], Sequence[Reason]]]


class DagDeadlines:
    """Keeps a timer for the next check of each DAG. A command that leads checks none."""

    def __init__(
        self, state: State, demand: Demand, callbacks: Callbacks, explain: Explainer | None
    ) -> None:
        self._state, self._demand = state, demand
        self._callbacks, self._explain = callbacks, explain
        self._next_check: dict[str, datetime] = {}  # by DAG. Timers for other times are stale
        self._missed: list[tuple[Dag, DeadlineSpec, datetime]] = []  # in this pass, and when due

    def check_soon(self, dag: Dag, now: datetime) -> None:
        """Have a DAG's deadlines checked, since it is new or edited, or a run has succeeded."""
        if dag.stored.head.deadlines and not dag.stored.retired_at and self._state.scope is None:
            self._set_timer(dag, now)

    def _set_timer(self, dag: Dag, at: datetime) -> None:
        if at != self._next_check.get(dag.dag_id):
            self._next_check[dag.dag_id] = at
            self._state.timers.set(at, DagDeadlineTimer(dag.dag_id, at))

    def check(self, tx: Transaction, timer: DagDeadlineTimer) -> None:
        """Check each deadline of the timer's DAG, and keep new misses for `report_misses`."""
        dag = self._state.dags[timer.dag_id]
        if timer.at != self._next_check.get(dag.dag_id) or dag.stored.retired_at:
            return
        if Owner.trigger(dag.dag_id, DEADLINE) in self._state.set_aside:
            return
        tx.flush()
        stored, coming = deadlines.load(tx.conn, dag.dag_id), []
        for spec in dag.stored.head.deadlines:
            row = stored.pop(spec.name, None) or DeadlineRow(dag.dag_id, spec.name, tx.now)
            check = self._check_one(tx, dag, spec, row.checked_at)
            # A success that leaves the DAG too old does not end the miss.
            is_reported = check.miss == row.missed if spec.by else row.missed is not None
            if not (spec.by or check.miss):
                row.missed = None
            elif check.miss and check.due and not is_reported:
                row.missed = check.miss
                self._missed.append((dag, spec, check.due))
            row.checked_at = tx.now if spec.by else row.checked_at
            tx.changes.put(schema.deadlines, as_row(row))
            coming.append(check.next_at)
        for name in stored:
            tx.changes.delete(schema.deadlines, dag_id=dag.dag_id, deadline=name)
        del self._next_check[dag.dag_id]
        if at := min(filter(None, coming), default=None):
            self._set_timer(dag, at)

    def _check_one(
        self, tx: Transaction, dag: Dag, spec: DeadlineSpec, checked_at: datetime
    ) -> DeadlineCheck:
        name, head = dag.dag_id, dag.stored.head
        if spec.by is None:
            fresh = self._demand.nodes[name].state.succeeded
            return check_by_age(spec, head, fresh.at if fresh else None, checked_at, tx.now)
        runs = dag_runs.newest(tx.conn, name, states=[RunState.SUCCESS], limit=_RECENT_SUCCESSES)
        ended = [SuccessfulRun(r.ended_at, r.data_interval_end, r.tick) for r in runs if r.ended_at]
        return check_by_time(spec, head, dag.stored.schedule, ended, checked_at, tx.now)

    def report_misses(self, tx: Transaction) -> None:
        """Report this pass's misses. Call it after runs have started, so the causes still hold."""
        if not self._missed:
            return
        tx.flush()
        reasons_of = self._explain(tx.conn, tx.now) if self._explain else lambda _: ()

        def with_causes(report: Callable[[str], None], dag_id: str) -> None:
            parts = ((r.message, f"({r.remedy})" if r.remedy else "") for r in reasons_of(dag_id))
            report(" ".join(" ".join(each).strip() for each in parts))

        missed, self._missed = self._missed, []
        for dag, spec, due in missed:
            owner = Owner("firing", dag.dag_id, DEADLINE, spec.name)
            report = partial(self._report, tx, dag, spec, due)
            tx.step("telling of a miss", owner, partial(with_causes, report, dag.dag_id), report)

    def _report(
        self, tx: Transaction, dag: Dag, spec: DeadlineSpec, due: datetime, causes: str
    ) -> None:
        at = due.astimezone(zone_named(dag.stored.head.timezone))
        text = f"{dag.dag_id} missed its deadline, {spec.name}, at {at:%Y-%m-%d %H:%M %Z}. {causes}"
        log.warning("%s", text)
        tx.record_history(dag.dag_id, DEADLINE, Outcome.LATE, text)
        alerts.record(tx, self._state, "deadline_missed", dag.dag_id, text)
        if spec.notifies:
            self._callbacks.after_deadline(tx, dag, spec.name, text)
