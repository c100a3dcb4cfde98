"""The schedule `@continuous`: each run starts when the last has ended.

Its cursor's `last_tick` is when the last run started, and `held` is when one was last refused.
"""

from datetime import datetime, timedelta

from dag_parser.spec.dag import DagSettings
from scheduler.rules.schedules.schedule import RunDates, Schedule, Tick
from scheduler.rules.schedules.ticks import Cursor, CursorAdvance, DroppedTicks
from scheduler.rules.states import Outcome

# Without these, a DAG that ends at once or may not run would keep the scheduler busy.
BETWEEN_STARTS = timedelta(seconds=1)
AFTER_REFUSAL = timedelta(minutes=1)


def is_continuous(schedule: Schedule) -> bool:
    """Return whether the schedule is `@continuous`."""
    return schedule.clock.timetable.kind == "continuous"


def advance(
    schedule: Schedule, head: DagSettings, cursor: Cursor, now: datetime, *, may_start: bool
) -> CursorAdvance:
    """Decide whether a run starts now. Its data interval begins where the last one's ended."""
    step, opens = CursorAdvance(schedule, cursor), schedule.anchor
    earliest = max(
        opens,
        cursor.last_tick + BETWEEN_STARTS if cursor.last_tick else opens,
        cursor.held + AFTER_REFUSAL if cursor.held else opens,
    )
    if not may_start or (head.end_date and max(now, earliest) > head.end_date):
        return step
    if now < earliest:
        step.wake_at = earliest
    else:
        start = max(opens, cursor.last_tick or opens)
        step.fire, step.cursor = [Tick(now, RunDates(start, start, now))], Cursor(now, now)
    return step


def refuse(schedule: Schedule, cursor: Cursor, now: datetime, reason: str) -> CursorAdvance:
    """Record a refused run. The next one that is allowed covers the time of this one too."""
    step = CursorAdvance(
        schedule, Cursor(now, cursor.last_tick, held=now), wake_at=now + AFTER_REFUSAL
    )
    step.dropped = [DroppedTicks(Outcome.REFUSED, reason, now, now, 1, cursor.held)]
    return step
