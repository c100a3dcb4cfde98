"""Looking at datasets, and emitting their events from outside."""

import json
import logging
from typing import Any

from msgspec import structs

from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import MAX_EXTRA_BYTES, MAX_ID_LENGTH, MAX_URI_BYTES
from dag_parser.spec.task_requests import EventInfo
from scheduler.actions import leader, user_input
from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.rules.datasets.lineage import Lineage, listeners
from scheduler.rules.requests import EmitEvent
from scheduler.store import triggers
from scheduler.store.datasets import events
from scheduler.store.ingest import dags

log = logging.getLogger("dagbeat")


def _parties(installation: Installation) -> tuple[Lineage, dict[str, set[str]]]:
    """Also each dataset's consumers: the DAGs that its events can start, or that wait for them."""
    with installation.database.read() as conn:
        heads = {id_: d.head for id_, d in dags.load(conn).items() if not d.retired_at}
        rows = [row for row in triggers.load(conn) if row.dag_id in heads]
    consumers: dict[str, set[str]] = {}
    for dag_id, uri in listeners(heads, ((row.dag_id, row.spec) for row in rows)):
        consumers.setdefault(uri, set()).add(dag_id)
    return Lineage(heads), consumers


def event_summary(event: EventInfo) -> dict[str, Any]:
    return structs.asdict(event) | {"extra": json.loads(event.extra)}


def overview(installation: Installation) -> list[dict[str, Any]]:
    known, consumers = _parties(installation)
    with installation.database.read() as conn:
        seen = events.summary(conn)
    return [
        {
            "uri": uri,
            "producers": known.writers(uri),
            "consumers": sorted(consumers.get(uri, ())),
            "events": count,
            "last_event_at": at,
        }
        for uri in sorted(known.uris() | consumers.keys() | seen.keys())
        for count, at in [seen.get(uri, (0, None))]
    ]


def events_of(installation: Installation, uri: str, limit: int | None) -> list[dict[str, Any]]:
    uri = user_input.name(uri, "A dataset's URI", MAX_URI_BYTES)
    with installation.database.read() as conn:
        stored = events.of_dataset(conn, uri, limit)
    if not stored:
        lineage, consumers = _parties(installation)
        if uri not in (known := lineage.uris() | consumers.keys()):
            hint = did_you_mean(uri, known) or " `dagbeat datasets list` shows those there are."
            raise UserError(f"There is no dataset {uri!r}.{hint}")
    return [event_summary(event) for event in stored]


def emit(
    installation: Installation, uri: str, extra: str | None, key: str | None
) -> dict[str, Any]:
    uri = user_input.name(uri, "A dataset's URI", MAX_URI_BYTES)
    key = None if key is None else user_input.name(key, "The key", MAX_ID_LENGTH)
    request = EmitEvent(uri, user_input.json_object(extra, "The extra", MAX_EXTRA_BYTES), key)
    event_id, is_new = leader.ask(installation, request)
    if uri not in (consumers := _parties(installation)[1]):
        log.warning("No DAG is scheduled on %r.%s", uri, did_you_mean(uri, consumers))
    with installation.database.read() as conn:
        return event_summary(events.by_id(conn, event_id)) | {"new": is_new}
