"""Backfills."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Response
from pydantic import Field

from scheduler.actions import backfills, set_aside
from scheduler.actions.installation import Installation
from scheduler.rules.backfills import Options, Reprocess
from scheduler.rules.states import RunState
from scheduler.store.backfills import BackfillRow
from scheduler.store.ingest.dags import StoredDag
from scheduler.web.api.dags import Dates
from scheduler.web.api.dependencies import (
    OPERATE,
    READ,
    Dag,
    DagFilter,
    InstallationDep,
    or_not_found,
)
from scheduler.web.api.fields import Count, Out, RequestModel, Time
from scheduler.web.api.paging import MAX_OFFSET, Page, Paged

router = APIRouter(tags=["backfills"])

Step = Literal["start", "reprocess", "resume", "leave", "blocked"]


class Wanted(RequestModel):
    first: Time = Field(alias="from")
    last: Time = Field(alias="to", description="A bare date means all of that day.")
    reverse: bool = False
    reprocess: Reprocess = Field(
        default="none",
        description="Which existing runs to run again. `failed` includes cancelled ones. "
        "`failed-only` does not, and starts no tick that never ran.",
    )
    resume: bool = Field(
        default=False, description="In failed runs, keep the tasks that succeeded."
    )
    max_active_runs: Count | None = None
    downstream: bool = False

    def proposal(self, installation: Installation, dag: StoredDag) -> backfills.Proposal:
        span = backfills.parse_range(dag, self.first, self.last)
        rest = self.model_dump(exclude={"first", "last"})
        return backfills.propose(installation, dag, Options(dag.head.dag_id, *span, **rest))


class PlannedRun(Dates):
    dag_id: str
    step: Step
    repeats: list[str] = Field(description="Tasks that had succeeded, and would run again.")


class Preview(Page[PlannedRun]):
    total: int
    counts: dict[Step, int] | None = Field(description=f"Null past {MAX_OFFSET:,} in all.")
    repeating: int | None = Field(description="Runs that have `repeats`. Null when `counts` is.")
    left_out: list[str] = Field(description="Consumers that `downstream` would add.")


class Backfill(Out):
    id: int
    dag_id: str
    state: RunState
    by: str
    first: datetime = Field(alias="from")
    last: datetime = Field(alias="to")
    reprocess: Reprocess
    resume: bool
    total: int
    succeeded: int
    failed: int
    cancelled: int
    left_alone: int
    blocked: int
    created_at: datetime
    ended_at: datetime | None


class Started(Backfill):
    resumed: bool


class Cancellation(RequestModel):
    teardown: bool = Field(default=True, description="Run the teardowns of its runs.")


_WITH_TEARDOWNS = Cancellation()


Id = Annotated[int, Path(ge=1, le=2**53)]


def _backfill(installation: InstallationDep, backfill_id: Id) -> BackfillRow:
    with or_not_found():
        return backfills.require(installation, backfill_id)


Stored = Annotated[BackfillRow, Depends(_backfill)]


@router.post("/dags/{dag_id}/backfills/preview", dependencies=READ, response_model=Preview)
def preview_backfill(installation: InstallationDep, dag: Dag, body: Wanted, page: Paged) -> object:
    """What a backfill would do about each tick. Changes nothing."""
    plan, left_out = body.proposal(installation, dag)
    total = plan.ticks * len(plan.lanes)
    planned: Iterable[backfills.Planned] = backfills.preview(installation, plan)
    counts = repeating = None
    if total <= MAX_OFFSET:
        totals = backfills.Totals.of(planned := list(planned))
        counts = {step.name.lower(): count for step, count in totals.steps.items()}
        repeating = totals.repeating
    shown = page.of(
        {"dag_id": dag_id, "step": step.name.lower(), "repeats": repeats} | tick.dates._asdict()
        for dag_id, tick, step, repeats in planned
    )
    return dict(shown) | {
        "total": total,
        "counts": counts,
        "repeating": repeating,
        "left_out": left_out,
    }


@router.post(
    "/dags/{dag_id}/backfills", dependencies=OPERATE, response_model=Started, status_code=201
)
def start_backfill(installation: InstallationDep, dag: Dag, body: Wanted) -> object:
    backfill_id, resumed = backfills.start(installation, body.proposal(installation, dag).plan)
    return backfills.summary(backfills.require(installation, backfill_id)) | {"resumed": resumed}


@router.get("/backfills", dependencies=READ, response_model=Page[Backfill])
def list_backfills(installation: InstallationDep, dag_id: DagFilter, page: Paged) -> object:
    return page.of(reversed(backfills.listing(installation, dag_id)))


@router.get("/backfills/{backfill_id}", dependencies=READ, response_model=Backfill)
def show_backfill(backfill: Stored) -> object:
    return backfills.summary(backfill)


@router.post("/backfills/{backfill_id}/cancel", dependencies=OPERATE, response_model=Backfill)
def cancel_backfill(
    installation: InstallationDep, backfill_id: Id, body: Cancellation = _WITH_TEARDOWNS
) -> object:
    """One that cannot be read is also deleted, and the answer is 204."""
    if set_aside.cancel_unreadable_backfill(installation, backfill_id, teardown=body.teardown):
        return Response(status_code=204)
    backfill = _backfill(installation, backfill_id)
    backfills.cancel(installation, backfill.id, teardown=body.teardown)
    return backfills.summary(backfills.require(installation, backfill.id))
