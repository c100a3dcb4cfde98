"""One route a page: find what it is about, ask for the view, render."""

from collections.abc import Callable
from datetime import date
from itertools import chain
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from dag_parser.spec.errors import DefinitionError
from scheduler.actions import backfills, dags, leader, logs, runs
from scheduler.errors import UserError
from scheduler.rules.backfills import Options, Reprocess
from scheduler.rules.states import TaskState
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs.dag_runs import RunRow
from scheduler.web.api.dependencies import READ, CallerDep, InstallationDep, or_not_found
from scheduler.web.api.fields import MAX_COUNT, Count, Text
from scheduler.web.pages import filters
from scheduler.web.pages.rendering import render
from scheduler.web.pages.views import calendar, datasets, overview
from scheduler.web.pages.views import dag as dag_views
from scheduler.web.pages.views import run as run_views
from scheduler.web.pages.views.cache import Kept
from scheduler.web.pages.views.queries import Standing
from scheduler.web.pages.views.tasks import task_page
from scheduler.web.refusals import worded

router = APIRouter(dependencies=READ, include_in_schema=False)

Day = Annotated[date | None, Query(ge=date(1000, 1, 1), le=date(9000, 1, 1))]
Index = Annotated[int, Query(ge=-1, le=MAX_COUNT)]
Number = Annotated[int | None, Query(ge=0, le=2**53)]


class Visit:
    """What every page needs of its request."""

    def __init__(self, request: Request, installation: InstallationDep, caller: CallerDep) -> None:
        self.request, self.installation, self.caller = request, installation, caller
        self.kept: Kept = request.app.state.kept

    def page(self, name: str = "page") -> int:
        """Each list on a page has a parameter of its own for its place."""
        text = self.request.query_params.get(name, "")[:18]
        return int(text) if text.isdecimal() else 1

    def show(self, template: str, *views: dict[str, Any]) -> Response:
        served, now = leader.scheduler_is_running(self.installation), self.installation.clock.now()
        context = {"who": self.caller, "served": served, "now": now, "template": template}
        context["stall"] = leader.describe_stall(self.installation)
        for view in views:
            context |= view
        return render(self.request, template, context)

    def show_dag(self, tab: str, dag: StoredDag, view: Callable[[Any], dict[str, Any]]) -> Response:
        """`view` is given the DAG's current version."""
        heading = dag_views.heading(self.installation, dag, self.page("reasons"))
        with or_not_found():
            return self.show(f"dag_{tab}", heading, view(heading["version"]))


def _dag(installation: InstallationDep, dag: Text) -> StoredDag:
    with or_not_found():
        return dags.require(installation, dag)


Now = Annotated[Visit, Depends()]
Dag = Annotated[StoredDag, Depends(_dag)]


def _run(installation: InstallationDep, stored: Dag, run: Text) -> RunRow:
    with or_not_found():
        return runs.require(installation, stored, run)


Run = Annotated[RunRow, Depends(_run)]


@router.get("/")
def all_dags(visit: Now, q: Text = "", tag: Text = "", state: Standing = "all") -> Response:
    pages = visit.page(), visit.page("errors")
    view = overview.overview(visit.installation, visit.kept, q.strip(), tag, state, pages)
    return visit.show("overview", view, {"state": state})


@router.get("/dag")
def grid(visit: Now, stored: Dag, q: Text = "", day: Day = None) -> Response:
    pages = visit.page("runs"), visit.page()
    return visit.show_dag(
        "grid",
        stored,
        lambda version: dag_views.grid(visit.installation, stored, version, day, q, pages),
    )


@router.get("/dag/graph")
def graph(visit: Now, stored: Dag, q: Text = "") -> Response:
    return visit.show_dag(
        "graph", stored, lambda version: {"tasks": task_page(version.spec, q, visit.page())}
    )


@router.get("/dag/calendar")
def month(visit: Now, stored: Dag, day: Day = None) -> Response:
    return visit.show_dag(
        "calendar", stored, lambda _: calendar.month(visit.installation, stored, day, visit.page())
    )


@router.get("/dag/triggers")
def triggers(visit: Now, stored: Dag, trigger: Text = "") -> Response:
    pages = visit.page(), visit.page("triggers")
    return visit.show_dag(
        "triggers", stored, lambda _: dag_views.triggers(visit.installation, stored, trigger, pages)
    )


@router.get("/dag/backfills")
def past_backfills(visit: Now, stored: Dag) -> Response:
    return visit.show_dag(
        "backfills",
        stored,
        lambda _: dag_views.past_backfills(visit.installation, stored, visit.page()),
    )


@router.get("/dag/backfills/preview")
def preview(
    visit: Now,
    stored: Dag,
    first: Annotated[Text, Query(alias="from")],
    last: Annotated[Text, Query(alias="to")],
    reprocess: Reprocess = "none",
    resume: bool = False,
    reverse: bool = False,
    downstream: bool = False,
    at_once: Count | None = None,
) -> Response:
    try:
        span = backfills.parse_range(stored, first, last)
        options = Options(
            stored.head.dag_id, *span, reverse, reprocess, at_once, downstream, resume
        )
        view = dag_views.preview(visit.installation, stored, options) | {"options": options}
    except (UserError, DefinitionError) as refusal:
        view = {"refusal": worded(refusal)}
    return visit.show_dag("preview", stored, lambda _: view)


@router.get("/dag/source")
def source(visit: Now, stored: Dag, version: Number = None, file: Text = "") -> Response:
    pages = visit.page(), visit.page("versions"), visit.page("files")
    return visit.show_dag(
        "source",
        stored,
        lambda _: dag_views.source(visit.installation, stored, version, file, pages),
    )


@router.get("/run")
def one_run(visit: Now, stored: Dag, row: Run, q: Text = "") -> Response:
    view = run_views.run_view(visit.installation, stored, row, q, visit.page)
    return visit.show("run", view, {"run": row, "zone": dags.zone_of(stored)})


@router.get("/task")
def one_task(
    visit: Now,
    stored: Dag,
    row: Run,
    task: Text,
    index: Index = -1,
    attempt: Count | None = None,
    offset: Number = None,
    state: TaskState | None = None,
) -> Response:
    with or_not_found():
        view = run_views.task_view(
            visit.installation,
            stored,
            row,
            (task, index),
            try_number=attempt,
            offset=offset,
            state=state,
            pages=visit.page,
        )
    return visit.show("task", view, {"run": row, "index": index, "zone": dags.zone_of(stored)})


@router.get("/log")
def whole_log(
    installation: InstallationDep,
    stored: Dag,
    row: Run,
    task: Text,
    index: Index = -1,
    attempt: Count | None = None,
) -> Response:
    chunks = logs.stream(installation, stored, row, task, index, attempt, follow=False)
    with or_not_found():  # which must be known before the answer begins
        first = next(chunks, b"")
    return StreamingResponse(chain([first], chunks), media_type="text/plain")


@router.get("/xcom")
def whole_xcom(
    installation: InstallationDep, row: Run, task: Text, key: Text, index: Index = -1
) -> Response:
    with or_not_found():
        value = run_views.xcom(installation, row, task, index, key)
    return PlainTextResponse(filters.pretty(value, key).encode(errors="backslashreplace"))


@router.get("/datasets")
def all_datasets(visit: Now, q: Text = "") -> Response:
    return visit.show("datasets", datasets.listing(visit.installation, visit.kept, q, visit.page()))


@router.get("/dataset")
def one_dataset(visit: Now, uri: Text) -> Response:
    pages = visit.page(), visit.page("writers"), visit.page("readers")
    with or_not_found():
        view = datasets.one(visit.installation, visit.kept, uri, pages)
    return visit.show("dataset", view)


@router.get("/upcoming")
def upcoming(visit: Now, q: Text = "") -> Response:
    pages = visit.page(), visit.page("setbacks"), visit.page("unforeseen")
    return visit.show("upcoming", visit.request.app.state.upcoming.view(q, pages))
