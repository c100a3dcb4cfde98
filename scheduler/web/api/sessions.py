"""The routes of the sessions of signed-in browsers."""

from fastapi import APIRouter, Request, Response

from scheduler.actions.access import sessions
from scheduler.actions.access.sessions import Session
from scheduler.actions.results import Result
from scheduler.web import auth
from scheduler.web.api.dependencies import ADMIN, READ, InstallationDep, or_not_found
from scheduler.web.api.fields import PathSegment
from scheduler.web.api.paging import Page, Paged

router = APIRouter(tags=["keys"])


class EndedSessions(Result):
    """The sessions and unused links that have been ended."""

    ended: list[Session]


@router.post("/sign-out", dependencies=READ, status_code=204)
def sign_out(installation: InstallationDep, request: Request, response: Response) -> None:
    """End this browser's sign-in."""
    if request.state.session_id:
        sessions.sign_out(installation, request.state.session_id)
    response.delete_cookie(auth.cookie_name(request))


@router.get("/sessions", dependencies=ADMIN)
def list_sessions(installation: InstallationDep, page: Paged) -> Page[Session]:
    """List signed-in browsers and unused sign-in links, newest first."""
    return page.of(sessions.listing(installation)[::-1])


@router.post("/sessions/{id_or_name}/end", dependencies=ADMIN)
def end_sessions(installation: InstallationDep, id_or_name: PathSegment) -> EndedSessions:
    """End one session by its id, or all of a person's by their name."""
    with or_not_found():
        return {"ended": sessions.end(installation, id_or_name)}
