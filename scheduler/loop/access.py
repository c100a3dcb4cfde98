"""Holding runs to their identities: before each attempt, each secret and each delivery."""

import json
from collections.abc import Iterable
from hashlib import sha256

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.task_requests import BeginDelivery, DeliveryPermit, RecordDelivery
from dag_parser.spec.triggers import DatasetTriggerSpec, TriggerSpec
from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.state import CallbackJob, TaskInstance, Workload
from scheduler.rules.access import grants as rules
from scheduler.rules.states import Outcome
from scheduler.store import triggers
from scheduler.store.access import audit, grants
from scheduler.store.runs.dag_runs import RunRow


def watched_by(spec: TriggerSpec | None) -> tuple[str, ...]:
    return spec.datasets if isinstance(spec, DatasetTriggerSpec) else ()


def _sources(p: Pass, run: RunRow) -> Iterable[str]:
    """A run can outlast its trigger, and still holds that trigger's events."""
    if trigger := p.dag_of(run).triggers.get(run.trigger_id or ""):
        return watched_by(trigger.row.spec)
    events = map(json.loads, triggers.events_of(p.conn, run.id) if run.trigger_id else ())
    return {event["uri"] for event in events if event.get("type") == "dataset"}


def review(
    p: Pass, head: DagSettings, identity: str | None, watched: Iterable[str] = ()
) -> rules.AccessReview | None:
    """Grants are read once in a pass, however many firings and attempts they concern."""
    if not rules.needs_review(head, identity):
        return None
    if (key := (head.dag_id, head.access, identity)) not in p.access_facts:
        p.access_facts[key] = grants.load_records(p.conn, head, identity)
    return rules.review(head, identity, p.access_facts[key], watched)


def refusal(
    p: Pass, head: DagSettings, identity: str | None, watched: Iterable[str] = ()
) -> str | None:
    found = review(p, head, identity, watched)
    return str(found.obstacles[0]) if found and found.obstacles else None


def bar_to(p: Pass, ti: TaskInstance) -> str | None:
    """Why the task may not go on, which is then on record. It is judged by its run's own code."""
    run, head = ti.run.row, ti.run.progress.graph.head
    if not rules.needs_review(head, run.principal):
        return None
    if problem := refusal(p, head, run.principal, _sources(p, run)):
        reason = f"task {ti.task.task_id} was stopped: {problem}"
        p.record_history(run.dag_id, "identity", Outcome.REFUSED, reason, run_id=run.run_id)
        return f"Refused: {problem}"
    return None


def secret(p: Pass, workload: Workload | None, name: str) -> str:
    if not isinstance(workload, TaskInstance | CallbackJob):
        raise UserError(f"The secret {name!r} is given only to a running task or a callback.")
    run, head = (
        workload.run.row if isinstance(workload, TaskInstance) else workload.run,
        p.state.dags[workload.code.dag_id].stored.head,
    )
    identity = run.principal if run else rules.identity_of(head, None)
    if obstacle := rules.obstacle_to_secret(
        identity, name, grants.load_records(p.conn, head, identity)
    ):
        raise UserError(f"The secret is refused: {obstacle}")
    return grants.secret(p.conn, p.encryptor, name)


def delivery(
    p: Pass, ti: Workload | None, question: BeginDelivery | RecordDelivery
) -> DeliveryPermit | None:
    if not isinstance(ti, TaskInstance):
        raise UserError("This attempt has been cancelled or superseded, so it delivers nothing.")
    run, task, spec = ti.run.row, ti.task, ti.run.progress.graph.head.access
    name = run.dag_id, run.run_id, run.created_at.isoformat(), task.task_id, task.map_index
    key = sha256(repr(name).encode()).hexdigest()[:32]
    if isinstance(question, RecordDelivery):
        detail = f"{run.run_id}, task {task.task_id}: {question.detail}"
        audit.record(
            p.conn, p.now, run.principal or rules.SYSTEM, "deliver", run.dag_id, detail, key
        )
        return None
    if not (spec and question.target in spec.targets):
        raise UserError(
            f"Refused: {question.target} is not a target that ingest saw, so nobody has armed it. "
            "Make it a plain task of a DAG(writeback=True), with a target that never varies."
        )
    if problem := bar_to(p, ti):
        raise UserError(problem)
    return DeliveryPermit(key, audit.is_delivered(p.conn, key))
