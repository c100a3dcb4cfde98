"""The sign-in page, which stands in for any page that is asked for without a session."""

from fastapi import Request, Response

from scheduler.rules.access.sign_in import own_page
from scheduler.web import auth
from scheduler.web.pages.rendering import link, render

REMEMBER_SECONDS = 600  # how long a sign-in that has begun may take


def asked_for(request: Request) -> str:
    """Return the page that this browser was last shown the sign-in page in place of."""
    return own_page(request.cookies.get(auth.cookie_name(request, "next"), ""))


def show(
    request: Request,
    status: int = 401,
    problem: str | None = None,
    then: str | None = None,
    token: str | None = None,
) -> Response:
    """Return the sign-in page, which leads on to `then`, or by default to the page asked for.

    With the `token` of a link, it has only a button that uses that link.
    """
    path, settings = request.scope["path"], request.app.state.sign_in
    stands_in = not path.startswith("/sign-in")
    asked = f"{path}?{request.url.query}".removesuffix("?")
    then = then or (own_page(asked) if stands_in else asked_for(request))
    # The provider sends people back to `base_url`, so their cookie has to be set there.
    provider = (settings.base_url or "") + link("/sign-in/sso", next=then)
    context = {"problem": problem, "then": then, "provider": settings.provider and provider}
    response = render(request, "sign_in", context | {"token": token}, status)
    if stands_in and "text/html" in request.headers.get("accept", ""):
        # A link that is opened from a terminal or a message knows nothing of this page.
        auth.set_cookie(request, response, "next", then, REMEMBER_SECONDS)
    return response
