"""Elects the one scheduler that leads: by a file lock on SQLite, and by a lease on Postgres."""

import fcntl
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import IO, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, exists, func, select, text, update
from sqlalchemy.exc import DBAPIError

from scheduler.store.db.database import Database
from scheduler.store.db.schema import leader, requests
from scheduler.store.ingest.former_ids import LAST_RENAME

LEASE = timedelta(seconds=3)
RENEW_SECONDS = 1.0
# If two of a standby's attempts are further apart than this, the database has had an outage.
_LONGEST_GAP_SECONDS = 1.5
_PROMPT_REPLY_SECONDS = 1.0  # in which no lease that is being renewed can run out
_CONFIRMATIONS = 3  # at most, or a database that is always slow would let nothing start

Role = Literal["serve", "command"]

_HAS_REQUESTS = exists().where(requests.c.answer.is_(None))


class Fenced(NamedTuple):
    """What a pass learns with its check of the lead, which saves it two statements."""

    has_requests: bool
    last_rename: int  # if this has changed, the leader's memory has ids that are gone


class LeadershipLost(Exception):
    """Raised in a pass when another process has taken the lead."""


@dataclass(frozen=True)
class Holder:
    """The process that leads, or wants to."""

    holder: str  # unique, and the application name of all of its connections
    role: Role
    host: str
    pid: int
    born: float

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}"


class Leadership(ABC):
    """One process's way to take, keep and release the lead."""

    def __init__(self, database: Database, me: Holder) -> None:
        self.database, self.me = database, me
        self.incumbent: Holder | None = None  # who led when `acquire` last failed
        self.incumbent_drains = False
        self.is_stalled = False  # a lease is not renewed meanwhile
        self._seen_free = -1, 0.0  # the epoch, and when

    @abstractmethod
    def acquire(self, courtesy: float = 0) -> bool:
        """Take the lead if it is free. Does not wait.

        The lead is left to others until it has been free for `courtesy` seconds.
        """

    @abstractmethod
    def fence(self, conn: Connection) -> Fenced:
        """Keep the lead, and hold off renames, until this transaction ends.

        Raises `LeadershipLost` if another process leads.
        """

    @abstractmethod
    def confirm(self, conn: Connection, since: float) -> None:
        """Raise `LeadershipLost` if the lead has gone since a commit sent at that monotonic time.

        The commit's reply may have been held up for so long that a successor has run the attempts
        which it recorded.
        """

    @abstractmethod
    def release(self) -> None:
        """Give up the lead."""

    @contextmanager
    def held(self) -> Iterator[None]:
        """Release the lead, which has been acquired, at the end of the block."""
        try:
            yield
        finally:
            self.release()

    def announce_draining(self, conn: Connection) -> None:
        """Let standbys know that this leader would yield the lead."""
        conn.execute(update(leader).filter_by(holder=self.me.holder).values(draining=True))

    def _is_left_to_others(self, epoch: int, courtesy: float) -> bool:
        """Return whether a lead that is free has been seen so for less than `courtesy` seconds."""
        if self._seen_free[0] != epoch:
            self._seen_free = epoch, time.monotonic()
        return time.monotonic() < self._seen_free[1] + courtesy

    def _read_leader(self, conn: Connection) -> tuple[int, Holder | None]:
        row = conn.execute(select(leader)).one()
        self.incumbent_drains = row.draining
        return row.epoch, row.holder and Holder(row.holder, row.role, row.host, row.pid, row.born)


class FileLock(Leadership):
    """Leadership on SQLite, by a lock on a file beside the database."""

    _FENCE = select(_HAS_REQUESTS, LAST_RENAME)
    _lock: IO[str] | None = None

    def acquire(self, courtesy: float = 0) -> bool:
        if self._lock:
            return True
        lock = self.database.sibling_path("leader").open("w")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            with self.database.read() as conn:
                self.incumbent = self._read_leader(conn)[1]
            return False
        with ExitStack() as unless_elected:
            unless_elected.push(lock)
            with self.database.write() as conn:
                if courtesy and self._is_left_to_others(epoch_of(conn), courtesy):
                    return False
                claim = {"epoch": leader.c.epoch + 1, "draining": False}
                conn.execute(update(leader).values(claim | asdict(self.me)))
            unless_elected.pop_all()
        self._lock = lock
        return True

    def fence(self, conn: Connection) -> Fenced:
        return Fenced(*conn.execute(self._FENCE).one())

    def confirm(self, conn: Connection, since: float) -> None:
        """Do nothing, since a file lock cannot be taken from a process."""

    def release(self) -> None:
        lock, self._lock = self._lock, None
        assert lock
        with lock, suppress(DBAPIError), self.database.write() as conn:
            conn.execute(update(leader).values(holder=None))


class Lease(Leadership):
    """Leadership on Postgres, by a lease in the table `leader`, which a thread renews."""

    _FENCE = (
        select(_HAS_REQUESTS, LAST_RENAME)
        .select_from(leader)
        .where(leader.c.epoch == bindparam("epoch"))
        .with_for_update(read=True, key_share=True, of=leader)
    )
    _RENEW = (
        update(leader)
        .where(leader.c.epoch == bindparam("mine"))
        .values(expires_at=func.clock_timestamp() + LEASE)
    )

    def __init__(self, database: Database, me: Holder, has_died: Callable[[Holder], bool]) -> None:
        super().__init__(database, me)
        self._has_died = has_died
        self.epoch = 0
        self._released = threading.Event()
        self._last_attempt: float | None = None
        self._no_takeover_until = 0.0

    def acquire(self, courtesy: float = 0) -> bool:
        self._last_attempt = self._last_attempt or time.monotonic()
        with self.database.write() as conn:
            epoch, self.incumbent = self._read_leader(conn)
            now = time.monotonic()
            if now - self._last_attempt > _LONGEST_GAP_SECONDS:
                self._no_takeover_until = now + LEASE.total_seconds()
            self._last_attempt = now
            if not self._take(conn, epoch, courtesy):
                return False
        self.epoch, self._last_attempt = epoch + 1, None
        self._released = threading.Event()
        threading.Thread(target=self._renew, args=(self._released,), daemon=True).start()
        return True

    def _take(self, conn: Connection, epoch: int, courtesy: float) -> bool:
        free = leader.c.epoch == epoch
        incumbent = self.incumbent
        if incumbent and incumbent != self.me and not self._has_died(incumbent):
            # After an outage, the incumbent has one lease period to renew.
            if time.monotonic() < self._no_takeover_until:
                return False
            ends = func.greatest(leader.c.expires_at, func.pg_postmaster_start_time() + LEASE)
            free &= ends < func.clock_timestamp()
            if not conn.scalar(select(exists().where(free))):
                return False
        if self._is_left_to_others(epoch, courtesy):
            return False
        if incumbent and incumbent != self.me:
            # A frozen leader may be inside a pass, whose lock would block this claim.
            conn.execute(
                text(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                    "WHERE application_name = :name AND usename = current_user"
                ),
                {"name": incumbent.holder},
            )
        # These timeouts keep this process, if it waits or freezes here, from blocking the others.
        conn.execute(
            text(
                "SELECT set_config('lock_timeout', '1s', true), "
                "set_config('idle_in_transaction_session_timeout', '2s', true)"
            )
        )
        expires_at = func.clock_timestamp() + LEASE
        claim = {"epoch": epoch + 1, "expires_at": expires_at, "draining": False}
        return bool(
            conn.execute(update(leader).where(free).values(claim | asdict(self.me))).rowcount
        )

    def fence(self, conn: Connection) -> Fenced:
        row = conn.execute(self._FENCE, {"epoch": self.epoch}).first()
        if row is None:
            raise LeadershipLost
        return Fenced(*row)

    def confirm(self, conn: Connection, since: float) -> None:
        for _ in range(_CONFIRMATIONS):  # the reply to a check can be held up too
            if time.monotonic() - since < _PROMPT_REPLY_SECONDS:
                return
            since = time.monotonic()
            with conn.begin():
                self.fence(conn)

    def _renew(self, released: threading.Event) -> None:
        """Renew the lease from a thread, so that no long pass or slow disk costs the lead."""
        mine = {"mine": self.epoch}
        while not released.wait(RENEW_SECONDS / 4):
            with suppress(DBAPIError), self.database.engine.connect() as conn:
                conn.execution_options(isolation_level="AUTOCOMMIT")
                while self.is_stalled or conn.execute(self._RENEW, mine).rowcount:
                    if released.wait(RENEW_SECONDS):
                        break
                return

    def release(self) -> None:
        self._released.set()
        with suppress(DBAPIError), self.database.write() as conn:
            conn.execute(update(leader).where(leader.c.epoch == self.epoch).values(holder=None))


def leadership(database: Database, me: Holder, has_died: Callable[[Holder], bool]) -> Leadership:
    """Return the kind that fits the database. No lease is awaited if its holder `has_died`."""
    return Lease(database, me, has_died) if database.postgres else FileLock(database, me)


def is_led(database: Database, has_died: Callable[[Holder], bool]) -> bool:
    """Return whether a live scheduler leads. This works on every released schema."""
    if database.postgres:
        with database.read() as conn:
            holder = serving(conn)
        return holder is not None and not has_died(holder)
    with database.sibling_path("leader").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def epoch_of(conn: Connection) -> int:
    """Return a number that rises each time that the lead is taken."""
    return int(conn.execute(select(leader.c.epoch)).scalar_one())


def serving(conn: Connection) -> Holder | None:
    """Return the `serve` that is on record as leading. It may have died since."""
    query = select(*leader.c["holder", "role", "host", "pid", "born"]).where(
        leader.c.role == "serve", leader.c.holder.is_not(None)
    )
    if conn.dialect.name == "postgresql":
        query = query.where(leader.c.expires_at > func.clock_timestamp())
    row = conn.execute(query).first()
    return Holder(*row) if row else None
