"""References to datasets, DAGs and pools that do not exist."""

import pytest

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import DatasetConditionSpec, DatasetScheduleSpec
from scheduler.rules.ingest import cross_dag_checks as checks
from tests.scheduler.rules.literals import task

ON_DATA = DatasetScheduleSpec(DatasetConditionSpec("any", ("a", "b")))


@pytest.mark.parametrize(("produced", "missing"), [("a b", ""), ("a", "b"), ("", "a b")])
def test_datasets_that_nothing_produces(produced, missing):
    found = checks.unproduced_datasets(DagSettings("d", datasets=ON_DATA), produced.split())
    assert [text.split(",")[0] for text in found] == [
        f"'d' waits for '{uri}'" for uri in missing.split()
    ]


@pytest.mark.parametrize(("inlets", "warnings"), [(("a", "b"), 0), (("a",), 1)])
def test_demand_travels_only_through_inlets(inlets, warnings):
    head = DagSettings("d", datasets=ON_DATA, inlets=inlets)
    assert len(list(checks.unreached_by_demand(head))) == warnings


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (b'Op(trigger_dag_id="sales")', []),
        (b'\nOp(trigger_dag_id="sale")', [2]),
        (b'Op(external_dag_id="gone")', [1]),
        (b'Op(trigger_dag_id="{{ params.dag }}")', []),
        (b"Op(trigger_dag_id=name)", []),
    ],
)
def test_dag_ids_that_are_written_out(source, lines):
    assert [line for line, _ in checks.unknown_targets(source, {"sales"})] == lines


@pytest.mark.parametrize(
    ("pools", "expected"),
    [({"p": 2}, []), ({"p": 0}, []), ({"p": 1}, ["has 1 slot(s)"]), ({}, ["does not exist"])],
)
def test_pools(pools, expected):
    found = checks.unusable_pools("d", [task("a", pool="p", pool_slots=2)], pools)
    assert [text.split(", which ")[1].split(".")[0] for text in found] == expected
