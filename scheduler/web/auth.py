"""Finds who a request is from, and checks that the caller's level is enough for the route."""

from collections.abc import Awaitable, Callable
from functools import cache

from fastapi import HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from scheduler.actions.access import keys, sessions
from scheduler.actions.access.caller import CALLER
from scheduler.actions.installation import Installation
from scheduler.rules.access.callers import Caller, Level


async def current_installation(request: Request) -> Installation:
    """Return the installation that the application serves."""
    installation: Installation = request.app.state.installation
    return installation


def cookie_name(request: Request, purpose: str = "") -> str:
    """Return a name with the port in it, since a browser shares a host's cookies among ports."""
    return f"dagbeat_{request.scope['server'][1]}_{purpose}".removesuffix("_")


def set_cookie(
    request: Request, response: Response, purpose: str, value: str, seconds: int
) -> None:
    """Set a cookie that no script reads, and that stays on HTTPS if the browser came by that."""
    base_url = (request.app.state.sign_in.base_url or "").lower()
    # Only a proxy on this machine is believed about the scheme.
    secure = request.url.scheme == "https" or base_url == f"https://{request.url.netloc.lower()}"
    name = cookie_name(request, purpose)
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")


async def identify(request: Request, installation: Installation) -> Caller | None:
    """Return the caller by its bearer key, or by its cookie only if it sends no such key.

    A proxy's own `Basic` header is no key.
    """
    scheme, _, token = request.headers.get("authorization", "").strip().partition(" ")
    request.state.by_cookie = scheme.lower() != "bearer"
    if not request.state.by_cookie:
        return await run_in_threadpool(keys.bearer, installation, token.strip())
    cookie, caller = request.cookies.get(cookie_name(request)), None
    if cookie and (found := await run_in_threadpool(sessions.of_browser, installation, cookie)):
        request.state.session_id, caller = found
    return caller


def unauthorized() -> HTTPException:
    """Return the error for a missing or wrong key."""
    remedy = "Send `Authorization: Bearer KEY`; `dagbeat keys add NAME` makes one."
    return HTTPException(
        401, f"The key is missing or wrong. {remedy}", {"WWW-Authenticate": "Bearer"}
    )


@cache
def require(level: Level) -> Callable[[Request], Awaitable[Caller]]:
    """Return a dependency that checks the level. It is async so the route inherits `CALLER`."""

    async def caller_at_level(request: Request) -> Caller:
        caller: Caller | None = request.state.caller
        if caller is None:
            raise unauthorized()
        if not caller.reaches(level):
            needed = (
                f"the level {level}" if request.state.by_cookie else f"a key at the level {level}"
            )
            raise HTTPException(403, f"This needs {needed}. {caller.name} is {caller.level}.")
        CALLER.set(caller)
        return caller

    return caller_at_level
