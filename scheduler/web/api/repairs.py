"""Routes that list data intervals, and that preview and start repairs.

Once started, a repair is listed, shown and cancelled by the routes of `backfills`.
"""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import Field

from scheduler.actions import backfills, intervals, repair
from scheduler.actions.installation import Installation
from scheduler.actions.intervals import TypedRange
from scheduler.actions.results import Doc, Result
from scheduler.rules.intervals.staleness import IntervalState
from scheduler.store.backfills import BackfillRow
from scheduler.web.api.dependencies import OPERATE, READ, Dag, InstallationDep, or_not_found
from scheduler.web.api.fields import RequestModel, RowId, Text, Time
from scheduler.web.api.paging import MAX_PAGE, Page, Paged

router = APIRouter(tags=["repairs"])


class WantedRepair(RequestModel):
    """The DAGs and the range of a repair. Give either `from` or `since`."""

    dag_ids: list[Text] = Field(
        default_factory=list, max_length=MAX_PAGE, description="Default: all."
    )
    first: Time | None = Field(default=None, alias="from", description="In each DAG's time zone.")
    last: Time | None = Field(
        default=None, alias="to", description="Default: now. A bare date means all of that day."
    )
    since: Text | None = Field(default=None, examples=["7d"])
    missing: bool = Field(default=False, description="Also run past ticks that have no run.")
    fingerprint: Text | None = Field(
        default=None,
        description="From a preview. If the plan has changed since, the answer is 409.",
    )

    def proposal(self, installation: Installation) -> repair.Proposal:
        """Plan the repair without storing it. Answer 409 if it no longer has the `fingerprint`."""
        typed = TypedRange(self.first, self.last, self.since)
        proposal = repair.propose(installation, self.dag_ids, typed, missing=self.missing)
        if self.fingerprint not in (None, proposal.fingerprint):
            changed = "The plan has changed since its preview, so nothing was started."
            raise HTTPException(409, f"{changed} Preview it again.")
        return proposal


class RepairPreview(Page[repair.PlannedInterval]):
    """A page of the intervals that a repair would run, in order, and of those that it would not."""

    total: int
    left_alone: Page[repair.LeftAlone] = Field(description="Has the same `limit` and `offset`.")
    left_alone_total: int
    resumes: int | None = Field(
        description="An unfinished repair from the same request, which goes on with its own plan."
    )
    fingerprint: str = Field(description="Send it back to start this plan and no other.")


class StartedRepair(Result):
    """What came of asking for a repair."""

    repair: Annotated[backfills.Backfill | None, Doc("Null if there is nothing to repair.")]
    resumed: Annotated[bool, Doc("It is an earlier, unfinished repair.")]
    left_alone_total: Annotated[int, Doc("Intervals left alone. A preview lists them.")]


@router.get("/dags/{dag_id}/intervals", dependencies=READ)
def list_intervals(
    installation: InstallationDep,
    dag: Dag,
    page: Paged,
    first: Annotated[Time | None, Query(alias="from")] = None,
    last: Annotated[Time | None, Query(alias="to")] = None,
    since: Text | None = None,
    state: Annotated[list[IntervalState] | None, Query()] = None,
) -> Page[intervals.Interval]:
    """List a DAG's data intervals, newest first. With no range, those of its newest runs."""
    typed = TypedRange(first, last, since)
    return page.of(reversed(intervals.of_dag(installation, dag, typed, state or ())))


@router.post("/repairs/preview", dependencies=READ)
def preview_repair(installation: InstallationDep, body: WantedRepair, page: Paged) -> RepairPreview:
    """Show what a repair would run and what it would leave alone, and change nothing."""
    proposal = body.proposal(installation)
    return RepairPreview(
        **dict(page.of(proposal.intervals)),
        total=len(proposal.intervals),
        left_alone=page.of(proposal.left_alone),
        left_alone_total=len(proposal.left_alone),
        resumes=proposal.unfinished,
        fingerprint=proposal.fingerprint,
    )


@router.post(
    "/repairs",
    dependencies=OPERATE,
    status_code=201,
    responses={200: {"model": StartedRepair, "description": "Nothing new was started."}},
)
def start_repair(
    installation: InstallationDep, body: WantedRepair, response: Response
) -> StartedRepair:
    """Start a repair, or resume the unfinished one that the same request made."""
    proposal = body.proposal(installation)
    number, resumed = proposal.unfinished, proposal.unfinished is not None
    if proposal.plan and not resumed:
        number, resumed = backfills.start(installation, proposal.plan)
    if resumed or not number:
        response.status_code = 200
    return {
        "repair": backfills.summary(backfills.require(installation, number)) if number else None,
        "resumed": resumed,
        "left_alone_total": len(proposal.left_alone),
    }


@router.get("/repairs/{repair_id}/unrepaired", dependencies=READ)
def list_unrepaired(
    installation: InstallationDep, repair_id: RowId, page: Paged
) -> Page[repair.LeftAlone]:
    """List the intervals that have failed in a repair, and those that they have blocked."""
    return page.of(repair.unrepaired(installation, require_repair(installation, repair_id)))


def require_repair(installation: Installation, repair_id: int) -> BackfillRow:
    """Return a stored repair, or answer 404."""
    with or_not_found():
        row = backfills.require(installation, repair_id)
    if not row.plan.repair:
        raise HTTPException(404, f"Backfill {repair_id} is not a repair.")
    return row
