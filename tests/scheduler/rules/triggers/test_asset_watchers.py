"""Which asset watchers share a process, and when a failing one is tried again."""

import pytest

from dag_parser.spec.triggers import AssetWatcherSpec
from scheduler.rules.triggers.asset_watchers import group_by_trigger, retry_at
from tests.scheduler.rules.literals import at


def watcher(text):
    name, uri, digest = text.split()
    return AssetWatcherSpec(overlap="wait", name=name, uris=(uri,), trigger="T", digest=digest)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("mail refunds sqs", [[1, 2]]),
        ("flag orders file", [[1, 2]]),
        ("flag refunds file", [[1], [2]]),
        ("mail orders file", [[1], [2]]),
    ],
)
def test_the_same_trigger_or_the_same_name_on_a_dataset_shares(other, expected):
    groups = group_by_trigger([(watcher("flag orders sqs"), 1), (watcher(other), 2)])
    assert list(groups.values()) == expected


@pytest.mark.parametrize(
    ("failed_at", "expected"),
    [(None, None), ("09:00", "09:00:01"), ("09:00:04", "09:00:08"), ("12:00", "12:05")],
)
def test_the_delay_doubles_from_a_second_to_five_minutes(failed_at, expected):
    assert retry_at(at("09:00"), at(failed_at)) == at(expected)
