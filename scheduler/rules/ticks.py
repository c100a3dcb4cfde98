"""Moving a cursor along a schedule: catchup, pauses, limits and edits."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import structs

from scheduler.rules.schedule import INSTANT, Schedule, Tick
from scheduler.rules.states import Outcome

GRACE = timedelta(seconds=60)

LATE = "catchup is not 'all', and the tick passed while the DAG was not being scheduled"
AT_LIMIT = "the DAG was at its limit of active runs, and a newer tick took its place"
PAUSED = "the DAG was paused"


@dataclass(frozen=True, slots=True)
class Cursor:
    settled: datetime | None = None  # every tick through this instant is decided
    last_tick: datetime | None = None
    carry: datetime | None = None  # where the next interval begins, after an edit
    held: datetime | None = None  # a tick that arrived in time and waits for a place


class Stretch(NamedTuple):
    """Consecutive ticks that get no run. `follows` is the tick decided just before them."""

    outcome: Outcome
    reason: str
    first: datetime
    last: datetime
    ticks: int
    follows: datetime | None


@dataclass
class Advance:
    """What to do about the ticks that are due, and where that leaves the cursor."""

    schedule: Schedule
    cursor: Cursor
    fire: list[Tick] = field(default_factory=list)
    dropped: list[Stretch] = field(default_factory=list)
    wake_at: datetime | None = None

    def due(self, through: datetime) -> datetime | None:
        at = self.schedule.next_after(self.cursor.settled)
        return at if at and at <= through else None

    def drop(self, through: datetime, outcome: Outcome, reason: str) -> None:
        if (first := self.due(through)) and (last := self.schedule.latest(through)):
            count = self.schedule.count(first, last)
            self.dropped.append(Stretch(outcome, reason, first, last, count, self.cursor.last_tick))
            self.cursor = Cursor(last, last)

    def take(self, through: datetime, places: int) -> None:
        while len(self.fire) < places and (at := self.due(through)):
            self.fire.append(self.schedule.tick(at, self.cursor.carry))
            self.cursor = Cursor(at, at)


def advance(
    schedule: Schedule, cursor: Cursor, now: datetime, places: int, paused_at: datetime | None
) -> Advance:
    step = Advance(schedule, cursor)
    if schedule.clock.catchup == "all":
        step.take(now, places)
        # While a tick is overdue, only a free place or an unpause can change anything.
        step.wake_at = None if step.due(now) else schedule.next_after(step.cursor.settled)
        return step
    if step.due(now) and (newest := schedule.latest(now)):
        if paused_at is None:
            _keep_recent(step, newest, now, places)
        elif newest > paused_at:
            step.drop(paused_at, Outcome.MISSED, AT_LIMIT if cursor.held else LATE)
            step.drop(now, Outcome.SKIPPED, PAUSED)
    step.wake_at = schedule.next_after(max(now, step.cursor.settled or now))
    return step


def _keep_recent(step: Advance, newest: datetime, now: datetime, places: int) -> None:
    schedule, held = step.schedule, step.cursor.held
    closed = schedule.closes is not None and now > schedule.closes
    keeps_newest = (schedule.clock.catchup == "once" and not closed) or held == newest
    oldest_kept = newest if keeps_newest else now - GRACE
    if schedule.clock.catchup == "once":
        oldest_kept = max(oldest_kept, newest)
    step.drop(oldest_kept - INSTANT, Outcome.MISSED, AT_LIMIT if held else LATE)
    step.take(now, places)
    if step.due(now):
        step.drop(newest - INSTANT, Outcome.MISSED, AT_LIMIT)
        step.cursor = replace(step.cursor, held=newest)


def skip(schedule: Schedule, cursor: Cursor, through: datetime, reason: str) -> Advance:
    step = Advance(schedule, cursor)
    step.drop(through, Outcome.SKIPPED, reason)
    return step


def rebase(old: Schedule | None, new: Schedule | None, cursor: Cursor, edited: datetime) -> Cursor:
    """The cursor for a schedule that replaced `old` at the instant `edited`."""
    if new is None:
        return replace(cursor, held=None)
    same_rule = old is not None and _rule(old) == _rule(new)
    kind = new.clock.timetable.kind
    if kind == "once":
        done = same_rule and cursor.last_tick is not None
        return Cursor(new.anchor, cursor.last_tick) if done else Cursor()
    if old and same_rule and (kind != "every" or old.anchor == new.anchor or not cursor.last_tick):
        return cursor
    pending = old.next_after(cursor.settled) if old else None
    catching_up = pending is not None and pending <= edited
    settled = cursor.settled if catching_up else max(edited, cursor.settled or edited)
    return Cursor(settled, cursor.last_tick, carry=cursor.last_tick)


def _rule(schedule: Schedule) -> object:
    """What decides where ticks fall. Respelling a schedule is no edit."""
    timetable = structs.replace(schedule.clock.timetable, label="")
    return timetable, schedule.zone if timetable.kind == "cron" else None
