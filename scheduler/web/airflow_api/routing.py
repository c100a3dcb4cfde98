"""Joins the routes into one application, and answers unsupported or invalid requests."""

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from scheduler.web.airflow_api import (
    assets,
    backfills,
    dags,
    logs,
    runs,
    stored_values,
    task_edits,
    task_instances,
    token_and_health,
    xcoms,
)
from scheduler.web.api.dependencies import READ
from scheduler.web.api.unknown_input import refuse_unknown_input
from scheduler.web.errors import Json, answer, handle_errors

_PROBLEMS_SHOWN = 5
_MODULES = (
    token_and_health,
    dags,
    runs,
    logs,
    xcoms,
    task_edits,
    task_instances,
    stored_values,
    assets,
    backfills,
)

_document = APIRouter()


@_document.get("/openapi.json", dependencies=READ, include_in_schema=False)
def description(request: Request) -> Response:
    """Return the OpenAPI document of the routes that are served."""
    return Json(request.app.openapi())


def application(parent: FastAPI) -> FastAPI:
    """Return the application. `parent` guards it, and has the installation."""
    app = FastAPI(
        title="Airflow's REST API, as dagbeat serves it",
        version="2",
        openapi_url=None,
        redirect_slashes=False,
    )
    app.state = parent.state
    handle_errors(app)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(HTTPException, _refused)
    app.include_router(token_and_health.sign_in)
    for router in (_document, *(module.router for module in _MODULES)):
        app.include_router(router, prefix="/api/v2", dependencies=[Depends(refuse_unknown_input)])
    return app


def _invalid(request: Request, error: Exception) -> Response:
    """List what is wrong with a request, without repeating its values, which may be secrets."""
    assert isinstance(error, RequestValidationError)
    problems = [
        {
            "type": each["type"],
            "loc": [part[:200] if isinstance(part, str) else part for part in each["loc"]],
            "msg": each["msg"],
        }
        for each in error.errors()[:_PROBLEMS_SHOWN]
    ]
    return Json({"detail": problems}, 422)


def _refused(request: Request, error: Exception) -> Response:
    """Say that a route is unsupported, under both of the keys that Airflow's errors use."""
    assert isinstance(error, HTTPException)
    if error.detail not in ("Not Found", "Method Not Allowed"):
        if request.scope["path"].startswith("/api/"):
            return answer(request, error)
        return Json({"detail": error.detail}, error.status_code, error.headers)
    if request.scope["path"].startswith("/api/v1/"):
        message = "Airflow 2's API is unsupported, as it is in Airflow 3. Use /api/v2."
    else:
        message = (
            f"{request.method} at this path is unsupported: dagbeat serves a part of Airflow's "
            "API. /api/v2/openapi.json lists that part."
        )
    return Json({"detail": message, "error": message}, error.status_code, error.headers)
