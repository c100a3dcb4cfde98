"""`/api/v1`. Each route checks its caller, calls the action that a command would, and renders."""

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer

from scheduler.actions.access import keys
from scheduler.web import auth
from scheduler.web.api import (
    approvals,
    backfills,
    dags,
    datasets,
    demand,
    identity,
    runs,
    stored_values,
    triggers,
)
from scheduler.web.api.dependencies import READ, CallerDep, InstallationDep
from scheduler.web.api.fields import Out
from scheduler.web.api.unknown_input import refuse_unknown_input
from scheduler.web.errors import Json


class Problem(Out):
    detail: str


class Me(Out):
    name: str
    level: str
    acts_as: list[str]


router = APIRouter(
    prefix="/api/v1",
    default_response_class=Json,
    # The first is for the description alone.
    dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(refuse_unknown_input)],
    responses={status: {"model": Problem} for status in (400, 401, 403, 404, 413, 422, 503)},
)


@router.get("/openapi.json", dependencies=READ, include_in_schema=False)
def description(request: Request) -> Response:
    return Json(request.app.openapi())


@router.get("/me", dependencies=READ, response_model=Me, tags=["keys"])
def me(caller: CallerDep) -> object:
    return caller._asdict()


@router.post("/sign-out", dependencies=READ, status_code=204, tags=["keys"])
def sign_out(installation: InstallationDep, request: Request, response: Response) -> None:
    """End this browser's sign-in."""
    keys.sign_out(installation, request.cookies.get(auth.cookie_name(request), ""))
    response.delete_cookie(auth.cookie_name(request))


for _module in (
    dags,
    runs,
    approvals,
    backfills,
    datasets,
    triggers,
    demand,
    stored_values,
    identity,
):
    router.include_router(_module.router)
