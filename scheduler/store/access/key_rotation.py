"""Moves what is stored to a new key, and records which keys the running servers have."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager

import msgspec
from msgspec import Struct, structs
from sqlalchemy import Column, Connection, func, select, text, tuple_, update

from scheduler.store.db import schema, stored_settings
from scheduler.store.db.batches import AnyRow, among
from scheduler.store.db.database import Database
from scheduler.store.db.encryption import (
    ENCRYPTED_COLUMNS,
    Encryptor,
    last_rotation,
    lock_choice_of_key,
    release_unused_key,
)
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.ingest.locks import holding_source

PAGE = 200
TaskKey = tuple[int, str, int]

_TASK_KEY = schema.tasks.c["run", "task_id", "map_index"]


class KeyHolder(Struct, frozen=True):
    """A running `serve` or `web`, with the keys that it had when it started."""

    command: str
    host: str
    pid: int
    born: float
    fingerprints: tuple[str, ...]
    file: str | None  # where it reads them again when it needs another


def holders(conn: Connection) -> dict[str, KeyHolder]:
    """Return the servers that are on record, by the name of their connections. Some have ended."""
    return stored_settings.read_json(conn, StoredSetting.KEY_HOLDERS, dict[str, KeyHolder])


def add_holder(conn: Connection, client: str, holder: KeyHolder, ended: set[str]) -> None:
    """Record a server, and forget those that have `ended`."""
    while True:
        before = stored_settings.read(conn, StoredSetting.KEY_HOLDERS)
        known = msgspec.json.decode(before or "{}", type=dict[str, KeyHolder])
        kept = {name: each for name, each in known.items() if name not in ended}
        after = msgspec.json.encode(kept | {client: holder}).decode()
        if stored_settings.compare_and_swap(conn, StoredSetting.KEY_HOLDERS, before, after):
            return


def connected_clients(conn: Connection) -> set[str]:
    """Return the names of the connections that are open. Only Postgres knows any."""
    if conn.dialect.name != "postgresql":
        return set()
    return set(conn.scalars(text("SELECT application_name FROM pg_stat_activity")))


def one_at_a_time(database: Database) -> AbstractContextManager[object]:
    """Wait for any other rotation to end, and keep the next one waiting during the block."""
    return holding_source(database, "\0key")  # which is no source's name


def keep_in_use(conn: Connection, fingerprint: str) -> None:
    """Have this key stay in use beside a new one, even while no credential is stored."""
    rotation = structs.replace(last_rotation(conn), in_use=fingerprint)
    stored_settings.write_json(conn, StoredSetting.KEY_ROTATION, rotation)


def switch(conn: Connection, encryptor: Encryptor, old: str, new: str) -> None:
    """Have every process encrypt with the new key, once those that use the old have committed."""
    lock_choice_of_key(conn, exclusive=True)
    rotation = last_rotation(conn)
    last_run = conn.scalar(select(func.max(schema.runs.c.id))) or 0
    first_run = conn.scalar(select(func.min(schema.runs.c.id))) or last_run + 1
    # A digest cannot be signed again, so the runs that exist keep the key that signed theirs.
    digest_keys = [*rotation.digest_keys, (last_run, encryptor.encrypted_digest_key(old))]
    rotation = structs.replace(
        rotation,
        in_use=new,
        pending=(*rotation.pending, old),
        retired=tuple(sorted({*rotation.retired, old})),
        digest_keys=tuple(
            (last, moved)
            for last, token in digest_keys
            if last >= first_run and (moved := encryptor.reencrypted(token, new))
        ),
    )
    stored_settings.write_json(conn, StoredSetting.KEY_ROTATION, rotation)
    stored_settings.write(conn, StoredSetting.KEY_FINGERPRINT, new)


def finish(conn: Connection) -> None:
    """Record that nothing is left under an earlier key."""
    lock_choice_of_key(conn, exclusive=True)
    rotation = structs.replace(last_rotation(conn), pending=())
    stored_settings.write_json(conn, StoredSetting.KEY_ROTATION, rotation)
    release_unused_key(conn)


def credentials(database: Database) -> Iterator[tuple[Column[str], str, str]]:
    """Yield each encrypted value with its column and its row's name, reading a page at a time."""
    for column in ENCRYPTED_COLUMNS:
        (name,) = column.table.primary_key
        query = select(name, column).where(column != "").order_by(name).limit(PAGE)
        rest = query
        while True:
            with database.read() as conn:
                page = conn.execute(rest).all()
            if not page:
                break
            yield from ((column, row[0], row[1]) for row in page)
            rest = query.where(name > page[-1][0])


def replace(conn: Connection, column: Column[str], name: str, old: str, new: str) -> None:
    """Replace an encrypted value, unless it has been set since it was read."""
    (key,) = column.table.primary_key
    conn.execute(update(column.table).where(key == name, column == old).values({column: new}))


def waits(database: Database, containing: str) -> Iterator[dict[TaskKey, str]]:
    """Yield the stored waits that have this text in them, a page at a time."""
    wait = schema.tasks.c.wait
    rest = query = (
        select(*_TASK_KEY, wait).where(wait.contains(containing)).order_by(*_TASK_KEY).limit(PAGE)
    )
    while True:
        with database.read() as conn:
            page = _by_task(conn.execute(rest))
        if not page:
            return
        yield page
        rest = query.where(tuple_(*_TASK_KEY) > next(reversed(page)))


def waits_of(conn: Connection, tasks: list[TaskKey]) -> dict[TaskKey, str]:
    """Return the stored waits of those of the tasks that have one."""
    query = select(*_TASK_KEY, schema.tasks.c.wait).where(
        among(conn, schema.tasks.c.run, {run for run, _, _ in tasks}), tuple_(*_TASK_KEY).in_(tasks)
    )
    return _by_task(conn.execute(query.where(schema.tasks.c.wait.is_not(None))))


def _by_task(rows: Iterable[AnyRow]) -> dict[TaskKey, str]:
    return {(row.run, row.task_id, row.map_index): row.wait for row in rows}
