"""Routes for runs, their logs, the history of firings, and pruning."""

import json
from datetime import timedelta
from functools import partial
from typing import Annotated, Any, Literal, cast

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from scheduler.actions import logs, runs, set_aside
from scheduler.actions.maintenance import prune
from scheduler.errors import UserError
from scheduler.rules import requests
from scheduler.rules.states import RunState
from scheduler.store.runs.dag_runs import RunRow
from scheduler.web.api.dependencies import (
    ADMIN,
    OPERATE,
    READ,
    Dag,
    DagFilter,
    InstallationDep,
    or_not_found,
)
from scheduler.web.api.fields import (
    Count,
    Duration,
    MapIndex,
    PathSegment,
    RequestModel,
    Text,
    Time,
    seconds,
)
from scheduler.web.api.paging import Page, Paged

router = APIRouter(tags=["runs"])

_RUN = "/dags/{dag_id}/runs/{run_id}"
_LOG_BYTES = 2**20
_MapIndex = Annotated[MapIndex, Field(strict=True)]
_TEARDOWN = Field(default=True, description="Run the teardowns of what the run has set up.")


class Start(RequestModel):
    """The conf and logical date of a manual run."""

    conf: dict[str, Any] = Field(default_factory=dict)
    logical_date: Time | None = None


class Cancel(RequestModel):
    """How to cancel a run."""

    teardown: bool = _TEARDOWN


class _OfTasks(RequestModel):
    task_ids: tuple[Text, ...] = Field(default=(), description="Default: the whole run.")
    map_index: _MapIndex | Annotated[tuple[_MapIndex, ...], Field(min_length=1)] | None = Field(
        default=None, description="Only this instance, or these, of each of `task_ids`."
    )

    def request_fields(self) -> dict[str, Any]:
        indexes = (self.map_index,) if isinstance(self.map_index, int) else self.map_index or ()
        return self.model_dump(exclude={"map_index"}) | {"map_indexes": indexes}


class Clear(_OfTasks):
    """Which tasks of a run to run again."""

    only: bool = Field(default=False, description="Leave downstream tasks as they are.")
    failed: bool = Field(default=False, description="Start from the tasks that failed.")
    same_code: bool = Field(default=False, description="Use the code that the run started with.")


class Mark(_OfTasks):
    """The state to give a run, or some of its tasks."""

    state: Literal["success", "failed", "skipped"]
    note: Text | None = None
    events: bool = Field(
        default=True, description="Emit the outlets of tasks marked as successful."
    )
    teardown: bool = _TEARDOWN


class Prune(RequestModel):
    """How long ago a run must have ended to be deleted."""

    older_than: Duration
    dry_run: bool = False


_PLAIN, _WHOLE, _WITH_TEARDOWNS = Start(), Clear(), Cancel()  # for a request with no body


def _run(installation: InstallationDep, dag: Dag, run_id: PathSegment) -> RunRow:
    with or_not_found():
        return runs.require(installation, dag, run_id)


Run = Annotated[RunRow, Depends(_run)]


@router.get("/runs", dependencies=READ)
def list_runs(
    installation: InstallationDep,
    dag_id: DagFilter,
    page: Paged,
    state: Annotated[tuple[RunState, ...], Query()] = (),
) -> Page[runs.RunSummary]:
    """List runs, newest first."""
    return page.newest_first(partial(runs.listing, installation, dag_id, state))


@router.post("/dags/{dag_id}/runs", dependencies=OPERATE, status_code=201)
def start_run(installation: InstallationDep, dag: Dag, body: Start = _PLAIN) -> runs.RunDetails:
    """Start a manual run."""
    run_id, remarks = runs.trigger(installation, dag, json.dumps(body.conf), body.logical_date)
    return runs.details(installation, dag, run_id, remarks)


@router.get(_RUN, dependencies=READ)
def show_run(installation: InstallationDep, dag: Dag, run: Run) -> runs.RunDetails:
    """Show a run and its tasks. `run_id` may also be a logical date, or `latest`."""
    return runs.details(installation, dag, run.id)


@router.delete(_RUN, dependencies=OPERATE, status_code=204)
def delete_run(installation: InstallationDep, dag: Dag, run_id: PathSegment) -> None:
    """Delete a run in any state, with its logs. It takes only an id, and needs an admin key."""
    with or_not_found():
        run_id = set_aside.require_run(installation, dag, run_id)
    set_aside.delete_run(installation, dag, run_id)


@router.post(f"{_RUN}/cancel", dependencies=OPERATE)
def cancel_run(
    installation: InstallationDep, dag: Dag, run: Run, body: Cancel = _WITH_TEARDOWNS
) -> runs.RunDetails:
    """Cancel a run. It is `cancelled` at once, and has `ended_at` once its teardowns have run."""
    return runs.edit(installation, dag, run, partial(requests.Cancel, teardown=body.teardown))


@router.post(f"{_RUN}/clear", dependencies=OPERATE)
def clear_run(
    installation: InstallationDep, dag: Dag, run: Run, body: Clear = _WHOLE
) -> runs.Cleared:
    """Run a run again, or some of its tasks and those downstream of them."""
    if body.only and not (body.task_ids or body.failed):
        raise UserError("`only` has no effect without `task_ids` or `failed`.")
    request = partial(requests.Clear, **body.request_fields())
    return cast(runs.Cleared, runs.edit(installation, dag, run, request, body.task_ids))


@router.post(f"{_RUN}/mark", dependencies=OPERATE)
def mark_run(installation: InstallationDep, dag: Dag, run: Run, body: Mark) -> runs.RunDetails:
    """Set the state of a run, or of some of its tasks, and release what follows."""
    request = partial(requests.Mark, **body.request_fields())
    return runs.edit(installation, dag, run, request, body.task_ids)


@router.get(_RUN + "/tasks/{task_id}/log", dependencies=READ)
def read_log(
    installation: InstallationDep,
    dag: Dag,
    run: Run,
    task_id: PathSegment,
    map_index: MapIndex = -1,
    try_number: Count | None = None,
    offset: int = 0,
    limit: Annotated[int, Query(ge=4, le=_LOG_BYTES)] = _LOG_BYTES,
) -> logs.Log:
    """Read a slice of a task's log. Offsets are in bytes, and a negative one counts from the end.

    To follow a log, ask again with `next_offset` and `try_number` until it is `complete`.
    """
    task = task_id, map_index
    with or_not_found():
        return logs.read_slice(installation, dag, run, task, try_number, offset, limit)


@router.get("/history", dependencies=READ)
def history(
    installation: InstallationDep, dag_id: DagFilter, page: Paged, problems: bool = False
) -> Page[runs.Firing]:
    """List every firing and what became of it, newest first."""
    return page.newest_first(
        lambda n: runs.firings(installation, dag_id, problems=problems, limit=n)
    )


@router.post("/prune", dependencies=ADMIN)
def prune_runs(installation: InstallationDep, body: Prune) -> dict[str, int]:
    """Delete the runs that ended long ago, with their logs, history, events and unused code."""
    age = timedelta(seconds=seconds(body.older_than, "older_than"))
    return prune(installation, age, dry_run=body.dry_run)
