"""Puts the present ids of renamed DAGs into the requests, plans and records that name them."""

from collections.abc import Mapping

from msgspec.structs import replace

from scheduler.rules import requests
from scheduler.rules.backfills import Plan
from scheduler.rules.ingest.undo import Replaced
from scheduler.rules.requests import AnyRequest


def in_plan(plan: Plan, ids: Mapping[str, str], clocks: Mapping[str, str] | None = None) -> Plan:
    """Return a backfill's plan with these new ids of DAGs, and of their `Cron` triggers."""

    def present(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(ids.get(name, name) for name in names)

    lanes = tuple(
        replace(
            lane,
            dag_id=ids.get(lane.dag_id, lane.dag_id),
            producers=present(lane.producers),
            clock=(clocks or {}).get(lane.clock, lane.clock),
        )
        for lane in plan.lanes
    )
    options = replace(plan.options, dag_id=ids.get(plan.options.dag_id, plan.options.dag_id))
    repair = plan.repair and replace(plan.repair, dag_ids=present(plan.repair.dag_ids))
    return replace(plan, options=options, lanes=lanes, repair=repair)


def in_deploy(replaced: Replaced, ids: Mapping[str, str]) -> Replaced:
    """Return the record of a deploy with these new ids, so that it can still be undone."""
    moved = {ids[old]: version for old, version in replaced.dags.items() if old in ids}
    others = {dag_id: version for dag_id, version in replaced.dags.items() if dag_id not in ids}
    # A deploy that retired the old id and added the new one has turned out to change one DAG.
    retired = (ids.get(id_, id_) for id_ in replaced.retired if ids.get(id_) not in others)
    return replace(replaced, dags=others | moved, retired=tuple(retired))


def in_request(request: AnyRequest, ids: Mapping[str, str]) -> AnyRequest:
    """Return a request that was made just before a rename, as it would be made after it."""
    if isinstance(request, requests.StartBackfill):
        return replace(request, plan=in_plan(request.plan, ids))
    if isinstance(request, requests.SaveTrigger):
        request = replace(request, spec=request.spec.after_renames(ids))
    # A deletion was meant for a retired DAG, and not for the live one that has its history now.
    if isinstance(request, requests.DeleteDag):
        return request
    present = ids.get(getattr(request, "dag_id", ""))
    return replace(request, dag_id=present) if present else request
