"""Routes for the tasks that wait for a person's answer."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from scheduler.actions import approvals
from scheduler.web.api.dependencies import OPERATE, READ, Dag, DagFilter, InstallationDep
from scheduler.web.api.fields import MapIndex, PathSegment, RequestModel, Text
from scheduler.web.api.paging import Page, Paged
from scheduler.web.api.runs import Run

router = APIRouter(tags=["approvals"])


class Answer(RequestModel):
    """An answer to a waiting task."""

    chosen_options: tuple[Text, ...] = Field(default=(), description="Default: the only one.")
    params_input: dict[str, Any] = Field(default_factory=dict)
    map_index: MapIndex = -1


@router.get("/approvals", dependencies=READ)
def list_approvals(
    installation: InstallationDep, dag_id: DagFilter, page: Paged
) -> Page[approvals.Approval]:
    """List the tasks that wait for an answer, longest wait first."""
    return page.of(approvals.listing(installation, dag_id, page.offset + page.limit + 1))


@router.post("/dags/{dag_id}/runs/{run_id}/tasks/{task_id}/answer", dependencies=OPERATE)
def answer_task(
    installation: InstallationDep, dag: Dag, run: Run, task_id: PathSegment, body: Answer
) -> approvals.Answered:
    """Answer a waiting task, which then goes on."""
    key = task_id, body.map_index
    return approvals.answer(installation, dag, run, key, body.chosen_options, body.params_input)
