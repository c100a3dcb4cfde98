"""Arithmetic on spans, against arithmetic on sets of hours."""

from datetime import timedelta
from itertools import combinations, combinations_with_replacement, product

import pytest

from scheduler.rules import spans as s
from tests.scheduler.rules.intervals.hours import HOUR, hour, hours_in, pairs, spans, spans_of

SINGLE = spans(*combinations(range(7), 2))
SETS = [{n for n in range(6) if bits >> n & 1} for bits in range(64)]


def test_merged_and_hull():
    with_empty = spans(*combinations_with_replacement(range(5), 2), (3, 1))
    for own in product(with_empty, repeat=3):
        assert s.merged(own) == spans_of(hours_in(own))
    for own in product(SINGLE, repeat=2):
        assert pairs([s.hull(own)]) == [(min(hours_in(own)), max(hours_in(own)) + 1)]


def test_overlap_and_without():
    for one, other in product(SETS, repeat=2):
        assert s.overlap(spans_of(one), spans_of(other)) == bool(one & other)
        assert s.without(spans_of(one), spans_of(other)) == spans_of(one - other)


def test_within():
    for own, window in product(SETS, SINGLE):
        assert s.within(spans_of(own), window) == spans_of(own & hours_in([window]))


@pytest.mark.parametrize("back", [0, 1, 3])
def test_a_reader_of_a_write_is_one_that_reads_it(back):
    for own, write in product(SINGLE, repeat=2):
        reads = any(0 <= n - m <= back for n in hours_in([own]) for m in hours_in([write]))
        assert s.overlap(s.read_by([own], back * HOUR), [write]) == reads
        assert s.overlap(s.readers_of([write], back * HOUR), [own]) == reads


def test_long_lengths_stop_at_the_ends_of_time():
    assert s.read_by(spans((1, 2)), s.FOREVER) == [(s.BEGINNING, hour(2))]
    assert s.readers_of(spans((1, 2)), s.FOREVER) == [(hour(1), s.END)]
    assert s.later(hour(0), timedelta.max) == s.END


@pytest.mark.parametrize("most", [1, 2, 3])
def test_coalesced_adds_as_little_time_as_it_can(most):
    for own in SETS:
        fitting = [each for each in SETS if own <= each and len(spans_of(each)) <= most]
        found = s.coalesced(spans_of(own), most)
        assert hours_in(found) in fitting
        assert len(hours_in(found)) == min(map(len, fitting))
