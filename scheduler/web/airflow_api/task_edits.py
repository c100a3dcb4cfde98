"""Routes that clear task instances, and that set their states and notes."""

from itertools import product
from typing import Literal, Self

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import Field, model_validator

from scheduler.actions import runs
from scheduler.actions.airflow import api_edits, api_reads
from scheduler.actions.airflow.api_edits import Choice, Instance
from scheduler.actions.installation import Installation
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.web.airflow_api import shapes
from scheduler.web.airflow_api.inputs import (
    MAPPED,
    TASK,
    Body,
    Instant,
    Note,
    Run,
    Several,
    Unsupported,
)
from scheduler.web.airflow_api.task_instances import first_instance, require_instance
from scheduler.web.api.dependencies import OPERATE, Dag, InstallationDep, or_not_found
from scheduler.web.api.fields import MapIndex, PathSegment, Text

router = APIRouter(dependencies=OPERATE)

_MAX_NOTES = 1_000  # each is a request to the leader


class _Edit(Body):
    include_upstream: bool = False
    include_downstream: bool = False
    include_future: bool = False
    include_past: bool = False
    note: Note | None = None


class TaskClear(_Edit):
    """Which task instances to clear. As in Airflow, nothing is done unless `dry_run` is false."""

    dry_run: bool = True
    dag_run_id: Text | None = None
    start_date: Instant | None = None
    end_date: Instant | None = None
    task_ids: list[Text | tuple[Text, MapIndex]] | None = Field(default=None, min_length=1)
    only_failed: bool = True
    only_running: Unsupported = None
    prevent_running_task: Unsupported = None
    reset_dag_runs: Literal[True] = True
    run_on_latest_version: bool | None = None

    @model_validator(mode="after")
    def _check_runs(self) -> Self:
        if self.dag_run_id is not None and (self.start_date or self.end_date):
            raise ValueError("give dag_run_id or dates, not both")
        if self.start_date and self.end_date and self.end_date < self.start_date:
            raise ValueError("end_date is before start_date")
        return self

    def tasks(self) -> tuple[tuple[str, ...], tuple[int, ...]]:
        """Return the ids of the tasks, and the map indexes that are meant of each."""
        pairs = {(e, UNMAPPED) if isinstance(e, str) else e for e in self.task_ids or ()}
        ids, indexes = sorted({pair[0] for pair in pairs}), sorted({pair[1] for pair in pairs})
        if len(pairs) < len(ids) * len(indexes) or (UNMAPPED in indexes and indexes[1:]):
            raise HTTPException(
                422, "`task_ids` must give each task the same map indexes. Send a request for each."
            )
        return tuple(ids), tuple(index for index in indexes if index != UNMAPPED)


class TaskChange(_Edit):
    """The new state of task instances, their note, or both."""

    new_state: Literal["success", "failed", "skipped"] | None = None


def _listed(installation: Installation, keys: set[Instance]) -> Response:
    found = api_edits.instances(installation, keys)
    return shapes.collection("task_instances", map(shapes.task_instance, found))


@router.post("/dags/{dag_id}/clearTaskInstances")
def post_clear_task_instances(installation: InstallationDep, dag: Dag, body: TaskClear) -> Response:
    """Run task instances again, or list those that this would clear."""
    same_code, dag_id = body.run_on_latest_version is False, dag.head.dag_id
    version, run = api_reads.describe_dags(installation, [dag])[0].version, None
    task_ids, indexes = body.tasks()
    with or_not_found():
        if body.dag_run_id is not None:
            run = api_reads.require_run(installation, dag, body.dag_run_id)
        is_own = run and same_code
        graph = (
            runs.progress_of(installation, dag, run).graph
            if run and is_own
            else Graph(version.spec)
        )
        graph.require(task_ids)
    # What is downstream of single instances differs from run to run, so the clear finds it.
    by_instance = body.include_downstream and bool(indexes)
    choice = Choice(dag_id, run, body.start_date, body.end_date, task_ids, indexes)
    choice = choice.across(past=body.include_past, future=body.include_future).with_relatives(
        graph, upstream=body.include_upstream, downstream=body.include_downstream and not indexes
    )
    plan = api_edits.plan_clear(
        installation, choice, failed=body.only_failed, downstream=by_instance, same_code=same_code
    )
    keys = api_edits.touched(plan)
    named = ((*key[:2], key[2] if indexes else None) for key in sorted(keys))
    noted = [] if body.note is None else [*dict.fromkeys(named)]
    if len(noted) > _MAX_NOTES:
        raise HTTPException(422, f"A `note` can go on {_MAX_NOTES:,} tasks at once. Leave it out.")
    if not body.dry_run:
        api_edits.apply(installation, plan)
        api_edits.set_notes(installation, dag_id, noted, body.note or "")
    return _listed(installation, keys)


@router.patch(TASK)
@router.patch(TASK + "/dry_run")
def patch_task_instance(
    request: Request,
    installation: InstallationDep,
    dag: Dag,
    run: Run,
    task_id: PathSegment,
    body: TaskChange,
    map_index: MapIndex | None = None,
    update_mask: Several[Text] = None,
) -> Response:
    """Set the state or the note of a task's instances, or list those whose state would change."""
    changes, is_dry = body.changes(update_mask), request.scope["route"].path.endswith("/dry_run")
    if map_index is None:
        first_instance(installation, run, task_id)
    else:
        require_instance(installation, run, task_id, map_index)
    indexes = () if map_index in (None, UNMAPPED) else (map_index or 0,)
    progress = runs.progress_of(installation, dag, run)
    keys = set(product([run.id], [task_id], indexes or progress.tasks.get(task_id, ())))
    if state := changes.get("new_state"):
        choice = Choice(run.dag_id, run, task_ids=(task_id,), map_indexes=indexes)
        choice = choice.across(past=body.include_past, future=body.include_future).with_relatives(
            progress.graph, upstream=body.include_upstream, downstream=body.include_downstream
        )
        keys = api_edits.touched(plan := api_edits.plan_mark(installation, choice, state))
        if not is_dry:
            if not keys:
                raise HTTPException(409, f"Task {task_id!r} is in the state {state} already.")
            api_edits.apply(installation, plan)
    elif wider := [name for name, value in body if name.startswith("include_") and value]:
        raise HTTPException(422, f"`{wider[0]}` has no effect without `new_state`.")
    if "note" in changes and not is_dry:
        subject = run.id, task_id, indexes[0] if indexes else None
        api_edits.set_notes(installation, run.dag_id, [subject], body.note or "")
    return _listed(installation, keys)


@router.patch(MAPPED)
@router.patch(MAPPED + "/dry_run")
def patch_task_instance_by_map_index(
    request: Request,
    installation: InstallationDep,
    dag: Dag,
    run: Run,
    task_id: PathSegment,
    map_index: MapIndex,
    body: TaskChange,
    update_mask: Several[Text] = None,
) -> Response:
    """Do the same for one instance of a mapped task."""
    return patch_task_instance(
        request, installation, dag, run, task_id, body, map_index, update_mask
    )
