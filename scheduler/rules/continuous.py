"""The schedule `@continuous`: each run starts when the last has ended.

Its cursor's `last_tick` is when the last run started, and `held` is when one was last refused.
"""

from datetime import datetime, timedelta

from dag_parser.spec.dag import DagHead
from scheduler.rules.schedule import Dates, Schedule, Tick
from scheduler.rules.states import Outcome
from scheduler.rules.ticks import Advance, Cursor, Stretch

# Without these, a DAG that ends at once or may not run would keep the scheduler busy.
BETWEEN_STARTS = timedelta(seconds=1)
AFTER_REFUSAL = timedelta(minutes=1)


def is_continuous(schedule: Schedule) -> bool:
    return schedule.clock.timetable.kind == "continuous"


def advance(
    schedule: Schedule, head: DagHead, cursor: Cursor, now: datetime, *, may_start: bool
) -> Advance:
    """A run's data interval reaches from the end of the last one's to its own start."""
    step, opens = Advance(schedule, cursor), schedule.anchor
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
        step.fire, step.cursor = [Tick(now, Dates(start, start, now))], Cursor(now, now)
    return step


def refuse(schedule: Schedule, cursor: Cursor, now: datetime, reason: str) -> Advance:
    """The next run that is allowed covers the time of those that were refused."""
    step = Advance(schedule, Cursor(now, cursor.last_tick, held=now), wake_at=now + AFTER_REFUSAL)
    step.dropped = [Stretch(Outcome.REFUSED, reason, now, now, 1, cursor.held)]
    return step
