"""Routes for DAGs: their schedules and versions, `why`, and simulation."""

import threading
from datetime import UTC
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from scheduler.actions import dags, user_input
from scheduler.actions import simulate as simulation
from scheduler.actions.ingest import deploys, rollback
from scheduler.actions.operations import set_aside
from scheduler.actions.results import from_attributes, masked
from scheduler.actions.why import Why, explain
from scheduler.errors import UserError
from scheduler.web.api.dependencies import ADMIN, OPERATE, READ, Dag, InstallationDep, or_not_found
from scheduler.web.api.fields import Duration, PathSegment, RequestModel, Text, Time, seconds
from scheduler.web.api.paging import MAX_PAGE, Page, Paged

router = APIRouter(tags=["dags"])

_MAX_SIMULATED = 10_000
_simulating = threading.Semaphore(2)  # each keeps a processor busy


class Retry(RequestModel):
    """With `reset`, the stored positions and waiting events are discarded first."""

    reset: bool = False


_AS_IT_IS = Retry()


class Skip(RequestModel):
    """The time through which to skip ticks."""

    through: Time


class Rollback(RequestModel):
    """The version to return to."""

    to: Text | int | None = Field(
        default=None,
        description="A label, an id as an integer, or a number as `#2`. Default: the last.",
    )
    dry_run: bool = False


_PREVIOUS = Rollback()


class Undo(RequestModel):
    """The deploy to undo."""

    label: Text = Field(description="Its label, or its id as `#2`.")
    source: Text | None = Field(default=None, description="Needed if several have that label.")
    dry_run: bool = False


class Simulation(RequestModel):
    """What to simulate. `durations` says how long each DAG's runs take."""

    to: Time
    durations: dict[Text, Duration] = Field(default_factory=dict)
    dag_ids: list[Text] = Field(default_factory=list, max_length=MAX_PAGE)
    limit: int = Field(default=MAX_PAGE, ge=1, le=_MAX_SIMULATED)


@router.get("/dags", dependencies=READ)
def list_dags(
    installation: InstallationDep, page: Paged, retired: bool = False, tag: Text | None = None
) -> Page[dags.ListedDag]:
    """List the DAGs. `retired` adds those that have left their folder."""
    rows = dags.overview(installation, retired=retired)
    return page.of(row for row in rows if tag is None or tag.strip() in row["tags"])


@router.get("/load-errors", dependencies=READ)
def list_load_errors(installation: InstallationDep, page: Paged) -> Page[dags.LoadError]:
    """List the errors of the files that fail to load."""
    return page.of(dags.load_errors(installation))


@router.get("/dags/{dag_id}", dependencies=READ)
def show_dag(installation: InstallationDep, dag: Dag) -> dags.DagDetails:
    """Show a DAG's schedule, triggers, params and tasks."""
    details = dags.details(installation, dag)
    for param in details["params"]:  # a default is masked by its param's name
        param["default"] = masked(param["default"], param["name"])
        if "default" in param["schema"]:
            param["schema"]["default"] = param["default"]
    return details


@router.post("/dags/{dag_id}/pause", dependencies=OPERATE)
def pause(installation: InstallationDep, dag: Dag) -> dags.Paused:
    """Start no more automatic runs. Running ones finish."""
    return dags.set_paused(installation, dag, True)


@router.post("/dags/{dag_id}/unpause", dependencies=OPERATE)
def unpause(installation: InstallationDep, dag: Dag) -> dags.Paused:
    """Start automatic runs again."""
    return dags.set_paused(installation, dag, False)


@router.post("/dags/{dag_id}/retry", dependencies=OPERATE)
def retry(installation: InstallationDep, dag: Dag, body: Retry = _AS_IT_IS) -> set_aside.Retried:
    """Take up again what is set aside. `reset` needs an admin key."""
    return set_aside.retry(installation, dag, reset=body.reset)


@router.delete("/dags/{dag_id}", dependencies=OPERATE, status_code=204)
def delete_dag(installation: InstallationDep, dag: Dag) -> None:
    """Delete a DAG that is retired or set aside, with its runs. It needs an admin key."""
    set_aside.delete_dag(installation, dag)


@router.post("/dags/{dag_id}/skip", dependencies=OPERATE)
def skip(installation: InstallationDep, dag: Dag, body: Skip) -> dags.Skipped:
    """Move the schedule past a time without running anything."""
    return dags.skip(installation, dag, body.through)


@router.get("/dags/{dag_id}/next", dependencies=READ)
def next_ticks(
    installation: InstallationDep, dag: Dag, count: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 5
) -> list[dags.Dates]:
    """Show the next ticks after now."""
    return [from_attributes(dags.Dates, t.dates) for t in dags.next_ticks(installation, dag, count)]


@router.get("/dags/{dag_id}/versions", dependencies=READ)
def list_versions(installation: InstallationDep, dag: Dag, page: Paged) -> Page[rollback.Version]:
    """List a DAG's versions, newest first."""
    return page.of(reversed(rollback.listing(installation, dag)))


@router.post("/dags/{dag_id}/rollback", dependencies=ADMIN)
def roll_back(
    installation: InstallationDep, dag: Dag, body: Rollback = _PREVIOUS
) -> rollback.RolledBack:
    """Return a DAG to an earlier version."""
    return rollback.roll_back(installation, dag, body.to, dry_run=body.dry_run)


@router.get("/deploys", dependencies=READ)
def list_deploys(
    installation: InstallationDep, page: Paged, source: Text | None = None
) -> Page[deploys.ListedDeploy]:
    """List the ingests that changed something or had a label, newest first."""
    return page.newest_first(lambda limit: deploys.listing(installation, source, limit))


@router.post("/deploys/undo", dependencies=ADMIN)
def undo_deploy(installation: InstallationDep, body: Undo) -> deploys.UndoneDeploy:
    """Put back all that a deploy changed."""
    return deploys.undo(installation, body.label, body.source, dry_run=body.dry_run)


@router.get("/dags/{dag_id}/why", dependencies=READ)
def why(
    installation: InstallationDep,
    dag_id: PathSegment,
    at: Time | None = None,
    run: Text | None = None,
    task: Text | None = None,
) -> Why:
    """Explain why a DAG, a run or a task did or did not run."""
    if (run is None and task is not None) or (run is not None and at is not None):
        raise UserError("Give `at`, or `run`, or `run` with `task`.")
    if at is not None:
        user_input.instant(at, "at", UTC)  # so that only what is missing is a 404
    with or_not_found():
        return explain(installation, dag_id, at=at, run=run, task=task)


@router.post("/simulate", dependencies=READ)
def simulate(installation: InstallationDep, body: Simulation) -> simulation.Forecast:
    """Show what would run from now until a time, and change nothing."""
    dag_ids, zone = simulation.choose(installation, body.dag_ids)
    to = user_input.instant(body.to, "to", zone)
    durations = {name: seconds(length, "A duration") for name, length in body.durations.items()}
    if not _simulating.acquire(blocking=False):
        raise HTTPException(503, "Two simulations are under way. Try again.", {"Retry-After": "5"})
    try:
        return simulation.simulate(
            installation, to, durations=durations, dag_ids=dag_ids, max_runs=body.limit
        )
    finally:
        _simulating.release()
