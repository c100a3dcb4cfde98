"""Renders the Jinja templates, and builds the URLs that they link to."""

import re
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from dag_parser.spec.masking import redacted
from dag_parser.timetables import zone_named
from scheduler.web.pages import charts, filters, forms, graphs, grids

_LOGIN_OF_URL = re.compile(r'://[^\s/<>"]*@')  # which escaping keeps within one text or attribute


def link(path: str, /, **query: object) -> str:
    """Return a page's URL. Ids go in the query, since a browser resolves even an escaped `..`."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    if "uri" in given:  # for an administrator too, since addresses are logged and passed on
        given["uri"] = redacted(given["uri"])
    return f"{path}?{urlencode(given, quote_via=quote)}" if given else path


def api(*segments: object) -> str:
    """Return the path of an API route, with each segment escaped."""
    return "/api/v1/" + "/".join(quote(str(each), safe="") for each in segments)


def _here(request: Request, **changes: object) -> str:
    return link(request.scope["path"], **{**request.query_params, **changes})


_templates = Environment(
    loader=PackageLoader("scheduler.web.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {
    "link": link,
    "api": api,
    "zone_named": zone_named,
    "charts": charts,
    "forms": forms,
    "graphs": graphs,
    "grids": grids,
    "GLYPHS": filters.GLYPHS,
}
_templates.filters |= filters.FILTERS


def compile_templates() -> None:
    """Compile every template, so that no request waits for that."""
    for name in _templates.list_templates(["html"]):
        _templates.get_template(name)


def render(request: Request, name: str, view: dict[str, Any], status: int = 200) -> HTMLResponse:
    """Return the page that a template makes of a view's context."""
    context = {"here": partial(_here, request), "query": request.query_params} | view
    text = _templates.get_template(f"{name}.html").render(context)
    # Done here, so that no template has to remember it. Masking by name is the filter `masked`.
    if not (request.state.caller and request.state.caller.reaches("admin")):
        text = _LOGIN_OF_URL.sub(lambda login: redacted(login[0]), text)
    # Stored JSON may hold half a surrogate pair.
    return HTMLResponse(text.encode(errors="backslashreplace"), status)
