"""A deferral trigger that polls a web server until it gives the awaited response."""

import re
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

from dag_parser.sdk.deferral.base_trigger import BaseTrigger, TriggerEvent
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.definition.keywords import at_most_one
from dag_parser.spec.errors import DefinitionError

_LONGEST_BODY = 100_000


class HttpTrigger(BaseTrigger):
    """A deferral trigger that requests `url` every `poke_interval`, as `HttpOperator` would.

    It fires once the response has `expected_status` (any 2xx) and matches `response_check_regex`.
    Its event holds `status` ("success"), `status_code` and the start of the `body`.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        endpoint: str | None = None,
        method: str = "GET",
        headers: Mapping[str, Any] | None = None,
        body: Any = None,
        data: Any = None,
        connection_id: str | None = None,
        http_conn_id: str | None = None,
        auth_type: Callable[..., Any] | None = None,
        extra_options: Mapping[str, Any] | None = None,
        expected_status: int | None = None,
        response_check_regex: str | None = None,
        poke_interval: Duration | None = None,
        poll_interval: Duration | None = None,
    ) -> None:
        at_most_one(url=url, endpoint=endpoint)
        at_most_one(body=body, data=data)
        at_most_one(connection_id=connection_id, http_conn_id=http_conn_id)
        at_most_one(poke_interval=poke_interval, poll_interval=poll_interval)
        self.url, self.connection_id = url or endpoint, connection_id or http_conn_id
        if not (self.url or self.connection_id):
            raise DefinitionError("HttpTrigger needs a url, or a connection_id.")
        self.method, self.headers, self.body, self.data = method, headers, body, data
        self.auth_type = auth_type
        self.extra_options = checks.named_values("extra_options", extra_options)
        self.expected_status = checks.optional(checks.count)("expected_status", expected_status)
        self.poke_interval = checks.seconds("poke_interval", poke_interval or poll_interval or 30)
        try:
            self._pattern_ = re.compile(response_check_regex or "")
        except re.error as error:
            raise DefinitionError(f"response_check_regex is not valid: {error}.") from None

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio

        # The request blocks, but only this trigger's own thread.
        while (payload := self._poll_()) is None:
            await asyncio.sleep(self.poke_interval)
        yield TriggerEvent(payload)

    def _poll_(self) -> dict[str, Any] | None:
        from dag_parser.sdk.integrations.http.client import Unreachable
        from dag_parser.sdk.integrations.http.hook import HttpHook, body_arguments

        hook = HttpHook(self.method, self.connection_id, self.auth_type)
        options = self.extra_options | {"check_response": False}
        sent = {"data": self.data, "headers": self.headers}
        if self.body is not None:
            sent = body_arguments(self.body, self.headers)
        try:
            response = hook.run(self.url, extra_options=options, **sent)
        except Unreachable as error:
            self.log.info("%s", error)
            return None
        status = response.status_code
        expected = status == self.expected_status if self.expected_status else status // 100 == 2
        if not (expected and self._pattern_.search(response.text)):
            return None
        return {"status": "success", "status_code": status, "body": response.text[:_LONGEST_BODY]}
