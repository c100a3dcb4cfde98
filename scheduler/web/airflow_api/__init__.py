"""The common part of Airflow 3's REST API, at `/api/v2` and `/auth/token`, over the same actions.

There is a module of routes for each subject; start with `dags`. `routing` joins them. `inputs` and
`shapes` hold what they share: what requests carry, and how records are spelt in responses.
"""

from functools import cached_property

from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

_PATHS = (
    "/api/v2",
    "/api/v2/{rest:path}",
    "/auth/token",
    "/auth/token/cli",
    # Airflow 2's, where they are not also dagbeat's own.
    *(f"/api/v1/{name}" for name in ("health", "version", "config", "importErrors", "eventLogs")),
    *(f"/api/v1/dags/{{dag_id}}/{name}" for name in ("details", "tasks", "clearTaskInstances")),
    "/api/v1/dags/{dag_id}/dagRuns{rest:path}",
)


class AirflowApi:
    """Builds the application at its first request, so that a start does not wait for it."""

    def __init__(self, parent: FastAPI) -> None:
        self._parent = parent

    @cached_property
    def application(self) -> FastAPI:
        """The routes, which share the state of the application around them."""
        from scheduler.web.airflow_api.routing import application

        return application(self._parent)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass on a request that the guard has admitted."""
        application = await run_in_threadpool(lambda: self.application)
        await application(scope, receive, send)


def mount(app: FastAPI) -> None:
    """Have an application answer at Airflow's paths, to every method."""
    app.state.airflow_api = api = AirflowApi(app)
    app.router.routes.extend(Route(path, api, include_in_schema=False) for path in _PATHS)
