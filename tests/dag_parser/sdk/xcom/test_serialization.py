"""The values that pass between tasks."""

import dataclasses
import uuid
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import attrs
import numpy as np
import pandas as pd
import pendulum
import pytest

from dag_parser.dynamic import Asset, AssetAlias, Dataset
from dag_parser.sdk.xcom import serialization
from dag_parser.spec.errors import DefinitionError

DAY = pendulum.datetime(2026, 3, 1)
NOON = datetime(2026, 3, 1, 12, 0, 0, 5)


def passed(value):
    return serialization.decode(serialization.encode(value, "It"))


@dataclasses.dataclass
class Money:
    __version__ = 3
    cents: object

    def serialize(self):
        return {"amount": self.cents}

    @staticmethod
    def deserialize(data, version):
        return Money((data["amount"], version))


@dataclasses.dataclass
class Row:
    n: int

    def serialize(self):
        return "for another purpose"


class OneWay:
    def serialize(self):
        return 1


class Loader:
    @staticmethod
    def deserialize(data, version):
        raise AssertionError("no XCom can hold one")


@pytest.mark.parametrize(
    ("value", "right"),
    [
        (DAY.add(days=1, microseconds=7) - DAY, timedelta(days=1, microseconds=7)),
        (DAY - DAY.add(hours=5), timedelta(hours=-5)),
        ([pendulum.duration(weeks=1), pd.Timedelta("90s")], [timedelta(7), timedelta(0, 90)]),
        (np.datetime64(NOON, "ns"), NOON),
        (np.array([NOON, "NaT"], "M8[ns]"), [NOON, None]),
        (
            [np.timedelta64(2000, "ns"), np.datetime64("2026-03-01")],
            [timedelta(0, 0, 2), date(2026, 3, 1)],
        ),
        (np.array([(1, NOON)], [("n", "i4"), ("at", "M8[ns]")]), [(1, NOON)]),
        (
            [np.float32(0.5), np.bool_(1), np.complex64(1 + 2j), np.str_("a")],
            [0.5, True, 1 + 2j, "a"],
        ),
        (
            {date(2026, 3, 1): 1, (1, "a"): 2, np.int64(3): 3, uuid.UUID(int=0): 4, Path("/a"): 5},
            {"2026-03-01": 1, "(1, 'a')": 2, "3": 3, str(uuid.UUID(int=0)): 4, "/a": 5},
        ),
        (Money(date(2026, 3, 1)), Money((date(2026, 3, 1), 3))),
        (Row(1), Row(1)),
    ],
)
def test_what_a_value_comes_back_as(value, right):
    assert repr(passed(value)) == repr(right)


def test_zones_dates_and_assets_come_back_whole():
    zones = [ZoneInfo("Asia/Tokyo"), UTC, timezone(timedelta(hours=-3)), DAY.date()]
    zones += [pendulum.timezone("Europe/Paris"), pendulum.FixedTimezone(3600)]
    assert repr(passed(zones)) == repr(zones)
    for asset in (
        Asset("n", "s3://a", group="g", extra={"k": 1}),
        AssetAlias("n"),
        Dataset(name="n"),
    ):
        assert (type(passed(asset)), vars(passed(asset))) == (type(asset), vars(asset))


def test_a_data_frame_keeps_its_types_and_index():
    frame = pd.DataFrame({"n": [1, 2], "at": pd.to_datetime([NOON, None])}, index=["a", "b"])
    pd.testing.assert_frame_equal(passed({"rows": frame})["rows"], frame)
    with pytest.raises(DefinitionError, match="give each column one type"):
        passed(pd.DataFrame({"mixed": [1, "a"]}))


def test_an_attrs_field_that_was_never_set_stays_unset():
    @attrs.define
    class Job:
        name: str
        result: int = attrs.field(init=False)

    job = passed(Job("a"))
    assert (type(job), job.name, hasattr(job, "result")) == (Job, "a", False)


def test_only_a_loaded_class_with_both_methods_is_called():
    with pytest.raises(DefinitionError, match="static method deserialize"):
        passed(OneWay())
    for module, name, problem in (__name__, "Loader", "read back"), ("this", "Zen", "not loaded"):
        with pytest.raises(DefinitionError, match=problem):
            serialization.decode(f'{{"__type__":"object","value":["{module}","{name}",0,1]}}')


@pytest.mark.parametrize(
    ("tag", "stored", "right"),
    [
        ("namedtuple", '["elsewhere","Pair",[1,2]]', (1, 2)),
        ("scalar_enum", '["elsewhere","Size","big"]', "big"),
        ("enum", '["uuid","SafeUUID",0]', uuid.SafeUUID.safe),
        ("dataset", '["s3://a",{"k":1}]', Dataset("s3://a")),
    ],
)
def test_values_of_an_earlier_release_or_an_absent_class_load(tag, stored, right):
    assert serialization.decode(f'{{"__type__":"{tag}","value":{stored}}}') == right


@dataclasses.dataclass
class Note:
    text: str

    def serialize(self):
        return self.text.encode()

    @classmethod
    def deserialize(cls, raw, encoding="utf-8"):
        return cls(raw.decode(encoding))


def test_a_dataclass_s_own_methods_are_not_taken_for_airflow_s():
    assert passed(Note("a")) == Note("a")
