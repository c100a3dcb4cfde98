"""Calls routes of the HTTP API inside this process, with no socket."""

import asyncio
import json
import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute
from starlette.types import Message

from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.rules.access.callers import LEVELS, Caller, Level
from scheduler.web.api import MODULES
from scheduler.web.auth import require
from scheduler.web.errors import Json, handle_errors

Schema = dict[str, Any]

_PLACE = re.compile(r"(^|; )(?:body|query|path)\.")  # a tool's arguments have no such places


class Routes:
    """An application that has only the API's routes of these names."""

    def __init__(self, installation: Installation, names: Collection[str]) -> None:
        every = (route for module in MODULES for route in module.router.routes)
        self._routes = {r.name: r for r in every if isinstance(r, APIRoute) and r.name in names}
        self._app = app = FastAPI(openapi_url=None, redirect_slashes=False)
        app.state.installation, app.state.turn = installation, asyncio.Lock()
        app.state.pages = False
        handle_errors(app)
        app.include_router(APIRouter(routes=[*self._routes.values()]), default_response_class=Json)

    def level(self, name: str) -> Level:
        """Return the level of key that a route needs."""
        checks = [each.dependency for each in self._routes[name].dependencies]
        [level] = [level for level in LEVELS if require(level) in checks]
        return level

    @cached_property
    def _document(self) -> Schema:
        return self._app.openapi()

    def _operation(self, name: str) -> tuple[str, str, Schema]:
        path = self._routes[name].path
        [method] = self._routes[name].methods or set()
        return method, path, self._document["paths"][path][method.lower()]

    def parameters(self, name: str) -> list[Schema]:
        """Return the parameters of a route's path and query, as OpenAPI describes them."""
        parameters: list[Schema] = self._inlined(self._operation(name)[2].get("parameters", []))
        return parameters

    def body(self, name: str) -> Schema | None:
        """Return the JSON Schema of a route's body, if it takes one."""
        body = self._operation(name)[2].get("requestBody")
        return self._inlined(body["content"]["application/json"]["schema"]) if body else None

    def _inlined(self, value: Any) -> Any:
        """Replace references with what they name, since not every client follows them."""
        if isinstance(value, list):
            return [self._inlined(item) for item in value]
        if not isinstance(value, dict):
            return value
        name = value.get("$ref", "").rpartition("/")[2]
        whole = self._document["components"]["schemas"][name] | value if name else value
        return {key: self._inlined(item) for key, item in whole.items() if key != "$ref"}

    async def call(self, name: str, caller: Caller, arguments: Mapping[str, Any]) -> Any:
        """Return a route's answer, or raise its refusal as a `UserError`.

        An argument that is no parameter goes into the body, as does all that is in `settings`.
        """
        method, path, operation = self._operation(name)
        body, query = dict(arguments), {}
        for parameter in operation.get("parameters", ()):
            if (key := parameter["name"]) in body and parameter["in"] == "path":
                if not (step := quote(str(body.pop(key)), safe="")):
                    raise UserError(f"{key}: it is empty.")
                path = path.replace(f"{{{key}}}", step)
            elif key in body:
                query[key] = body.pop(key)
        body |= body.pop("settings", {})
        scope = {
            "type": "http",
            "method": method,
            "path": path,  # its ids stay quoted, as the listener's guard leaves them
            "query_string": urlencode(query, doseq=True).encode(),
            "headers": [(b"content-type", b"application/json")],
            "state": {"caller": caller, "by_cookie": False},
        }
        sent: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": json.dumps(body).encode()}

        async def send(message: Message) -> None:
            sent.append(message)

        await self._app(scope, receive, send)
        answer = json.loads(b"".join(each.get("body", b"") for each in sent) or '{"done": true}')
        if sent[0]["status"] >= 400:
            raise UserError(_PLACE.sub(r"\1", answer["detail"]))
        return answer
