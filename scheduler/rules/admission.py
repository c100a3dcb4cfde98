"""What becomes of a trigger's firing. The firing and its dry run both ask this one function."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from dag_parser.spec.access import AccessSpec, lack_of_consent
from dag_parser.spec.dag import DagHead
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import check_conf
from dag_parser.spec.triggers import Overlap, ThresholdSpec, TriggerSpec, mapped_inputs
from scheduler.rules import overlap
from scheduler.rules.access import Review
from scheduler.rules.gate import Standing
from scheduler.rules.overlap import Move, Verdict
from scheduler.rules.params import in_leader
from scheduler.rules.predicates import Match


class Circumstances(NamedTuple):
    head: DagHead
    standing: Standing
    queued: int  # the DAG's runs that wait for a place
    own: int  # the trigger's among them
    misfit: str | None
    review: Review | None
    now: datetime | None  # None for a tick, which its schedule has already held to the DAG's dates


def misfit(
    spec: TriggerSpec, head: DagHead, params: str | None, conf: Mapping[str, Any]
) -> str | None:
    """Why this trigger may not start this DAG, whatever the moment."""
    access = head.access or AccessSpec()
    if isinstance(spec, ThresholdSpec) and not access.writeback:
        return f"a Threshold fires a writeback, and {head.dag_id!r} is none. Use a Change instead."
    if problem := lack_of_consent(access, spec.runs_as, spec.acknowledged):
        return problem
    try:
        check_conf(params, conf, mapped_inputs(spec), of_trigger=True, find=in_leader)
    except DefinitionError as error:
        return str(error)
    return None


def admit(
    spec: TriggerSpec,
    given: Circumstances,
    match: Match | None = None,
    policy: Overlap | None = None,
) -> Verdict:
    if match and match.problem:
        return Verdict(Move.REFUSE, match.problem)
    if match and not match.matched:
        return Verdict(Move.IGNORE, "its predicate does not hold")
    if given.now and (outside := overlap.outside_dates(given.head, given.now)):
        return Verdict(Move.SKIP, outside)
    if given.review and given.review.obstacles:
        return Verdict(Move.REFUSE, str(given.review.obstacles[0]))
    if given.misfit:
        return Verdict(Move.REFUSE, given.misfit)
    if match and match.cooling_until:
        return Verdict(Move.SKIP, f"it cools down until {match.cooling_until:%Y-%m-%dT%H:%M:%SZ}")
    chosen = policy or spec.overlap
    return overlap.verdict(chosen, given.standing, given.queued, given.own, spec.max_waiting)
