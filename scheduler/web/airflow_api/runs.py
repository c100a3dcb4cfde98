"""Routes that start, show, list, clear, mark and delete runs."""

import json
import re
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, HTTPException, Response
from pydantic import model_validator

from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_RANGE_DAYS
from scheduler.actions import runs
from scheduler.actions.airflow import api_edits, api_reads
from scheduler.actions.installation import Installation
from scheduler.actions.operations import set_aside
from scheduler.store.airflow_api import Filter, Search
from scheduler.web.airflow_api import shapes
from scheduler.web.airflow_api.inputs import (
    ANY,
    RUN,
    Batch,
    Body,
    DagOrAny,
    Instant,
    Match,
    Note,
    Paged,
    Run,
    Several,
    Times,
    Unsupported,
    matching,
)
from scheduler.web.airflow_api.shapes import collection, reply
from scheduler.web.api.dependencies import OPERATE, READ, Dag, InstallationDep, or_not_found
from scheduler.web.api.fields import PathSegment, Text

router = APIRouter()

RunState = Literal["queued", "running", "success", "failed"]
RunType = Literal[
    "backfill",
    "scheduled",
    "manual",
    "operator_triggered",
    "asset_triggered",
    "asset_materialization",
]

_ORDERS = "id state dag_id run_id dag_run_id logical_date run_after start_date end_date duration"
_RUN_ID = re.compile(rf"[A-Za-z0-9_.~:+-]{{1,{MAX_ID_LENGTH}}}")


class Trigger(Body):
    """A run to start. With a null `logical_date`, it is dated now."""

    logical_date: Instant | None
    dag_run_id: Text | None = None
    data_interval_start: Instant | None = None
    data_interval_end: Instant | None = None
    run_after: Instant | None = None
    conf: dict[str, Any] | None = None
    note: Note | None = None
    partition_key: Unsupported = None

    @model_validator(mode="after")
    def _check_interval(self) -> Self:
        start, end = self.data_interval_start, self.data_interval_end
        if (start or end) and not (start and end and self.logical_date):
            raise ValueError(
                "give data_interval_start, data_interval_end and logical_date together"
            )
        if start and end and not timedelta() <= end - start <= timedelta(MAX_RANGE_DAYS):
            raise ValueError(
                f"data_interval_end must be 0 to {MAX_RANGE_DAYS:,} days after its start"
            )
        return self


class RunChange(Body):
    """A run's new state, its note, or both."""

    state: Literal["queued", "success", "failed"] | None = None
    note: Note | None = None


class RunClear(Body):
    """How to clear a run. As in Airflow, nothing is done unless `dry_run` is false."""

    dry_run: bool = True
    only_failed: bool = False
    only_new: Unsupported = None
    run_on_latest_version: bool | None = None
    note: Note | None = None


class RunBatch(Batch):
    """The filters of a list of runs."""

    states: list[RunState] | None = None
    conf_contains: Unsupported = None


def _list(installation: Installation, search: Search) -> Response:
    found, total = api_reads.find_runs(installation, search)
    return collection("dag_runs", map(shapes.run, found), total)


def _show(installation: Installation, row_id: int) -> Response:
    for found in api_reads.find_runs(installation, Search([Filter("id", "in", [row_id])]))[0]:
        return reply(shapes.run(found))
    raise HTTPException(404, "That run has been pruned.")


@router.get("/dags/{dag_id}/dagRuns", dependencies=READ)
def get_dag_runs(
    installation: InstallationDep,
    of_dag: DagOrAny,
    page: Paged,
    times: Times,
    by_run: Annotated[Match, matching("run_id")],
    by_dag: Annotated[Match, matching("dag_id")],
    state: Several[RunState] = None,
    run_type: Several[RunType] = None,
) -> Response:
    """List the runs of a DAG, or with `~` of all."""
    filters = [*of_dag, *times, *by_run.filters("run_id"), *by_dag.filters("dag_id")]
    filters += Filter("state", "in", state), Filter("run_type", "in", run_type)
    return _list(installation, page.search(filters, _ORDERS, "id"))


@router.post("/dags/{dag_id}/dagRuns/list", dependencies=READ)
def get_list_dag_runs_batch(
    installation: InstallationDep, dag_id: Literal["~"], body: RunBatch
) -> Response:
    """List the runs of several DAGs."""
    states = Filter("state", "in", body.states or None)
    return _list(installation, body.search([states], _ORDERS, "id"))


@router.post("/dags/{dag_id}/dagRuns", dependencies=OPERATE)
def trigger_dag_run(installation: InstallationDep, dag: Dag, body: Trigger) -> Response:
    """Start a manual run. If the DAG has one with that id or logical date, the answer is 409."""
    run_id, date = body.dag_run_id or None, body.logical_date
    if run_id and (not _RUN_ID.fullmatch(run_id) or ".." in run_id or run_id in (ANY, ".")):
        raise HTTPException(
            400, f"`dag_run_id` is up to {MAX_ID_LENGTH} letters, digits and _.~:+-, with no `..`."
        )
    for name, at in (("run_after", body.run_after), ("logical_date", date)):
        if at and at > installation.clock.now() + timedelta(minutes=1):  # Airflow would wait
            raise HTTPException(422, f"A `{name}` in the future is unsupported: a run starts now.")
    start, end = body.data_interval_start, body.data_interval_end
    row_id, _ = runs.trigger(
        installation,
        dag,
        json.dumps(body.conf or {}),
        date.isoformat() if date else None,
        run_id=run_id,
        interval=(start, end) if start else None,
        only_of_date=date is not None,
        note=body.note,
    )
    return _show(installation, row_id)


@router.get(RUN, dependencies=READ)
def get_dag_run(installation: InstallationDep, run: Run) -> Response:
    """Show a run."""
    return _show(installation, run.id)


@router.patch(RUN, dependencies=OPERATE)
def patch_dag_run(
    installation: InstallationDep, run: Run, body: RunChange, update_mask: Several[Text] = None
) -> Response:
    """Mark a run as successful or failed, or set its note."""
    changes = body.changes(update_mask)
    if (state := changes.get("state")) == "queued" and run.state != state:
        raise HTTPException(400, "Setting `state` to queued is unsupported. Clear the run instead.")
    if state in ("success", "failed"):
        choice = api_edits.Choice(run.dag_id, run)
        api_edits.apply(installation, api_edits.plan_mark(installation, choice, state))
    if "note" in changes:
        api_edits.set_notes(installation, run.dag_id, [(run.id, None, None)], body.note or "")
    return _show(installation, run.id)


@router.post(RUN + "/clear", dependencies=OPERATE)
def clear_dag_run(installation: InstallationDep, run: Run, body: RunClear) -> Response:
    """Run a run again, or list the task instances that this would clear."""
    plan = api_edits.plan_clear(
        installation,
        api_edits.Choice(run.dag_id, run),
        failed=body.only_failed,
        downstream=not body.only_failed,
        same_code=body.run_on_latest_version is False,
    )
    if body.dry_run:
        found = api_edits.instances(installation, api_edits.touched(plan))
        return collection("task_instances", map(shapes.task_instance, found))
    api_edits.apply(installation, plan)
    if body.note is not None:
        api_edits.set_notes(installation, run.dag_id, [(run.id, None, None)], body.note)
    return _show(installation, run.id)


@router.delete(RUN, dependencies=OPERATE, status_code=204)
def delete_dag_run(installation: InstallationDep, dag: Dag, dag_run_id: PathSegment) -> None:
    """Delete a run, with its logs. It needs an admin key. For a running one, the answer is 409."""
    with or_not_found():
        run_id = set_aside.require_run(installation, dag, dag_run_id)
    set_aside.delete_run(installation, dag, run_id, unless_running=True)
