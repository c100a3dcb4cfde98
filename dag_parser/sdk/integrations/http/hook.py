"""A hook that requests a URL, or an endpoint of the server that a connection names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.common import is_on
from dag_parser.sdk.stored_values.connections import BaseHook, Connection
from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.errors import DefinitionError, did_you_mean

if TYPE_CHECKING:
    from dag_parser.sdk.integrations.http.client import Response

DEFAULT_CONNECTION = "http_default"
# The keys of a connection's extra that are options, and not headers. `stream` has no effect.
_OPTIONS = (
    "timeout",
    "verify",
    "verify_ssl",
    "cert",
    "proxy",
    "proxies",
    "allow_redirects",
    "check_response",
    "max_redirects",
    "trust_env",
    "stream",
)


def is_url(text: str) -> bool:
    """Return whether the text is a whole URL, and not a path."""
    return text.lower().startswith(("http://", "https://"))


def checked_options(value: object) -> dict[str, Any]:
    """Check the argument `extra_options`, and return it as a dict."""
    options = checks.named_values("extra_options", value)
    for name in options.keys() - _OPTIONS:
        raise DefinitionError(f"extra_options has no {name!r}.{did_you_mean(name, _OPTIONS)}")
    return options


def base_url_of(connection: Connection | ConnectionInfo, default: str = "http") -> str:
    """Return the connection's URL. Its `schema` is a scheme in Airflow, but a path in a URI."""
    host, schema = connection.host or "", connection.schema or ""
    if not host:
        return ""
    names_scheme = schema.lower() in ("http", "https")
    if not is_url(host):
        default = "https" if connection.conn_type == "https" else default
        host = f"[{host}]" if host.count(":") > 1 and "[" not in host else host
        host = f"{schema if names_scheme else default}://{host}"
    scheme, _, rest = host.partition("://")
    server, _, path = rest.partition("/")
    if connection.port and not server.endswith(f":{connection.port}"):
        server += f":{connection.port}"
    parts = f"{scheme}://{server}", path, "" if names_scheme else schema
    return "/".join(filter(None, parts))


class HttpHook(BaseHook):
    """Makes requests, as in `HttpHook("GET", "shop").run("/orders").json()`.

    Without `http_conn_id`, a whole URL needs no connection, and a path uses `http_default`.
    `auth_type` is called with the connection's login and password.
    """

    def __init__(
        self,
        method: str = "POST",
        http_conn_id: str | None = None,
        auth_type: Callable[..., Any] | None = None,
    ) -> None:
        super().__init__()
        self.method = checks.one_line("method", method).strip().upper()
        self.http_conn_id, self.auth_type = http_conn_id, auth_type

    @property
    def base_url(self) -> str:
        """The connection's URL, to which an endpoint is added. It is empty if there is no host."""
        return base_url_of(self.get_connection(self.http_conn_id or DEFAULT_CONNECTION))

    def run(
        self,
        endpoint: str | None = None,
        data: Any = None,
        headers: Mapping[str, Any] | None = None,
        extra_options: Mapping[str, Any] | None = None,
        *,
        params: Any = None,
        json: Any = None,
        files: Any = None,
        cookies: Mapping[str, str] | None = None,
        auth: Any = None,
        **options: Any,
    ) -> Response:
        """Make the request. `data` is the query of a GET or a HEAD, and otherwise the body."""
        from dag_parser.sdk.integrations.http import client

        url, extra = checks.text("endpoint", endpoint or "").strip(), {}
        if self.http_conn_id or not is_url(url):
            connection = self.get_connection(self.http_conn_id or DEFAULT_CONNECTION)
            url, extra = _url_on(connection, url), connection.extra_dejson
            auth = auth or self._auth_(connection)
            if is_on(extra.pop("srv_lookup", False)):
                raise TaskFailure(
                    f"Connection {connection.conn_id!r} sets srv_lookup, which needs Airflow's "
                    "HttpHook. Install it: pip install 'apache-airflow-providers-http[srv]'"
                )
        options = {name: extra[name] for name in _OPTIONS if name in extra} | checked_options(
            {**(extra_options or {}), **options}
        )
        private = {name: value for name, value in extra.items() if name not in _OPTIONS}
        sent = _headers({**private, **(headers or {})})
        if data and self.method in ("GET", "HEAD") and params is None:
            params, data = data, None
        elif isinstance(data, str):
            data = data.encode()
        elif data and _is_json(data, str(sent.get("content-type"))):
            json, data = data, None
        if auth is None and sent.get("authorization"):
            auth = _unchanged  # or ~/.netrc would replace the header
        content = {"params": params, "data": data, "json": json, "files": files}
        identity = {"headers": sent, "cookies": cookies, "auth": _for_requests(auth)}
        response = client.send_request(self.method, url, private, options, **content, **identity)
        if is_on(options.get("check_response", True)):
            self.check_response(response)
        return response

    def check_response(self, response: Response) -> None:
        """Raise on a status from 400 up. As in Airflow, the error is none of `requests`."""
        try:
            response.raise_for_status()
        except TaskFailure as error:
            raise TaskFailure(str(error)) from None

    def _auth_(self, connection: Connection) -> Any:
        make, login, password = self.auth_type, connection.login, connection.password or ""
        if make:
            return make(login, password) if login else make()
        return (login.encode(), password.encode()) if login else None


def _for_requests(auth: Any) -> Any:
    """Adapt httpx's kinds of authentication, and subclasses of its `Auth` that set headers."""
    if not hasattr(auth, "sync_auth_flow"):
        return auth
    import httpx
    from requests.auth import HTTPDigestAuth

    if isinstance(auth, httpx.DigestAuth):
        return HTTPDigestAuth(auth._username.decode(), auth._password.decode())

    def sign(request: Any) -> Any:
        httpx_request = httpx.Request(
            request.method, request.url, headers=request.headers, content=request.body
        )
        request.headers.update(next(auth.sync_auth_flow(httpx_request)).headers)
        return request

    return sign


def _unchanged(request: Any) -> Any:
    return request


def _headers(given: Mapping[str, Any]) -> dict[str, str | bytes | None]:
    """Normalize the headers. A value of None leaves that header out."""
    return {
        name.lower(): value if isinstance(value, bytes | None) else str(value).strip()
        for name, value in given.items()
    }


def _is_json(data: Any, content_type: str) -> bool:
    """Return whether `data` is declared to be JSON, or can be neither a form nor a stream."""
    if isinstance(data, int | float):
        return True
    if not isinstance(data, list | tuple):
        return isinstance(data, Mapping) and "json" in content_type
    is_form = all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in data)
    return "json" in content_type or not is_form


def _url_on(connection: Connection, endpoint: str) -> str:
    from dag_parser.sdk.integrations.http.client import origin

    base = base_url_of(connection)
    if not is_url(endpoint):
        if not base:
            raise TaskFailure(f"Connection {connection.conn_id!r} has no host. Give it one.")
        return f"{base.rstrip('/')}/{endpoint.lstrip('/')}" if endpoint else base
    if base and origin(base) != origin(endpoint):
        raise TaskFailure(
            f"Connection {connection.conn_id!r} is for {origin(base)}, so its credentials are not "
            f"sent to {origin(endpoint)}. Give a path, or leave the connection out."
        )
    return endpoint


def body_arguments(body: Any, headers: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return arguments of `HttpHook.run` for a body. Data, or text that looks like it, is JSON."""
    if not isinstance(body, str | bytes):
        return {"json": body, "headers": headers}
    typed = {"content-type": "application/json"} if body.lstrip()[:1] in ("{", "[") else {}
    return {"data": body, "params": {}, "headers": {**typed, **(headers or {})}}
