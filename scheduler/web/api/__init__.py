"""The HTTP API at `/api/v1`. A route checks its caller, and calls the action that a command would.

There is a module of routes for each subject; start with `dags`. A route's return type is the shape
that its action declares. `dependencies`, `fields` and `paging` hold what the routes share.
"""

from collections.abc import Sequence

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer

from scheduler.actions.results import Result, from_attributes
from scheduler.web.api import (
    approvals,
    backfills,
    dags,
    datasets,
    demand,
    identity,
    repairs,
    run_edits,
    runs,
    sessions,
    stored_values,
    tasks,
    triggers,
)
from scheduler.web.api.dependencies import READ, CallerDep
from scheduler.web.api.unknown_input import refuse_unknown_input
from scheduler.web.errors import Json


class Problem(Result):
    """Why a request failed."""

    detail: str


class Me(Result):
    """The caller's key."""

    name: str
    level: str
    acts_as: Sequence[str]


# A reference, since FastAPI would build a model for each status of each route. `me` brings it in.
_PROBLEM = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}}

router = APIRouter(
    prefix="/api/v1",
    default_response_class=Json,
    # HTTPBearer checks nothing here. It only puts the scheme into the OpenAPI document.
    dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(refuse_unknown_input)],
    responses=dict.fromkeys((400, 401, 403, 404, 413, 422, 503), _PROBLEM),
    generate_unique_id_function=lambda route: route.name,
)


@router.get("/openapi.json", dependencies=READ, include_in_schema=False)
def description(request: Request) -> Response:
    """Return the OpenAPI document."""
    return Json(request.app.openapi())


@router.get("/me", dependencies=READ, tags=["keys"], responses={401: {"model": Problem}})
def me(caller: CallerDep) -> Me:
    """Show the name and level of the caller's key, and the principals that it may act as."""
    return from_attributes(Me, caller)


MODULES = (
    dags,
    runs,
    tasks,
    run_edits,
    approvals,
    backfills,
    repairs,
    datasets,
    triggers,
    demand,
    stored_values,
    identity,
    sessions,
)
for _module in MODULES:
    router.include_router(_module.router)
