"""The page of who is signed in."""

from fastapi import APIRouter, Response

from scheduler.actions.access import sessions
from scheduler.web.api.dependencies import ADMIN
from scheduler.web.api.fields import Text
from scheduler.web.pages.views.dags.search import matches
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.visit import VisitDep

router = APIRouter()

SESSIONS = 50  # to a page


@router.get("/sessions", dependencies=ADMIN)
def all_sessions(visit: VisitDep, q: Text = "") -> Response:
    """Show signed-in browsers and unused links, newest first."""
    rows = sessions.listing(visit.installation)[::-1]
    found = [row for row in rows if matches(q, f"{row['name']} {row['level']}")]
    page = page_of(found, visit.page(), SESSIONS)
    return visit.show("manage/sessions", sessions=page, own=visit.request.state.session_id)
