"""The pages that preview a repair, and that follow one."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Response

from dag_parser.spec.errors import DefinitionError
from scheduler.actions import backfills, dags, repair
from scheduler.actions.intervals import TypedRange
from scheduler.errors import UserError
from scheduler.web.api.fields import RowId, Text
from scheduler.web.api.repairs import require_repair
from scheduler.web.errors import form_message_of
from scheduler.web.pages.forms import labelled
from scheduler.web.pages.views.dags.dag import heading
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.visit import Dag, VisitDep

router = APIRouter()

INTERVALS, LANES = 25, 20  # how many of each a page shows
_LABELS = {"from": "From", "to": "To", "missing": "Missing intervals too"}


@router.get("/dag/repair")
def preview(
    visit: VisitDep,
    stored: Dag,
    first: Annotated[Text, Query(alias="from")] = "",
    last: Annotated[Text, Query(alias="to")] = "",
    missing: bool = False,
    all_dags: bool = False,
) -> Response:
    """Show the form of a repair and, once it has a range, the plan or why it is refused."""
    top, dag_ids = heading(visit, stored), [] if all_dags else [stored.head.dag_id]
    if not first:
        return visit.show("dag_repair", **top)
    try:
        typed = TypedRange(first, last or None)
        proposal = repair.propose(visit.installation, dag_ids, typed, missing=missing)
    except (UserError, DefinitionError) as error:
        return visit.show("dag_repair", **top, refusal=labelled(form_message_of(error), _LABELS))
    planned = page_of(proposal.intervals, visit.page(), INTERVALS)
    left_alone = page_of(proposal.left_alone, visit.page("left"), INTERVALS)
    body = {"dag_ids": dag_ids, "from": typed.first, "to": typed.last, "missing": missing}
    counts = Counter(each["dag_id"] for each in proposal.intervals)
    return visit.show(
        "dag_repair",
        **top,
        planned=planned,
        left_alone=left_alone,
        counts=[f"{count:,} of {dag_id}" for dag_id, count in counts.items()],
        unfinished=proposal.unfinished,
        zones=dags.zones(visit.installation, [*planned.rows, *left_alone.rows]),
        body=body | {"fingerprint": proposal.fingerprint},
    )


@router.get("/repair")
def one_repair(visit: VisitDep, number: Annotated[RowId, Query(alias="id")]) -> Response:
    """Show how far a repair has come in each DAG, and what has failed or is blocked."""
    row = require_repair(visit.installation, number)
    page = page_of(row.plan.lanes, visit.page("dags"), LANES)
    lanes = [
        {name: getattr(row.lanes[lane.dag_id], name) for name in row.counts()}
        | {"dag_id": lane.dag_id, "total": len(lane.steps)}
        for lane in page.rows
    ]
    unrepaired = page_of(repair.unrepaired(visit.installation, row), visit.page(), INTERVALS)
    return visit.show(
        "repair",
        repair=backfills.summary(row),
        lanes=page._replace(rows=lanes),
        unrepaired=unrepaired,
        zones=dags.zones(visit.installation, unrepaired.rows),
    )
