"""The pages of variables and connections, which show of each what the API would."""

import json

from fastapi import APIRouter, Response

from scheduler.actions import stored_values
from scheduler.actions.access import stored_edits
from scheduler.actions.stored_values import Variable
from scheduler.errors import UserError
from scheduler.web.api.dependencies import or_not_found
from scheduler.web.api.fields import Text
from scheduler.web.api.stored_values import for_caller
from scheduler.web.errors import message_of
from scheduler.web.pages.views.dags.search import matches
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.visit import Visit, VisitDep

router = APIRouter()

LISTED = 50  # how many a page shows
_SEARCHED = ("conn_id", "conn_type", "host", "login", "schema", "description")


@router.get("/variables")
def all_variables(visit: VisitDep, q: Text = "") -> Response:
    """Show the variables whose keys or descriptions match a search. Values are not searched."""
    described = stored_values.describe_variables(visit.installation)
    keys = [key for key, text in described.items() if matches(q, f"{key} {text or ''}")]
    page = page_of(keys, visit.page(), LISTED)
    return visit.show("manage/variables", variables=page._replace(rows=_shown(visit, [*page.rows])))


@router.get("/variable")
def one_variable(visit: VisitDep, key: Text) -> Response:
    """Show a variable. One that cannot be decrypted has no value, and can still be replaced."""
    revision = stored_edits.revision_of(visit.installation, "variable", key)
    if revision == stored_edits.ABSENT:
        with or_not_found():
            key = stored_values.variable(visit.installation, key, reveal=False)["key"]
    return visit.show("manage/variable", variable=_shown(visit, [key])[0], revision=revision)


def _shown(visit: Visit, keys: list[str]) -> list[Variable]:
    return [for_caller(each) for each in stored_values.list_variables(visit.installation, keys)]


@router.get("/connections")
def all_connections(visit: VisitDep, q: Text = "") -> Response:
    """Show the connections that match a search, with neither passwords nor extras."""
    found = [
        each
        for each in stored_values.list_connections(visit.installation)
        if matches(q, " ".join(str(each.get(name) or "") for name in _SEARCHED))
    ]
    return visit.show("manage/connections", connections=page_of(found, visit.page(), LISTED))


@router.get("/connection")
def one_connection(visit: VisitDep, conn: Text) -> Response:
    """Show a connection as it is listed and, to an administrator, its masked extra too."""
    revision = stored_edits.revision_of(visit.installation, "connection", conn)
    listed = {each["conn_id"]: each for each in stored_values.list_connections(visit.installation)}
    with or_not_found():
        if conn not in listed:
            raise stored_values.unknown("connection", conn, listed)
    shown, extra, problem = listed[conn], "", None
    if visit.caller.reaches("admin") and shown["extra"]:
        try:
            whole = stored_values.connection(visit.installation, conn, reveal=False)
            extra = json.dumps(whole["extra"], indent=2, ensure_ascii=False)
        except UserError as error:
            problem = message_of(error)
    return visit.show(
        "manage/connection", connection=shown, extra=extra, problem=problem, revision=revision
    )
