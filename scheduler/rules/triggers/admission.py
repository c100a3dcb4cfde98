"""Decides what becomes of a trigger's firing. A real firing and a dry run both call `admit`."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from dag_parser.spec.access import AccessSpec, unattended_problem
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import check_conf
from dag_parser.spec.trigger_base import Overlap, TriggerSpec
from scheduler.rules.access.grants import AccessReview
from scheduler.rules.runs.gate import RunCounts
from scheduler.rules.runs.params import check_in_leader
from scheduler.rules.triggers import overlap
from scheduler.rules.triggers.overlap import FiringAction, FiringDecision
from scheduler.rules.triggers.predicates import PredicateResult


class FiringContext(NamedTuple):
    """What `admit` needs to know of the DAG and the trigger at the moment of a firing."""

    head: DagSettings
    counts: RunCounts
    queued: int  # the DAG's runs that wait for a run slot
    own: int  # how many of those are this trigger's
    incompatibility: str | None
    review: AccessReview | None
    now: datetime | None  # None for a tick, which its schedule has already held to the DAG's dates


def incompatibility(
    spec: TriggerSpec, head: DagSettings, params: str | None, conf: Mapping[str, Any]
) -> str | None:
    """Return why this trigger may never start this DAG, such as inputs that break its params."""
    access = head.access or AccessSpec()
    if spec.needs_writeback and not access.writeback:
        return f"a Threshold fires a writeback, and {head.dag_id!r} is none. Use a Change instead."
    if problem := unattended_problem(access, spec.runs_as, spec.acknowledged):
        return problem
    try:
        check_conf(params, conf, dict(spec.mapped_inputs), of_trigger=True, find=check_in_leader)
    except DefinitionError as error:
        return str(error)
    return None


def admit(
    spec: TriggerSpec,
    given: FiringContext,
    match: PredicateResult | None = None,
    policy: Overlap | None = None,
) -> FiringDecision:
    """Decide a firing by its predicate, the DAG's dates, access, cooldown and overlap, in turn."""
    if match and match.problem:
        return FiringDecision(FiringAction.REFUSE, match.problem)
    if match and not match.matched:
        return FiringDecision(FiringAction.IGNORE, "its predicate does not hold")
    if given.now and (outside := overlap.outside_dates(given.head, given.now)):
        return FiringDecision(FiringAction.SKIP, outside)
    if given.review and given.review.obstacles:
        return FiringDecision(FiringAction.REFUSE, str(given.review.obstacles[0]))
    if given.incompatibility:
        return FiringDecision(FiringAction.REFUSE, given.incompatibility)
    if match and match.cooling_until:
        reason = f"it cools down until {match.cooling_until:%Y-%m-%dT%H:%M:%SZ}"
        return FiringDecision(FiringAction.SKIP, reason)
    chosen = policy or spec.overlap
    return overlap.decide(chosen, given.counts, given.queued, given.own, spec.max_waiting)
