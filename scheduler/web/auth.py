"""Finds who a request is from, and checks that the caller's level is enough for the route."""

from collections.abc import Awaitable, Callable
from functools import cache

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from scheduler.actions.access import keys
from scheduler.actions.access.caller import CALLER
from scheduler.actions.installation import Installation
from scheduler.rules.access.callers import Caller, Level

router = APIRouter(include_in_schema=False)


async def current_installation(request: Request) -> Installation:
    """Return the installation that the application serves."""
    installation: Installation = request.app.state.installation
    return installation


def cookie_name(request: Request) -> str:
    """Return a name with the port in it, since a browser shares a host's cookies among ports."""
    return f"dagbeat_{request.scope['server'][1]}"


async def identify(request: Request, installation: Installation) -> Caller | None:
    """Return the caller by its bearer key, or by its cookie only if it sends no such key.

    A proxy's own `Basic` header is no key.
    """
    scheme, _, token = request.headers.get("authorization", "").strip().partition(" ")
    request.state.by_cookie = scheme.lower() != "bearer"
    if not request.state.by_cookie:
        return await run_in_threadpool(keys.bearer, installation, token.strip())
    if cookie := request.cookies.get(cookie_name(request)):
        return await run_in_threadpool(keys.browser, installation, cookie)
    return None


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
            raise HTTPException(
                403, f"This needs a key at the level {level}. {caller.name} is {caller.level}."
            )
        CALLER.set(caller)
        return caller

    return caller_at_level


@router.get("/sign-in")
def sign_in(request: Request, token: str = "") -> Response:
    """Set the cookie for a sign-in link, and redirect to take the token out of the address bar."""
    response = RedirectResponse("/", 303)
    if cookie := keys.sign_in(request.app.state.installation, token.strip()):
        response.set_cookie(
            cookie_name(request),
            cookie,
            max_age=int(keys.LIFETIMES[keys.BROWSER].total_seconds()),
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="lax",
        )
    elif request.state.caller is None:
        raise unauthorized()
    return response
