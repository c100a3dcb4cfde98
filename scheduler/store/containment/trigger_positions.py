"""Stores how far each trigger had got when it was set aside, and reads what it has missed."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, case, delete, exists, func, select, tuple_

from dag_parser.spec.task_requests import EventInfo
from scheduler.rules.containment import Owner
from scheduler.rules.datasets.event_queue import Event
from scheduler.rules.states import RunType
from scheduler.store.datasets import events
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnySelect, among, first_page, in_pages, insert_new
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow

_OWN, _EVENTS, _RUNS = s.trigger_positions.c, s.events.c, s.runs.c


class TriggerPosition(Struct):
    """The last events and the last ended run that a trigger has been offered."""

    last_event: int  # of a dataset that is not in `last_events`
    last_events: dict[str, int]
    last_run: tuple[datetime, int]  # when it ended, and its id


def present_position(conn: Connection, now: datetime) -> TriggerPosition:
    """Return the position of a trigger that has missed nothing. Some events may be backlogged."""
    unheard = select(_EVENTS.uri, func.min(_EVENTS.id) - 1).group_by(_EVENTS.uri)
    unheard = unheard.join(s.unheard_events, s.unheard_events.c.event_id == _EVENTS.id)
    last = conn.scalar(select(func.max(_EVENTS.id))) or 0
    return TriggerPosition(last, dict(conn.execute(unheard).all()), (now, 0))


def row_of(trigger: Owner, position: TriggerPosition) -> dict[str, str]:
    """Return the row that stores a trigger's position."""
    text = msgspec.json.encode(position).decode()
    return {"dag_id": trigger.dag_id, "trigger_id": trigger.name, "position": text}


def add(conn: Connection, triggers: Iterable[Owner], position: TriggerPosition) -> None:
    """Store this position for those of the triggers that have none."""
    insert_new(conn, s.trigger_positions, [row_of(trigger, position) for trigger in triggers])


def triggers(conn: Connection) -> list[Owner]:
    """Return the triggers that have a stored position."""
    names = _OWN["dag_id", "trigger_id"]
    return [Owner.trigger(*row) for row in conn.execute(select(*names).order_by(*names))]


def position_of(conn: Connection, trigger: Owner) -> TriggerPosition:
    """Return a trigger's stored position."""
    query = select(_OWN.position).filter_by(dag_id=trigger.dag_id, trigger_id=trigger.name)
    return msgspec.json.decode(conn.execute(query).scalar_one(), type=TriggerPosition)


def forget(conn: Connection, trigger: Owner) -> None:
    """Delete a trigger's stored position."""
    own = delete(s.trigger_positions).filter_by(dag_id=trigger.dag_id, trigger_id=trigger.name)
    conn.execute(own)


def events_to_deliver(
    conn: Connection, uris: Collection[str], since: TriggerPosition
) -> Iterator[Event]:
    """Yield the events of these datasets that were stored after the position."""
    query = _live(conn, events.EVENTS, uris).where(_EVENTS.id > since.last_event)
    return map(events.as_event, in_pages(conn, query))


def events_to_replay(
    conn: Connection, uris: Collection[str], since: TriggerPosition, most: int
) -> tuple[list[EventInfo], bool]:
    """Return the oldest missed events that other triggers have had, and whether more may follow."""
    last = {uri: since.last_events.get(uri, since.last_event) for uri in uris}
    query = _live(conn, select(*events.INFO_COLUMNS), uris).where(
        _EVENTS.id > min(last.values()),
        _EVENTS.id > case(last, value=_EVENTS.uri),
        ~exists().where(s.unheard_events.c.event_id == _EVENTS.id),
    )
    rows, more = first_page(conn, query, "extra", most)
    return [EventInfo(*row) for row in rows], more


def _live(conn: Connection, query: AnySelect, uris: Collection[str]) -> AnySelect:
    """Narrow a query to these datasets, without backfills' events, which reach no consumer."""
    is_reprocessed = _RUNS.backfill_id.is_not(None) & ~_RUNS.live_again
    of_backfill = exists().where(
        _RUNS.dag_id == _EVENTS.dag_id,
        _RUNS.run_id == _EVENTS.run_id,
        is_reprocessed | (_RUNS.run_type == RunType.BACKFILL),
    )
    return query.where(among(conn, _EVENTS.uri, uris), ~of_backfill).order_by(_EVENTS.id)


def ended_runs(conn: Connection, dag_id: str, since: TriggerPosition, most: int) -> list[RunRow]:
    """Return the DAG's runs that ended after the position, in the order of their ends."""
    order = _RUNS.ended_at, _RUNS.id
    query = select(_RUNS.id).where(_RUNS.dag_id == dag_id, tuple_(*order) > since.last_run)
    ids = conn.scalars(query.order_by(*order).limit(most)).all()
    return sorted(dag_runs.load(conn, ids), key=lambda run: (run.ended_at, run.id))
