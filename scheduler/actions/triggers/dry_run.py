"""What a trigger would do if it fired now. It only reads, and asks the rules that a firing asks."""

import json
from shlex import quote
from typing import Any

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.task_requests import EventInfo
from dag_parser.spec.triggers import (
    AnyDatasetTrigger,
)
from dag_parser.spec.variables import StoredName
from scheduler.actions import dags as dag_actions
from scheduler.actions.installation import Installation
from scheduler.explain.stored_state import StoredState
from scheduler.rules.access.grants import SYSTEM, identity_of
from scheduler.rules.triggers import admission, predicates
from scheduler.rules.triggers.admission import FiringContext
from scheduler.rules.triggers.overlap import FiringAction, FiringDecision
from scheduler.store.access import grants
from scheduler.store.datasets import events
from scheduler.store.ingest import dags
from scheduler.store.triggers import TriggerRow


def dry_run(installation: Installation, row: TriggerRow) -> dict[str, Any]:
    """A trigger that watches datasets is tried on their newest event."""
    dag, spec, now = (
        dag_actions.require(installation, row.dag_id),
        row.spec,
        installation.clock.now(),
    )
    head, watch = dag.head, spec if isinstance(spec, AnyDatasetTrigger) else None
    watched = spec.watched_datasets(head.inlets)
    with installation.database.read() as conn:
        newest = (event for uri in watched for event in events.of_dataset(conn, uri, 1))
        event = max(newest, key=lambda event: event.id, default=None)
        match = predicates.match(watch, event, row.state.fired_at, now) if watch and event else None
        conf = json.loads(spec.inputs) | ((match.inputs if match else None) or {})
        params = dags.load_versions(conn, [dag.version_id])[dag.version_id].spec.params
        review = grants.review(conn, head, identity_of(head, spec.runs_as), watched)
        misfit = admission.incompatibility(spec, head, params, conf)
        filed = StoredState(conn, now).dag(row.dag_id)
        queues = filed.run_counts(), filed.queued, len(filed.queued_by_trigger.get(row.id, ()))
        given = FiringContext(head, *queues, misfit, review, now)
    is_orphan = row.owner != row.dag_id and dag_actions.require(installation, row.owner).retired_at
    verdict = admission.admit(spec, given, match)
    if row.off_reason:
        verdict = FiringDecision(FiringAction.IGNORE, f"the trigger is off: {row.off_reason}")
    elif is_orphan:
        verdict = FiringDecision(
            FiringAction.IGNORE, f"DAG {row.owner!r}, which declares it, is retired"
        )
    elif watch and not event:
        verdict = FiringDecision(FiringAction.IGNORE, "its datasets have no event yet")
    needs = [need._asdict() for need in review.needs] if review else []
    arm = review.arm if review else None
    cooling = predicates.cooling_until(watch, row.state.fired_at, now) if watch else None
    remedies = [f"dagbeat triggers enable {row.id}"] if row.state.off_reason else []
    remedies += [obstacle.remedy for obstacle in review.obstacles] if review else []
    if arm and arm.state == "unconfigured_target":
        remedies.append(f"dagbeat writebacks arm {quote(row.dag_id)}")
    if dag.paused_at:
        remedies.append(f"dagbeat dags unpause {quote(row.dag_id)}")
    return {
        "id": row.id,
        "dag_id": row.dag_id,
        "evaluated": match is not None and match.matched is not None,
        "matched": match.matched if match else None,
        "event": event and {"id": event.id, "uri": event.uri, "at": event.at},
        "would_fire": verdict.move.runs,
        "reason": verdict.reason,
        "conf": conf,
        "runs_as": review.identity if review else SYSTEM,
        "arm": arm and {"armed": arm.state == "armed"} | {n: getattr(arm, n) for n in _OF_ARM},
        "cooldown": {
            "seconds": watch.cooldown if watch else 0,
            "active": cooling is not None,
            "until": cooling,
        },
        "required_grants": needs,
        "missing_grants": [need for need in needs if not need["held"]],
        "remedies": remedies,
        "undetermined": _undetermined(row, head, event, match),
    }


_OF_ARM = ("state", "reason", "remedy")


def _undetermined(
    row: TriggerRow,
    head: DagSettings,
    event: EventInfo | None,
    match: predicates.PredicateResult | None,
) -> list[str]:
    open_points = []
    if match and match.matched is None:
        open_points.append(f"matched: {match.problem}")
    if row.spec.hears_events and not event:
        open_points.append("matched: there is no event to try it on")
    if row.spec.dry_run_caveat:
        open_points.append(f"matched: {row.spec.dry_run_caveat}")
    for target in head.access.targets if head.access else ():
        if (
            spelling := target.connection_id
            and StoredName("connection", target.connection_id).in_environment()
        ):
            open_points.append(
                f"arm: judged by this shell's {spelling}, and the scheduler has its own"
            )
    return open_points
