import pytest

from dag_parser.spec.dag import DagSettings
from scheduler.rules.ingest.lookalikes import Outline, find


def outline(dag_id, tasks="xy", file=None, was_retired=False):
    return Outline(DagSettings(dag_id), file or dag_id, frozenset(tasks), None, was_retired)


@pytest.mark.parametrize(
    ("added", "gone", "others", "expected"),
    [
        ([outline("new")], [outline("old")], [], {"new": "old"}),
        ([outline("new", "xz")], [outline("old")], [], {}),
        ([outline("new", "xz", "f")], [outline("old", "xy", "f")], [], {"new": "old"}),
        ([outline("new", "z", "f")], [outline("old", "xy", "f")], [], {}),
        # One that left earlier needs more in common than two tasks.
        ([outline("new")], [outline("old", was_retired=True)], [], {}),
        ([outline("new", "xyz")], [outline("old", "xyz", was_retired=True)], [], {"new": "old"}),
        ([outline("sales2")], [outline("sales", was_retired=True)], [], {"sales2": "sales"}),
        ([outline("shop2")], [outline("shop1", was_retired=True)], ["xy"], {}),
        (
            [outline("eu.berlin"), outline("eu.paris"), outline("eu.rome")],
            [outline("paris"), outline("berlin")],
            [],
            {"eu.berlin": "berlin", "eu.paris": "paris"},
        ),
    ],
)
def test_which_dags_look_alike(added, gone, others, expected):
    found = find(added, gone, lambda: set(map(frozenset, others)))
    assert {each.new.head.dag_id: each.old.head.dag_id for each in found} == expected
