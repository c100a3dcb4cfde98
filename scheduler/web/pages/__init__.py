"""The web pages. They only read: their script makes changes through the API."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from scheduler.actions.installation import Installation
from scheduler.actions.views.directory import Directories
from scheduler.actions.views.upcoming import Upcoming
from scheduler.web.pages import routes
from scheduler.web.pages.rendering import render

__all__ = ["error_page", "mount", "signed_out"]


def mount(app: FastAPI, found: Installation) -> None:
    app.state.directories, app.state.upcoming = Directories(), Upcoming(found)
    app.include_router(routes.router)
    # Open to all, since the sign-in page needs them. They hold nothing of an installation.
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))


def signed_out(request: Request) -> Response:
    return render(request, "sign_in", {"spent": request.url.path == "/sign-in"}, 401)


def error_page(request: Request, status: int, message: str) -> Response:
    return render(request, "error", {"status": status, "message": message}, status)
