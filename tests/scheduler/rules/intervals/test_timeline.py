"""Which run decides each time, against a look at every run for every hour."""

from functools import partial
from random import Random

from scheduler.rules.intervals.timeline import Timeline
from tests.scheduler.rules.intervals.hours import Stored, hours_in, run, spans, spans_of

RANKS = {"success": 2, "running": 1, "failed": 0, "cancelled": 0}


def decider(runs, number):
    own = [each for each in runs if number in hours_in(each.spans)]
    return max(own, key=lambda r: (RANKS[r.state], r.ended_at or 0, r.id), default=None)


def random_spans(random, most):
    starts = random.sample(range(40), random.randint(1, most))
    return spans_of({n for start in starts for n in range(start, start + random.choice([1, 1, 4]))})


def test_the_newest_success_decides_however_the_runs_are_loaded():
    for random in map(Random, range(150)):
        runs = [
            run(id_, random_spans(random, 2), random.choice([*RANKS]), random.randrange(3))
            for id_ in range(random.randint(1, 20))
        ]
        deciders = {number: decider(runs, number) for number in range(44)}
        timeline = Timeline(partial(Stored({"d": runs}).runs, "d"))
        for _ in range(3):
            timeline.load(asked := random_spans(random, random.choice([1, 2, 16])))
            expected = {each.id: each for n in sorted(hours_in(asked)) if (each := deciders[n])}
            assert timeline.deciding(asked) == list(expected.values())
            for each in (each for each in runs if hours_in(each.spans) & hours_in(asked)):
                assert timeline.find(each.id) == each
                own = {number for number, one in deciders.items() if one is each}
                assert list(timeline.parts(each)) == spans_of(own)


def test_it_reads_no_time_twice_and_scattered_times_in_few_queries():
    asked = []
    timeline = Timeline(lambda span: asked.append(span) or [])
    timeline.load(spans((0, 4)))
    timeline.load(spans((2, 6)))
    timeline.load(spans((1, 5)))
    assert asked == spans((0, 4), (4, 6))
    timeline.load(spans_of(set(range(10, 200, 2))))
    assert len(asked) == 2 + 32
