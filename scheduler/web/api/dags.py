"""DAGs: their schedules, their versions, and what they did or will do."""

import threading
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field, model_validator

from scheduler.actions import dags, set_aside, user_input
from scheduler.actions import simulate as simulation
from scheduler.actions.ingest import rollback
from scheduler.actions.results import Masked, masked
from scheduler.actions.why import explain
from scheduler.errors import UserError
from scheduler.web.api.dependencies import ADMIN, OPERATE, READ, Dag, InstallationDep, or_not_found
from scheduler.web.api.fields import Duration, Out, PathSegment, RequestModel, Text, Time, seconds
from scheduler.web.api.paging import MAX_PAGE, Page, Paged

router = APIRouter(tags=["dags"])

_MAX_SIMULATED = 10_000
_simulating = threading.Semaphore(2)  # each keeps a processor busy


class SetAside(Out):
    kind: str
    name: str | None
    what: str
    reason: Masked[str]
    at: datetime | None
    retry: str
    remove: str


class Retry(RequestModel):
    reset: bool = False


_AS_IT_IS = Retry()


class Retried(Out):
    dag_id: str
    retried: list[str]
    set_aside: list[SetAside]


class DagSummary(Out):
    dag_id: str
    description: str | None
    tags: list[str]
    schedule: str | None
    schedule_in_words: str | None
    triggers: Masked[list[dict[str, Any]]]
    demand: str | None
    timezone: str
    paused: bool
    retired: bool
    rolled_back: bool
    set_aside: list[SetAside]
    next_tick: datetime | None
    source: str
    file: str
    load_error: Masked[str | None]


class ListedDag(DagSummary):
    last_run_state: str | None


class Param(Out):
    name: str
    required: bool
    default: Any
    rules: dict[str, Any] = Field(alias="schema")

    @model_validator(mode="after")
    def _hide(self) -> Self:
        self.default = masked(self.default, self.name)
        self.rules |= {"default": self.default} if "default" in self.rules else {}
        return self


class DagDetails(DagSummary):
    start_date: datetime | None
    end_date: datetime | None
    freshness: datetime | None
    max_active_runs: int
    outlets: list[str]
    waiting_events: dict[str, int]
    version: int
    params: list[Param]
    tasks: list[dict[str, Any]]


class Paused(Out):
    dag_id: str
    paused: bool


class Skip(RequestModel):
    through: Time


class Skipped(Out):
    dag_id: str
    skipped: int


class Dates(Out):
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime


class Change(Out):
    kind: str
    detail: Masked[str]


class Version(Out):
    version: int
    label: str | None
    created_at: datetime
    current: bool
    restores: int | None
    schedule: str | None
    changes: list[Change]
    runs: dict[str, int]


class Rollback(RequestModel):
    to: Text | int | None = Field(
        default=None, description="A version or a label. Default: the last."
    )
    dry_run: bool = False


_PREVIOUS = Rollback()


class RolledBack(Out):
    dag_id: str
    from_version: int
    to_version: int
    label: str | None
    stored: bool
    rolled_back: bool
    changes: list[Change]
    runs: list[dict[str, Any]]
    lost_ticks: list[dict[str, Any]]
    next_tick: datetime | None


class Reason(Out):
    code: str
    dag_id: str
    message: Masked[str]
    remedy: str | None


class Why(Out):
    dag_id: str
    reasons: list[Reason]


class Simulation(RequestModel):
    to: Time
    durations: dict[Text, Duration] = Field(default_factory=dict)
    dag_ids: list[Text] = Field(default_factory=list, max_length=MAX_PAGE)
    limit: int = Field(default=MAX_PAGE, ge=1, le=_MAX_SIMULATED)


class SimulatedRun(Dates):
    dag_id: str
    run_type: str
    state: str
    started_at: datetime
    ended_at: datetime


class Forecast(Out):
    start: datetime
    end: datetime
    cut_off: bool
    runs: list[SimulatedRun]
    peak: int
    peak_at: datetime | None
    setbacks: list[dict[str, Any]]
    durations: dict[str, dict[str, Any]]
    unforeseen: Masked[list[dict[str, Any]]]


@router.get("/dags", dependencies=READ, response_model=Page[ListedDag])
def list_dags(
    installation: InstallationDep, page: Paged, retired: bool = False, tag: Text | None = None
) -> object:
    rows = dags.overview(installation, retired=retired)
    return page.of(row for row in rows if tag is None or tag.strip() in row["tags"])


@router.get("/dags/{dag_id}", dependencies=READ, response_model=DagDetails)
def show_dag(installation: InstallationDep, dag: Dag) -> object:
    return dags.details(installation, dag)


@router.post("/dags/{dag_id}/pause", dependencies=OPERATE, response_model=Paused)
def pause(installation: InstallationDep, dag: Dag) -> object:
    dags.set_paused(installation, dag, True)
    return {"dag_id": dag.head.dag_id, "paused": True}


@router.post("/dags/{dag_id}/unpause", dependencies=OPERATE, response_model=Paused)
def unpause(installation: InstallationDep, dag: Dag) -> object:
    dags.set_paused(installation, dag, False)
    return {"dag_id": dag.head.dag_id, "paused": False}


@router.post("/dags/{dag_id}/retry", dependencies=OPERATE, response_model=Retried)
def retry(installation: InstallationDep, dag: Dag, body: Retry = _AS_IT_IS) -> object:
    """Take up again what is set aside. `reset` needs an admin key."""
    return set_aside.retry(installation, dag, reset=body.reset)


@router.delete("/dags/{dag_id}", dependencies=OPERATE, status_code=204)
def delete_dag(installation: InstallationDep, dag: Dag) -> None:
    """Delete a DAG that is retired or set aside, with its runs. It needs an admin key."""
    set_aside.delete_dag(installation, dag)


@router.post("/dags/{dag_id}/skip", dependencies=OPERATE, response_model=Skipped)
def skip(installation: InstallationDep, dag: Dag, body: Skip) -> object:
    """Move the schedule past a time without running anything."""
    return {"dag_id": dag.head.dag_id, "skipped": dags.skip(installation, dag, body.through)}


@router.get("/dags/{dag_id}/next", dependencies=READ, response_model=list[Dates])
def next_ticks(
    installation: InstallationDep, dag: Dag, count: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 5
) -> object:
    return [tick.dates._asdict() for tick in dags.next_ticks(installation, dag, count)]


@router.get("/dags/{dag_id}/versions", dependencies=READ, response_model=Page[Version])
def list_versions(installation: InstallationDep, dag: Dag, page: Paged) -> object:
    return page.of(reversed(rollback.listing(installation, dag)))


@router.post("/dags/{dag_id}/rollback", dependencies=ADMIN, response_model=RolledBack)
def roll_back(installation: InstallationDep, dag: Dag, body: Rollback = _PREVIOUS) -> object:
    to = None if body.to is None else str(body.to)
    return rollback.roll_back(installation, dag, to, dry_run=body.dry_run)


@router.get("/dags/{dag_id}/why", dependencies=READ, response_model=Why)
def why(
    installation: InstallationDep,
    dag_id: PathSegment,
    at: Time | None = None,
    run: Text | None = None,
    task: Text | None = None,
) -> object:
    """Why a DAG, a run or a task did or did not run."""
    if (run is None and task is not None) or (run is not None and at is not None):
        raise UserError("Give `at`, or `run`, or `run` with `task`.")
    if at is not None:
        user_input.instant(at, "at", UTC)  # so that only what is missing is a 404
    with or_not_found():
        return explain(installation, dag_id, at=at, run=run, task=task)


@router.post("/simulate", dependencies=READ, response_model=Forecast)
def simulate(installation: InstallationDep, body: Simulation) -> object:
    """What would run from now until a time. Changes nothing."""
    chosen = [dags.require(installation, name) for name in body.dag_ids]
    zones = {dags.zone_of(dag) for dag in chosen}
    to = user_input.instant(body.to, "to", zones.pop() if len(zones) == 1 else UTC)
    durations = {name: seconds(length, "A duration") for name, length in body.durations.items()}
    dag_ids = [dag.head.dag_id for dag in chosen] or None
    if not _simulating.acquire(blocking=False):
        raise HTTPException(503, "Two simulations are under way. Try again.", {"Retry-After": "5"})
    try:
        return vars(
            simulation.simulate(
                installation, to, durations=durations, dag_ids=dag_ids, max_runs=body.limit
            )
        )
    finally:
        _simulating.release()
