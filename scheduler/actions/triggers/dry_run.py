"""Tells what a trigger would do if it fired now, by the rules of a firing. It only reads."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.trigger_base import TriggerSpec
from dag_parser.spec.triggers import AnyDatasetTrigger
from dag_parser.spec.variables import StoredName
from scheduler.actions import dags as dag_actions
from scheduler.actions.installation import Installation
from scheduler.actions.results import Loose, Masked, Result, Unlisted, from_attributes
from scheduler.explain.stored_state import StoredState
from scheduler.rules.access.grants import SYSTEM, identity_of
from scheduler.rules.reasons import command
from scheduler.rules.triggers import admission, predicates
from scheduler.rules.triggers.admission import FiringContext
from scheduler.rules.triggers.overlap import FiringAction
from scheduler.rules.triggers.predicates import PredicateResult
from scheduler.store.access import grants
from scheduler.store.datasets import events
from scheduler.store.ingest import dags
from scheduler.store.triggers import TriggerRow


class _Event(Result):
    id: int
    uri: str
    at: datetime


class _Arming(Result):
    armed: bool
    state: str
    reason: str | None
    remedy: str | None


class _Cooldown(Result):
    seconds: float
    active: bool
    until: datetime | None


class _Grant(Result):
    grant: str
    held: bool
    reason: str
    remedy: str | None


class DryRun(Result):
    """What would come of a firing now, and the commands that would let it start a run."""

    id: str
    dag_id: str
    evaluated: bool
    matched: bool | None
    event: Unlisted[_Event | None]
    would_fire: bool
    reason: Masked[str | None]
    conf: Masked[dict[str, Any]]
    runs_as: str
    arm: Unlisted[_Arming | None]
    cooldown: Unlisted[_Cooldown]
    required_grants: list[Loose[_Grant]]
    missing_grants: list[Loose[_Grant]]
    remedies: list[str]
    undetermined: list[str]


def dry_run(installation: Installation, row: TriggerRow) -> DryRun:
    """Try a trigger without firing it. One that watches datasets is tried on their newest event."""
    dag, spec = dag_actions.require(installation, row.dag_id), row.spec
    now = installation.clock.now()
    head, watch = dag.head, spec if isinstance(spec, AnyDatasetTrigger) else None
    watched = spec.watched_datasets(head.inlets)
    with installation.database.read() as conn:
        newest = (event for uri in watched for event in events.of_dataset(conn, uri, 1))
        event = max(newest, key=lambda event: event.id, default=None)
        match = predicates.match(watch, event, row.state.fired_at, now) if watch and event else None
        conf = json.loads(spec.inputs) | ((match.inputs if match else None) or {})
        params = dags.load_versions(conn, [dag.version_id])[dag.version_id].spec.params
        review = grants.review(conn, head, identity_of(head, spec.runs_as), watched)
        problem = admission.incompatibility(spec, head, params, conf)
        live = StoredState(conn, now).dag(row.dag_id)
        queues = live.run_counts(), live.queued, len(live.queued_by_trigger.get(row.id, ()))
    action, reason = admission.admit(
        spec, FiringContext(head, *queues, problem, review, now), match
    )
    if row.off_reason:
        action, reason = FiringAction.IGNORE, f"the trigger is off: {row.off_reason}"
    elif row.owner != row.dag_id and dag_actions.require(installation, row.owner).retired_at:
        action, reason = FiringAction.IGNORE, f"DAG {row.owner!r}, which declares it, is retired"
    elif watch and not event:
        action, reason = FiringAction.IGNORE, "its datasets have no event yet"
    needs = [from_attributes(_Grant, need) for need in review.needs] if review else []
    arm = review.arm if review else None
    cooling = predicates.cooling_until(watch, row.state.fired_at, now) if watch else None
    remedies = [f"dagbeat triggers enable {row.id}"] if row.state.off_reason else []
    remedies += [obstacle.remedy for obstacle in review.obstacles] if review else []
    if arm and arm.state == "unconfigured_target":
        remedies.append(command("writebacks", "arm", row.dag_id))
    if dag.paused_at:
        remedies.append(command("dags", "unpause", row.dag_id))
    return {
        "id": row.id,
        "dag_id": row.dag_id,
        "evaluated": match is not None and match.matched is not None,
        "matched": match.matched if match else None,
        "event": from_attributes(_Event, event) if event else None,
        "would_fire": action.runs,
        "reason": reason,
        "conf": conf,
        "runs_as": review.identity if review else SYSTEM,
        "arm": from_attributes(_Arming, arm, armed=arm.state == "armed") if arm else None,
        "cooldown": {
            "seconds": watch.cooldown if watch else 0,
            "active": cooling is not None,
            "until": cooling,
        },
        "required_grants": needs,
        "missing_grants": [need for need in needs if not need["held"]],
        "remedies": remedies,
        "undetermined": list(_undetermined(spec, head, match)),
    }


def _undetermined(
    spec: TriggerSpec, head: DagSettings, match: PredicateResult | None
) -> Iterator[str]:
    """Yield what the dry run cannot tell, each after the name of the field that it concerns."""
    if match and match.matched is None:
        yield f"matched: {match.problem}"
    if spec.watches_datasets and not match:
        yield "matched: there is no event to try it on"
    if spec.dry_run_caveat:
        yield f"matched: {spec.dry_run_caveat}"
    for target in head.access.targets if head.access else ():
        name = target.connection_id
        if variable := name and StoredName("connection", name).in_environment():
            yield f"arm: judged by this shell's {variable}, and the scheduler has its own"
