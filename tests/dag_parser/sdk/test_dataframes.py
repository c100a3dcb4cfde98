import json
import sqlite3
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import psycopg
import pyarrow as pa
import pytest

from dag_parser.dynamic import Connection
from dag_parser.dynamic.dag_context import HttpWriteback, TableWriteback
from dag_parser.runtime.context.table_statistics import statistics
from dag_parser.sdk.integrations.sql.table_delivery import deliver
from dag_parser.sdk.triggers import SucceededBy, Threshold
from dag_parser.sdk.xcom import serialization
from dag_parser.spec.errors import DefinitionError

NOON = datetime(2026, 1, 1, 12)
COLUMNS = {"n": [7, None], "x": [0.5, None], "at": [NOON, None], "ok": [False, None]}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
TABLES = {
    "pandas": pd.DataFrame(COLUMNS).convert_dtypes(),
    "polars": pl.LazyFrame(COLUMNS),
    "arrow": pa.table(COLUMNS),
    "scalars": [
        {"n": np.int64(7), "x": np.float32(0.5), "at": np.datetime64(NOON, "ns"), "ok": np.False_},
        {"n": pd.NA, "x": np.float64("nan"), "at": pd.NaT, "ok": pd.NA},
    ],
}
every_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


@every_table
def test_every_library_has_the_same_statistics(table):
    assert statistics(table, None, None) == statistics(ROWS, None, None)


def test_a_column_of_mixed_values_and_a_numbered_one_are_counted():
    found = statistics(pd.DataFrame({5: ["a"] * 200 + [1]}), None, None)
    assert found == {"row_count": 201, "5__null_count": 0, "5__value_count": 201}


@every_table
def test_every_library_delivers_the_same_rows(table, engine_name, request, tmp_path):
    if engine_name == "sqlite":
        file = str(tmp_path / "target.db")
        target, conn = Connection("target", "sqlite", host=file), sqlite3.connect(file)
    else:
        cluster = request.getfixturevalue("cluster")
        url = cluster.url(cluster.create_database())
        target, conn = Connection("target", uri=url), psycopg.connect(url, autocommit=True)
    rows = TableWriteback(task_id="t", rows=table)._writeback_content({})
    with closing(conn):
        conn.execute("CREATE TABLE t (n int, x real, at timestamp, ok boolean, doc json)")
        deliver(target, "t", [row | {"doc": None} for row in rows], (), "key")
        first, second = conn.execute("SELECT * FROM t").fetchall()
    assert (first[:2], datetime.fromisoformat(str(first[2])), first[3]) == ((7, 0.5), NOON, False)
    assert second == (None,) * 5


@every_table
def test_every_library_sends_the_same_json(table):
    task = HttpWriteback(task_id="t", payload={"rows": table, "sum": Decimal("1.5")})
    rows = [ROWS[0] | {"at": NOON.isoformat()}, ROWS[1]]
    assert json.loads(task._writeback_content({})) == {"rows": rows, "sum": 1.5}


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: statistics(None, "3", None), "whole number"),
        (lambda: HttpWriteback(task_id="t", payload=[object()])._writeback_content({}), "JSON"),
        (lambda: Threshold("artifact.n < 1e999"), "not something"),
        (lambda: Threshold("(" * 12 + "artifact.n" + " in (1,2,3,4,5))" * 12), "too deeply"),
        (lambda: SucceededBy("25:00"), "time of day"),
        (lambda: SucceededBy("7 am"), "time of day"),
        (lambda: SucceededBy(time(7, tzinfo=ZoneInfo("Asia/Tokyo"))), "zone is the DAG's"),
    ],
)
def test_what_cannot_be_honoured_is_refused(make, said):
    with pytest.raises(DefinitionError, match=said):
        make()


def test_an_xcom_keeps_pandas_nulls_as_none():
    assert serialization.decode(serialization.encode([pd.NA, pd.NaT], "It")) == [None, None]
