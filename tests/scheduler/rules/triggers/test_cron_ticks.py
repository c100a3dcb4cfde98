"""The ticks of an hourly `Cron` trigger that was made at 06:30."""

import pytest

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.triggers import CronSpec
from scheduler.rules.schedules.ticks import Cursor
from scheduler.rules.triggers import cron_ticks
from tests.scheduler.rules.literals import at, clock, outcome

HEAD = DagSettings("d", start_date=at("01-01"), timezone="Asia/Kolkata")


@pytest.mark.parametrize(
    ("catchup", "most", "now", "expected"),
    [
        ("off", 100, "07:00", "run 07"),
        ("off", 100, "09:00:30", "missed 07-08, run 09"),
        ("off", 100, "07:30", "missed 07-07"),
        ("once", 100, "09:30", "missed 07-08, run 09"),
        ("all", 100, "09:30", "run 07, run 08, run 09"),
        ("all", 2, "09:30", "missed 07-07, run 08, run 09"),
    ],
)
def test_catchup(catchup, most, now, expected):
    hourly = clock(catchup=catchup)
    spec = CronSpec(overlap="skip", clock=hourly, timezone="UTC", max_catchup_runs=most)
    schedule = cron_ticks.schedule_of(spec, HEAD, at("06:30"))
    step = cron_ticks.advance(spec, schedule, Cursor(), at(now), None)
    assert outcome(step) == expected


@pytest.mark.parametrize(("zone", "first"), [("UTC", "07:00"), (None, "06:30")])
def test_the_zone_is_the_dags_unless_one_is_given(zone, first):
    spec = CronSpec(overlap="skip", clock=clock(), timezone=zone)
    assert cron_ticks.schedule_of(spec, HEAD, at("06:30")).next_after(None) == at(first)
