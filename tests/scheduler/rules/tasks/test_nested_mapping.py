"""One instance of a mapped group reads its inner list again."""

import pytest

from dag_parser.spec.task import NestedItem, nested_item
from scheduler.rules.states import TaskState
from scheduler.rules.tasks import nested_mapping
from scheduler.rules.tasks.progress import RunProgress, Task
from tests.scheduler.rules.literals import at, graph, task

DAG = graph(task("load", mapped=True, mapped_group="region", mapped_levels=("region", "load")))
BEFORE = [
    NestedItem((0, 0), (0, 0), ("eu", "orders")),
    NestedItem((0, 1), (0, 1), ("eu", "refunds")),
    NestedItem((1, 0), (1, 2), ("us", "orders")),
]


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        (["x"], {0: "eu x pending", 2: "us orders success"}),
        (
            ["x", "y", "z"],
            {0: "eu x pending", 1: "eu y pending", 2: "us orders success", 3: "eu z pending"},
        ),
    ],
)
def test_the_others_keep_their_numbers_and_the_new_take_free_ones(elements, expected):
    stored = [
        Task("load", n, TaskState.SUCCESS, item=item.as_text()) for n, item in enumerate(BEFORE)
    ]
    progress, now = RunProgress(DAG, stored), at("09:00")
    nested_mapping.drop_elements(progress, dict.fromkeys(stored[:2], 1), now)
    placeholders = nested_mapping.placeholders_like(progress, progress.find("load", 0))
    nested_mapping.expand_placeholders(progress, placeholders, elements, now)
    assert expected == {
        each.map_index: " ".join([*nested_item(each.item).items, each.state]) for each in progress
    }
