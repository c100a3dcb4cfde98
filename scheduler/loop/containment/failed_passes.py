"""Finds which task, run or DAG made a pass fail, so that the pass can go on without it.

An ordinary pass batches its statements and catches nothing. If it fails, it is tried again
carefully: each step writes its own rows, behind a savepoint. A try in which steps fail is rolled
back too, and in the next try the owners of those steps fail, are ended or are set aside.
"""

import errno
import math
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, event
from sqlalchemy.exc import DBAPIError, StatementError

from scheduler.errors import Conflict, UserError
from scheduler.rules.containment import Owner
from scheduler.rules.reasons import as_sentence
from scheduler.rules.requests import AnyRequest
from scheduler.store.containment import owners
from scheduler.store.db import outages
from scheduler.store.db.outages import Cause
from scheduler.store.db.write_buffer import WriteBuffer
from scheduler.store.leadership.late_fence import Renamed

T = TypeVar("T")

# Each failure costs a rebuild, so a trigger or a DAG that fails this many passes is set aside.
MAX_FAILED_PASSES, WITHIN = 10, timedelta(minutes=10)
# A step that times out is blamed only once it has done so this often, and the pass this long.
MAX_TIMEOUTS, BLAME_TIMEOUTS_AFTER_SECONDS = 3, 10.0
# After a failure that no single step repeats, as of a batch that is too large.
STAY_CAREFUL = timedelta(minutes=1)
# A request that has failed a pass is refused untried for this long, if it is sent again.
REFUSE_REPEATS = timedelta(seconds=30)
# Past this many tries of one pass, a failure sets its whole DAG aside.
MAX_TRIES = 30
MAX_REASON = 300

_PAUSE_SECONDS = 0.1
_MACHINE_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN, errno.ENOSPC)


class TryAgain(BaseException):
    """Raised to roll the pass back, and try it again on rebuilt memory."""


class _Abandoned(BaseException):
    """Raised to end a careful try at once. No step catches it."""

    def __init__(self, outage: DBAPIError | None = None) -> None:
        self.outage = outage


class Fault(NamedTuple):
    """Why a step failed."""

    reason: str  # a sentence, which any database can store
    trace: str


class _Blame(NamedTuple):
    fault: Fault
    can_fail: bool  # the step has a way to fail its owner, which has not been tried


def _fault_of(doing: str, error: BaseException) -> Fault:
    """Describe the error of a step, without the values that its statement held."""
    # SQLAlchemy's own text quotes the statement's parameters.
    cause = error.orig if isinstance(error, StatementError) and error.orig else error
    said = str(cause).strip().partition("\n")[0][:MAX_REASON]
    if isinstance(error, DBAPIError):
        said = f"the database said: {said}"
    elif not isinstance(error, UserError):
        said = f"{type(cause).__name__}: {said}" if said else type(cause).__name__
    said = said.encode("ascii", "backslashreplace").decode().replace("\0", r"\x00")
    trace = "".join(traceback.format_tb(error.__traceback__, limit=-20))
    return Fault(f"The scheduler failed while {doing}: {said}", trace.rstrip())


def as_refusal(reason: str) -> str:
    """Reword a fault's reason for the person or task that asked for the step."""
    return f"The scheduler could not do that: {reason.partition(': ')[2]}"


def _cause(error: Exception) -> Cause:
    if isinstance(error, DBAPIError):
        return outages.cause_of(error)
    if isinstance(error, MemoryError):
        return Cause.EITHER
    is_machine = isinstance(error, OSError) and error.errno in _MACHINE_ERRORS
    return Cause.OUTAGE if is_machine else Cause.STATEMENT


class FailedRequests:
    """The requests that have failed a pass lately, so that repeating one costs no rebuild."""

    def __init__(self) -> None:
        self._recent: list[tuple[datetime, AnyRequest, str]] = []

    def add(self, request: AnyRequest, refusal: str, now: datetime) -> None:
        """Remember a request that has failed a pass, with the refusal that it was given."""
        self._recent.append((now, request, refusal))

    def refuse_repeat(self, request: AnyRequest, now: datetime) -> None:
        """Raise `UserError` if an equal request has failed a pass within `REFUSE_REPEATS`."""
        self._recent = [each for each in self._recent if each[0] <= now < each[0] + REFUSE_REPEATS]
        for at, failed, refusal in self._recent:
            if failed == request:
                seconds = math.ceil((at + REFUSE_REPEATS - now).total_seconds())
                raise UserError(f"{as_sentence(refusal)} It can be tried again in {seconds} s.")


class Containment:
    """Tries each pass until it commits, and remembers who has failed passes lately."""

    def __init__(self) -> None:
        self._failed_passes: defaultdict[Owner, list[datetime]] = defaultdict(list)
        self._careful_until: datetime | None = None
        self.failed_requests = FailedRequests()

    def run(self, now: Callable[[], datetime], try_pass: Callable[["Faults"], T]) -> T:
        """Call `try_pass` until it no longer raises `TryAgain`, and return its result."""
        faults = Faults(now, self)
        while True:
            try:
                result = try_pass(faults)
            except TryAgain:
                continue
            if faults.has_failed and not faults.is_explained:
                self._careful_until = faults.now + STAY_CAREFUL
            return result

    def is_careful(self, now: datetime) -> bool:
        """Return whether every pass is careful for now, after a failure that no step repeated."""
        until = self._careful_until
        return until is not None and until - STAY_CAREFUL <= now < until

    def fails_too_often(self, owner: Owner, now: datetime) -> bool:
        """Count a failed pass. Return whether that reaches the limit, which resets the count."""
        times = [at for at in self._failed_passes.pop(owner, ()) if now - at < WITHIN] + [now]
        if len(times) < MAX_FAILED_PASSES:
            self._failed_passes[owner] = times
        return len(times) >= MAX_FAILED_PASSES


class Faults:
    """What the tries of one pass have found out, and what the next try is to do about it."""

    def __init__(self, now: Callable[[], datetime], containment: Containment) -> None:
        self._clock, self._containment = now, containment
        self.failed_requests = containment.failed_requests
        self._now: datetime | None = None
        self.has_failed = False
        self.to_fail: dict[Owner, Fault] = {}  # by their steps, in the ordinary way
        self.to_end: dict[Owner, Fault] = {}  # runs and callbacks, without loading them
        self.to_set_aside: dict[Owner, Fault] = {}
        self.cleanups: dict[int, AnyRequest] = {}  # to be granted before the rebuild, by id
        self.refused_cleanups: dict[int, Conflict] = {}  # by the last rebuild
        self.has_reloaded = False  # a try was given up for an edit to something set aside
        self.was_renamed = False  # a DAG was, so the leader has dropped its memory
        self._tries = 0
        self._counted: set[Owner] = set()
        self._timeouts: Counter[Owner] = Counter()
        self._slow_since: float | None = None

    @property
    def now(self) -> datetime:
        """The instant of the first try. Every try uses it, and so makes the same decisions."""
        self._now = self._now or self._clock()
        return self._now

    @property
    def needs_care(self) -> bool:
        """Whether the next try is to be a careful one. Asking does not fix the pass's instant."""
        return self.has_failed or self._containment.is_careful(self._now or self._clock())

    @property
    def is_explained(self) -> bool:
        """Whether some owner has been blamed, or some cleanup asked for."""
        return bool(self.to_fail or self.to_end or self.to_set_aside or self.cleanups)

    def clean_up_first(self, cleanups: dict[int, AnyRequest]) -> None:
        """Start the pass again with these cleanups, which may remove what has been blamed."""
        self.cleanups |= cleanups
        self.to_fail, self.to_end, self.to_set_aside = {}, {}, {}
        raise TryAgain

    @contextmanager
    def trying(
        self, conn: Connection, changes: WriteBuffer, aside: set[Owner]
    ) -> Iterator["CarefulTry | None"]:
        """Wrap one try, up to its commit. `aside` is what the leader knows to be set aside."""
        if not self.needs_care:
            try:
                yield None
            except Renamed:
                self.was_renamed = True
                raise TryAgain from None
            except Exception as error:
                if _cause(error) == Cause.OUTAGE:
                    raise
                self.has_failed = True
                raise TryAgain from None
            return
        careful = CarefulTry(self, conn, changes)
        try:
            with careful.counting_statements():
                yield careful
        except _Abandoned as abandoned:
            if abandoned.outage:
                raise abandoned.outage from None
        except Exception as error:
            # Memory cannot be trusted after a step has failed, so later errors prove nothing.
            if _cause(error) == Cause.OUTAGE or (self.has_failed and careful.error is None):
                raise
            careful.error = careful.error or error
        if careful.error:
            self.has_failed = True
            if careful.blamed and not self._escalate(careful.blamed, aside):
                raise careful.error
            raise TryAgain

    def count_timeout(self, owner: Owner) -> bool:
        """Count a step that has timed out, and return whether its owner is now to blame."""
        self._timeouts[owner] += 1
        self._slow_since = self._slow_since or time.monotonic()
        if time.monotonic() - self._slow_since < BLAME_TIMEOUTS_AFTER_SECONDS:
            time.sleep(_PAUSE_SECONDS)
            raise _Abandoned
        return self._timeouts[owner] >= MAX_TIMEOUTS

    def _escalate(self, blamed: dict[Owner, _Blame], aside: set[Owner]) -> bool:
        """Move each owner on from failed to ended to set aside. Return whether any could move."""
        self._tries += 1
        ended, aside = set(self.to_end), aside | self.to_set_aside.keys()
        before = len(self.to_fail), len(self.to_end), len(self.to_set_aside)
        for owner, (fault, can_fail) in blamed.items():
            if can_fail:
                self.to_fail[owner] = fault
            if owner.kind in ("request", "report"):
                continue
            if not can_fail:
                self._give_up(owner.whole, self.to_fail.get(owner, fault), ended, aside)
            if self._tries > MAX_TRIES:
                self._give_up(owner.dag, fault, ended, aside)
            self._count(owner, fault, aside)
        return before != (len(self.to_fail), len(self.to_end), len(self.to_set_aside))

    def _give_up(self, whole: Owner, fault: Fault, ended: set[Owner], aside: set[Owner]) -> None:
        """End a run or a callback. If that has been tried, set aside the next larger owner."""
        if whole.kind in ("run", "callback") and whole not in ended:
            self.to_end.setdefault(whole, fault)
            return
        fault = self.to_end.get(whole, fault)
        larger = (whole,) if whole.kind == "definition" else (whole, whole.dag, whole.definition)
        if chosen := next((each for each in larger if each not in aside), None):
            self.to_set_aside.setdefault(chosen, fault)
        if whole.kind == "run" and whole.dag not in aside:  # its next runs would fare no better
            self.to_set_aside.setdefault(whole.dag, fault)

    def _count(self, owner: Owner, fault: Fault, aside: set[Owner]) -> None:
        """Count the failed pass against the owner's trigger or DAG, which too many set aside."""
        if owner.kind in ("trigger", "backfill", "dag", "definition"):
            return  # it is set aside, so it will not fail again
        source = owner.whole if owner.kind == "firing" else owner.dag
        if source in self._counted or not source.dag_id:
            return
        self._counted.add(source)
        if self._containment.fails_too_often(source, self.now):
            minutes = WITHIN // timedelta(minutes=1)
            often = f"It has failed {MAX_FAILED_PASSES} passes in {minutes} minutes."
            fault = fault._replace(reason=f"{often} {fault.reason}")
            if source not in aside:
                self.to_set_aside.setdefault(source, fault)
            elif owner.whole.kind == "run":
                self.to_end.setdefault(owner.whole, fault)


class CarefulTry:
    """A try in which each step writes its rows alone, so that a failure has one owner."""

    def __init__(self, faults: Faults, conn: Connection, changes: WriteBuffer) -> None:
        self._faults, self._conn, self._changes = faults, conn, changes
        self.error: Exception | None = None  # the first; this try will be rolled back
        self.blamed: dict[Owner, _Blame] = {}
        self.failed: dict[Owner, Fault] = {}  # those that it has failed, as `to_fail` asks
        self._doing = ""  # what the first step to fail was doing
        self._has_executed = False  # anything, since the savepoint
        outages.expose_lock_waits(conn)
        self.stored = owners.stored_before(conn)
        conn.exec_driver_sql("SAVEPOINT step")

    @contextmanager
    def counting_statements(self) -> Iterator[None]:
        """Note whether a step executes a statement. Most do not, and need no new savepoint."""

        def note(*_: object) -> None:
            self._has_executed = True

        event.listen(self._conn, "before_cursor_execute", note)
        try:
            yield
        finally:
            event.remove(self._conn, "before_cursor_execute", note)

    def step(
        self, doing: str, owner: Owner, do: Callable[[], T], fail: Callable[[str], T] | None
    ) -> T | None:
        """Run one step behind a savepoint. If it fails, blame its owner and return None."""
        if owner in self.blamed:
            return None
        fault = self._faults.to_fail.get(owner) if fail else None
        self._save()
        try:
            result = fail(fault.reason) if fail and fault else do()
            self._changes.flush(self._conn)
        except Exception as error:
            if (cause := _cause(error)) == Cause.OUTAGE:
                raise
            self._blame(doing, owner, error, cause, can_fail=bool(fail and not fault))
            return None
        if fault:
            self.failed[owner] = fault
        return result

    def read(self, load: Callable[[], T]) -> T | None:
        """Return what `load` reads, or None if it fails. It must change nothing."""
        self._save()
        try:
            return load()
        except Exception as error:
            if _cause(error) == Cause.OUTAGE:
                raise
            self._roll_back()
            return None

    def end_if_failed(self) -> None:
        """Call this before doing anything that a rollback does not undo."""
        if self.error:
            raise _Abandoned

    def _blame(
        self, doing: str, owner: Owner, error: Exception, cause: Cause, *, can_fail: bool
    ) -> None:
        self.error, self._doing = self.error or error, self._doing or doing
        # Steps of one kind are independent, so one try finds all that fail. Any other step may
        # have failed only because of the first.
        is_blamed = doing == self._doing
        if is_blamed and cause == Cause.EITHER:
            self._roll_back()
            self._check_writes()
            is_blamed = self._faults.count_timeout(owner)
        if is_blamed:
            self.blamed[owner] = _Blame(_fault_of(doing, error), can_fail)
        self._roll_back()

    def _check_writes(self) -> None:
        try:
            outages.check_writes(self._conn)
        except DBAPIError as error:
            raise _Abandoned(error) from None

    def _save(self) -> None:
        self._changes.flush(self._conn)
        if self._has_executed:
            self._conn.exec_driver_sql("RELEASE SAVEPOINT step")
            self._conn.exec_driver_sql("SAVEPOINT step")
            self._has_executed = False

    def _roll_back(self) -> None:
        self._changes.clear()
        try:
            self._conn.exec_driver_sql("ROLLBACK TO SAVEPOINT step")
        except DBAPIError as error:
            # SQLite answers some errors by rolling back the whole transaction.
            raise _Abandoned(None if self.blamed else error) from None
        self._has_executed = False
