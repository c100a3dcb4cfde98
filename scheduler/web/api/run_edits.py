"""Routes that cancel, clear and mark one run or many, and that preview those edits."""

from functools import partial
from typing import Annotated, Any, Literal, cast

from fastapi import APIRouter, Depends, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from scheduler.actions import run_edits, runs
from scheduler.actions.installation import Installation
from scheduler.actions.run_edits import MAX_RUNS, EditPreview, EditReport
from scheduler.actions.run_filter import TypedFilter
from scheduler.actions.runs import MakeEdit
from scheduler.errors import Conflict, UserError
from scheduler.rules import requests
from scheduler.rules.states import RunState, RunType
from scheduler.web.api.dependencies import OPERATE, READ, Dag, InstallationDep, turn
from scheduler.web.api.fields import MapIndex, RequestModel, Text
from scheduler.web.api.runs import RUN, SINCE, Run
from scheduler.web.auth import require

router = APIRouter(tags=["runs"])

_MapIndex = Annotated[MapIndex, Field(strict=True)]
_TEARDOWN = Field(default=True, description="Run the teardowns of what the run has set up.")


class _Edit(RequestModel):
    fingerprint: Text | None = Field(
        default=None,
        description="From a preview. If the plan has changed since, the answer is 409.",
    )

    def request_fields(self) -> dict[str, Any]:
        return self.model_dump(exclude={"fingerprint", "map_index", *_OfRuns.model_fields})


class Cancel(_Edit):
    """How to cancel a run."""

    teardown: bool = _TEARDOWN

    def edit(self) -> MakeEdit:
        """Return what builds the leader's request."""
        return partial(requests.Cancel, **self.request_fields())


class _OfTasks(_Edit):
    task_ids: tuple[Text, ...] = Field(default=(), description="Default: the whole run.")
    map_index: _MapIndex | Annotated[tuple[_MapIndex, ...], Field(min_length=1)] | None = Field(
        default=None, description="Only this instance, or these, of each of `task_ids`."
    )

    def request_fields(self) -> dict[str, Any]:
        indexes = (self.map_index,) if isinstance(self.map_index, int) else self.map_index or ()
        return super().request_fields() | {"map_indexes": indexes}


class Clear(_OfTasks):
    """Which tasks of a run to run again."""

    only: bool = Field(default=False, description="Leave downstream tasks as they are.")
    failed: bool = Field(default=False, description="Start from the tasks that failed.")
    same_code: bool = Field(default=False, description="Use the code that the run started with.")

    def edit(self) -> MakeEdit:
        """Return what builds the leader's request."""
        if self.only and not (self.task_ids or self.failed):
            raise UserError("`only` has no effect without `task_ids` or `failed`.")
        return partial(requests.Clear, **self.request_fields())


class Mark(_OfTasks):
    """The state to give a run, or some of its tasks."""

    state: Literal["success", "failed", "skipped"]
    note: Text | None = None
    events: bool = Field(
        default=True, description="Emit the outlets of tasks marked as successful."
    )
    teardown: bool = _TEARDOWN

    def edit(self) -> MakeEdit:
        """Return what builds the leader's request."""
        return partial(requests.Mark, **self.request_fields())


class RunFilter(RequestModel):
    """The filters of `GET /runs`. A run must pass every field, by any one of its values."""

    dag_id: Text | None = None
    state: tuple[RunState, ...] = ()
    since: Text | None = Field(default=None, description=SINCE, examples=["12h"])
    tag: tuple[Text, ...] = ()
    type: tuple[RunType, ...] = ()


class RunName(RequestModel):
    """One run, by its id."""

    dag_id: Text
    run_id: Text
    fingerprint: Text | None = Field(
        default=None,
        description="This run's own, from a preview. If its plan has changed, it alone is refused.",
    )


class _OfRuns(RequestModel):
    where: RunFilter | None = Field(default=None, description="Every run that passes this.")
    runs: tuple[RunName, ...] | None = Field(
        default=None, max_length=MAX_RUNS, description="In place of `where`, these runs."
    )


class CancelRuns(Cancel, _OfRuns):
    """Which runs to cancel, and how."""


class ClearRuns(Clear, _OfRuns):
    """Which runs to clear, and which of their tasks."""


class MarkRuns(Mark, _OfRuns):
    """Which runs to mark, and with which state."""


_WHOLE, _WITH_TEARDOWNS = Clear(), Cancel()  # for a request with no body
_OPERATE_IN_LOTS = [Depends(require("operate"))]  # `_edit_many` takes its own turns
_CHANGED = "Things have changed since the preview, so nothing was done. Preview it again."


def _edit_one(
    installation: Installation, dag: Dag, run: Run, body: Cancel | Clear | Mark
) -> runs.RunDetails:
    return runs.edit(installation, dag, run, partial(body.edit(), fingerprint=body.fingerprint))


def _preview_one(
    installation: Installation, dag: Dag, run: Run, body: Cancel | Clear | Mark
) -> EditPreview:
    preview = run_edits.preview_one(installation, dag, run, body.edit())
    if body.fingerprint not in (None, preview["fingerprint"]):
        raise Conflict(_CHANGED)
    return preview


def _propose(
    installation: Installation, body: CancelRuns | ClearRuns | MarkRuns
) -> run_edits.Proposal:
    """Plan the edit. Answer 409 if it no longer has the body's `fingerprint`."""
    named = {(run.dag_id, run.run_id): run.fingerprint for run in body.runs or ()}
    if (where := body.where) and body.runs is None:
        typed = TypedFilter(where.dag_id, where.state, where.since, where.tag, where.type)
        if typed == TypedFilter():
            raise UserError("`where` is empty. Give at least one filter.")
        rows = run_edits.matching(installation, typed)
    elif body.runs is not None and not where:
        rows = run_edits.named(installation, named)
    else:
        raise UserError("Give either `where` or `runs`.")
    proposal = run_edits.propose(installation, rows, body.edit()).held_to(named)
    if body.fingerprint not in (None, proposal.fingerprint):
        raise Conflict(_CHANGED)
    return proposal


async def _edit_many(
    request: Request, installation: Installation, body: CancelRuns | ClearRuns | MarkRuns
) -> EditReport:
    """Plan the edit, and make it a lot at a time, so that other changes get turns in between."""
    proposal = await run_in_threadpool(_propose, installation, body)
    refusals: dict[int, UserError] = {}
    for number, lot in enumerate(run_edits.lots(proposal.steps)):
        async with turn(request, has_begun=number > 0):
            refusals |= await run_in_threadpool(run_edits.apply_lot, installation, lot)
    return run_edits.report(proposal, refusals, for_api=True)


@router.post(f"{RUN}/cancel", dependencies=OPERATE)
def cancel_run(
    installation: InstallationDep, dag: Dag, run: Run, body: Cancel = _WITH_TEARDOWNS
) -> runs.RunDetails:
    """Cancel a run. It is `cancelled` at once, and has `ended_at` once its teardowns have run."""
    return _edit_one(installation, dag, run, body)


@router.post(f"{RUN}/clear", dependencies=OPERATE)
def clear_run(
    installation: InstallationDep, dag: Dag, run: Run, body: Clear = _WHOLE
) -> runs.Cleared:
    """Run a run again, or some of its tasks and those downstream of them."""
    return cast(runs.Cleared, _edit_one(installation, dag, run, body))


@router.post(f"{RUN}/mark", dependencies=OPERATE)
def mark_run(installation: InstallationDep, dag: Dag, run: Run, body: Mark) -> runs.RunDetails:
    """Set the state of a run, or of some of its tasks, and release what follows."""
    return _edit_one(installation, dag, run, body)


@router.post(f"{RUN}/cancel/preview", dependencies=READ)
def preview_cancel_run(
    installation: InstallationDep, dag: Dag, run: Run, body: Cancel = _WITH_TEARDOWNS
) -> EditPreview:
    """Say what cancelling a run would do."""
    return _preview_one(installation, dag, run, body)


@router.post(f"{RUN}/clear/preview", dependencies=READ)
def preview_clear_run(
    installation: InstallationDep, dag: Dag, run: Run, body: Clear = _WHOLE
) -> EditPreview:
    """Say what clearing a run, or some of its tasks, would do."""
    return _preview_one(installation, dag, run, body)


@router.post(f"{RUN}/mark/preview", dependencies=READ)
def preview_mark_run(installation: InstallationDep, dag: Dag, run: Run, body: Mark) -> EditPreview:
    """Say what marking a run, or some of its tasks, would do."""
    return _preview_one(installation, dag, run, body)


@router.post("/runs/cancel", dependencies=_OPERATE_IN_LOTS)
async def cancel_runs(
    request: Request, installation: InstallationDep, body: CancelRuns
) -> EditReport:
    """Cancel many runs, and say what became of each."""
    return await _edit_many(request, installation, body)


@router.post("/runs/clear", dependencies=_OPERATE_IN_LOTS)
async def clear_runs(
    request: Request, installation: InstallationDep, body: ClearRuns
) -> EditReport:
    """Clear many runs, and say what became of each."""
    return await _edit_many(request, installation, body)


@router.post("/runs/mark", dependencies=_OPERATE_IN_LOTS)
async def mark_runs(request: Request, installation: InstallationDep, body: MarkRuns) -> EditReport:
    """Mark many runs, and say what became of each."""
    return await _edit_many(request, installation, body)


@router.post("/runs/cancel/preview", dependencies=READ)
def preview_cancel_runs(installation: InstallationDep, body: CancelRuns) -> EditPreview:
    """Say what cancelling many runs would do."""
    return _propose(installation, body).preview(for_api=True)


@router.post("/runs/clear/preview", dependencies=READ)
def preview_clear_runs(installation: InstallationDep, body: ClearRuns) -> EditPreview:
    """Say what clearing many runs would do."""
    return _propose(installation, body).preview(for_api=True)


@router.post("/runs/mark/preview", dependencies=READ)
def preview_mark_runs(installation: InstallationDep, body: MarkRuns) -> EditPreview:
    """Say what marking many runs would do."""
    return _propose(installation, body).preview(for_api=True)
