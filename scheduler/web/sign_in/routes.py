"""The routes that sign a browser in, by a link, a key or an OpenID Connect provider."""

import logging
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from scheduler.actions.access import sessions
from scheduler.errors import UserError
from scheduler.rules.access.sign_in import own_page, token_in
from scheduler.rules.access.single_sign_on import SingleSignOn, caller_for
from scheduler.web import auth
from scheduler.web.api.dependencies import InstallationDep
from scheduler.web.api.fields import RequestModel, Text
from scheduler.web.errors import Json
from scheduler.web.sign_in import page

log = logging.getLogger("dagbeat")

router = APIRouter(prefix="/sign-in", include_in_schema=False)

_SPENT = "That link has been used, or has expired. Each one works once."
_NOT_BEGUN = "This sign-in did not begin in this browser, or began over 10 minutes ago. Try again."


class Pasted(RequestModel):
    """What was put into the sign-in form."""

    token: Text = ""


@router.get("")
def by_link(request: Request, installation: InstallationDep, token: str = "") -> Response:
    """Sign in by a link, and redirect to take its token out of the address bar."""
    # A chat program fetches a link for its preview, without the header of a browser that opens it.
    token, is_opened = token.strip(), request.headers.get("sec-fetch-mode") == "navigate"
    if not is_opened and sessions.is_invitation(installation, token):
        return page.show(request, 200, token=token)
    response = RedirectResponse(page.asked_for(request), 303)
    if cookie := sessions.sign_in_by_link(installation, token):
        return _signed_in(request, response, cookie)
    return response if request.state.caller else page.show(request, 401, token and _SPENT)


@router.post("")
def by_form(request: Request, installation: InstallationDep, body: Pasted) -> Response:
    """Sign in by a pasted link or key, which comes in the body to stay out of proxies' logs."""
    token = token_in(body.token)
    cookie = sessions.sign_in_by_key(installation, token)
    if cookie := cookie or sessions.sign_in_by_link(installation, token):
        return _signed_in(request, Json({}), cookie)
    if token.startswith("dbk_"):
        return Json({"detail": "There is no such key. It may have been removed."}, 401)
    unknown = "That is neither a key nor an unused sign-in link. A link works once, within a day."
    return Json({"detail": _SPENT if "token=" in body.token else unknown}, 401)


@router.get("/sso")
def to_provider(request: Request, next: str = "/") -> Response:
    """Send the browser to the provider, with a cookie that holds what its return must match."""
    settings, then = _settings(request), own_page(next)
    from scheduler.web.sign_in import provider

    try:
        begun = provider.begin(settings, _callback_url(request))
    except HTTPException as failure:
        return _failed(request, failure.status_code, failure.detail, then)
    response = RedirectResponse(begun.pop("url"), 303)
    kept = urlencode(begun | {"then": then})
    auth.set_cookie(request, response, "sso", kept, page.REMEMBER_SECONDS)
    return response


@router.get("/callback")
def from_provider(
    request: Request,
    installation: InstallationDep,
    state: str = "",
    code: str = "",
    error: str = "",
    error_description: str = "",
) -> Response:
    """Sign in the person whom the provider has sent back, at the level of their groups."""
    settings = _settings(request)
    from scheduler.web.sign_in import provider

    begun = dict(parse_qsl(request.cookies.get(auth.cookie_name(request, "sso"), "")))
    then = own_page(begun.get("then", ""))
    if not (begun.keys() >= {"state", "nonce", "code_verifier"} and state == begun["state"]):
        if request.state.caller:  # as after the Back button
            return RedirectResponse("/", 303)
        return page.show(request, 401, _NOT_BEGUN)
    if error:
        return _failed(request, 401, provider.refusal(error, error_description), then)
    try:
        proofs = {"nonce": begun["nonce"], "code_verifier": begun["code_verifier"]}
        claims = provider.claims(settings, _callback_url(request), code, **proofs)
        person = caller_for(claims, settings)
    except HTTPException as failure:
        return _failed(request, failure.status_code, failure.detail, then)
    except UserError as refusal:
        return _failed(request, 403, str(refusal), then)
    cookie = sessions.sign_in_by_provider(installation, person)
    return _signed_in(request, RedirectResponse(then, 303), cookie)


def _settings(request: Request) -> SingleSignOn:
    settings: SingleSignOn | None = request.app.state.sign_in.provider
    if settings is None:
        raise HTTPException(404, "Single sign-on is not set up. `oidc_issuer` turns it on.")
    return settings


def _callback_url(request: Request) -> str:
    base = request.app.state.sign_in.base_url or str(request.base_url).rstrip("/")
    return f"{base}/sign-in/callback"


def _failed(request: Request, status: int, problem: str, then: str) -> Response:
    log.warning("Someone could not sign in: %s", " ".join(problem.split()))
    return page.show(request, status, problem, then)


def _signed_in(request: Request, response: Response, cookie: sessions.Cookie) -> Response:
    """Set the new cookie, and end the session of the one that it replaces."""
    if request.state.session_id:
        sessions.sign_out(request.app.state.installation, request.state.session_id)
    auth.set_cookie(request, response, "", cookie.token, int(cookie.lifetime.total_seconds()))
    for used in (auth.cookie_name(request, "next"), auth.cookie_name(request, "sso")):
        if used in request.cookies:
            response.delete_cookie(used)
    return response
