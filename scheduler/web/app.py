"""The routes, put together."""

from fastapi import FastAPI

from scheduler.actions.installation import Installation
from scheduler.web.webhooks import Webhooks


def application(found: Installation) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    app.include_router(Webhooks(found).router)
    return app
