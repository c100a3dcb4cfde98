"""Catchup, pauses, limits and edits, for an hourly schedule whose last run was at 06:00."""

import pytest

from scheduler.rules.schedules.ticks import Cursor, advance, rebase, refuse, skip
from tests.scheduler.rules.literals import HOURLY, at, outcome, schedule, times

CURSOR = Cursor(at("06:00"), at("06:00"))


@pytest.mark.parametrize(
    ("catchup", "now", "run_slots", "expected", "wake_at"),
    [
        ("all", "06:59", 9, "", "07:00"),
        ("all", "07:00", 9, "run 07", "08:00"),
        ("all", "09:30", 9, "run 07, run 08, run 09", "10:00"),
        ("all", "09:30", 2, "run 07, run 08", None),
        ("all", "09:30", 0, "", None),
        ("once", "07:00", 9, "run 07", "08:00"),
        ("once", "09:30", 9, "missed 07-08, run 09", "10:00"),
        ("once", "09:30", 0, "missed 07-08", "10:00"),
        ("off", "07:01:00", 9, "run 07", "08:00"),
        ("off", "07:01:01", 9, "missed 07-07", "08:00"),
        ("off", "09:00:30", 9, "missed 07-08, run 09", "10:00"),
        ("off", "09:30", 9, "missed 07-09", "10:00"),
    ],
)
def test_catchup(catchup, now, run_slots, expected, wake_at):
    step = advance(schedule(catchup=catchup), CURSOR, at(now), run_slots, None)
    assert (outcome(step), step.wake_at) == (expected, at(wake_at))


@pytest.mark.parametrize("catchup", ["once", "off"])
@pytest.mark.parametrize(
    ("freed_at", "expected"), [("07:45", "run 07"), ("08:00", "missed 07-07, run 08")]
)
def test_at_the_limit_the_newest_tick_waits(catchup, freed_at, expected):
    hourly = schedule(catchup=catchup)
    waiting = advance(hourly, CURSOR, at("07:00"), 0, None)
    assert outcome(waiting) == ""
    assert outcome(advance(hourly, waiting.cursor, at(freed_at), 1, None)) == expected


@pytest.mark.parametrize(
    ("catchup", "paused_at", "expected"),
    [
        ("all", "06:30", ""),
        ("once", "06:30", "skipped 07-09"),
        ("off", "06:30", "skipped 07-09"),
        ("once", "07:30", "missed 07-07, skipped 08-09"),
    ],
)
def test_a_pause(catchup, paused_at, expected):
    step = advance(schedule(catchup=catchup), CURSOR, at("09:30"), 0, at(paused_at))
    assert outcome(step) == expected


@pytest.mark.parametrize(
    ("catchup", "expected"),
    [("all", "run 07, run 08"), ("once", "missed 07-08"), ("off", "missed 07-08")],
)
def test_only_all_catches_up_after_the_end_date(catchup, expected):
    step = advance(schedule(end="08:00", catchup=catchup), CURSOR, at("09:30"), 9, None)
    assert (outcome(step), step.wake_at) == (expected, None)


def test_skipping_and_refusing_record_one_stretch():
    skipped = skip(schedule(), CURSOR, at("09:30"), "why")
    refused = refuse(schedule(), CURSOR, at("09:30"), "why")
    assert (outcome(skipped), outcome(refused)) == ("skipped 07-09", "refused 07-09")
    assert skipped.dropped[0].ticks == 3
    assert skipped.cursor == refused.cursor == Cursor(at("09:00"), at("09:00"))


@pytest.mark.parametrize(
    ("new", "edited_at", "expected"),
    [  # the data interval of the next run
        (schedule("15,45 * * * *"), "06:30", "06:00, 06:45"),
        (schedule("15,45 * * * *"), "09:30", "06:00, 06:15"),  # it was still catching up
        (schedule(HOURLY, start="01-01"), "06:30", "06:00, 07:00"),
    ],
)
def test_an_edit_applies_from_the_edit(new, edited_at, expected):
    cursor = rebase(schedule(), new, CURSOR, at(edited_at))
    [tick] = advance(new, cursor, at("12:00"), 1, None).fire
    assert [*tick.dates[1:]] == times(expected)
