"""The jobs that the leader hands to workers (table `errands`), and their tasks' requests.

The leader offers a job, a worker claims it and gets a process ready, the leader sets the payload,
the worker stores the result, and the leader deletes the row in the pass that records it. A
worker's statements each commit alone, so a frozen worker holds no lock, and each statement can be
repeated if its reply is lost. All of this needs Postgres.
"""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import (
    ARRAY,
    Connection,
    Text,
    any_,
    bindparam,
    case,
    delete,
    exists,
    func,
    null,
    select,
    update,
)

from scheduler.store.db.batches import AnyRow, Rows, among, insert_new
from scheduler.store.db.schema import errands, queries, workers

_job = errands.c
_TOKENS = any_(bindparam("tokens", type_=ARRAY(Text)))
_MINE = _job.worker == bindparam("me")


def _set_once(conn: Connection, column: str, by_token: Mapping[str, bytes]) -> None:
    conn.exec_driver_sql(
        f"UPDATE errands SET {column} = given.value "
        "FROM unnest(%s::text[], %b::bytea[]) AS given (token, value) "
        f"WHERE errands.token = given.token AND errands.{column} IS NULL",
        (list(by_token), list(by_token.values())),
    )


# The leader's side

# Locked, so that a worker cannot release a job while this pass sets its payload.
_CLAIMED_OR_FINISHED = (
    select(_job.token, _job.worker, _job.ready_on, _job.result)
    .where(_job.worker.is_not(None), _job.orders.is_(None) | _job.result.is_not(None))
    .with_for_update()
)
_REMOVE = delete(errands).where(_job.token == _TOKENS)
_UNANSWERED = select(*queries.c["id", "worker", "body"]).where(queries.c.reply.is_(None))
_REPLY = update(queries).where(queries.c.id == bindparam("query"))


def claimed_or_finished(conn: Connection) -> Sequence[AnyRow]:
    """Return the jobs that are claimed and have no payload yet, and those that have a result."""
    return conn.execute(_CLAIMED_OR_FINISHED).all()


def recover(conn: Connection) -> Sequence[AnyRow]:
    """Withdraw every job that has no payload, and return those under way, for a new leader."""
    conn.execute(delete(errands).where(_job.orders.is_(None)))
    return conn.execute(select(*(column for column in _job if column is not _job.result))).all()


def add(conn: Connection, rows: Rows) -> None:
    """Store new jobs."""
    insert_new(conn, errands, rows)


def set_payloads(conn: Connection, payloads: Mapping[str, bytes]) -> None:
    """Give jobs their payloads, by token, which lets their workers start them."""
    _set_once(conn, "orders", payloads)


def stop(conn: Connection, tokens: Collection[str]) -> None:
    """Ask the workers to stop these jobs."""
    conn.execute(update(errands).where(among(conn, _job.token, tokens)).values(stop=True))


def remove(conn: Connection, tokens: Collection[str]) -> None:
    """Delete these jobs."""
    conn.execute(_REMOVE, {"tokens": list(tokens)})


def remove_with_results(conn: Connection, tokens: Collection[str]) -> dict[str, bytes | None]:
    """Delete these jobs, and return any result that came in time. A later one finds no row."""
    taken = conn.execute(_REMOVE.returning(_job.token, _job.result), {"tokens": list(tokens)})
    return dict(taken.all())


def unanswered_requests(conn: Connection) -> Sequence[AnyRow]:
    """Return the tasks' requests that have no reply yet."""
    return conn.execute(_UNANSWERED).all()


def reply(conn: Connection, query: int, envelope: bytes) -> None:
    """Store the reply to a task's request."""
    conn.execute(_REPLY, {"query": query, "reply": envelope})


def delete_requests_of(conn: Connection, ids: Collection[str]) -> None:
    """Delete all requests from these workers."""
    conn.execute(delete(queries).where(among(conn, queries.c.worker, ids)))


def any_on(conn: Connection, queue: str, *, unclaimed: bool = False) -> bool:
    """Return whether the queue has any job, or any that is `unclaimed`."""
    found = exists().where(_job.queue == queue)
    return bool(conn.scalar(select(found.where(_job.worker.is_(None)) if unclaimed else found)))


def per_worker(conn: Connection) -> dict[str | None, int]:
    """Count the jobs of each worker. The unclaimed ones are under None."""
    return dict(conn.execute(select(_job.worker, func.count()).group_by(_job.worker)).all())


# A worker's side

_CLAIM = (
    update(errands)
    .where(_job.token == _TOKENS, _job.worker.is_(None))
    .values(worker=bindparam("me"))
)
_READY = update(errands).where(_job.token == _TOKENS, _MINE).values(ready_on=bindparam("me"))
_HELD = select(
    *_job["token", "run", "version_id", "snapshot", "stop"],
    case((_job.token == _TOKENS, null()), else_=_job.orders).label("orders"),
    select(workers.c.values_stamp).filter_by(id=bindparam("me")).label("values_stamp"),
).where(_MINE, _job.result.is_(None))


def claim(conn: Connection, me: str, tokens: Collection[str]) -> bool:
    """Claim jobs, and return whether any was still on offer. Only one worker gets each."""
    return bool(conn.execute(_CLAIM, {"me": me, "tokens": list(tokens)}).rowcount)


def mark_ready(conn: Connection, me: str, tokens: Collection[str]) -> None:
    """Tell the leader that the worker has a process ready for each of these jobs."""
    conn.execute(_READY, {"me": me, "tokens": list(tokens)})


def release_claims(conn: Connection, me: str) -> None:
    """Give up the worker's claims on the jobs that have no payload yet."""
    conn.execute(
        update(errands).where(_MINE, _job.orders.is_(None)).values(worker=None), {"me": me}
    )


def held_by(conn: Connection, me: str, with_payloads: Collection[str]) -> Sequence[AnyRow]:
    """Return the worker's unfinished jobs, leaving out the payloads that it already has."""
    return conn.execute(_HELD, {"me": me, "tokens": list(with_payloads)}).all()


def finish(conn: Connection, results: Mapping[str, bytes]) -> None:
    """Store the results of jobs, by token."""
    _set_once(conn, "result", results)


def post_requests(conn: Connection, me: str, bodies: Mapping[int, bytes]) -> None:
    """Store requests from the worker's tasks, by id, for the leader to answer."""
    insert_new(conn, queries, [{"id": n, "worker": me, "body": b} for n, b in bodies.items()])


def replies(conn: Connection, ids: Collection[int]) -> dict[int, bytes | None]:
    """Return the reply to each of these requests, or None for one that has none yet."""
    query = select(*queries.c["id", "reply"]).where(among(conn, queries.c.id, ids))
    return dict(conn.execute(query).all())


def delete_requests(conn: Connection, ids: Collection[int]) -> None:
    """Delete these requests."""
    conn.execute(delete(queries).where(among(conn, queries.c.id, ids)))
