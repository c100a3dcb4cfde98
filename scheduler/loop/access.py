"""Checks the grants of a run's identity before each run, attempt, secret and writeback delivery."""

import json
from collections.abc import Hashable, Iterable
from hashlib import sha256

from sqlalchemy import Connection

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.task_requests import BeginDelivery, DeliveryPermit, RecordDelivery
from scheduler.errors import UserError
from scheduler.loop.state import CallbackJob, State, TaskInstance, Workload
from scheduler.loop.transaction import Transaction
from scheduler.rules.access import grants as rules
from scheduler.rules.states import Outcome
from scheduler.store import triggers
from scheduler.store.access import audit, grants
from scheduler.store.runs.dag_runs import RunRow


class AccessChecks:
    """The checks of one pass. Grants are read once, however many firings and attempts need them."""

    def __init__(self, conn: Connection, state: State) -> None:
        self._conn, self._state = conn, state
        self._records: dict[Hashable, rules.AccessRecords] = {}

    def review(
        self, head: DagSettings, identity: str | None, watched: Iterable[str] = ()
    ) -> rules.AccessReview | None:
        """Return what the identity lacks to run the DAG, or None if the DAG needs no grants."""
        if not rules.needs_review(head, identity):
            return None
        if (key := (head.dag_id, head.access, identity)) not in self._records:
            self._records[key] = grants.load_records(self._conn, head, identity)
        return rules.review(head, identity, self._records[key], watched)

    def refusal(
        self, head: DagSettings, identity: str | None, watched: Iterable[str] = ()
    ) -> str | None:
        """Return the first reason that the identity may not run the DAG, if there is one."""
        review = self.review(head, identity, watched)
        return str(review.obstacles[0]) if review and review.obstacles else None

    def check_task(self, tx: Transaction, ti: TaskInstance) -> str | None:
        """Return and record why the task may not go on, judged by its run's own DAG version."""
        run, head = ti.run.row, ti.run.progress.graph.head
        if not rules.needs_review(head, run.principal):
            return None
        if problem := self.refusal(head, run.principal, self._watched(run)):
            reason = f"task {ti.task.task_id} was stopped: {problem}"
            tx.record_history(run.dag_id, "identity", Outcome.REFUSED, reason, run_id=run.run_id)
            return f"Refused: {problem}"
        return None

    def _watched(self, run: RunRow) -> Iterable[str]:
        """Return the datasets of the run's trigger, or of its events if the trigger is gone."""
        if trigger := self._state.dag_of(run).triggers.get(run.trigger_id or ""):
            return trigger.row.spec.watched_datasets()
        events = map(json.loads, triggers.events_of(self._conn, run.id) if run.trigger_id else ())
        return {event["uri"] for event in events if event.get("type") == "dataset"}

    def secret(self, tx: Transaction, asker: Workload | None, name: str) -> str:
        """Return a secret to a task or a callback whose identity has been granted it."""
        if not isinstance(asker, TaskInstance | CallbackJob):
            raise UserError(f"The secret {name!r} is given only to a running task or a callback.")
        run = asker.run.row if isinstance(asker, TaskInstance) else asker.run
        head = self._state.dags[asker.code.dag_id].stored.head
        identity = run.principal if run else rules.identity_of(head, None)
        records = grants.load_records(tx.conn, head, identity)
        if obstacle := rules.obstacle_to_secret(identity, name, records):
            raise UserError(f"The secret is refused: {obstacle}")
        return grants.secret(tx.conn, tx.encryptor, name)

    def delivery(
        self, tx: Transaction, ti: Workload | None, request: BeginDelivery | RecordDelivery
    ) -> DeliveryPermit | None:
        """Permit a task's writeback before it is made, or audit it afterwards."""
        if not isinstance(ti, TaskInstance):
            raise UserError(
                "This attempt has been cancelled or superseded, so it delivers nothing."
            )
        run, task, spec = ti.run.row, ti.task, ti.run.progress.graph.head.access
        name = run.made_under, run.run_id, run.created_at.isoformat(), task.task_id, task.map_index
        key = sha256(repr(name).encode()).hexdigest()[:32]
        if isinstance(request, RecordDelivery):
            by = run.principal or rules.SYSTEM
            detail = f"{run.run_id}, task {task.task_id}: {request.detail}"
            audit.record(tx.conn, tx.now, by, "deliver", run.dag_id, detail, key)
            return None
        if not (spec and request.target in spec.targets):
            raise UserError(
                f"Refused: {request.target} is not a target that ingest saw, so nobody has armed "
                "it. Make it a plain task of a DAG(writeback=True), with a target that never "
                "varies."
            )
        if problem := self.check_task(tx, ti):
            raise UserError(problem)
        return DeliveryPermit(key, audit.is_delivered(tx.conn, key))
