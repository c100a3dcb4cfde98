"""Routes that show and list task instances and their tries."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Response

from scheduler.actions.airflow import api_reads
from scheduler.actions.airflow.api_reads import TaskInstance
from scheduler.actions.installation import Installation
from scheduler.actions.results import masked
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.airflow_api import NO_STATE, Filter, Search
from scheduler.store.runs.dag_runs import RunRow
from scheduler.web.airflow_api import shapes
from scheduler.web.airflow_api.inputs import (
    MAPPED,
    RUN,
    TASK,
    Batch,
    Match,
    Offset,
    Paged,
    Run,
    RunOrAny,
    Several,
    Times,
    Unsupported,
    matching,
)
from scheduler.web.airflow_api.shapes import Shape, collection, reply
from scheduler.web.api.dependencies import READ, InstallationDep
from scheduler.web.api.fields import MapIndex, PathSegment, Text

router = APIRouter(dependencies=READ)

State = Literal[
    "none",
    "removed",
    "scheduled",
    "queued",
    "running",
    "success",
    "restarting",
    "failed",
    "up_for_retry",
    "up_for_reschedule",
    "upstream_failed",
    "skipped",
    "deferred",
    "awaiting_input",
]

_ORDERS = (
    "id state duration start_date end_date map_index try_number logical_date run_after "
    "data_interval_start data_interval_end"
)


class TaskBatch(Batch):
    """The filters of a list of task instances."""

    dag_run_ids: list[Text] | None = None
    task_ids: list[Text] | None = None
    state: list[State | None] | None = None
    pool: Unsupported = None
    queue: Unsupported = None
    executor: Unsupported = None


async def _filters(
    times: Times,
    state: Several[State] = None,
    try_number: Several[Offset] = None,
    map_index: Several[MapIndex] = None,
) -> list[Filter]:
    lists = {"state": state, "try_number": try_number, "map_index": map_index}
    return [*times, *(Filter(name, "in", values) for name, values in lists.items())]


Filters = Annotated[list[Filter], Depends(_filters)]


def _of_task(run: RunRow, task_id: str) -> list[Filter]:
    return [Filter("run", "in", [run.id]), Filter("task_id", "in", [task_id])]


def first_instance(installation: Installation, run: RunRow, task_id: str) -> TaskInstance:
    """Return a task's instance with the lowest map index, or answer 404."""
    search = Search(_of_task(run, task_id), limit=1)
    for found in api_reads.find_task_instances(installation, search)[0]:
        return found
    raise HTTPException(404, f"Run {run.run_id} of {run.dag_id!r} has no task {task_id!r}.")


def require_instance(
    installation: InstallationDep, run: Run, task_id: PathSegment, map_index: MapIndex = UNMAPPED
) -> TaskInstance:
    """Return a task instance, or answer 404."""
    search = Search([*_of_task(run, task_id), Filter("map_index", "in", [map_index])])
    for found in api_reads.find_task_instances(installation, search)[0]:
        return found
    first_instance(installation, run, task_id)
    if map_index == UNMAPPED:
        raise HTTPException(404, f"Task {task_id!r} is mapped. Give a map index.")
    raise HTTPException(404, f"Task {task_id!r} has no instance with the map index {map_index}.")


def _by_path(
    installation: InstallationDep, run: Run, task_id: PathSegment, map_index: MapIndex
) -> TaskInstance:
    return require_instance(installation, run, task_id, map_index)


Instance = Annotated[TaskInstance, Depends(require_instance)]
MappedInstance = Annotated[TaskInstance, Depends(_by_path)]


def _whole(installation: Installation, found: TaskInstance) -> Shape:
    fields = api_reads.rendered_fields(installation, found) if found.process else {}
    return shapes.task_instance(found) | {"rendered_fields": masked(fields)}


def _list(installation: Installation, search: Search) -> Response:
    found, total = api_reads.find_task_instances(installation, search)
    return collection("task_instances", (_whole(installation, each) for each in found), total)


def _tries(installation: Installation, found: TaskInstance) -> dict[int, Shape]:
    """Describe each try by its number. A task that has not run has the try 0."""
    present = shapes.task_try(found)
    tries = {
        number: present
        | shapes.period(attempt.started_at, attempt.ended_at)
        | {"try_number": number, "hostname": attempt.host, "pid": attempt.pid}
        | {"queued_when": attempt.queued_at}
        | {"state": attempt.state if attempt.state in ("success", "skipped") else "failed"}
        for number, attempt in sorted(api_reads.tries_of(installation, found).items())
    }
    is_between_tries = found.row.state in (NO_STATE, "queued", "up_for_retry")
    if not (found.row.try_number in tries and is_between_tries):
        tries[found.row.try_number] = present
    return tries


def _try(installation: Installation, found: TaskInstance, number: int) -> Response:
    if shown := _tries(installation, found).get(number):
        return reply(shown)
    raise HTTPException(404, f"Task {found.row.task_id!r} has no try {number}.")


@router.get(RUN + "/taskInstances")
def get_task_instances(
    installation: InstallationDep,
    of_run: RunOrAny,
    filters: Filters,
    page: Paged,
    by_dag: Annotated[Match, matching("dag_id")],
    by_run: Annotated[Match, matching("run_id")],
    by_task: Annotated[Match, matching("task_display_name")],
    task_id: Text | None = None,
) -> Response:
    """List task instances. `~` stands for every DAG, or every run."""
    chosen = [*of_run, *filters, Filter("task_id", "in", None if task_id is None else [task_id])]
    chosen += *by_dag.filters("dag_id"), *by_run.filters("run_id"), *by_task.filters("task_id")
    return _list(installation, page.search(chosen, _ORDERS, "map_index"))


@router.post(RUN + "/taskInstances/list")
def get_task_instances_batch(
    installation: InstallationDep, dag_id: Literal["~"], dag_run_id: Literal["~"], body: TaskBatch
) -> Response:
    """List the task instances of several DAGs and runs."""
    states = [state or NO_STATE for state in body.state or ()]
    lists = {"run_id": body.dag_run_ids, "task_id": body.task_ids, "state": states}
    filters = [Filter(name, "in", values or None) for name, values in lists.items()]
    return _list(installation, body.search(filters, _ORDERS, "id"))


@router.get(TASK)
def get_task_instance(installation: InstallationDep, run: Run, task_id: PathSegment) -> Response:
    """Show the instance of a task that is not mapped."""
    return reply(_whole(installation, require_instance(installation, run, task_id)))


@router.get(TASK + "/listMapped")
def get_mapped_task_instances(
    installation: InstallationDep, run: Run, task_id: PathSegment, filters: Filters, page: Paged
) -> Response:
    """List the instances of a mapped task."""
    first = first_instance(installation, run, task_id)
    if first.row.map_index == UNMAPPED and not first.spec.mapped:
        raise HTTPException(404, f"Task {task_id!r} is not mapped.")
    chosen = [*_of_task(run, task_id), Filter("map_index", "gte", 0), *filters]
    return _list(installation, page.search(chosen, _ORDERS, "map_index"))


@router.get(TASK + "/tries")
def get_task_instance_tries(installation: InstallationDep, found: Instance) -> Response:
    """List the tries of a task instance."""
    return collection("task_instances", _tries(installation, found).values())


@router.get(TASK + "/tries/{task_try_number}")
def get_task_instance_try_details(
    installation: InstallationDep, found: Instance, task_try_number: int
) -> Response:
    """Show one try of a task instance."""
    return _try(installation, found, task_try_number)


@router.get(MAPPED)
def get_mapped_task_instance(installation: InstallationDep, found: MappedInstance) -> Response:
    """Show an instance of a mapped task."""
    return reply(_whole(installation, found))


@router.get(MAPPED + "/tries")
def get_mapped_task_instance_tries(
    installation: InstallationDep, found: MappedInstance
) -> Response:
    """List the tries of an instance of a mapped task."""
    return get_task_instance_tries(installation, found)


@router.get(MAPPED + "/tries/{task_try_number}")
def get_mapped_task_instance_try_details(
    installation: InstallationDep, found: MappedInstance, task_try_number: int
) -> Response:
    """Show one try of an instance of a mapped task."""
    return _try(installation, found, task_try_number)
