"""When dataset events amount to a run. "a1" is an event of `a` whose interval ends at 01:00."""

import pytest

from dag_parser.spec.datasets import DatasetConditionSpec, DatasetScheduleSpec
from scheduler.rules.datasets.event_queue import Event, EventQueue
from scheduler.rules.schedules.schedule import RunDates
from tests.scheduler.rules.literals import at, times


def event(number, name):
    start, end = at(f"{int(name[1]) - 1:02}:00"), at(f"0{name[1]}:00")
    return Event(number, name[0], RunDates(end, start, end))


def runs_from(story, needs="all", group_by=None):
    """At "|" runs may start, and at "ok" the last one succeeds. Returns the events of each."""
    queue = EventQueue(DatasetScheduleSpec(DatasetConditionSpec(needs, ("a", "b")), group_by))
    words, runs = story.split(), []
    for number, word in enumerate(words):
        if word == "ok":
            queue.settle(runs[-1])
        elif word != "|":
            queue.add(event(number, word))
        while word == "|" and (batch := queue.due()):
            runs.append(list(batch.events))
            queue.deliver()
    return [" ".join(words[number] for number in run) for run in runs]


@pytest.mark.parametrize(
    ("story", "needs", "group_by", "expected"),
    [
        ("a1 a2 |", "all", None, []),
        ("a1 a2 | b1 |", "all", None, ["a1 a2 b1"]),
        ("a1 |", "any", None, ["a1"]),
        ("a1 b1 | ok a2 |", "all", None, ["a1 b1"]),
        ("a1 b1 | a2 b2 ok |", "all", None, ["a1 b1", "a2 b2"]),
        ("a1 b1 | |", "all", None, ["a1 b1"]),  # a failure starts nothing by itself
        ("a1 b1 | a2 |", "all", None, ["a1 b1", "a1 b1 a2"]),
        ("a1 a2 b1 |", "all", "event", ["a1", "a2", "b1"]),
        ("a2 b1 |", "all", "interval", []),
        ("a1 a2 b2 b1 |", "all", "interval", ["a2 b2", "a1 b1"]),
        ("a1 b1 | a1 |", "all", "interval", ["a1 b1"]),
    ],
)
def test_runs(story, needs, group_by, expected):
    assert runs_from(story, needs, group_by) == expected


def test_a_run_spans_its_events_and_has_the_newest_date():
    queue = EventQueue(DatasetScheduleSpec(DatasetConditionSpec("all", ("a", "b"))))
    queue.add(event(1, "a5"))
    queue.add(event(2, "b2"))
    assert [*queue.due().dates()] == times("05:00, 01:00, 05:00")
