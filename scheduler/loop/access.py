"""Holding runs to their identities: before each attempt, each secret and each delivery."""

import json
from collections.abc import Iterable
from hashlib import sha256

from dag_parser.spec.dag import DagHead
from dag_parser.spec.questions import BeginDelivery, Permit, RecordDelivery
from dag_parser.spec.triggers import TriggerSpec, WatchSpec
from scheduler.errors import Refusal
from scheduler.loop.passes import Pass
from scheduler.loop.state import Duty, Job, Work
from scheduler.rules import access as rules
from scheduler.rules.states import Outcome
from scheduler.store import access, triggers
from scheduler.store.runs import RunRow


def watched_by(spec: TriggerSpec | None) -> tuple[str, ...]:
    return spec.datasets if isinstance(spec, WatchSpec) else ()


def _sources(p: Pass, run: RunRow) -> Iterable[str]:
    """A run can outlast its trigger, and still holds that trigger's events."""
    if trigger := p.dag_of(run).triggers.get(run.trigger_id or ""):
        return watched_by(trigger.row.spec)
    events = map(json.loads, triggers.events_of(p.conn, run.id) if run.trigger_id else ())
    return {event["uri"] for event in events if event.get("type") == "dataset"}


def review(
    p: Pass, head: DagHead, identity: str | None, watched: Iterable[str] = ()
) -> rules.Review | None:
    """Grants are read once in a pass, however many firings and attempts they concern."""
    if not rules.is_governed(head, identity):
        return None
    if (key := (head.dag_id, head.access, identity)) not in p.access_facts:
        p.access_facts[key] = access.facts(p.conn, head, identity)
    return rules.review(head, identity, p.access_facts[key], watched)


def refusal(
    p: Pass, head: DagHead, identity: str | None, watched: Iterable[str] = ()
) -> str | None:
    found = review(p, head, identity, watched)
    return str(found.obstacles[0]) if found and found.obstacles else None


def bar_to(p: Pass, work: Work) -> str | None:
    """Why the task may not go on, which is then on record. It is judged by its run's own code."""
    run, head = work.run.row, work.run.progress.graph.head
    if not rules.is_governed(head, run.principal):
        return None
    if problem := refusal(p, head, run.principal, _sources(p, run)):
        reason = f"task {work.task.task_id} was stopped: {problem}"
        p.note(run.dag_id, "identity", Outcome.REFUSED, reason, run_id=run.run_id)
        return f"Refused: {problem}"
    return None


def secret(p: Pass, duty: Duty | None, name: str) -> str:
    if not isinstance(duty, Work | Job):
        raise Refusal(f"The secret {name!r} is given only to a running task or a callback.")
    run, head = (
        duty.run.row if isinstance(duty, Work) else duty.run,
        p.state.dags[duty.code.dag_id].stored.head,
    )
    identity = run.principal if run else rules.identity_of(head, None)
    if obstacle := rules.bar_to_secret(identity, name, access.facts(p.conn, head, identity)):
        raise Refusal(f"The secret is refused: {obstacle}")
    return access.secret(p.conn, p.sealer, name)


def delivery(p: Pass, work: Duty | None, question: BeginDelivery | RecordDelivery) -> Permit | None:
    if not isinstance(work, Work):
        raise Refusal("This attempt has been cancelled or superseded, so it delivers nothing.")
    run, task, spec = work.run.row, work.task, work.run.progress.graph.head.access
    name = run.dag_id, run.run_id, run.created_at.isoformat(), task.task_id, task.map_index
    key = sha256(repr(name).encode()).hexdigest()[:32]
    if isinstance(question, RecordDelivery):
        detail = f"{run.run_id}, task {task.task_id}: {question.detail}"
        access.record(
            p.conn, p.now, run.principal or rules.SYSTEM, "deliver", run.dag_id, detail, key
        )
        return None
    if not (spec and question.target in spec.targets):
        raise Refusal(
            f"Refused: {question.target} is not a target that ingest saw, so nobody has armed it. "
            "Make it a plain task of a DAG(writeback=True), with a target that never varies."
        )
    if problem := bar_to(p, work):
        raise Refusal(problem)
    return Permit(key, access.is_delivered(p.conn, key))
