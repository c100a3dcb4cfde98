"""Looking at datasets, and emitting their events from outside."""

import json
import logging
from typing import Any

from msgspec import structs

from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import MAX_EXTRA_BYTES, MAX_ID_LENGTH, MAX_URI_BYTES
from dag_parser.spec.questions import EventInfo
from scheduler.actions import leader, typed
from scheduler.actions.installation import Installation
from scheduler.errors import Refusal
from scheduler.rules.lineage import Lineage
from scheduler.rules.requests import Emit
from scheduler.store import dags, events

log = logging.getLogger("dagbeat")


def lineage(found: Installation) -> Lineage:
    with found.database.read() as conn:
        return Lineage({id_: d.head for id_, d in dags.load(conn).items() if not d.retired_at})


def event_summary(event: EventInfo) -> dict[str, Any]:
    return structs.asdict(event) | {"extra": json.loads(event.extra)}


def overview(found: Installation) -> list[dict[str, Any]]:
    known = lineage(found)
    with found.database.read() as conn:
        seen = events.summary(conn)
    return [
        {
            "uri": uri,
            "producers": known.writers(uri),
            "consumers": known.readers(uri),
            "events": count,
            "last_event_at": at,
        }
        for uri in sorted(known.uris() | seen.keys())
        for count, at in [seen.get(uri, (0, None))]
    ]


def events_of(found: Installation, uri: str, limit: int | None) -> list[dict[str, Any]]:
    uri = typed.name(uri, "A dataset's URI", MAX_URI_BYTES)
    with found.database.read() as conn:
        stored = events.of_dataset(conn, uri, limit)
    if not stored and uri not in (known := lineage(found).uris()):
        hint = did_you_mean(uri, known) or " `dagbeat datasets list` shows those there are."
        raise Refusal(f"There is no dataset {uri!r}.{hint}")
    return [event_summary(event) for event in stored]


def emit(found: Installation, uri: str, extra: str | None, key: str | None) -> dict[str, Any]:
    uri = typed.name(uri, "A dataset's URI", MAX_URI_BYTES)
    key = None if key is None else typed.name(key, "The key", MAX_ID_LENGTH)
    request = Emit(uri, typed.json_object(extra, "The extra", MAX_EXTRA_BYTES), key)
    event_id, is_new = leader.ask(found, request)
    if not (known := lineage(found)).readers(uri):
        log.warning("No DAG is scheduled on %r.%s", uri, did_you_mean(uri, known.uris() - {uri}))
    with found.database.read() as conn:
        return event_summary(events.by_id(conn, event_id)) | {"new": is_new}
