"""Adds the pages and their static files to the application."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, routing
from fastapi.staticfiles import StaticFiles

from scheduler.actions.installation import Installation
from scheduler.web.api.dependencies import READ
from scheduler.web.errors import DATABASE_AWAY
from scheduler.web.pages.rendering import compile_templates
from scheduler.web.pages.views import datasets, upcoming
from scheduler.web.pages.views.cache import PageCache
from scheduler.web.pages.views.dags import (
    backfills,
    calendar,
    dag,
    dialogs,
    files,
    graph,
    grid,
    overview,
    repair,
)
from scheduler.web.pages.views.manage import audit, pools, sessions, values
from scheduler.web.pages.views.runs import run, run_list
from scheduler.web.pages.views.tasks import task

_VIEWS = (
    audit,
    files,
    pools,
    sessions,
    values,
    overview,
    dag,
    grid,
    graph,
    dialogs,
    backfills,
    calendar,
    repair,
    run,
    run_list,
    task,
    datasets,
    upcoming,
)
_router = APIRouter(dependencies=READ, include_in_schema=False)
for _view in _VIEWS:
    _router.include_router(_view.router)


def mount(app: FastAPI, installation: Installation) -> None:
    """Add the routes of the pages, each of which needs the level `read`."""
    app.state.cache, app.state.forecasts = PageCache(), upcoming.ForecastCache(installation)
    app.routes.extend(_router.routes)  # `include_router` would build each of them again
    # Open to all, since the sign-in page needs them. They hold nothing of an installation.
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))


def all_routes(app: FastAPI) -> list[Any]:
    """Return every route. An older FastAPI copies those of included routers into `app.routes`."""
    return list(getattr(routing, "iter_route_contexts", iter)(app.routes))


def prepare(app: FastAPI, installation: Installation) -> None:
    """Do ahead of time the work that the first requests would otherwise wait for."""
    all_routes(app)  # a newer FastAPI builds a route when it first looks at it
    compile_templates()
    with suppress(*DATABASE_AWAY), installation.database.read() as conn:
        app.state.cache.fill(conn)
