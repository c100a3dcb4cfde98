"""Deferral triggers that an earlier release stored are still found."""

import base64

import pytest

from dag_parser.dynamic import Asset, AssetWatcher, FileDeleteTrigger, WeekDay
from dag_parser.sdk.deferral.base_trigger import unpack_trigger
from dag_parser.sdk.deferral.packing import pack, unpack


@pytest.mark.parametrize(
    ("module", "name", "arguments"),
    [
        ("dag_parser.dynamic.waiting.files", "FileTrigger", {"filepath": "/in"}),
        ("dag_parser.dynamic.waiting.http_trigger", "HttpTrigger", {"url": "http://shop.test"}),
        ("dag_parser.dynamic.waiting.trigger", "TimeDeltaTrigger", {"delta": 60}),
        (
            "dag_parser.dynamic.waiting.run_triggers",
            "WorkflowTrigger",
            {"external_dag_id": "load", "run_ids": ["one"]},
        ),
    ],
)
def test_a_trigger_is_rebuilt_from_its_old_path(module, name, arguments):
    path, kept = unpack_trigger(pack((module, name, arguments), "The trigger")).serialize()
    assert path.startswith("dag_parser.sdk.") and path.endswith(f".{name}")
    assert kept == arguments


def test_a_pickled_value_is_read_from_its_old_path():
    pickled = b"cdag_parser.dynamic.waiting.time_sensors\nWeekDay\n(I5\ntR."
    assert unpack(base64.b64encode(pickled).decode()) is WeekDay.FRIDAY


def test_a_built_in_watcher_keeps_the_path_that_its_id_is_made_from():
    spec = AssetWatcher("flag", FileDeleteTrigger("/flag")).spec(Asset("inbox"))
    assert spec.trigger == "dag_parser.dynamic.waiting.files.FileDeleteTrigger"
