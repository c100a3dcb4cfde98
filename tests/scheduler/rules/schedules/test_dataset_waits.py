"""The tick of 09:00 waits for the datasets `a` and `b`."""

import pytest

from dag_parser.spec.datasets import DatasetConditionSpec
from dag_parser.spec.schedule import DataWait
from scheduler.rules.schedules.dataset_waits import Arrival, current_wait, decide_wait
from tests.scheduler.rules.literals import at, schedule


def hourly(minutes=30, on_timeout="skip", **options):
    wait = DataWait(DatasetConditionSpec("all", ("a", "b")), minutes * 60, on_timeout)
    return schedule(wait=wait, **options)


def arrivals(text):
    """A capital is an event that came for an earlier tick."""
    pairs = enumerate(word.split("@") for word in text.split())
    return [Arrival(n, uri.lower(), at(time), uri.isupper()) for n, (uri, time) in pairs]


@pytest.mark.parametrize(
    ("events", "now", "on_timeout", "verdict", "missing", "given"),
    [
        ("", "09:00", "skip", "wait", ("a", "b"), ()),
        ("a@08:10 b@08:20", "09:00", "skip", "run", (), (0, 1)),
        ("a@08:10", "09:29", "skip", "wait", ("b",), (0,)),
        ("a@08:10", "09:30", "skip", "skip", ("b",), (0,)),
        ("a@08:10", "09:30", "run", "run", ("b",), (0,)),
        ("a@08:10 b@09:30", "11:00", "skip", "run", (), (0, 1)),
        ("a@08:10 b@09:31", "11:00", "skip", "skip", ("b",), (0,)),
        ("A@07:10 b@08:20", "09:00", "skip", "wait", ("a",), (0, 1)),
    ],
)
def test_the_verdict(events, now, on_timeout, verdict, missing, given):
    wait = decide_wait(hourly(30, on_timeout), at("09:00"), arrivals(events), at(now))
    assert (wait.verdict, wait.missing, wait.event_ids) == (verdict, missing, given)


@pytest.mark.parametrize(
    ("catchup", "now", "until"),
    [
        ("all", "08:59", None),
        ("all", "09:00", "11:00"),
        ("once", "09:00", "10:00"),
        ("all", "11:00", None),
    ],
)
def test_the_next_tick_ends_a_wait_unless_all_are_caught_up(catchup, now, until):
    wait = current_wait(hourly(120, catchup=catchup), at("08:00"), [], at(now))
    assert (wait and wait.until) == at(until)
