"""When `@continuous` starts its next run."""

import pytest

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.schedule import ClockSpec, TimetableSpec
from scheduler.rules.schedules import continuous
from scheduler.rules.schedules.schedule import Schedule
from scheduler.rules.schedules.ticks import Cursor
from tests.scheduler.rules.literals import at, times

CLOCK = ClockSpec(TimetableSpec("continuous", "@continuous"))
HEAD = DagSettings("d", start_date=at("06:00"), end_date=at("12:00"), clock=CLOCK)
SCHEDULE = Schedule.of(HEAD, at("00:00"))
RAN = Cursor(at("07:00"), at("07:00"))
REFUSED = continuous.refuse(SCHEDULE, RAN, at("08:00"), "why").cursor


@pytest.mark.parametrize(
    ("cursor", "now", "may_start", "dates", "wake_at"),
    [
        (Cursor(), "05:00", True, "", "06:00"),
        (Cursor(), "07:00", True, "06:00, 06:00, 07:00", None),
        (RAN, "07:00:00.5", True, "", "07:00:01"),
        (RAN, "07:20", True, "07:00, 07:00, 07:20", None),
        (RAN, "07:20", False, "", None),
        (RAN, "12:01", True, "", None),
        (REFUSED, "08:00:30", True, "", "08:01"),
        (REFUSED, "08:01", True, "07:00, 07:00, 08:01", None),
    ],
)
def test_the_next_run(cursor, now, may_start, dates, wake_at):
    step = continuous.advance(SCHEDULE, HEAD, cursor, at(now), may_start=may_start)
    assert [date for tick in step.fire for date in tick.dates] == times(dates)
    assert step.wake_at == at(wake_at)
