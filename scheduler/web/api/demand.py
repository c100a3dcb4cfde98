"""Routes that ask for freshness, show the state of demand, and manage windows."""

from typing import Any

from fastapi import APIRouter

from scheduler.actions import demand
from scheduler.web.api.dependencies import DEMAND, OPERATE, READ, Dag, DagFilter, InstallationDep
from scheduler.web.api.fields import Duration, PathSegment, RequestModel, Text
from scheduler.web.api.paging import Page, Paged

router = APIRouter(tags=["demand"])

_OF_DAG = "/dags/{dag_id}/demand"
# A one-off demand needs a lower level than a verb that sets or removes lasting demand.
_VERBS: dict[demand.Verb, Any] = {
    "tap": DEMAND,
    "pulse": DEMAND,
    "wave": OPERATE,
    "remove": OPERATE,
    "sleep": OPERATE,
    "wake": OPERATE,
}


class PreviewedPulse(RequestModel):
    """The preview that a pulse must keep to."""

    fingerprint: Text


class Tide(RequestModel):
    """How old a DAG's data may become."""

    limit: Duration


class NewWindow(RequestModel):
    """A recurring time in which the outside world has new data for a DAG."""

    name: Text
    every: Duration
    start: Text = "00:00"
    duration: Duration | None = None
    on: tuple[Text, ...] = ()
    timezone: Text | None = None


@router.get("/demand", dependencies=READ)
def list_demand(
    installation: InstallationDep, dag_id: DagFilter, page: Paged
) -> Page[demand.Demand]:
    """List the demand of every DAG, or of one and its sources."""
    return page.of(demand.status(installation, dag_id))


@router.get(_OF_DAG, dependencies=READ)
def show_demand(installation: InstallationDep, dag: Dag) -> demand.Demand:
    """Show a DAG's freshness, standing trigger and blocker."""
    return demand.row_of(dag, demand.status(installation, dag.head.dag_id))


def _add_verb(verb: demand.Verb) -> None:
    @router.post(f"{_OF_DAG}/{verb}", dependencies=_VERBS[verb], name=verb)
    def send(installation: InstallationDep, dag: Dag) -> demand.Demand:
        return demand.row_of(dag, demand.send(installation, dag, verb))


for _verb in _VERBS:
    _add_verb(_verb)


@router.post(f"{_OF_DAG}/pulse/preview", dependencies=READ)
def preview_pulse(installation: InstallationDep, dag: Dag) -> demand.PulsePreview:
    """Show what a pulse would run, and change nothing."""
    return demand.preview_pulse(installation, dag)


@router.post(f"{_OF_DAG}/pulse/confirm", dependencies=DEMAND)
def confirm_pulse(installation: InstallationDep, dag: Dag, body: PreviewedPulse) -> demand.Demand:
    """Pulse as previewed. Answers 409 if it would run other DAGs, or 400 if one is refused."""
    demand.check_pulse(installation, dag, body.fingerprint)
    return demand.row_of(dag, demand.send(installation, dag, "pulse"))


@router.post(f"{_OF_DAG}/tide", dependencies=OPERATE)
def tide(installation: InstallationDep, dag: Dag, body: Tide) -> demand.Demand:
    """Keep a DAG no older than a limit."""
    return demand.row_of(dag, demand.send(installation, dag, "tide", str(body.limit)))


@router.post(f"{_OF_DAG}/windows", dependencies=OPERATE, status_code=201)
def add_window(installation: InstallationDep, dag: Dag, body: NewWindow) -> demand.Window:
    """Add a window. The DAG runs on demand at most once in each opening, and never between."""
    return demand.add_window(installation, dag, body.model_dump())


@router.delete(_OF_DAG + "/windows/{name}", dependencies=OPERATE, status_code=204)
def remove_window(installation: InstallationDep, dag: Dag, name: PathSegment) -> None:
    """Remove a window that the DAG's file does not declare."""
    demand.remove_window(installation, dag, name)
