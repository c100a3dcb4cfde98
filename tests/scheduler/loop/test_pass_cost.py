"""A pass costs what changed. Benchmarks measure the time; this holds the cause."""

from contextlib import contextmanager

from sqlalchemy import event

SOURCE = """
    with DAG("d"): op("x") >> op("y") >> op("z")
    for n in range({count}):
        with DAG(f"hourly_{{n}}", schedule="@hourly", start_date="2026-01-01 01:00"):
            op(outlets=[a])
    DAG("history", schedule="* * * * *", start_date="2027-01-01", max_active_runs=500)
    """


@contextmanager
def statements(rig):
    seen = []

    def count(_conn, _cursor, statement, *_):
        seen.append(statement)

    event.listen(rig.conn, "before_cursor_execute", count)
    yield seen
    event.remove(rig.conn, "before_cursor_execute", count)


def costs(rig, hour):
    """The statements of an idle pass, a hop, a tick of every hourly DAG, and those runs' end."""
    rig.trigger()
    counts = []
    tick = f"2026-01-01 0{hour}:00"
    for action in rig.step, rig.end, lambda: rig.step(tick), rig.end:
        with statements(rig) as seen:
            action()
        counts.append(len(seen))
    rig.finish()
    return counts


def test_statements_do_not_grow_with_dags_or_history(rig):
    rig.restart(slots=500)
    rig.define(SOURCE.format(count=2))
    few = costs(rig, 1)
    rig.define(SOURCE.format(count=200))
    rig.backfill("2025-12-30", "2025-12-30", "history")
    rig.finish()
    rig.restart()
    rig.step()
    many = costs(rig, 2)
    assert many == few
    assert few[0] <= 2 and few[1] <= 4
