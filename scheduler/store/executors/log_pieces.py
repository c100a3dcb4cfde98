"""Stores, in pieces, the logs of task processes that ran on workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from scheduler.store.db.batches import AnyRow, among, insert_new
from scheduler.store.db.schema import log_pieces
from scheduler.store.db.write_buffer import as_row


@dataclass(slots=True)
class Piece:
    """Some bytes of a log, which begin at `position`."""

    run: int
    name: str  # the log's file name, as it would be in its run's folder
    token: str
    position: int
    at: datetime
    content: bytes


def add(conn: Connection, pieces: Sequence[Piece]) -> None:
    """Store pieces. Storing one again changes nothing."""
    insert_new(conn, log_pieces, [as_row(piece) for piece in pieces])


def sizes(conn: Connection, run: int, name: str, after_id: int) -> Sequence[AnyRow]:
    """Return the id and length of each piece of a log after `after_id`, in order."""
    query = select(log_pieces.c.id, func.length(log_pieces.c.content)).filter_by(run=run, name=name)
    return conn.execute(query.where(log_pieces.c.id > after_id).order_by(log_pieces.c.id)).all()


def content(conn: Connection, ids: Sequence[int]) -> bytes:
    """Return these pieces, joined in order."""
    query = select(log_pieces.c.content).where(among(conn, log_pieces.c.id, ids))
    return b"".join(conn.scalars(query.order_by(log_pieces.c.id)))
