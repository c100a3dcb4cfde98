"""Listing datasets and their events, and emitting an event from outside."""

import json
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from dag_parser.spec.errors import Argument, did_you_mean
from dag_parser.spec.limits import MAX_EXTRA_BYTES, MAX_ID_LENGTH, MAX_URI_BYTES
from dag_parser.spec.task_requests import EventInfo
from scheduler.actions import leader, user_input
from scheduler.actions.installation import Installation
from scheduler.actions.intervals import TypedRange
from scheduler.actions.results import (
    Masked,
    Remarks,
    Result,
    Unlisted,
    from_attributes,
    with_remarks,
)
from scheduler.errors import UserError
from scheduler.explain import StoredState
from scheduler.explain.intervals import Intervals
from scheduler.rules.datasets.lineage import Lineage, listeners
from scheduler.rules.reasons import short_list
from scheduler.rules.requests import EmitEvent
from scheduler.rules.schedules.descriptions import local_time
from scheduler.rules.spans import Span
from scheduler.store import triggers
from scheduler.store.datasets import events
from scheduler.store.ingest import dags


class Dataset(Result):
    """A dataset, with the DAGs that produce and consume it."""

    uri: Masked[str]
    producers: list[str]
    consumers: list[str]
    events: int
    last_event_at: datetime | None


class Event(Result):
    """An update of a dataset."""

    id: int
    uri: Masked[str]
    extra: Masked[dict[str, Any]]
    at: datetime
    logical_date: Unlisted[datetime]
    data_interval_start: Unlisted[datetime]
    data_interval_end: Unlisted[datetime]
    dag_id: str | None
    run_id: str | None
    task_id: Unlisted[str | None]
    map_index: Unlisted[int | None]


class Emitted(Event, Remarks):
    """An event that was emitted. `new` is false if its key had emitted it before."""

    new: bool


def _lineage_and_consumers(
    conn: Connection, dag_ids: Collection[str] | None = None
) -> tuple[Lineage, dict[str, set[str]]]:
    """Return the lineage of live DAGs, and by URI the DAGs that start on or await its events.

    A dataset that is only an inlet has an entry with no DAG.
    """
    heads = {id_: dag.head for id_, dag in dags.load(conn, dag_ids).items() if not dag.retired_at}
    specs = ((row.dag_id, row.spec) for row in triggers.load(conn, dag_ids) if row.dag_id in heads)
    consumers = {uri: set[str]() for head in heads.values() for uri in head.inlets}
    for dag_id, uri in listeners(heads, specs):
        consumers.setdefault(uri, set()).add(dag_id)
    return Lineage(heads), consumers


def event_summary(event: EventInfo) -> Event:
    """Describe a stored event."""
    return from_attributes(Event, event, extra=json.loads(event.extra))


def overview(installation: Installation) -> list[Dataset]:
    """Return every dataset that a DAG names or that has events."""
    with installation.database.read() as conn:
        (lineage, consumers), seen = _lineage_and_consumers(conn), events.summary(conn)
    return [
        {
            "uri": uri,
            "producers": lineage.writers(uri),
            "consumers": sorted(consumers.get(uri, ())),
            "events": count,
            "last_event_at": at,
        }
        for uri in sorted(lineage.uris() | consumers.keys() | seen.keys())
        for count, at in [seen.get(uri, (0, None))]
    ]


def events_of(installation: Installation, uri: str, limit: int | None) -> list[Event]:
    """Return a dataset's newest events, oldest first."""
    uri = user_input.name(uri, "A dataset's URI", MAX_URI_BYTES)
    with installation.database.read() as conn:
        if stored := events.of_dataset(conn, uri, limit):
            return [event_summary(event) for event in stored]
        lineage, consumers = _lineage_and_consumers(conn)
    if uri not in (known := lineage.uris() | consumers.keys()):
        hint = did_you_mean(uri, known) or " `dagbeat datasets list` shows those there are."
        raise UserError(f"There is no dataset {uri!r}.{hint}")
    return []


def emit(
    installation: Installation,
    uri: str,
    extra: str | None,
    key: str | None,
    first: str | None = None,
    last: str | None = None,
) -> Emitted:
    """Record that a dataset was updated from outside, perhaps for the times from `first` to `last`.

    Remarks say what that leaves stale, or that no DAG consumes the dataset.
    """
    uri, now = user_input.name(uri, "A dataset's URI", MAX_URI_BYTES), installation.clock.now()
    key = None if key is None else user_input.name(key, "The key", MAX_ID_LENGTH)
    if (first is None) != (last is None):
        raise UserError(
            "Give both ", Argument("--from"), " and ", Argument("--to"), ", or neither."
        )
    span = None if first is None else TypedRange(first, last).parse(UTC, now)
    request = EmitEvent(uri, user_input.json_object(extra, "The extra", MAX_EXTRA_BYTES), key, span)
    with installation.database.read() as conn:
        stored = StoredState(conn, now)
        unread = _unread(stored, uri, has_span=bool(span))
        # Before the write, since the runs that it starts would look like earlier readers.
        effects = _effects(stored, uri, span) if span else []
    event_id, is_new = leader.ask(installation, request)
    with installation.database.read() as conn:
        event = events.by_id(conn, event_id)
    emitted = from_attributes(Emitted, event, extra=json.loads(event.extra), new=is_new)
    return with_remarks(emitted, unread or (effects if is_new else []))


def _unread(stored: StoredState, uri: str, *, has_span: bool) -> list[str]:
    """Return a remark if an event of the dataset would matter to no DAG."""
    if has_span and stored.data.readers(uri):
        return []
    # A consumer nearly always names the URI in its settings, so all DAGs are seldom loaded.
    for dag_ids in (dags.mentioning(stored.conn, uri), None):
        if (consumers := _lineage_and_consumers(stored.conn, dag_ids)[1]).get(uri):
            return []
    if uri in consumers:
        return [f"No DAG is scheduled on {uri!r}, and an event with no times makes nothing stale."]
    return [f"No DAG is scheduled on {uri!r}.{did_you_mean(uri, consumers)}"]


def _effects(stored: StoredState, uri: str, span: Span) -> list[str]:
    """Return remarks on what a write leaves stale, and on periods that it may start early."""
    remarks = Intervals(stored).left_stale_by([(uri, [span])], is_live=True)
    readers = sorted(name for name in stored.data.readers(uri) if stored.data.heads[name].period)
    if readers and span[1] > stored.now:
        remarks.append(
            f"That range ends in the future, at {local_time(span[1], 'UTC')}. All of it counts as "
            f"written, so {short_list(readers)} may run for a period that has not ended."
        )
    return remarks
