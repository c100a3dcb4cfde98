"""Which DAGs feed which."""

import pytest

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import DatasetConditionSpec, DatasetScheduleSpec
from scheduler.errors import UserError
from scheduler.rules.datasets.lineage import Lineage
from tests.scheduler.rules.literals import clock


def lineage(**reads):
    """Each DAG writes the dataset of its own name. One that reads none has a clock."""

    def head(name, uris):
        on_data = DatasetScheduleSpec(DatasetConditionSpec("all", tuple(uris))) if uris else None
        return DagSettings(name, outlets=(name,), datasets=on_data, clock=None if uris else clock())

    return Lineage({name: head(name, uris.split()) for name, uris in reads.items()})


@pytest.mark.parametrize(
    ("dag_id", "below", "clocks"),
    [("a", "b c d", "a"), ("b", "d", "a"), ("c", "d", "a x"), ("d", "", "a x")],
)
def test_consumers_and_clocks(dag_id, below, clocks):
    dags = lineage(a="", x="", b="a", c="a x", d="b c")
    assert dags.below(dag_id) == below.split()
    assert sorted(dags.clocks_above(dag_id)) == clocks.split()


def test_lanes_follow_their_producers_within_the_backfill():
    lanes = lineage(c="a b x", b="a", a="", x="").lanes("a")
    assert list(lanes.items()) == [("a", ()), ("b", ("a",)), ("c", ("a", "b"))]


def test_consumers_that_feed_each_other_have_no_order():
    with pytest.raises(UserError, match="feed each other"):
        lineage(a="", b="a c", c="b").lanes("a")
