"""Decides the ticks that are due, and moves a cursor over them: catchup, pauses and edits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import structs

from scheduler.rules.schedules.dataset_waits import Arrival, DatasetWait, decide_wait
from scheduler.rules.schedules.schedule import MICROSECOND, Schedule, Tick
from scheduler.rules.states import Outcome

GRACE = timedelta(seconds=60)

LATE = "catchup is not 'all', and the tick passed while the DAG was not being scheduled"
AT_LIMIT = "the DAG was at its limit of active runs, and a newer tick took its place"
PAUSED = "the DAG was paused"
SKIPPED_BY = "skipped by "  # a person, whose name follows
RAN_OUT = (
    "the stored ticks of its timetable have run out, so nothing runs from this one on until the "
    "DAG's file is loaded again: run `dagbeat ingest --reparse all`, and mind its warnings"
)


@dataclass(frozen=True, slots=True)
class Cursor:
    """How far a clock has got."""

    settled: datetime | None = None  # every tick through this instant is decided
    last_tick: datetime | None = None
    carry: datetime | None = None  # where the next interval begins, after an edit
    held: datetime | None = None  # a tick that arrived in time and waits for a run slot


class DroppedTicks(NamedTuple):
    """Consecutive ticks that get no run. `follows` is the tick decided just before them."""

    outcome: Outcome
    reason: str
    first: datetime
    last: datetime
    ticks: int
    follows: datetime | None


@dataclass
class CursorAdvance:
    """What to do about the ticks that are due, and where that leaves the cursor."""

    schedule: Schedule
    cursor: Cursor
    fire: list[Tick] = field(default_factory=list)
    dropped: list[DroppedTicks] = field(default_factory=list)
    wake_at: datetime | None = None
    # For a clock that waits for data.
    arrivals: list[Arrival] = field(default_factory=list)
    awaited: dict[datetime, DatasetWait] = field(default_factory=dict)  # of each tick in `fire`
    spent: set[int] = field(default_factory=set)  # events whose tick is now decided
    waits_until: datetime | None = None

    def due(self, through: datetime) -> datetime | None:
        """Return the first undecided tick, if it is not later than `through`."""
        at = self.schedule.next_after(self.cursor.settled)
        return at if at and at <= through else None

    def drop(self, through: datetime, outcome: Outcome, reason: str) -> None:
        """Give no run to the undecided ticks through an instant."""
        if (first := self.due(through)) and (last := self.schedule.latest(through)):
            count = self.schedule.count(first, last)
            # A line of history holds the ticks of one schedule, so none goes on past an edit.
            follows = None if self.cursor.carry else self.cursor.last_tick
            self.dropped.append(DroppedTicks(outcome, reason, first, last, count, follows))
            self.cursor = Cursor(last, last)

    def take(self, through: datetime, run_slots: int, now: datetime) -> None:
        """Fire the undecided ticks in order, until the run slots are used or one waits for data."""
        while len(self.fire) < run_slots and not self.waits_until and (at := self.due(through)):
            if self.schedule.clock.wait is None or self._has_waited(at, through, now):
                self.fire.append(self.schedule.tick(at, self.cursor.carry))
                self.cursor = Cursor(at, at)

    def _has_waited(self, at: datetime, through: datetime, now: datetime) -> bool:
        awaited = decide_wait(self.schedule, at, self.arrivals, now)
        if awaited.verdict == "wait":
            self.waits_until = awaited.until
            return False
        own = set(awaited.event_ids)
        fresh = {each.event_id for each in self.arrivals if not each.spent}
        self.spent |= own & fresh
        if awaited.verdict == "run":
            self.awaited[at] = awaited
            self.arrivals = [each for each in self.arrivals if each.event_id not in own]
            return True
        last = at
        if not own & fresh:  # so too for every tick that timed out before the next event
            quiet = min([now, *(each.at - MICROSECOND for each in self.arrivals if not each.spent)])
            last = max(at, min(through, self.schedule.decided_through(quiet)))
        self.arrivals = [a._replace(spent=a.spent or a.event_id in own) for a in self.arrivals]
        self.drop(last, Outcome.SKIPPED, f"its wait timed out without {', '.join(awaited.missing)}")
        return False

    def wake_for_next(self, after: datetime | None, now: datetime) -> None:
        """Set `wake_at` for the first tick after `after`, or record that stored ticks ran out."""
        schedule, settled = self.schedule, self.cursor.settled
        if at := schedule.next_after(after):
            self.wake_at = self.waits_until or schedule.starts_at(at)
            return
        self.wake_at, lost = self.waits_until, schedule.runs_out_at
        if (
            lost is None
            or schedule.next_after(settled)
            or (settled and settled >= lost - MICROSECOND)
        ):
            return
        if lost > now:
            self.wake_at = lost
        else:
            self.dropped.append(DroppedTicks(Outcome.MISSED, RAN_OUT, lost, lost, 1, None))
            # Said once, and the tick is still ahead of the cursor when more are stored.
            self.cursor = replace(self.cursor, settled=lost - MICROSECOND)


def advance(
    schedule: Schedule,
    cursor: Cursor,
    now: datetime,
    run_slots: int,
    paused_at: datetime | None,
    arrivals: Sequence[Arrival] = (),
    *,
    was_busy: bool = False,
) -> CursorAdvance:
    """Decide the due ticks. `was_busy` says that they came due during a pass, so are only late."""
    step, through = (
        CursorAdvance(schedule, cursor, arrivals=[*arrivals]),
        schedule.started_through(now),
    )
    if (first := schedule.next_after(cursor.settled)) and first > through:
        step.wake_at = schedule.starts_at(first)
        return step
    if schedule.clock.catchup == "all":
        step.take(through, run_slots, now)
        # While a tick is overdue, only a free run slot or an unpause can change anything.
        if step.waits_until or not step.due(through):
            step.wake_for_next(step.cursor.settled, now)
        return step
    if step.due(through) and (newest := schedule.latest(through)):
        if paused_at is None:
            _keep_recent(step, newest, now, run_slots, was_busy)
        elif newest > (before_pause := schedule.decided_through(paused_at)):
            step.drop(before_pause, Outcome.MISSED, AT_LIMIT if cursor.held else LATE)
            step.drop(schedule.decided_through(now), Outcome.SKIPPED, PAUSED)
            if waiting := step.due(through):  # an unpause could still run it, until its wait ends
                step.wake_at = schedule.decided_by(waiting)
                return step
    step.wake_for_next(max(through, step.cursor.settled or through), now)
    return step


def _keep_recent(
    step: CursorAdvance, newest: datetime, now: datetime, run_slots: int, was_busy: bool
) -> None:
    schedule, held = step.schedule, step.cursor.held
    closed = schedule.closes is not None and now > schedule.closes
    keeps_newest = (schedule.clock.catchup == "once" and not closed) or held == newest
    too_old = schedule.decided_through(now - GRACE - MICROSECOND)
    if keeps_newest:
        too_old = min(too_old, newest - MICROSECOND)
    # A tick whose wait the newest has just ended still gets its verdict.
    if (keeps_newest or schedule.clock.catchup == "once") and not schedule.clock.wait:
        superseded = newest - MICROSECOND
        if was_busy and run_slots > 1:
            superseded = min(superseded, held or too_old)
        too_old = max(too_old, superseded)
    step.drop(too_old, Outcome.MISSED, AT_LIMIT if held else LATE)
    step.take(newest, run_slots, now)
    if step.due(newest) and not step.waits_until:
        step.drop(newest - MICROSECOND, Outcome.MISSED, AT_LIMIT)
        step.cursor = replace(step.cursor, held=newest)


def skip(schedule: Schedule, cursor: Cursor, through: datetime, reason: str) -> CursorAdvance:
    """Skip the undecided ticks through an instant."""
    step = CursorAdvance(schedule, cursor)
    step.drop(through, Outcome.SKIPPED, reason)
    return step


def refuse(schedule: Schedule, cursor: Cursor, now: datetime, reason: str) -> CursorAdvance:
    """Refuse every tick that is due, all at once, since there may be years of them."""
    step, through = CursorAdvance(schedule, cursor), schedule.started_through(now)
    step.drop(through, Outcome.REFUSED, reason)
    step.wake_for_next(through, now)
    return step


def rebase(old: Schedule | None, new: Schedule | None, cursor: Cursor, edited: datetime) -> Cursor:
    """Return the cursor for a schedule that replaced `old` at the instant `edited`."""
    if new is None:
        return replace(cursor, held=None)
    same_rule = old is not None and _rule(old) == _rule(new)
    if old and old.expanded and new.expanded:
        same_rule = same_rule and new.expanded.continues(old.expanded)
    kind = new.clock.timetable.kind
    if kind == "once":
        done = same_rule and cursor.last_tick is not None
        return Cursor(new.anchor, cursor.last_tick) if done else Cursor()
    if old and same_rule and (kind != "every" or old.anchor == new.anchor or not cursor.last_tick):
        return cursor
    pending = old.next_after(cursor.settled) if old else None
    catching_up = pending is not None and pending <= edited
    settled = cursor.settled if catching_up else max(edited, cursor.settled or edited)
    if old and pending and pending <= edited < old.decided_by(pending):
        settled = pending - MICROSECOND  # it was only delayed, so nothing before it is owed
    return Cursor(settled, cursor.last_tick, carry=cursor.last_tick)


def _rule(schedule: Schedule) -> object:
    """Return what decides where ticks fall, so that a mere respelling counts as no edit."""
    timetable = structs.replace(schedule.clock.timetable, label="", covers=None, expansion=None)
    by_wall_clock = (
        timetable.kind in ("cron", "business_day")
        or timetable.calendars
        or timetable.excluded
        or any(each.tzinfo is None for each in timetable.dates)
    )
    return timetable, schedule.zone if by_wall_clock else None
