"""What a trigger would do if it fired now. It only reads, and asks the rules that a firing asks."""

import json
from shlex import quote
from typing import Any

from dag_parser.spec.dag import DagHead
from dag_parser.spec.questions import EventInfo
from dag_parser.spec.stored import Name
from dag_parser.spec.triggers import AssetWatcherSpec, PolledSpec, ThresholdSpec, WatchSpec
from scheduler.actions import dags as dag_actions
from scheduler.actions.installation import Installation
from scheduler.loop.why.survey import Survey
from scheduler.rules import admission, predicates
from scheduler.rules.access import SYSTEM, identity_of
from scheduler.rules.admission import Circumstances
from scheduler.rules.lineage import datasets_of
from scheduler.rules.overlap import Move, Verdict
from scheduler.store import access, dags, events
from scheduler.store.triggers import TriggerRow


def dry_run(found: Installation, row: TriggerRow) -> dict[str, Any]:
    """A trigger that watches datasets is tried on their newest event."""
    dag, spec, now = dag_actions.require(found, row.dag_id), row.spec, found.clock.now()
    head, watch = dag.head, spec if isinstance(spec, WatchSpec) else None
    watched = datasets_of(watch, head) if watch else ()
    with found.database.read() as conn:
        newest = (event for uri in watched for event in events.of_dataset(conn, uri, 1))
        event = max(newest, key=lambda event: event.id, default=None)
        match = predicates.match(watch, event, row.state.fired_at, now) if watch and event else None
        conf = json.loads(spec.inputs) | ((match.inputs if match else None) or {})
        params = dags.load_versions(conn, [dag.version_id])[dag.version_id].spec.params
        review = access.review(conn, head, identity_of(head, spec.runs_as), watched)
        misfit = admission.misfit(spec, head, params, conf)
        filed = Survey(conn, now).dag(row.dag_id)
        queues = filed.standing(), filed.queued, len(filed.lines.get(row.id, ()))
        given = Circumstances(head, *queues, misfit, review, now)
    is_orphan = row.owner != row.dag_id and dag_actions.require(found, row.owner).retired_at
    verdict = admission.admit(spec, given, match)
    if row.off_reason:
        verdict = Verdict(Move.IGNORE, f"the trigger is off: {row.off_reason}")
    elif is_orphan:
        verdict = Verdict(Move.IGNORE, f"DAG {row.owner!r}, which declares it, is retired")
    elif watch and not event:
        verdict = Verdict(Move.IGNORE, "its datasets have no event yet")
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
            "seconds": spec.cooldown if isinstance(spec, ThresholdSpec) else 0,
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
    row: TriggerRow, head: DagHead, event: EventInfo | None, match: predicates.Match | None
) -> list[str]:
    open_points = []
    if match and match.matched is None:
        open_points.append(f"matched: {match.problem}")
    if isinstance(row.spec, WatchSpec) and not event:
        open_points.append("matched: there is no event to try it on")
    if isinstance(row.spec, AssetWatcherSpec):
        open_points.append("matched: a watcher only emits events, and its dataset's DAGs then run")
    if isinstance(row.spec, PolledSpec):
        open_points.append("matched: nothing is polled, so this is what a change would come to")
    for target in head.access.targets if head.access else ():
        if (
            spelling := target.connection_id
            and Name("connection", target.connection_id).in_environment()
        ):
            open_points.append(
                f"arm: judged by this shell's {spelling}, and the scheduler has its own"
            )
    return open_points
