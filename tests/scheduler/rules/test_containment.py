"""What is set aside for the owner of a failed step, and how a person removes it."""

import pytest

from scheduler.rules.containment import Owner


@pytest.mark.parametrize(
    ("owner", "expected"),
    [
        (Owner("task", "d", "r1", ("load", -1)), Owner("run", "d", "r1")),
        (Owner("question", "d", "r1"), Owner("run", "d", "r1")),
        (Owner("question", "d"), Owner("dag", "d")),
        (Owner("run", "d", unstored="new"), Owner("dag", "d")),
        (Owner("firing", "d", "schedule", 7), Owner("trigger", "d", "schedule")),
        (Owner("backfill", "d", "3"), Owner("backfill", "d", "3")),
    ],
)
def test_the_smallest_stored_thing_stands_in(owner, expected):
    assert owner.whole == expected


@pytest.mark.parametrize(
    ("owner", "expected"),
    [
        (Owner("dag", "d"), True),
        (Owner("definition", "d"), True),
        (Owner("trigger", "d", "schedule"), True),
        (Owner("trigger", "d", "datasets"), False),
        (Owner("run", "d", "schedule"), False),
    ],
)
def test_what_stops_the_schedule(owner, expected):
    assert owner.covers("schedule") is expected


@pytest.mark.parametrize(
    ("owner", "words", "removal"),
    [
        (Owner("dag", "d"), "the DAG", "dags delete d"),
        (Owner("run", "d", "my run"), "run my run", "runs delete d 'my run'"),
        (Owner("backfill", "d", "3"), "backfill 3", "backfills cancel 3"),
        (Owner("trigger", "d", "cron-1"), "trigger cron-1", "triggers remove cron-1"),
        (Owner("trigger", "d", "demand"), "its demand trigger", "dags retry d --reset"),
        (Owner("callback", "d", "c1"), "a callback", "dags retry d --reset"),
    ],
)
def test_its_name_and_its_removal(owner, words, removal):
    assert (owner.in_words, owner.removal) == (words, f"dagbeat {removal}")
