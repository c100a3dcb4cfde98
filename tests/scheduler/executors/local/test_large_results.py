"""Large results reach the leader one at a time, and cost it few copies."""

import tracemalloc

from sqlalchemy import select

from dag_parser.spec.attempt import Result
from scheduler.executors.local import messages as m
from scheduler.executors.local.server import WINDOW_BYTES, _Outbox
from scheduler.store.db import batches
from scheduler.store.db.schema import xcoms


def test_large_results_go_one_at_a_time_and_small_ones_pass_them():
    outbox = _Outbox()
    for token, size in {"first": WINDOW_BYTES, "second": WINDOW_BYTES, "small": 10}.items():
        outbox.put(token, m.Ended(token, Result("success", xcoms={"x": "x" * size})))

    def sent():
        return [m.FROM_SUPERVISOR.decode(report[4:]).token for report in outbox.take()]

    assert (sent(), sent()) == (["first", "small"], [])
    outbox.remove("first")
    assert sent() == ["second"]


def test_writing_large_rows_takes_no_more_than_two_copies_of_one(database):
    size = batches.STATEMENT_BYTES + 1
    values = {"a": "a" * size, "b": "small", "c": "c" * size}
    task = {"run": 1, "task_id": "t", "map_index": -1}
    rows = [task | {"key": key, "value": value} for key, value in values.items()]
    with database.write() as conn:
        batches.upsert(conn, xcoms, [rows[0] | {"value": "z" * size}])
        tracemalloc.start()
        try:
            batches.write_all(conn, {xcoms: rows}, {})
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert dict(conn.execute(select(xcoms.c.key, xcoms.c.value)).all()) == values
    assert peak < 2.2 * size
