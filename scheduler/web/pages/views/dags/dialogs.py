"""The parts of a DAG's dialogs that say what they will do, which are fetched when one opens."""

from fastapi import APIRouter, Response

from scheduler.actions import demand
from scheduler.actions.access import writebacks
from scheduler.web.pages.views.visit import Dag, VisitDep

router = APIRouter()

PULSED = 50  # how many DAGs the dialog lists


@router.get("/dag/pulse")
def pulse(visit: VisitDep, stored: Dag) -> Response:
    """Show what a pulse would run, or why it would be refused."""
    preview = demand.preview_pulse(visit.installation, stored)
    steps = preview["steps"]
    return visit.show("parts/pulse", preview=preview, steps=steps[-PULSED:], total=len(steps))


@router.get("/dag/arm")
def arm(visit: VisitDep, stored: Dag) -> Response:
    """Show where a writeback would deliver once it is armed."""
    with visit.database.read() as conn:
        writeback = writebacks.summary(conn, stored.head)
    return visit.show("parts/arm", writeback=writeback)
