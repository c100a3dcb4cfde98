"""What the views depend on: the request, and the DAG and run that its query string names."""

from datetime import date
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from markupsafe import Markup
from pydantic import BeforeValidator, Field
from sqlalchemy import Connection

from scheduler.actions import dags, leader, runs
from scheduler.explain import StoredState
from scheduler.explain.intervals import Intervals
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs.dag_runs import RunRow
from scheduler.web.api.dependencies import CallerDep, InstallationDep, or_not_found
from scheduler.web.api.fields import Text
from scheduler.web.pages import navigation, reason_links
from scheduler.web.pages.rendering import render
from scheduler.web.pages.views.cache import PageCache
from scheduler.web.pages.views.dataset_graph import DatasetGraph

Context = dict[str, Any]  # of a template
# For a filter in an address, which may be in any case. An empty one means none.
AS_TYPED = BeforeValidator(lambda typed: typed.strip().lower() or None)
Day = Annotated[Annotated[date, Field(ge=date(1000, 1, 1), le=date(9000, 1, 1))] | None, AS_TYPED]
Number = Annotated[int | None, Query(ge=0, le=2**53)]


class Visit:
    """One request for a page."""

    def __init__(self, request: Request, installation: InstallationDep, caller: CallerDep) -> None:
        self.request, self.installation, self.caller = request, installation, caller
        self.database, self.now = installation.database, installation.clock.now
        self.cache: PageCache = request.app.state.cache

    def page(self, name: str = "page") -> int:
        """Return which page of a list is wanted. Each list has a query parameter of its own."""
        text = self.request.query_params.get(name, "")[:18]
        return int(text) if text.isdecimal() else 1

    def intervals(self, conn: Connection) -> Intervals:
        """Return a reader of the states of intervals, which need not read every DAG."""
        stored = StoredState(conn, self.now())
        stored.data = self.cache.data_graph(conn)
        return Intervals(stored)

    def linked(self, message: str, dag_id: str) -> Markup:
        """Mark up a reason about a DAG, with links to whatever it names."""
        asked = self.request.query_params
        run_id = asked.get("run") if asked.get("dag") == dag_id else None
        is_dataset = self._datasets.dags_of
        with self.database.read() as conn:
            pages = reason_links.pages_named(conn, message, dag_id, run_id, is_dataset)
        return reason_links.marked_up(message, pages)

    @cached_property
    def _datasets(self) -> DatasetGraph:
        with self.database.read() as conn:
            return self.cache.dataset_graph(conn)

    def show(self, template: str, **context: Any) -> Response:
        """Render a template with this context, and with what every page shows."""
        served, stall = leader.scheduler_is_running, leader.describe_stall
        context |= {"served": served(self.installation), "stall": stall(self.installation)}
        context |= {"who": self.caller, "now": self.now(), "template": template}
        context["linked"] = self.linked
        context["navigation"] = navigation.at(self.request.scope["path"], self.caller)
        return render(self.request, template, context)


def _dag(installation: InstallationDep, dag: Text) -> StoredDag:
    with or_not_found():
        return dags.require(installation, dag, or_renamed=True)  # links outlive a rename


VisitDep = Annotated[Visit, Depends()]
Dag = Annotated[StoredDag, Depends(_dag)]


def _run(installation: InstallationDep, stored: Dag, run: Text) -> RunRow:
    with or_not_found():
        return runs.require(installation, stored, run)


Run = Annotated[RunRow, Depends(_run)]
