"""Demand."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter

from scheduler.actions import demand
from scheduler.web.api.dependencies import DEMAND, OPERATE, READ, Dag, DagFilter, InstallationDep
from scheduler.web.api.fields import Duration, Out, PathSegment, RequestModel, Text
from scheduler.web.api.paging import Page, Paged

router = APIRouter(tags=["demand"])

_OF_DAG = "/dags/{dag_id}/demand"
# What is met once needs less than what stands, or takes others' demand away.
_VERBS: dict[demand.Verb, Any] = {
    "tap": DEMAND,
    "pulse": DEMAND,
    "wave": OPERATE,
    "remove": OPERATE,
    "sleep": OPERATE,
    "wake": OPERATE,
}


class Window(Out):
    name: str
    every: str
    start: str
    duration: str
    on: list[str]
    timezone: str
    declared: bool
    opens_at: datetime | None
    closes_at: datetime | None


class Blocker(Out):
    code: str
    dag_id: str
    message: str
    remedy: str | None
    until: datetime | None


class Demand(Out):
    dag_id: str
    freshness: datetime | None
    standing: str | None
    asleep: bool
    pull: bool
    targets: list[datetime]
    next_target_at: datetime | None
    sources: list[str]
    windows: list[Window]
    blocker: Blocker | None


class Tide(RequestModel):
    limit: Duration


class NewWindow(RequestModel):
    name: Text
    every: Duration
    start: Text = "00:00"
    duration: Duration | None = None
    on: tuple[Text, ...] = ()
    timezone: Text | None = None


@router.get("/demand", dependencies=READ, response_model=Page[Demand])
def list_demand(installation: InstallationDep, dag_id: DagFilter, page: Paged) -> object:
    """Of every DAG, or of one and its sources."""
    return page.of(demand.status(installation, dag_id))


@router.get(_OF_DAG, dependencies=READ, response_model=Demand)
def show_demand(installation: InstallationDep, dag: Dag) -> object:
    dag_id = dag.head.dag_id
    return next(row for row in demand.status(installation, dag_id) if row["dag_id"] == dag_id)


def _add_verb(verb: demand.Verb) -> None:
    @router.post(f"{_OF_DAG}/{verb}", dependencies=_VERBS[verb], response_model=Demand, name=verb)
    def want(installation: InstallationDep, dag: Dag) -> object:
        demand.send(installation, dag, verb)
        return show_demand(installation, dag)


for _verb in _VERBS:
    _add_verb(_verb)


@router.post(f"{_OF_DAG}/tide", dependencies=OPERATE, response_model=Demand)
def tide(installation: InstallationDep, dag: Dag, body: Tide) -> object:
    demand.tide(installation, dag, str(body.limit))
    return show_demand(installation, dag)


@router.post(f"{_OF_DAG}/windows", dependencies=OPERATE, response_model=Window, status_code=201)
def add_window(installation: InstallationDep, dag: Dag, body: NewWindow) -> object:
    return demand.add_window(installation, dag, body.model_dump())


@router.delete(_OF_DAG + "/windows/{name}", dependencies=OPERATE, status_code=204)
def remove_window(installation: InstallationDep, dag: Dag, name: PathSegment) -> None:
    demand.remove_window(installation, dag, name)
