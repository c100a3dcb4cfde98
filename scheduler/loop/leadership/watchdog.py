"""Notices that the leader's loop has stalled, logs where, and gives up the lease."""

import faulthandler
import logging
import os
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from types import FrameType
from typing import TYPE_CHECKING

from sqlalchemy.exc import SQLAlchemyError

from scheduler.executors.supervisor.process_identity import has_died
from scheduler.executors.supervisor.protocol import HOST
from scheduler.store.db.database import Database
from scheduler.store.leadership import stalls
from scheduler.store.leadership.election import Leadership
from scheduler.store.leadership.stalls import Status

if TYPE_CHECKING:
    from scheduler.loop.leadership.shutdown import ShutdownSignals
    from scheduler.loop.leadership.term import LeaderTerm

log = logging.getLogger("dagbeat")

STALL_SECONDS = 30.0
_LONGEST_PAUSE_SECONDS = 3.0
_ANSWER_SECONDS = 2.0  # a database that takes longer to answer another connection is away
_STATEMENT_LENGTH = 200
_DRIVERS = ("sqlalchemy", "psycopg")


def stalled_here(database: Database, home: Path) -> list[Status]:
    """Return the processes on this host that have stalled while they led."""
    stalled = (status for status in stalls.read_all(database, home) if status.stall())
    return [s for s in stalled if s.leader.host == HOST and not has_died(s.leader)]


class Watchdog:
    """Watches, from a thread, the term that runs in the thread which creates it.

    The term has stalled once it has worked for `timeout` seconds without going back to sleep.
    """

    def __init__(
        self,
        term: "LeaderTerm",
        lead: Leadership,
        signals: "ShutdownSignals",
        home: Path,
        timeout: float = STALL_SECONDS,
    ) -> None:
        self._term, self._lead, self._signals, self._home = term, lead, signals, home
        self._database, self._timeout = lead.database, timeout
        self._watched = threading.get_ident()
        self._closed = threading.Event()
        self._stalled_since: float | None = None
        self._doing: str | None = None
        self._excused_until = 0.0  # time before this was lost to an outage or a rename
        self._answer: SimpleQueue[list[int] | None] | None = None  # that is still to come

    @contextmanager
    def running(self) -> Iterator[None]:
        """Watch the term for as long as the block lasts."""
        for left in stalls.read_all(self._database, self._home):
            if has_died(left.leader):
                stalls.remove(self._database, self._home, left.leader)
        self._report()
        thread = threading.Thread(target=self._run, name="watchdog", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._closed.set()
            thread.join()
            faulthandler.cancel_dump_traceback_later()
            self._lead.is_stalled = False
            stalls.remove(self._database, self._home, self._lead.me)

    def _run(self) -> None:
        while not self._closed.wait(min(self._timeout / 10, _LONGEST_PAUSE_SECONDS)):
            since = self._term.busy_since
            if self._stalled_since not in (None, since):
                self._stalled_since = self._doing = None
                self._report()
                log.info("The scheduler is no longer stalled.")
            if self._doing and self._signals.count > 1:
                log.error("Exiting. Running tasks go on, for a new scheduler to adopt.")
                stalls.remove(self._database, self._home, self._lead.me)
                os._exit(1)
            is_overdue = time.monotonic() > max(since or 0, self._excused_until) + self._timeout
            if since and is_overdue and not self._doing:
                self._examine(since)
            self._report()

    def _report(self) -> None:
        """Write the status file. If this thread stalls too, that expires and stacks are logged."""
        self._lead.is_stalled = self._doing is not None
        timeouts = self._timeout + _ANSWER_SECONDS
        faulthandler.dump_traceback_later(timeouts, file=2)
        status = Status(self._lead.me, time.monotonic() + timeouts, self._doing)
        stalls.write(self._database, self._home, status)

    def _examine(self, since: float) -> None:
        """Find out what the stalled pass is doing, and report it unless its wait is excused."""
        top = sys._current_frames()[self._watched]
        frames = [frame for frame, _ in traceback.walk_stack(top)]
        stack = traceback.format_stack(top)
        doing = f"it is {_current_step(frames)}in {_location(frames)}"
        if statement := _statement(frames):
            doing += f", at the statement {statement}"
        if self._database.postgres and any(_module(f).startswith(_DRIVERS) for f in frames):
            if (blockers := self._blockers()) is None:
                self._excused_until = time.monotonic()
                return
            if blockers:
                doing += f", behind a lock of Postgres process {', '.join(map(str, blockers))}"
        if self._term.busy_since != since:
            return
        self._stalled_since, self._doing = since, doing
        self._report()  # first, since the log may be what it is stuck on, as a pipe that is full
        log.error(
            "The scheduler has stalled for %.0f s: %s. %s\n%s",
            time.monotonic() - since,
            doing,
            "A standby may take over." if self._database.postgres else "It keeps the lead.",
            "".join(stack).rstrip(),
        )

    def _blockers(self) -> list[int] | None:
        """Return the Postgres processes that block the pass, or None if its wait is excused.

        It is if the database is away or a DAG is being renamed, which a standby would wait for too.
        Another thread asks, since the database may never answer.
        """

        def ask(answer: SimpleQueue[list[int] | None]) -> None:
            found = None
            with suppress(SQLAlchemyError):
                pids = stalls.blockers(self._database)
                if pids and stalls.is_renaming(self._database, pids, self._timeout):
                    log.info("The scheduler waits for an ingest that is renaming a DAG.")
                else:
                    found = pids
            answer.put(found)

        if self._answer and self._answer.empty():
            return None
        self._answer = SimpleQueue()
        threading.Thread(target=ask, args=(self._answer,), daemon=True).start()
        try:
            blockers = self._answer.get(timeout=_ANSWER_SECONDS)
        except Empty:
            return None
        self._answer = None
        return blockers


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _current_step(frames: list[FrameType]) -> str:
    """Return what the pass's current step does and for whom, with a trailing comma, or nothing."""
    for frame in frames:
        if frame.f_code.co_qualname == "Transaction.step":
            with suppress(Exception):  # the pass's thread may be changing what this reads
                names = frame.f_locals
                owner = names["self"].owner_of(names["subject"])
                return f"{names['doing']} ({owner.dag_id or 'no DAG'}: {owner.in_words}), "
    return ""


def _location(frames: list[FrameType]) -> str:
    """Return the innermost three of the scheduler's own functions."""
    named = (frame for frame in frames if frame.f_code.co_name.isidentifier())
    own = [frame for frame in named if _module(frame).startswith("scheduler.")][:3]
    names = (f"{_module(f).rpartition('.')[2]}.{f.f_code.co_name}" for f in reversed(own))
    return " > ".join(names)


def _statement(frames: list[FrameType]) -> str | None:
    """Return the SQL that the driver is executing, without its parameters, which may be secret."""
    for frame in frames:
        if _module(frame).startswith(_DRIVERS) and frame.f_code.co_name.startswith("do_"):
            sql = frame.f_locals.get("statement") or frame.f_code.co_name.removeprefix("do_")
            return repr(" ".join(str(sql).split())[:_STATEMENT_LENGTH])
    return None
