"""Which ticks and periods have no run."""

from random import Random
from unittest import mock

import pytest

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.schedule import ClockSpec, TimetableSpec
from scheduler.rules.intervals import missing
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.schedules.schedule import BY_DATASETS, SCHEDULE, Schedule
from tests.scheduler.rules.intervals.hours import Stored, consumer, hour, pairs, run, spans


def on_clock(name, cron, **more):
    clock = ClockSpec(TimetableSpec("cron", cron, (cron,)), date_by="interval_start", **more)
    return DagSettings(name, start_date=hour(0), clock=clock, outlets=(name,))


def own_grain(head):
    return missing.own_grain(head, Schedule.of(head, hour(0)))


def missing_in(head, stored, window, now, since=0):
    given = DataGraph([head]), stored, head, own_grain(head), spans(window)[0]
    ticks = missing.missing_ticks(*given, since=hour(since), now=hour(now))
    return pairs(span for tick in ticks for span in tick.spans)


@pytest.mark.parametrize("interval_seconds", [None, 0])
def test_a_past_tick_is_missing_where_no_run_covers_it_and_none_was_pruned(interval_seconds):
    head = on_clock("d", "0 */3 * * *", interval_seconds=interval_seconds)
    ticks = range(3 if interval_seconds is None else 0, 60, 3)
    for random in map(Random, range(200)):
        ran = [(n, n + random.choice([1, 3, 7])) for n in random.sample(range(40), 6)]
        runs = [
            run(n, spans(own), random.choice(["success", "failed"])) for n, own in enumerate(ran)
        ]
        pruned = [
            (n, n + random.choice([0, 6])) for n in random.sample(ticks, random.randint(0, 2))
        ]
        (start, end), now = sorted(random.sample(range(-6, 48), 2)), random.randrange(10, 50)
        gaps = set(range(start, end)).difference(*(range(*own) for own in ran))
        expected = [
            (at - 3, at)
            for at in ticks
            if at <= now and gaps & {at - 3, at - 2, at - 1}
            if not any(first <= at <= last for first, last in pruned)
        ]
        stored = Stored({"d": runs}, pruned=spans(*pruned))
        assert missing_in(head, stored, (start, end), now) == expected


@pytest.mark.parametrize(
    ("dates", "written", "days"),
    [
        ({}, [], [3, 4]),  # it was first ingested on day 3
        ({}, [(30, 31)], [1, 3, 4]),
        ({"start_date": hour(48)}, [(30, 31)], [2, 3, 4]),
        ({"end_date": hour(72)}, [], [3]),
    ],
)
def test_periods_are_expected_from_the_start_date_or_the_first_ingest(dates, written, days):
    head, stored = consumer("d", "a", "day", **dates), Stored(written={"a": spans(*written)})
    found = missing_in(head, stored, (0, 999), now=5 * 24 + 23, since=80)
    assert found == [(24 * day, 24 * day + 24) for day in days]


def test_periods_before_any_that_is_expected_are_not_visited():
    head, stored = consumer("d", "a", "hour"), Stored(written={"a": spans((30, 31))})
    with mock.patch.object(Schedule, "tick", autospec=True, side_effect=Schedule.tick) as tick:
        found = missing_in(head, stored, (-99_999, 999), now=42, since=40)
    assert found == [(30, 31), (40, 41), (41, 42)]
    assert tick.call_count < 50


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hours", (SCHEDULE, 1)),
        ("weeks", ("week", 168)),
        ("of_both", (BY_DATASETS, 24)),
        ("further", (BY_DATASETS, 24)),
        ("of_weeks", (BY_DATASETS, 168)),
        ("of_outside", None),
        ("of_itself", None),
    ],
)
def test_a_dag_on_events_borrows_the_coarsest_ticks_above_it(name, expected):
    heads = [on_clock("hours", "0 * * * *"), on_clock("days", "0 0 * * *")]
    heads += [consumer("weeks", ["hours"], "week"), consumer("of_weeks", ["weeks"])]
    heads += [consumer("of_both", ["hours", "days"]), consumer("further", ["of_both"])]
    heads += [consumer("of_outside", "x", inlets=("days",)), consumer("of_itself", ["of_itself"])]
    graph = DataGraph(heads)
    grain = missing.grain_of(graph, name, lambda each: own_grain(graph.heads[each]), hour(168))
    assert (
        grain and (grain.clock, 168 - pairs(grain.schedule.spans_by(hour(168)))[0][0])
    ) == expected
