"""Who reads and writes each dataset, and the order of DAGs."""

from itertools import permutations
from random import Random

from dag_parser.spec.dag import DagSettings
from scheduler.rules.intervals.data_graph import DataGraph, in_order
from tests.scheduler.rules.intervals.hours import HOUR, consumer


def test_groups_are_the_cycles_and_each_follows_all_above_it():
    for random in map(Random, range(500)):
        names = "abcdefg"[: random.randint(1, 7)]
        above = {name: random.choices(names, k=random.randint(0, 2)) for name in names}
        reach = {name: {name} for name in names}
        for _ in names:
            reach = {name: own.union(*map(above.get, own)) for name, own in reach.items()}
        starts = random.choices(names, k=3)
        groups = in_order(starts, above.get)
        place = {name: n for n, group in enumerate(groups) for name in group}
        assert sorted(n for g in groups for n in g) == sorted(set().union(*map(reach.get, starts)))
        for one, other in permutations(place, 2):
            assert (place[one] == place[other]) == (one in reach[other] and other in reach[one])
            assert place[one] <= place[other] or one not in reach[other]


def test_a_chain_may_be_longer_than_the_limit_of_recursion():
    assert in_order([5_000], lambda n: [n - 1] * bool(n)) == [[n] for n in range(5_001)]


def test_the_longest_lookback_links_two_dags_until_an_edit():
    reader = consumer("r", "a", inlets=("b",), lookbacks=(("a", 7200), ("b", 3600)))
    graph = DataGraph([DagSettings("w", outlets=("a", "b")), reader])
    assert (graph.producers("r"), graph.consumers("w")) == ({"w": 2 * HOUR}, {"r": 2 * HOUR})
    graph.define(consumer("r", "b"))
    assert (graph.readers("a"), graph.consumers("w")) == ({}, {"r": 0 * HOUR})
    graph.define(DagSettings("w"))
    assert (graph.producers("r"), list(graph.heads)) == ({}, ["r"])
