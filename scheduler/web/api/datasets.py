"""Datasets and their events. A URI is never part of a path."""

import json
from datetime import datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path
from pydantic import Field

from scheduler.actions import datasets, set_aside
from scheduler.actions.results import Masked
from scheduler.web.api.dependencies import OPERATE, READ, InstallationDep, or_not_found
from scheduler.web.api.fields import Out, RequestModel, Text
from scheduler.web.api.paging import Page, Paged

router = APIRouter(prefix="/datasets", tags=["datasets"])


class Dataset(Out):
    uri: Masked[str]
    producers: list[str]
    consumers: list[str]
    events: int
    last_event_at: datetime | None


class Event(Out):
    id: int
    uri: Masked[str]
    extra: Masked[dict[str, Any]]
    at: datetime
    dag_id: str | None
    run_id: str | None


class Emit(RequestModel):
    uri: Text
    extra: dict[str, Any] = Field(default_factory=dict)
    key: Text | None = Field(
        default=None, description="A second emit with the same key does nothing."
    )


class Emitted(Event):
    new: bool


@router.get("", dependencies=READ, response_model=Page[Dataset])
def list_datasets(installation: InstallationDep, page: Paged) -> object:
    return page.of(datasets.overview(installation))


@router.get("/events", dependencies=READ, response_model=Page[Event])
def list_events(installation: InstallationDep, uri: Text, page: Paged) -> object:
    with or_not_found():
        return page.newest_first(partial(datasets.events_of, installation, uri))


@router.post("/events", dependencies=OPERATE, response_model=Emitted, status_code=201)
def emit(installation: InstallationDep, body: Emit) -> object:
    """Record that a dataset was updated from outside."""
    return datasets.emit(installation, body.uri, json.dumps(body.extra), body.key)


@router.delete("/events/{event_id}", dependencies=OPERATE, status_code=204)
def delete_event(
    installation: InstallationDep, event_id: Annotated[int, Path(ge=1, le=2**53)]
) -> None:
    """It needs an admin key."""
    with or_not_found():
        set_aside.require_event(installation, event_id)
    set_aside.delete_event(installation, event_id)
