"""The tasks that wait for a person's answer."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from scheduler.actions import approvals
from scheduler.actions.results import Masked
from scheduler.web.api.dependencies import OPERATE, READ, Dag, DagFilter, InstallationDep
from scheduler.web.api.fields import MAX_COUNT, Out, PathSegment, RequestModel, Text
from scheduler.web.api.paging import Page, Paged
from scheduler.web.api.runs import Run

router = APIRouter(tags=["approvals"])


class OfTask(Out):
    dag_id: str
    run_id: str
    task_id: str
    map_index: int


class Approval(OfTask):
    subject: Masked[str]
    body: Masked[str | None]
    options: list[str]
    multiple: bool
    defaults: list[str] | None
    params: Masked[dict[str, Any]] = Field(description="By name, a JSON Schema with a default.")
    assigned_users: list[str]
    asked_at: datetime
    timeout_at: datetime | None


class Answer(RequestModel):
    chosen_options: tuple[Text, ...] = Field(default=(), description="Default: the only one.")
    params_input: dict[str, Any] = Field(default_factory=dict)
    map_index: int = Field(default=-1, ge=-1, le=MAX_COUNT)


class Answered(OfTask):
    chosen_options: list[str]
    params_input: Masked[dict[str, Any]]
    responded_by: str


@router.get("/approvals", dependencies=READ, response_model=Page[Approval])
def list_approvals(installation: InstallationDep, dag_id: DagFilter, page: Paged) -> object:
    """Those that have waited longest come first."""
    return page.of(approvals.listing(installation, dag_id, page.offset + page.limit + 1))


@router.post(
    "/dags/{dag_id}/runs/{run_id}/tasks/{task_id}/answer",
    dependencies=OPERATE,
    response_model=Answered,
)
def answer_task(
    installation: InstallationDep, dag: Dag, run: Run, task_id: PathSegment, body: Answer
) -> object:
    key = task_id, body.map_index
    return approvals.answer(installation, dag, run, key, body.chosen_options, body.params_input)
