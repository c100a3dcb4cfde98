"""The web pages. They only read: their script makes changes through the API."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response, routing
from fastapi.staticfiles import StaticFiles

from scheduler.actions.installation import Installation
from scheduler.web.errors import DATABASE_AWAY
from scheduler.web.pages import routes
from scheduler.web.pages.rendering import compile_templates, render
from scheduler.web.pages.views.cache import Kept
from scheduler.web.pages.views.upcoming import Upcoming

__all__ = ["all_routes", "error_page", "mount", "prepare", "signed_out"]


def mount(app: FastAPI, installation: Installation) -> None:
    app.state.kept, app.state.upcoming = Kept(), Upcoming(installation)
    app.include_router(routes.router)
    # Open to all, since the sign-in page needs them. They hold nothing of an installation.
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))


def all_routes(app: FastAPI) -> list[Any]:
    """With those of included routers, which an older FastAPI has copied into `app.routes`."""
    return list(getattr(routing, "iter_route_contexts", iter)(app.routes))


def prepare(app: FastAPI, installation: Installation) -> None:
    """Do now what the first requests would otherwise wait for."""
    all_routes(app)  # a newer FastAPI builds a route when it first looks at it
    compile_templates()
    with suppress(*DATABASE_AWAY), installation.database.read() as conn:
        app.state.kept.fill(conn)


def signed_out(request: Request) -> Response:
    return render(request, "sign_in", {"spent": request.url.path == "/sign-in"}, 401)


def error_page(request: Request, status: int, message: str) -> Response:
    return render(request, "error", {"status": status, "message": message}, status)
