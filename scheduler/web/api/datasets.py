"""Routes for datasets and their events. A URI is never part of a path."""

import json
from functools import partial
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from scheduler.actions import datasets
from scheduler.actions.operations import set_aside
from scheduler.web.api.dependencies import OPERATE, READ, InstallationDep, or_not_found
from scheduler.web.api.fields import RequestModel, RowId, Text, Time
from scheduler.web.api.paging import Page, Paged

router = APIRouter(prefix="/datasets", tags=["datasets"])


class Emit(RequestModel):
    """An event to emit."""

    uri: Text
    extra: dict[str, Any] = Field(default_factory=dict)
    key: Text | None = Field(
        default=None, description="A second emit with the same key does nothing."
    )
    first: Time | None = Field(
        default=None, alias="from", description="With `to`, the time whose data was written."
    )
    last: Time | None = Field(
        default=None,
        alias="to",
        description="A bare date means all of that day. The default zone is UTC.",
    )


@router.get("", dependencies=READ)
def list_datasets(installation: InstallationDep, page: Paged) -> Page[datasets.Dataset]:
    """List datasets with their producers and consumers."""
    return page.of(datasets.overview(installation))


@router.get("/events", dependencies=READ)
def list_events(installation: InstallationDep, uri: Text, page: Paged) -> Page[datasets.Event]:
    """List a dataset's events, newest first."""
    with or_not_found():
        return page.newest_first(partial(datasets.events_of, installation, uri))


@router.post("/events", dependencies=OPERATE, status_code=201)
def emit(installation: InstallationDep, body: Emit) -> datasets.Emitted:
    """Record that a dataset was updated from outside."""
    return datasets.emit(
        installation, body.uri, json.dumps(body.extra), body.key, body.first, body.last
    )


@router.delete("/events/{event_id}", dependencies=OPERATE, status_code=204)
def delete_event(installation: InstallationDep, event_id: RowId) -> None:
    """Delete an event, also where it waits for a consumer. It needs an admin key."""
    with or_not_found():
        set_aside.require_event(installation, event_id)
    set_aside.delete_event(installation, event_id)
