"""Builds the FastAPI application."""

import asyncio
from collections.abc import Collection

from fastapi import FastAPI, HTTPException

from scheduler.actions import leader
from scheduler.actions.installation import Installation
from scheduler.rules.access.single_sign_on import SignInSettings
from scheduler.web.errors import handle_errors
from scheduler.web.guard import Guard
from scheduler.web.webhooks import Webhooks


def application(
    installation: Installation,
    *,
    pages: bool = True,
    allowed_hosts: Collection[str] = (),
    sign_in: SignInSettings | None = None,
) -> FastAPI:
    """Return the application. Without `pages` it has only the webhooks and `/healthz`."""
    app = FastAPI(
        title="dagbeat",
        version="1",
        docs_url=None,
        redoc_url=None,
        openapi_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.installation, app.state.pages, app.state.turn = installation, pages, asyncio.Lock()
    app.state.sign_in = sign_in = sign_in or SignInSettings()
    allowed_hosts = [*allowed_hosts, *filter(None, [sign_in.base_url])]
    app.add_middleware(Guard, installation=installation, allowed_hosts=allowed_hosts)
    handle_errors(app)
    app.include_router(Webhooks(installation).router)

    @app.get("/healthz", include_in_schema=False)
    def health() -> dict[str, bool]:
        """503 if the database is away, or the scheduler has stalled."""
        # What the scheduler is doing is not for callers with no key.
        if leader.describe_stall(installation, of_parent=True):
            raise HTTPException(503, "The scheduler has stalled. Its log says where.")
        return {"ok": True, "scheduler": leader.scheduler_is_running(installation)}

    if pages:
        from scheduler.web import airflow_api, api, metrics
        from scheduler.web.pages.routes import mount
        from scheduler.web.sign_in import routes

        for router in (routes.router, metrics.router):
            app.include_router(router)
        app.routes.extend(api.router.routes)  # `include_router` would build each of them again
        airflow_api.mount(app)
        mount(app, installation)
    return app
