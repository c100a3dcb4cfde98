"""The checks that every request passes before it is routed, or any of its body is read."""

from collections.abc import Collection
from urllib.parse import unquote, urlsplit

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scheduler.actions.installation import Installation
from scheduler.web import auth, errors

MAX_BODY_BYTES = 4 * 2**20

# These tell nothing that `/healthz` does not, or check the key that is in their body.
_OPEN = {"/healthz", "/api/v2/monitor/health", "/api/v2/version", "/auth/token", "/auth/token/cli"}
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Middleware that checks the host, caller, origin and size, and adds security headers."""

    def __init__(
        self, app: ASGIApp, installation: Installation, allowed_hosts: Collection[str]
    ) -> None:
        self._app, self._installation = app, installation
        self._named = {_host_name(host) for host in allowed_hosts} - {None}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request that fails a check with its error, and pass any other on."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        # A webhook checks its own credentials, and may be reached by a tunnel under any name.
        if scope["type"] == "http" and not scope["path"].startswith(errors.WEBHOOKS):
            request, receive = Request(scope), _limited(receive)
            try:
                await self._admit(request)
            except (HTTPException, *errors.DATABASE_AWAY) as error:
                await errors.answer(request, error)(scope, receive, send_with_headers)
                return
            if scope["path"].startswith("/api/"):
                _ready_for_api(scope)
        await self._app(scope, receive, send_with_headers)

    async def _admit(self, request: Request) -> None:
        path, host = request.scope["path"], request.headers.get("host", "")
        request.state.caller = request.state.session_id = None
        # Against DNS rebinding: another site's page sends that site's name, whatever the address.
        if _host_name(host) not in {*_LOOPBACK, request.scope["server"][0], *self._named}:
            raise HTTPException(
                400, "This host name is not served. Behind a proxy, give it with --allowed-hosts."
            )
        if path in _OPEN or not request.app.state.pages:
            return
        request.state.caller = await auth.identify(request, self._installation)
        changes = request.method not in ("GET", "HEAD")
        needs_caller = path.startswith("/api/") or (changes and path != "/sign-in")
        if request.state.caller is None and needs_caller:
            raise auth.unauthorized()
        if changes and request.state.by_cookie and not self._is_own_page(request, host):
            raise HTTPException(
                403, "With the cookie, a change needs `X-Dagbeat-Request: 1` and this origin."
            )
        length = request.headers.get("content-length", "")
        if length.isdecimal() and int(length) > MAX_BODY_BYTES:
            raise _too_large()

    def _is_own_page(self, request: Request, host: str) -> bool:
        """Return whether one of our pages sent this, and not another site's (CSRF).

        Another origin can add a header only after a preflight request, which fails.
        """
        origin = request.headers.get("origin", f"//{host}").partition("//")[2]
        is_proxy = _host_name(origin) in self._named - _LOOPBACK  # which may rewrite Host
        is_own = origin.lower() == host.lower() or is_proxy
        return is_own and request.headers.get("x-dagbeat-request") == "1"


def _host_name(text: str) -> str | None:
    try:
        return urlsplit(text if "://" in text else f"//{text}").hostname
    except ValueError:
        return None


def _too_large() -> HTTPException:
    return HTTPException(413, f"The body may have {MAX_BODY_BYTES:,} bytes.")


def _limited(receive: Receive) -> Receive:
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY_BYTES:
            raise _too_large()
        return message

    return counted


def _ready_for_api(scope: Scope) -> None:
    """Keep an id's own slashes escaped until routing, and treat every body as JSON."""
    segments = (unquote(each) for each in scope["raw_path"].split(b"/"))
    scope["path"] = "/".join(each.replace("%", "%25").replace("/", "%2F") for each in segments)
    MutableHeaders(scope=scope)["content-type"] = "application/json"
