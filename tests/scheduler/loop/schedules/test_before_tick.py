"""Libraries and forks are ordered shortly before a tick, and the DAG file is not."""

import pytest

from dag_parser.spec.code import Libraries
from scheduler.executors.embedded import EmbeddedExecutor
from scheduler.loop.schedules import before_tick
from tests.support.live import one_database

pytestmark = one_database

FILE = """\
import {library}
from dag_parser.dynamic import DAG, BashOperator, Cron
with DAG("{name}", {when}, start_date="2026-01-01T00:30Z"):
    BashOperator(task_id="t", bash_command="true")
"""
DAGS = {
    "first": ("click", "schedule='@hourly'"),
    "second": ("click", "schedule='@hourly'"),
    "by_trigger": ("psutil", "triggers=[Cron('@hourly')]"),
    "paused": ("sqlglot", "schedule='@hourly'"),
    "plain": ("json", "schedule='@hourly'"),
}


@pytest.fixture
def ordered(monkeypatch):
    ordered, send = [], EmbeddedExecutor.send

    def record(executor, orders):
        ordered.extend([*orders.near_ticks, *orders.warm])
        send(executor, orders)

    monkeypatch.setattr(EmbeddedExecutor, "send", record)
    return ordered


def test_each_set_of_libraries_is_ordered_once_before_each_tick(rig, ordered):
    for name, (library, when) in DAGS.items():
        (rig.folder / f"{name}.py").write_text(FILE.format(name=name, library=library, when=when))
    rig.define("", "2026-01-01T00:30")
    rig.step()
    rig.pause(dag_id="paused")
    expected = [(Libraries(None, str(rig.folder), (name,)), 0) for name in ("click", "psutil")]
    for hour in ("00", "01"):
        ordered.clear()
        rig.step(f"2026-01-01T{hour}:59:39")
        assert ordered == []
        rig.step(f"2026-01-01T{hour}:59:40")
        assert sorted(ordered, key=repr) == expected and not rig.live()
        rig.finish(f"2026-01-01T0{int(hour) + 1}:00")
    assert len(rig.runs("first")) == len(rig.runs("by_trigger")) == 2

    rig.restart()
    ordered.clear()
    rig.step("2026-01-01T02:59:50")
    assert sorted(ordered, key=repr) == expected


def test_many_dags_on_one_tick_get_a_fork_each_unless_they_are_paused(rig, ordered, monkeypatch):
    for n in range(12):
        when = "schedule='@hourly'" if n < 9 else "schedule='1 * * * *'"
        (rig.folder / f"d{n}.py").write_text(FILE.format(name=f"d{n}", library="json", when=when))
    rig.define("", "2026-01-01T00:30")
    rig.step()
    rig.pause(dag_id="d0")
    rig.step("2026-01-01T00:59:58")
    assert ordered == []
    rig.step("2026-01-01T00:59:59")
    assert ordered == [(Libraries(None, str(rig.folder), ()), 8)] and not rig.live()
    rig.finish("2026-01-01T01:00")
    ordered.clear()
    rig.step("2026-01-01T01:00:59")
    assert ordered == []
    assert all(timer.tick > rig.clock.now() for timer in rig.engine.memory.state.ticking_soon)
    monkeypatch.setattr(before_tick, "MAX_EARLY_FORKS", 3)  # however many slots there are
    rig.finish("2026-01-01T01:01")
    ordered.clear()
    rig.step("2026-01-01T01:59:59")
    assert ordered == [(Libraries(None, str(rig.folder), ()), 3)]


def test_a_dag_file_is_imported_ahead_in_a_catchup_but_not_after_its_last_tick(rig, ordered):
    when = "schedule='@hourly', end_date='2026-01-01T02:00Z', max_active_runs=1"
    rig.define(FILE.format(name="d", library="json", when=when), "2026-01-01T05:00")
    rig.step()
    assert [code.dag_id for code in ordered] == ["d"]
    rig.finish()
    assert len(rig.runs()) == 2 and len(ordered) == 1
