"""Routes for runs, their logs, the history of firings, and pruning."""

import json
from datetime import timedelta
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from scheduler.actions import logs, runs
from scheduler.actions.operations import set_aside
from scheduler.actions.operations.maintenance import prune
from scheduler.rules.states import RunState, RunType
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
from scheduler.web.errors import UnmaskedJson

router = APIRouter(tags=["runs"])

RUN = "/dags/{dag_id}/runs/{run_id}"
_LOG_BYTES = 2**20
SINCE = (
    "A length of time or a time. A finished run must have ended since then, and any other must "
    "have started since then or, if it has yet to start, have been made."
)


class Start(RequestModel):
    """The conf and logical date of a manual run."""

    conf: dict[str, Any] = Field(default_factory=dict)
    logical_date: Time | None = None
    idempotency_key: Text | None = Field(
        default=None,
        min_length=1,
        description="A request that repeats it gets the same run, or 409 if its values differ.",
    )


class Prune(RequestModel):
    """How long ago a run must have ended to be deleted."""

    older_than: Duration
    dry_run: bool = False


_PLAIN = Start()  # for a request with no body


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
    since: Annotated[Text | None, Query(description=SINCE)] = None,
    tag: Annotated[tuple[Text, ...], Query()] = (),
    run_type: Annotated[tuple[RunType, ...], Query(alias="type")] = (),
) -> Page[runs.RunSummary]:
    """List runs, newest first."""
    newest = partial(runs.listing, installation, dag_id, state)
    return page.newest_first(partial(newest, since=since, tags=tag, types=run_type))


@router.post("/dags/{dag_id}/runs", dependencies=OPERATE, status_code=201)
def start_run(installation: InstallationDep, dag: Dag, body: Start = _PLAIN) -> runs.RunDetails:
    """Start a manual run."""
    conf, key = json.dumps(body.conf), body.idempotency_key
    run_id, remarks = runs.trigger(installation, dag, conf, body.logical_date, key)
    return runs.details(installation, dag, run_id, remarks)


@router.get(RUN, dependencies=READ)
def show_run(installation: InstallationDep, dag: Dag, run: Run) -> runs.RunDetails:
    """Show a run and its tasks. `run_id` may also be a logical date, or `latest`."""
    return runs.details(installation, dag, run.id)


@router.delete(RUN, dependencies=OPERATE, status_code=204)
def delete_run(installation: InstallationDep, dag: Dag, run_id: PathSegment) -> None:
    """Delete a run in any state, with its logs. It takes only an id, and needs an admin key."""
    with or_not_found():
        run_id = set_aside.require_run(installation, dag, run_id)
    set_aside.delete_run(installation, dag, run_id)


# A log is masked as it is written. Its `text` must be the bytes that its offsets name.
@router.get(RUN + "/tasks/{task_id}/log", dependencies=READ, response_class=UnmaskedJson)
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
