"""Routes that list XComs and show their values."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Response

from scheduler.actions.airflow import api_reads
from scheduler.actions.results import masked
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.airflow_api import Filter, Search
from scheduler.store.db.batches import AnyRow
from scheduler.web.airflow_api.inputs import (
    ANY,
    TASK,
    Match,
    Paged,
    Run,
    RunOrAny,
    bounds,
    matching,
)
from scheduler.web.airflow_api.shapes import Shape, collection, of_dag, reply
from scheduler.web.api.dependencies import READ, InstallationDep
from scheduler.web.api.fields import MapIndex, PathSegment, Text

router = APIRouter(prefix=TASK + "/xcomEntries", dependencies=READ)

_ORDERS = "key dag_id run_id task_id map_index timestamp run_after"
_OF_CLASSES = {"enum", "scalar_enum", "enum_name", "namedtuple", "dataclass", "model", "object"}


def _shape(row: AnyRow) -> Shape:
    names = "key", "timestamp", "logical_date", "map_index", "task_id", "run_id", "run_after"
    own = {name: getattr(row, name) for name in names}
    return {**own, **of_dag(row.dag_id), "task_display_name": row.task_id}


def _without_type(stored: dict[str, Any]) -> Any:
    """Return the data of a value that is stored with its type, without importing any class."""
    match stored:
        case {"__type__": "datetime" | "pendulum", "value": [text, _]}:
            return text
        case {"__type__": "dict", "value": list(pairs)}:
            return {str(key): value for key, value in pairs}
        case {"__type__": str(tag), "value": [*_, data]} if tag in _OF_CLASSES:
            return data
        case {"__type__": _, "value": data}:
            return data
    return stored


@router.get("")
def get_xcom_entries(
    installation: InstallationDep,
    of_run: RunOrAny,
    task_id: PathSegment,
    page: Paged,
    by_key: Annotated[Match, matching("xcom_key")],
    by_run: Annotated[Match, matching("run_id")],
    by_task: Annotated[Match, matching("task_id")],
    logical_date: Annotated[list[Filter], bounds("logical_date")],
    run_after: Annotated[list[Filter], bounds("run_after")],
    xcom_key: Text | None = None,
    map_index: MapIndex | None = None,
) -> Response:
    """List XComs, without their values. `~` stands for every DAG, run or task."""
    equal = {
        "task_id": None if task_id == ANY else task_id,
        "key": xcom_key,
        "map_index": map_index,
    }
    filters = [Filter(name, "in", [value]) for name, value in equal.items() if value is not None]
    filters += *of_run, *logical_date, *run_after, *by_key.filters("key")
    filters += *by_run.filters("run_id"), *by_task.filters("task_id")
    search = page.search(filters, _ORDERS, "dag_id", "task_id", "run_id", "map_index", "key")
    rows, total = api_reads.find_xcoms(installation, search)
    return collection("xcom_entries", map(_shape, rows), total)


@router.get("/{xcom_key:path}")
def get_xcom_entry(
    installation: InstallationDep,
    run: Run,
    task_id: PathSegment,
    xcom_key: PathSegment,
    map_index: MapIndex = UNMAPPED,
    deserialize: bool = False,
    stringify: bool = False,
) -> Response:
    """Show an XCom. `deserialize` leaves out the types that are stored with values."""
    equal = {"run": run.id, "task_id": task_id, "map_index": map_index, "key": xcom_key}
    search = Search([Filter(name, "in", [value]) for name, value in equal.items()])
    for row in api_reads.find_xcoms(installation, search, with_values=True)[0]:
        stored = json.loads(row.value, object_hook=_without_type if deserialize else None)
        value = masked(stored, row.key)
        return reply(_shape(row) | {"value": str(value) if stringify else value})
    instance = "" if map_index == UNMAPPED else f" at the map index {map_index}"
    raise HTTPException(404, f"Task {task_id!r} has no XCom {xcom_key!r}{instance} in this run.")
