"""Tasks that make an HTTP request, or wait for one to be answered."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Unpack

from dag_parser.sdk.binding import Binding
from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.http.hook import HttpHook, body_arguments, checked_options, is_url
from dag_parser.sdk.sensors.base import BaseSensorOperator, PokeReturnValue, SensorArguments
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.xcom.xcom_arg import or_resolved_later
from dag_parser.spec.errors import DefinitionError

MAX_PAGES = 10_000
_LONGEST_LOGGED = 100_000
ResponseFunction = Callable[..., Any]  # takes the response, and any keys of the context


class RequestArguments(TaskArguments, total=False):
    """The keywords of the tasks that make a request."""

    url: str | None
    endpoint: str | None
    headers: Mapping[str, Any] | None
    connection_id: str | None
    http_conn_id: str | None
    response_check: ResponseFunction | None
    extra_options: Mapping[str, Any] | None
    request_kwargs: Mapping[str, Any] | None
    auth_type: Callable[..., Any] | None


class HttpSensorArguments(RequestArguments, SensorArguments, total=False):
    """The keywords that `HttpSensor` passes to its base classes."""


class _BaseHttpOperator(BaseOperator):
    template_fields: Sequence[str] = ("endpoint", "headers", "http_conn_id", "request_kwargs")
    _text_fields_ = ("endpoint", "http_conn_id")
    method: str

    def __init__(
        self,
        *,
        url: str | None = None,
        endpoint: str | None = None,
        headers: Mapping[str, Any] | None = None,
        connection_id: str | None = None,
        http_conn_id: str | None = None,
        response_check: ResponseFunction | None = None,
        extra_options: Mapping[str, Any] | None = None,
        request_kwargs: Mapping[str, Any] | None = None,
        auth_type: Callable[..., Any] | None = None,
        # Each request has a connection of its own, so these change nothing.
        tcp_keep_alive: bool = True,
        tcp_keep_alive_idle: int = 120,
        tcp_keep_alive_count: int = 20,
        tcp_keep_alive_interval: int = 30,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        if url is not None and endpoint is not None:
            raise DefinitionError("url and endpoint are one argument. Keep one.")
        self.endpoint, self.headers = endpoint if url is None else url, headers
        self.http_conn_id = connection_id or http_conn_id
        self.response_check = _checked_function("response_check", response_check)
        self.extra_options = checked_options(extra_options)
        self.request_kwargs: dict[str, Any] = or_resolved_later(checks.named_values)(
            "request_kwargs", request_kwargs
        )
        self.auth_type = auth_type

    @property
    def hook(self) -> HttpHook:
        """A new `HttpHook` with the task's method, connection and kind of authentication."""
        return HttpHook(self.method, self.http_conn_id, self.auth_type)

    def _request_(self, data: Any) -> dict[str, Any]:
        names = "endpoint", "headers", "extra_options"
        return {name: getattr(self, name) for name in names} | {"data": data} | self.request_kwargs


def _checked_function(name: str, value: ResponseFunction | None) -> ResponseFunction | None:
    if value is not None and not callable(value):
        raise checks.wrong(name, value, "a function of the response")
    return value


def _call_with(function: ResponseFunction, response: Any, context: Context) -> Any:
    return Binding(function).call([response], {}, context)


class HttpOperator(_BaseHttpOperator):
    """Requests `url`, or `endpoint` on a connection, and fails on a status from 400 up.

    `body` is sent as JSON, and `data` as a form or a query. The method is POST by default, but GET
    for a `url` with nothing to send. `response_check` can fail the task. The XCom is the response's
    text, or what `response_filter` makes of the response. `pagination_function` returns the
    arguments that change for the next page, or None.
    For example: `HttpOperator(task_id="get", url="https://example.com/rates/{{ ds }}")`.
    """

    template_fields: Sequence[str] = ("data", "body", *_BaseHttpOperator.template_fields)

    def __init__(
        self,
        *,
        method: str | None = None,
        data: Any = None,
        body: Any = None,
        response_filter: ResponseFunction | None = None,
        pagination_function: Callable[[Any], Mapping[str, Any] | None] | None = None,
        log_response: bool = False,
        timeout: float | None = None,
        deferrable: bool = False,
        **kwargs: Unpack[RequestArguments],
    ) -> None:
        super().__init__(**kwargs)
        if data is not None and body is not None:
            raise DefinitionError("data and body both say what to send. Keep one.")
        reads = "url" in kwargs and data is None and body is None
        self.method = HttpHook(method or ("GET" if reads else "POST")).method
        self.data, self.body = data, body
        self.response_filter = _checked_function("response_filter", response_filter)
        self.pagination_function = _checked_function("pagination_function", pagination_function)
        self.log_response, self.deferrable = log_response, deferrable
        if timeout is not None:
            self.extra_options["timeout"] = checks.seconds("timeout", timeout)

    def execute(self, context: Context) -> Any:
        pages = self._pages_()
        found = pages if self.pagination_function else pages[0]
        if self.response_check and not _call_with(self.response_check, found, context):
            raise TaskFailure("response_check did not accept the response.")
        if self.response_filter:
            return _call_with(self.response_filter, found, context)
        return [page.text for page in pages] if self.pagination_function else pages[0].text

    def _pages_(self) -> list[Any]:
        first = self._request_(self.data)
        if self.body is not None:
            first |= body_arguments(self.body, self.headers)
        pages, request = list[Any](), first
        while len(pages) < MAX_PAGES:
            pages.append(page := self.hook.run(**request))
            self.log.info("%s answered %s %s.", self.method, page.status_code, page.reason)
            if self.log_response:
                self.log.info("%.*s", _LONGEST_LOGGED, page.text)
            if not (changes := self.pagination_function and self.pagination_function(page)):
                return pages
            request = first | {
                name: _merged(first.get(name), new) for name, new in changes.items() if new
            }
        raise TaskFailure(f"pagination_function asked for more than {MAX_PAGES:,} pages.")


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return {**old, **{name: _merged(old.get(name), value) for name, value in new.items()}}
    return new


class HttpSensor(_BaseHttpOperator, BaseSensorOperator):
    """Waits for a good status, and for `response_check` and `response_check_regex` to agree.

    For a whole URL, it waits through any status and through a server that is down. For a path
    on a connection, only through those in `response_error_codes_allowlist`: by default, 404.
    """

    template_fields: Sequence[str] = (
        "request_params",
        "response_check_regex",
        *_BaseHttpOperator.template_fields,
    )
    keeps_state = False
    _waiting_for_ = "its request to be answered well"

    def __init__(
        self,
        *,
        method: str = "GET",
        request_params: Any = None,
        response_check_regex: str | None = None,
        response_error_codes_allowlist: Collection[int | str] | None = None,
        **kwargs: Unpack[HttpSensorArguments],
    ) -> None:
        _BaseHttpOperator.__init__(self, **kwargs)  # type: ignore[misc]
        self.method, self.request_params = HttpHook(method).method, request_params
        self.response_error_codes_allowlist = response_error_codes_allowlist
        self.response_check_regex = response_check_regex
        try:
            re.compile(checks.text("response_check_regex", response_check_regex or ""))
        except re.error as error:
            raise DefinitionError(f"response_check_regex is no pattern: {error}.") from None

    def poke(self, context: Context) -> bool | PokeReturnValue:
        from dag_parser.sdk.integrations.http.client import Unreachable

        listed = self.response_error_codes_allowlist
        waits_through_errors = listed is None and is_url((self.endpoint or "").strip())
        try:
            response = self.hook.run(**self._request_(self.request_params), check_response=False)
        except Unreachable as error:
            if not waits_through_errors:
                raise
            self.log.info("%s", error)
            return False
        self.log.info("%s answered %s %s.", self.method, response.status_code, response.reason)
        if not response.ok and self.extra_options.get("check_response", True):
            if waits_through_errors or response.status_code in map(int, listed or [404]):
                return False
            self.hook.check_response(response)
        if not re.search(self.response_check_regex or "", response.text):
            return False
        checked = (
            _call_with(self.response_check, response, context) if self.response_check else True
        )
        return checked if isinstance(checked, PokeReturnValue) else bool(checked)
