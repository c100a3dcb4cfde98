"""Routes that preview, start, list and cancel backfills."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, cast

from fastapi import APIRouter, Response
from pydantic import Field

from scheduler.actions import backfills
from scheduler.actions.dags import Dates
from scheduler.actions.installation import Installation
from scheduler.actions.operations import set_aside
from scheduler.actions.results import Doc, Masked, Remarks, from_attributes, with_remarks
from scheduler.rules.backfills import Options, Plan, Reprocess
from scheduler.store.ingest.dags import StoredDag
from scheduler.web.api.dependencies import (
    OPERATE,
    READ,
    Dag,
    DagFilter,
    InstallationDep,
    or_not_found,
)
from scheduler.web.api.fields import Count, RequestModel, RowId, Text, Time
from scheduler.web.api.paging import MAX_OFFSET, Page, Paged

router = APIRouter(tags=["backfills"])

Step = Literal["start", "reprocess", "resume", "leave", "blocked"]


class Wanted(RequestModel):
    """The range and options of a backfill."""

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
    fingerprint: Text | None = Field(
        default=None,
        description="From a preview. If the plan has changed since, the answer is 409.",
    )

    def proposal(self, installation: Installation, dag: StoredDag) -> backfills.Proposal:
        """Plan the backfill that this body asks for, and check its `fingerprint`."""
        span = backfills.parse_range(dag, self.first, self.last)
        rest = self.model_dump(exclude={"first", "last", "fingerprint"})
        proposal = backfills.propose(installation, dag, Options(dag.head.dag_id, *span, **rest))
        if self.fingerprint is not None:
            backfills.check_unchanged(installation, proposal.plan, self.fingerprint)
        return proposal


class PlannedRun(Dates):
    """What a backfill would do about one tick of one DAG."""

    dag_id: str
    step: Step
    repeats: Annotated[list[str], Doc("Tasks that had succeeded, and would run again.")]
    is_uncovered: Annotated[bool, Doc("It is a period that is left alone for lack of data.")]


class Preview(Page[PlannedRun]):
    """A page of what a backfill would do, with the totals of all its pages."""

    total: int
    counts: dict[Step, int] | None = Field(description=f"Null past {MAX_OFFSET:,} in all.")
    repeating: int | None = Field(description="Runs that have `repeats`. Null when `counts` is.")
    uncovered: int | None = Field(
        description="Of those to `leave`, the periods that lack data. Null when `counts` is."
    )
    left_out: list[str] = Field(description="Consumers that `downstream` would add.")
    remarks: Masked[list[str]] = Field(description="What it would leave stale.")
    fingerprint: str = Field(description="Send it back to start this plan and no other.")


class Started(backfills.Started, Remarks):
    """A backfill that was asked for. `resumed` says that it is an earlier, unfinished one."""


class Cancellation(RequestModel):
    """How to cancel a backfill."""

    teardown: bool = Field(default=True, description="Run the teardowns of its runs.")


_WITH_TEARDOWNS = Cancellation()


def remarks_on(
    installation: Installation,
    plan: Plan,
    totals: backfills.Totals | None = None,
    most: int = MAX_OFFSET,
) -> list[str]:
    """Say what a backfill leaves stale. That takes a look at each tick, so `most` bounds it."""
    if plan.total > most:
        return [f"With over {most:,} ticks, what it leaves stale has not been worked out."]
    return backfills.left_stale(installation, plan, totals)


@router.post("/dags/{dag_id}/backfills/preview", dependencies=READ)
def preview_backfill(installation: InstallationDep, dag: Dag, body: Wanted, page: Paged) -> Preview:
    """Show what a backfill would do about each tick, and change nothing."""
    plan, left_out = body.proposal(installation, dag)
    total, totals = plan.total, None
    planned: Iterable[backfills.Planned] = backfills.preview(installation, plan)
    shown: dict[str, Any] = {"counts": None, "repeating": None, "uncovered": None}
    if total <= MAX_OFFSET:
        totals = backfills.Totals.of(planned := list(planned))
        counts = {step.name.lower(): count for step, count in totals.steps.items()}
        shown = {"counts": counts, "repeating": totals.repeating, "uncovered": totals.uncovered}
    shown["fingerprint"] = backfills.fingerprint_of(
        plan, planned if totals else backfills.preview(installation, plan)
    )
    shown |= page.of(
        from_attributes(PlannedRun, e.tick.dates, **e._asdict() | {"step": e.step.name.lower()})
        for e in planned
    )
    remarks = remarks_on(installation, plan, totals)
    return Preview(**shown, total=total, left_out=left_out, remarks=remarks)


@router.post("/dags/{dag_id}/backfills", dependencies=OPERATE, status_code=201)
def start_backfill(installation: InstallationDep, dag: Dag, body: Wanted) -> Started:
    """Start a backfill, or resume an unfinished one with the same options."""
    plan = body.proposal(installation, dag).plan
    remarks = remarks_on(installation, plan)
    backfill_id, resumed = backfills.start(installation, plan)
    started = cast(Started, {**show_backfill(installation, backfill_id), "resumed": resumed})
    return with_remarks(started, remarks)


@router.get("/backfills", dependencies=READ)
def list_backfills(
    installation: InstallationDep, dag_id: DagFilter, page: Paged
) -> Page[backfills.Backfill]:
    """List backfills and repairs, newest first."""
    return page.of(reversed(backfills.listing(installation, dag_id)))


@router.get("/backfills/{backfill_id}", dependencies=READ)
def show_backfill(installation: InstallationDep, backfill_id: RowId) -> backfills.Backfill:
    """Show a backfill, and how far it has come."""
    with or_not_found():
        return backfills.summary(backfills.require(installation, backfill_id))


@router.post("/backfills/{backfill_id}/cancel", dependencies=OPERATE)
def cancel_backfill(
    installation: InstallationDep, backfill_id: RowId, body: Cancellation = _WITH_TEARDOWNS
) -> backfills.Backfill:
    """Cancel a backfill. One that cannot be read is also deleted, and the answer is 204."""
    if set_aside.cancel_unreadable_backfill(installation, backfill_id, teardown=body.teardown):
        return Response(status_code=204)  # type: ignore[return-value]
    show_backfill(installation, backfill_id)  # so that only an unknown id is a 404
    backfills.cancel(installation, backfill_id, teardown=body.teardown)
    return show_backfill(installation, backfill_id)
