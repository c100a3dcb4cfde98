"""`lookback`, a `group_by` of periods and `repair_within`, as a DAG file gives them."""

import pytest

from scheduler.rules.ingest.version_diff import VersionContent, differences
from tests.support.sdk import load

TOP = """\
from dag_parser.dynamic import *
from dag_parser.dynamic.triggers import Change, Cron
a, b = Dataset("a"), Asset("sales", uri="b")
"""
DAY = 86_400


def spec(dag="schedule=None", task=""):
    return load(f"{TOP}with DAG('d', {dag}):\n    EmptyOperator(task_id='t', {task})").specs["d"]


@pytest.mark.parametrize(
    ("dag", "task", "lookbacks"),
    [
        ("schedule=[a.lookback('6d'), b]", "", {"a": 6 * DAY}),
        ("schedule=b.lookback(timedelta(hours=1))", "", {"b": 3600}),
        ("schedule=a & (b.lookback(60) | Dataset('c'))", "", {"b": 60}),
        ("schedule={'datasets': [a.lookback('1d') | b], 'group_by': 'week'}", "", {"a": DAY}),
        ("schedule='@daily', wait_for=[a.lookback('1d')], wait_timeout=60", "", {"a": DAY}),
        ("triggers=[Cron('@daily', wait_for=a.lookback('1d'), wait_timeout=60)]", "", {"a": DAY}),
        ("schedule='@daily'", "inlets=[b.lookback('2d')]", {"b": 2 * DAY}),
        ("schedule=[a.lookback('2d')]", "inlets=[a.lookback('10d'), a]", {"a": 10 * DAY}),
        ("schedule=[a.lookback('2d')]", "outlets=[a]", {"a": 2 * DAY}),
        ("schedule=[a.lookback(0)]", "", {}),
    ],
)
def test_the_longest_lookback_of_each_dataset_counts(dag, task, lookbacks):
    assert dict(spec(dag, task).head.lookbacks) == lookbacks


@pytest.mark.parametrize(
    ("dag", "task", "said"),
    [
        ("schedule=[a.lookback('-1d')]", "", "lookback"),
        ("schedule=[a.lookback(timedelta(days=-1))]", "", "lookback"),
        ("schedule=[a.lookback('4000d')]", "", "lookback"),
        ("schedule=[a.lookback(None)]", "", "lookback"),
        ("schedule=None", "outlets=[a.lookback('1d')]", "no effect in outlets"),
        ("triggers=[Change(datasets=[a.lookback('1d')])]", "", "no effect in datasets"),
        ("schedule={'datasets': [a], 'group_by': 'year'}", "", "group_by.*'month'"),
        ("schedule=[a], repair_within='soon'", "", "repair_within"),
        ("schedule=[a], repair_within=-1", "", "repair_within"),
        ("schedule=[a], repair_within=0", "", "repair_within"),
        ("schedule=[a], repair_within=True", "", "repair_within"),
        ("repair_within='1d', writeback=True", "", "never runs a writeback again"),
    ],
)
def test_mistakes_are_refused_by_name(dag, task, said):
    with pytest.raises(Exception, match=said):
        spec(dag, task)


@pytest.mark.parametrize(
    ("dag", "shown"),
    [
        ("schedule=[a.lookback('6d')]", "lookback of a none -> 6d"),
        ("schedule=[a], repair_within='7d'", "repair_within none -> 7d"),
        ("schedule={'datasets': [a], 'group_by': 'day'}", "a -> a, by day"),
    ],
)
def test_a_change_shows_in_the_plan_of_an_ingest(dag, shown):
    old, new = (VersionContent(spec(each), "dags", "flow.py", {}) for each in ("schedule=[a]", dag))
    assert [each.detail for each in differences(old, new)] == [shown]
