"""Lets a leader tell other processes on its host that it has stalled.

It does so in a file, since the database may be what it is stuck on.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from sqlalchemy import select, text

from scheduler.store.db.database import Database
from scheduler.store.db.schema import leader
from scheduler.store.leadership.election import Holder

_BLOCKERS = text(
    "SELECT DISTINCT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity "
    "WHERE application_name = :name AND wait_event_type = 'Lock'"
)
# The lock is that of `former_ids.hold_passes`. An ingest that hangs with it is not at work.
_IS_RENAMING = text(
    "SELECT EXISTS (SELECT FROM pg_locks JOIN pg_stat_activity USING (pid) "
    "WHERE pid = ANY(:pids) AND relation = 'renames'::regclass AND mode = 'ExclusiveLock' "
    "AND granted AND (state_change > clock_timestamp() - make_interval(secs => :seconds) "
    "OR (state = 'active' AND wait_event_type IS DISTINCT FROM 'Lock')))"
)


class Status(Struct, frozen=True):
    """The content of a leader's status file."""

    leader: Holder
    renew_by: float  # on the host's monotonic clock
    doing: str | None = None  # what it is stuck on, while it is stalled

    def stall(self) -> str | None:
        """Describe the leader's stall in a sentence, or return None if it is well."""
        if not self.doing and time.monotonic() <= self.renew_by:
            return None
        doing = self.doing or "it is frozen, or in native code that lets none of its threads run"
        return f"The scheduler ({self.leader}) has stalled: {doing}."


def status_path(database: Database, home: Path, holder: str) -> Path:
    """Return the path of a leader's status file."""
    name = f"status-{holder}"
    return home / name if database.postgres else database.sibling_path(name)


def write(database: Database, home: Path, status: Status) -> None:
    """Replace the status file. If that fails, delete it, since an old one would mean a stall."""
    path = status_path(database, home, status.leader.holder)
    draft = path.with_name(f".{path.name}")
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        draft.write_bytes(msgspec.json.encode(status))
        draft.replace(path)
    except OSError:
        remove(database, home, status.leader)


def remove(database: Database, home: Path, holder: Holder) -> None:
    """Delete a leader's status file."""
    with suppress(OSError):
        status_path(database, home, holder.holder).unlink()


def read_all(database: Database, home: Path) -> Iterator[Status]:
    """Yield the status of every leader on this host, including any that has been killed."""
    pattern = status_path(database, home, "")
    with suppress(OSError):
        for path in pattern.parent.iterdir():
            if path.name.startswith(pattern.name):
                with suppress(OSError, msgspec.DecodeError):
                    yield msgspec.json.decode(path.read_bytes(), type=Status)


def leads(database: Database, holder: Holder) -> bool:
    """Return whether nobody has replaced this leader, even if its lease has run out."""
    with database.read() as conn:
        return bool(conn.scalar(select(leader.c.holder)) == holder.holder)


def blockers(database: Database) -> list[int]:
    """Return the ids of the Postgres processes whose locks this process waits for."""
    with database.read() as conn:
        return sorted(conn.scalars(_BLOCKERS, {"name": database.client}))


def is_renaming(database: Database, pids: list[int], seconds: float) -> bool:
    """Return whether one of these Postgres processes has worked on a rename within `seconds`."""
    with database.read() as conn:
        return bool(conn.scalar(_IS_RENAMING, {"pids": pids, "seconds": seconds}))
