import json
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from dag_parser.dynamic import Connection
from dag_parser.runtime.context.table_statistics import statistics
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.sql.table_delivery import deliver
from dag_parser.sdk.triggers import Threshold
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import EventInfo
from scheduler.rules.triggers.predicates import match

COLUMNS = {
    "amount": [2.5, None, float("nan"), -1.0],
    "name": ["b", "a", None, "é"],
    "day": [date(2026, 1, 2), date(2026, 1, 1), None, None],
    "blank": [None] * 4,
}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
NOW = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize("library", ["rows", "pandas", "polars", "pyarrow"])
def test_every_kind_of_table_gives_the_same_statistics(library):
    table = iter(ROWS)
    if library != "rows":
        module = __import__(library)
        table = (module.table if library == "pyarrow" else module.DataFrame)(COLUMNS)
    expected = {"amount": (2, 2, -1.0, 2.5), "name": (1, 3, "a", "é")}
    expected |= {"day": (2, 2, "2026-01-01", "2026-01-02"), "blank": (4, 0)}
    measures = "null_count", "value_count", "min", "max"
    assert statistics(table, None, None) == {"row_count": 4} | {
        f"{name}__{measure}": value
        for name, values in expected.items()
        for measure, value in zip(measures, values, strict=False)
    }


def judged(predicate, **more):
    extra = json.dumps(statistics(ROWS, None, {"my col": {"max": 3}}))
    event = EventInfo(1, "shop://x", extra, NOW, NOW, NOW, NOW, None, None, None)
    return match(Threshold(predicate, **more).spec, event, None, NOW)


@pytest.mark.parametrize(
    ("predicate", "matched"),
    [
        ("artifact.row_count = 4", True),
        ("artifact.row_count == 4", True),
        (" ARTIFACT.Row_Count <> 4 ", False),
        (
            "artifact.day__null_count / artifact.row_count >= 0.5 AND not artifact.amount__min>-1",
            True,
        ),
        ("artifact.day__max < '2026-01-02' or artifact.row_count in (1, 2)", False),
        ('artifact."my col__max" between 1 and 3', True),
        ("artifact.blank__min = 0", None),
        ("not artifact.blank__min = 0", None),
        ("artifact.blank__min = 0 or artifact.row_count > 0", True),
        ("artifact.name__max > 3", None),
        ("artifact.row_count / artifact.blank__value_count > 1", None),
    ],
)
def test_predicates(predicate, matched):
    found = judged(predicate)
    assert (found.matched, bool(found.problem)) == (matched, matched is None)


def test_input_mappings():
    mappings = {
        "a": "artifact.row_count",
        "b": "{{ artifact.row_count * 2 }}",
        "c": "{{event.uri}}!",
    }
    assert judged("true", input_mappings=mappings).inputs == {"a": 4, "b": 8, "c": "shop://x!"}


@pytest.mark.parametrize(
    "predicate",
    [
        "",
        "artifact.row_count",
        "artifact.row_count >",
        "row_count = 0",
        "open('x') = 1",
        "artifact.n = 0; artifact.n = 1",
        "artifact.n = 'open",
        "(" * 900 + "true" + ")" * 900,
    ],
)
def test_what_is_no_predicate_is_refused(predicate):
    with pytest.raises(DefinitionError, match="Compare artifact"):
        Threshold(predicate)


def test_a_table_gets_each_key_once_and_whole(tmp_path):
    file = str(tmp_path / "target.db")
    target = Connection("target", "sqlite", host=file)
    with closing(sqlite3.connect(file)) as conn:
        conn.execute('CREATE TABLE "a;b" (id int PRIMARY KEY, day date)')
        with pytest.raises(TaskFailure, match="Nothing was written"):
            deliver(target, "a;b", [{"id": 1}, {"id": 1, "day": None}], (), "one")
        rows = [{"id": 1, "day": "2026-01-01"}]
        assert [deliver(target, "a;b", rows, (), "one") for _ in range(2)] == [True, False]
        deliver(target, "a;b", [{"id": n, "day": date(2026, 2, 2)} for n in (1, 2)], ["id"], "two")
        assert conn.execute('SELECT * FROM "a;b"').fetchall() == [
            (1, "2026-02-02"),
            (2, "2026-02-02"),
        ]
