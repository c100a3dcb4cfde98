"""Routes for assets, which are dagbeat's datasets, and for their events."""

import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import Field

from scheduler.actions import datasets
from scheduler.actions.airflow import api_reads
from scheduler.actions.datasets import Dataset
from scheduler.actions.installation import Installation
from scheduler.actions.results import masked
from scheduler.store.airflow_api import Filter, Search
from scheduler.web.airflow_api import shapes
from scheduler.web.airflow_api.inputs import (
    RUN,
    Body,
    Match,
    Paged,
    Run,
    Several,
    Unsupported,
    bounds,
    matching,
)
from scheduler.web.airflow_api.shapes import Shape, collection, reply
from scheduler.web.api.dependencies import OPERATE, READ, InstallationDep
from scheduler.web.api.fields import MapIndex, Text

router = APIRouter()

ByName = Annotated[Match, matching("name")]
_EVENT_ORDERS = "timestamp source_dag_id source_run_id source_task_id source_map_index"
# Filters and orders see a URI as the caller does, or they would give its password away.
_ORDERS: dict[str, Callable[[Dataset], Any]] = {
    "id": lambda dataset: shapes.asset_id(dataset["uri"]),
    **dict.fromkeys(("name", "uri"), lambda dataset: masked(dataset["uri"])),
}


class NewEvent(Body):
    """An event to emit."""

    asset_id: int
    extra: dict[str, Any] = Field(default_factory=dict)
    partition_key: Unsupported = None
    access_control: Unsupported = None


def _require(installation: Installation, asset_id: int) -> Dataset:
    found = [d for d in datasets.overview(installation) if shapes.asset_id(d["uri"]) == asset_id]
    if not found:
        raise HTTPException(404, "No asset has this id. /api/v2/assets lists them, with their ids.")
    if found[1:]:
        raise HTTPException(409, "Several assets differ only in a password. Use /api/v1/datasets.")
    return found[0]


def _names(uri: str) -> Shape:
    return {"uri": masked(uri), "name": masked(uri), "group": "asset"}


def _assets(installation: Installation, chosen: Sequence[Dataset]) -> list[Shape]:
    uris = {dataset["uri"] for dataset in chosen}
    ends = api_reads.first_and_last_events(installation, uris)
    live = {d.head.dag_id: d for d in api_reads.all_dags(installation) if not d.retired_at}
    users = [d for d in live.values() if uris.intersection((*d.head.outlets, *d.head.inlets))]
    tasks: dict[tuple[str, str], list[Shape]] = {}

    def reference(dag_id: str) -> Shape:
        at = live[dag_id].first_ingested_at
        return {"dag_id": dag_id, "created_at": at, "updated_at": at}

    for dag, version, _ in api_reads.describe_dags(installation, users):
        for task in version.spec.tasks:
            named = reference(dag.head.dag_id) | {"task_id": task.task_id}
            for role, own in (("producing_tasks", task.outlets), ("consuming_tasks", task.inlets)):
                for uri in uris.intersection(own):
                    tasks.setdefault((uri, role), []).append(named)

    def shape(dataset: Dataset) -> Shape:
        uri, events = dataset["uri"], ends.get(dataset["uri"], [])
        roles = {
            role: tasks.get((uri, role), []) for role in ("producing_tasks", "consuming_tasks")
        }
        roles["scheduled_dags"] = [reference(id_) for id_ in dataset["consumers"] if id_ in live]
        times = [each["created_at"] for own in roles.values() for each in own]
        first_seen = min([*times, *(at for _, at in events)], default=installation.clock.now())
        last_id, last_at = events[-1] if events else (None, None)
        return {
            "id": shapes.asset_id(uri),
            **_names(uri),
            "extra": {},
            "created_at": first_seen,
            "updated_at": first_seen,
            **roles,
            "aliases": [],
            "watchers": [],
            "last_asset_event": {"id": last_id, "timestamp": last_at},
        }

    return [shape(dataset) for dataset in chosen]


def _event(found: api_reads.Event) -> Shape:
    row = found.row._asdict()
    dates = "logical_date", "data_interval_start", "data_interval_end", "end_date"
    started = [
        {name: getattr(run, name) for name in ("run_id", "dag_id", "state", *dates)}
        | {"start_date": run.start_date or run.created_at, "partition_key": None}
        | {"triggering": bool(run.is_first)}
        for run in found.runs
    ]
    return {
        **row,
        **_names(row["uri"]),
        "asset_id": shapes.asset_id(row["uri"]),
        "extra": masked(json.loads(row["extra"])),
        "created_dagruns": started,
        "partition_key": None,
    }


def _events(installation: Installation, search: Search) -> Response:
    found, total = api_reads.find_events(installation, search)
    return collection("asset_events", map(_event, found), total)


@router.get("/assets", dependencies=READ)
def get_assets(
    installation: InstallationDep,
    page: Paged,
    by_name: ByName,
    by_uri: Annotated[Match, matching("uri")],
    dag_ids: Several[Text] = None,
    only_active: bool = True,
) -> Response:
    """List assets. An active one is named by a DAG."""
    inlets = {
        (dag.head.dag_id, uri)
        for dag in api_reads.all_dags(installation)
        for uri in (() if dag.retired_at else dag.head.inlets)
    }
    read = {uri for dag_id, uri in inlets if not dag_ids or dag_id in dag_ids}

    def passes(dataset: Dataset) -> bool:
        users, shown = {*dataset["producers"], *dataset["consumers"]}, masked(dataset["uri"])
        is_used = dataset["uri"] in read or bool(users.intersection(dag_ids or users))
        return (is_used or not (only_active or dag_ids)) and by_name(shown) and by_uri(shown)

    shown, total = page.of(filter(passes, datasets.overview(installation)), _ORDERS)
    return collection("assets", _assets(installation, shown), total)


@router.get("/assets/events", dependencies=READ)
def get_asset_events(
    installation: InstallationDep,
    page: Paged,
    by_name: ByName,
    times: Annotated[list[Filter], bounds("timestamp")],
    asset_id: int | None = None,
    source_dag_id: Text | None = None,
    source_run_id: Text | None = None,
    source_task_id: Text | None = None,
    source_map_index: MapIndex | None = None,
) -> Response:
    """List the events of assets."""
    source = source_dag_id, source_run_id, source_task_id, source_map_index
    equal = zip(_EVENT_ORDERS.split()[1:], source, strict=True)
    filters = [*times, *(Filter(name, "in", [value]) for name, value in equal if value is not None)]
    if asset_id is not None or by_name.is_given:
        uris = (dataset["uri"] for dataset in datasets.overview(installation))
        own = [u for u in uris if asset_id in (None, shapes.asset_id(u)) and by_name(masked(u))]
        filters.append(Filter("uri", "in", own))
    return _events(installation, page.search(filters, _EVENT_ORDERS, "timestamp"))


@router.post("/assets/events", dependencies=OPERATE)
def create_asset_event(installation: InstallationDep, body: NewEvent) -> Response:
    """Record that an asset was updated from outside."""
    extra = json.dumps(body.extra | {"from_rest_api": True})
    event = datasets.emit(installation, _require(installation, body.asset_id)["uri"], extra, None)
    [found], _ = api_reads.find_events(installation, Search([Filter("id", "in", [event["id"]])]))
    return reply(_event(found))


@router.get("/assets/{asset_id:integer}", dependencies=READ)
def get_asset(installation: InstallationDep, asset_id: int) -> Response:
    """Show an asset."""
    return reply(_assets(installation, [_require(installation, asset_id)])[0])


@router.get(RUN + "/upstreamAssetEvents", dependencies=READ)
def get_upstream_asset_events(installation: InstallationDep, run: Run) -> Response:
    """List the events that a run was given."""
    ids = api_reads.consumed_ids(installation, run)
    return _events(installation, Search([Filter("id", "in", ids)]))
