"""The inbox: requests from other processes to the leader, and its answers."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, insert, select

from scheduler.rules.requests import Answer, AnyRequest
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import among, first_page, update_rows
from scheduler.store.db.database import Database
from scheduler.store.db.schema import requests
from scheduler.store.db.wakeup import wake_leader

BATCH = 200

_decoder = msgspec.json.Decoder(AnyRequest)


class InboxRequest(NamedTuple):
    """A stored request. It is `awaited` if its sender waits for the answer."""

    id: int
    at: datetime
    awaited: bool
    request: AnyRequest | None  # None: another version of dagbeat wrote it
    by: str | None = None  # the person or key that asked


def post(
    database: Database,
    conn: Connection,
    request: AnyRequest,
    at: datetime,
    *,
    awaited: bool = False,
    by: str | None = None,
) -> int:
    """Store a request, wake the leader and return the id. Only an `awaited` answer is kept."""
    row = {"body": msgspec.json.encode(request).decode(), "at": at, "awaited": awaited, "by": by}
    request_id: int = conn.execute(insert(requests).returning(requests.c.id), row).scalar_one()
    wake_leader(database, conn)
    return request_id


def last_id(conn: Connection) -> int:
    """Return the id that was last given to a request, even one that is deleted by now, or 0."""
    query = (
        "SELECT seq FROM sqlite_sequence WHERE name = 'requests'"
        if conn.dialect.name == "sqlite"
        else "SELECT last_value FROM requests_id_seq WHERE is_called"
    )
    return conn.exec_driver_sql(query).scalar() or 0


def unanswered(conn: Connection) -> tuple[list[InboxRequest], bool]:
    """Return the oldest requests that have no answer, and whether more may be waiting."""
    query = select(requests).where(requests.c.answer.is_(None)).order_by(requests.c.id)
    rows, more = first_page(conn, query, "body", BATCH)
    return [InboxRequest(r.id, r.at, r.awaited, _request(r.body), r.by) for r in rows], more


def drop_unreadable(conn: Connection) -> None:
    """Refuse the waiting requests whose rows cannot be read."""
    waiting = select(requests).where(requests.c.answer.is_(None)).order_by(requests.c.id)
    ids = conn.scalars(waiting.with_only_columns(requests.c.id).limit(BATCH)).all()
    query = waiting.where(among(conn, requests.c.id, ids))
    sound = tolerant_reads.rows(
        conn, query, requests.c.id, lambda row: (row.id, _request(row.body))
    )
    refusal = Answer(refusal="The scheduler could not read the request.")
    save_answers(conn, dict.fromkeys({*ids} - {id_ for id_, _ in sound}, refusal))


def _request(body: str) -> AnyRequest | None:
    try:
        request: AnyRequest = _decoder.decode(body)
    except msgspec.DecodeError:
        return None
    return request


def save_answers(conn: Connection, answers: Mapping[int, Answer | None]) -> None:
    """Store each answer. A request with None is deleted, since nobody waits for its answer."""
    if dropped := [id_ for id_, answer in answers.items() if answer is None]:
        conn.execute(delete(requests).where(among(conn, requests.c.id, dropped)))
    texts = {id_: msgspec.json.encode(answer).decode() for id_, answer in answers.items() if answer}
    update_rows(conn, requests, [{"id": id_, "answer": text} for id_, text in texts.items()])


def answer_to(conn: Connection, request_id: int) -> Answer | None:
    """Return the answer to a request, if it has one yet."""
    return answers_to(conn, [request_id]).get(request_id)


def answers_to(conn: Connection, ids: Collection[int]) -> dict[int, Answer]:
    """Return the answers, by id, of those of the requests that have one."""
    query = select(requests.c.id, requests.c.answer).where(among(conn, requests.c.id, ids))
    return {
        id_: msgspec.json.decode(text, type=Answer) for id_, text in conn.execute(query) if text
    }


def forget(conn: Connection, request_id: int) -> None:
    """Delete a request."""
    conn.execute(delete(requests).where(requests.c.id == request_id))
