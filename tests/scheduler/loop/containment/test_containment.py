"""Whatever fails in a pass has an owner, and a DAG that ticks each second never notices."""

import ast
import json
import logging
import sqlite3
from contextlib import suppress
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import event
from sqlalchemy.exc import DBAPIError

from dag_parser.spec import task_requests
from dag_parser.spec.attempt import EmittedEvent, Result, Wait
from dag_parser.spec.triggers import PollResult
from scheduler import loop
from scheduler.actions import dags, why
from scheduler.actions.access import identity, writebacks
from scheduler.errors import Conflict, UserError
from scheduler.executors.supervisor.protocol import Requested
from scheduler.loop import code_cache, recovery
from scheduler.loop.containment import failed_passes
from scheduler.loop.passes import Pass
from scheduler.loop.tasks import attempts, dispatch
from scheduler.rules import requests
from scheduler.rules.containment import Owner
from scheduler.store.access import variables
from scheduler.store.containment import trigger_positions
from scheduler.store.db.outages import Cause, cause_of
from scheduler.store.db.write_buffer import WriteBuffer

SECOND = timedelta(seconds=1)
INNOCENTS = """\
from dag_parser.dynamic.triggers import *
with DAG("tick", schedule=timedelta(seconds=1), start_date="{}", catchup=False): op()
with DAG("long"): op()
"""
sqlite_only = pytest.mark.parametrize("engine_name", ["sqlite"])
postgres_only = pytest.mark.parametrize("engine_name", ["postgres"])


class Neighbours:
    """A DAG that ticks each second, and a task that runs throughout."""

    def __init__(self, rig, source):
        self.rig, self.began = rig, rig.clock.now()
        self.define(source)
        rig.trigger("long")
        self.wait(1)

    def define(self, source):
        self.rig.define(INNOCENTS.format(self.began.isoformat()) + source)
        self.rig.step()

    def wait(self, seconds):
        for _ in range(seconds):
            self.rig.step()
            if self.rig.live("tick"):
                self.rig.end("tick")
            self.rig.step(SECOND)

    def rebuild(self):
        """As after an outage: the processes are still there."""
        self.rig.engine.memory = None
        self.rig.step()

    def check(self):
        rig = self.rig
        self.wait(1)
        rig.end("tick")
        ticks = (rig.clock.now() - self.began) // SECOND + 1
        assert rig.states("tick") == ["success"] * ticks
        assert not rig.history("tick", problems=True)
        assert [each.try_number for each in rig.live("long").values()] == [1]
        assert not set(rig.live("long")) & set(rig.executor.stopped)
        assert not rig.history("long", problems=True)


def sql(rig, *statements):
    with rig.database.write() as conn:
        for statement in statements:
            conn.exec_driver_sql(statement)


def refuse(rig, table, where, body="RAISE EXCEPTION 'no such rows'"):
    """Have the database refuse to store the rows for which `where` holds."""
    if rig.database.postgres:
        sql(
            rig,
            f"CREATE FUNCTION refuse_{table}() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN {body}; RETURN NEW; END $$",
            f"CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON {table} FOR EACH ROW "
            f"WHEN ({where}) EXECUTE FUNCTION refuse_{table}()",
        )
        return
    for verb in ("INSERT", "UPDATE"):
        sql(
            rig,
            f"CREATE TRIGGER refuse_{table}_{verb} BEFORE {verb} ON {table} WHEN {where} "
            "BEGIN SELECT RAISE(ABORT, 'no such rows'); END",
        )


def accept(rig, table):
    on_sqlite = (f"DROP TRIGGER refuse_{table}_{verb}" for verb in ("INSERT", "UPDATE"))
    sql(rig, *([f"DROP TRIGGER refuse ON {table}"] if rig.database.postgres else on_sqlite))


def aside(rig):
    return {(row.dag_id, row.kind, row.name) for row in rig.table("set_aside")}


def problems(rig, dag_id="d"):
    rows = rig.history(dag_id, problems=True)
    return [(r["outcome"], r["reason"]) for r in rows if r["outcome"] in ("failed", "set_aside")]


def error_of(rig, task_id="t", dag_id="d"):
    return next(t["error"] for t in rig.show(dag_id=dag_id)["tasks"] if t["task_id"] == task_id)


@pytest.fixture
def rebuilds(monkeypatch):
    made, rebuild = [], recovery.rebuild

    def counted(p):
        made.append(p.now)
        rebuild(p)

    monkeypatch.setattr(recovery, "rebuild", counted)
    return made


# Firings


def test_nan_under_a_threshold_refuses_that_firing(rig):
    around = Neighbours(
        rig,
        """
with DAG("d", writeback=True, runs_as="bot", params={"x": Param(1.0, multipleOf=0.01)},
         triggers=Threshold("true", datasets=a, acknowledged=True,
                            input_mappings={"x": "artifact.x"})):
    HttpWriteback(task_id="send", url="http://127.0.0.1:9/x", payload={})
with DAG("p"): op(outlets=[a])""",
    )
    identity.add(rig.installation, "bot", None)
    identity.change_grants(rig.installation, "bot", ["dataset:a", "writeback:d"], give=True)
    writebacks.arm(rig.installation, rig.dag())
    for extra in ('{"x": NaN}', '{"x": 2}'):
        rig.trigger("p")
        rig.end("p", events=(EmittedEvent("a", extra),))
    refused, started = rig.history()
    assert (refused["outcome"], started["outcome"]) == ("refused", "started")
    assert "'x'" in refused["reason"] and "NaN" in refused["reason"]
    around.check()


@pytest.mark.parametrize(
    "value", ["1" + "0" * 5000, "[" * 100_000 + "]" * 100_000], ids=["long", "deep"]
)
def test_an_output_that_cannot_be_passed_on_fails_that_firing(rig, value, rebuilds):
    source = 'with DAG("p"): op()\nwith DAG("d", triggers=OnDag("p", pass_outputs=True)): op()'
    around = Neighbours(rig, source)
    rebuilds.clear()
    for returned in (value, "1"):
        rig.trigger("p")
        rig.end("p", xcoms={"return_value": returned})
    [(outcome, reason)] = problems(rig)
    assert outcome == "failed" and "return value of task 't'" in reason
    assert (rig.states("p"), rig.states(), rebuilds) == (["success"] * 2, ["running"], [])
    around.check()


# Results


@pytest.mark.parametrize(
    "result",
    [
        {"xcoms": {"k": '"\ud800"'}},
        {"state": "failed", "error": "half \udc80 a pair"},
        {"events": (EmittedEvent("a", "\ud800"),)},
        {"state": "waiting", "wait": Wait(memo="{")},
        {"skips": (object(),)},
    ],
    ids=["xcom", "error", "event", "wait", "skips"],
)
def test_a_result_that_cannot_be_recorded_fails_its_task_alone(rig, result, caplog):
    around = Neighbours(rig, 'with DAG("d"): op(retries=2, outlets=[a]); op("beside")')
    rig.trigger()
    rig.executor.end(*rig.live("d", "beside"), Result("success", xcoms={"k": "1"}))
    rig.end("d", "t", **result)
    around.check()
    assert rig.tasks() == {"t": "failed", "beside": "success"}
    assert error_of(rig).startswith("The scheduler failed while ")
    assert [reason.partition(":")[0] for _, reason in problems(rig)] == ["task t"]
    assert len([each for each in caplog.records if each.levelno == logging.ERROR]) == 1
    assert (aside(rig), len(rig.table("xcoms")), rig.table("events")) == (set(), 1, [])


@postgres_only
@pytest.mark.parametrize(
    ("result", "said"),
    [
        ({"xcoms": {"k": "a\0b"}}, "Unicode escape"),
        ({"xcoms": {"".join(f"{n**3:x}" for n in range(4000)): "1"}}, "index row"),
    ],
    ids=["NUL", "index row"],
)
def test_rows_that_postgres_cannot_store_are_no_outage(rig, result, said):
    around = Neighbours(rig, 'with DAG("d"): op()')
    rig.trigger()
    rig.end("d", **result)
    assert said in error_of(rig)
    around.check()


def test_an_integer_too_large_for_its_column_fails_its_task(rig):
    around = Neighbours(rig, 'with DAG("d"): op()')
    rig.trigger()
    work = rig.engine.slots.get(*rig.live("d")).workload
    largest = 2 ** (31 if rig.database.postgres else 63) - 1
    sql(rig, f"UPDATE tasks SET failures = {largest} WHERE run = {work.run.row.id}")
    around.rebuild()
    rig.end("d", state="failed")
    assert rig.states() == ["failed"] and problems(rig)
    around.check()


def test_many_bad_results_take_as_many_rebuilds_as_one(rig, rebuilds):
    around = Neighbours(rig, 'with DAG("d"): [op(f"t{n}") for n in range(40)]')
    rig.trigger()
    rebuilds.clear()
    rig.end("d", xcoms={"k": "\ud800"})
    assert (set(rig.tasks().values()), len(problems(rig)), len(rebuilds)) == ({"failed"}, 40, 2)
    around.check()


@sqlite_only
def test_a_failure_beside_many_events_takes_few_statements(rig):
    source = 'with DAG("p"): op(outlets=[a])\nwith DAG("c", schedule=[a, b]): op()\n'
    around = Neighbours(rig, source + 'with DAG("d"): op()')
    rig.trigger("p")
    rig.trigger()
    savepoints = []

    @event.listens_for(rig.conn, "before_cursor_execute")
    def note(_conn, _cursor, statement, *_):
        savepoints.extend([statement] if statement.startswith("SAVEPOINT") else [])

    rig.executor.end(*rig.live("p"), Result("success", events=(EmittedEvent("a"),) * 1_000))
    rig.end("d", xcoms={"k": "\ud800"})
    assert len(rig.table("pending_events")) == 1_000 and 0 < len(savepoints) < 200
    around.check()


def test_a_fault_in_each_run_sets_its_dag_aside_and_then_costs_nothing(rig, rebuilds):
    source = 'with DAG("d", schedule=timedelta(seconds=1), start_date="2026-01-01"): op({})'
    around = Neighbours(rig, source.format(""))
    while rig.live("d"):
        rig.end("d", count=1, xcoms={"k": "\ud800"})
        around.wait(1)
    assert aside(rig) == {("d", "dag", "")}
    assert "failed 10 passes in 10 minutes" in problems(rig)[-2][1] + problems(rig)[-1][1]
    rebuilds.clear()
    around.wait(5)
    assert not rebuilds
    with pytest.raises(UserError, match="set aside"):
        rig.trigger()
    around.define(source.format("retries=1"))
    assert not aside(rig) and rig.live("d")
    around.check()


# Rows that the database refuses


def test_failing_escalates_from_the_task_to_the_run_and_the_dag(rig):
    around = Neighbours(
        rig, 'with DAG("d"): op("x")\nwith DAG("after", triggers=OnDag("d", status="failed")): op()'
    )
    rig.trigger()
    refuse(rig, "attempts", "NEW.task_id = 'x' AND NEW.state IN ('success', 'failed')")
    rig.end("d")
    assert (rig.states(), rig.tasks(), aside(rig)) == (["failed"], {"x": "failed"}, set())
    assert "no such rows" in rig.run_row().error and rig.states("after") == ["running"]

    around.wait(1)
    rig.trigger()
    refuse(rig, "tasks", "NEW.task_id = 'x'")
    rig.end("d")
    assert aside(rig) == {("d", "dag", ""), ("d", "run", rig.run_row().run_id)}
    around.rebuild()
    around.wait(2)
    accept(rig, "tasks")
    accept(rig, "attempts")
    with pytest.raises(UserError, match="First run `dagbeat dags retry d`"):
        rig.edit(requests.Cancel)
    rig.ask(requests.RetrySetAside("d"))
    rig.end("d")
    assert (rig.states(), aside(rig)) == (["failed", "success"], set())
    around.check()


@pytest.mark.parametrize("table", ["runs", "history", "cursors", "demand"])
def test_a_dag_whose_rows_are_refused_is_set_aside_in_the_end(rig, table, rebuilds):
    around = Neighbours(
        rig, 'with DAG("d", schedule=timedelta(seconds=1), start_date="2026-01-01"): op()'
    )
    refuse(rig, table, "NEW.dag_id = 'd'")
    around.wait(failed_passes.MAX_FAILED_PASSES + 1)
    assert {dag_id for dag_id, *_ in aside(rig)} == {"d"}
    rebuilds.clear()
    around.check()
    assert not rebuilds


def test_a_run_that_fails_in_the_pass_that_makes_it_is_found_though_its_id_changes(rig):
    around = Neighbours(
        rig, 'with DAG("d", triggers=Change(a)): EmptyOperator(task_id="x") >> op()'
    )
    refuse(rig, "tasks", "NEW.task_id = 'x' AND NEW.state = 'success'")
    rig.emit("a")
    assert (rig.states(), aside(rig)) == (["failed"], set())
    around.check()


def test_a_trigger_whose_firings_keep_failing_is_set_aside_and_removed(rig):
    around = Neighbours(rig, 'with DAG("d", triggers=Change(a)): op()')
    refuse(rig, "trigger_events", "true")
    for _ in range(failed_passes.MAX_FAILED_PASSES):
        rig.emit("a")
    [(_, kind, trigger_id)] = aside(rig)
    assert [outcome for outcome, _ in problems(rig)] == ["failed"] * 9 + ["set_aside"]
    assert (kind, len(rig.table("events")), rig.runs()) == ("trigger", 10, [])
    rig.trigger()
    rig.ask(requests.RemoveTrigger("d", trigger_id, "ann"))
    assert (aside(rig), rig.table("triggers"), rig.states()) == (set(), [], ["running"])
    around.check()


@pytest.mark.parametrize("ending", ["success", "cancelled"])
def test_a_backfill_that_is_set_aside_counts_its_runs_and_loses_no_tick(rig, ending):
    source = 'with DAG("d", schedule="@daily", start_date="2025-12-01", catchup=False): op()'
    around = Neighbours(rig, source)
    rig.end("d")
    number = rig.backfill("2025-12-01", "2025-12-04", max_active_runs=2)
    refuse(rig, "runs", "NEW.run_id = 'scheduled__2025-12-03T00:00:00+00:00'")
    rig.end("d", count=1)
    assert aside(rig) == {("d", "backfill", str(number))}
    accept(rig, "runs")
    rig.ask(
        requests.RetrySetAside("d")
        if ending == "success"
        else requests.CancelBackfill(number, "ann")
    )
    while ending == "success" and rig.live("d"):
        rig.end("d")
    summary = rig.backfill_summary(number)
    counts = (4, 0) if ending == "success" else (1, 1)
    assert (summary["state"], summary["succeeded"], summary["cancelled"]) == (ending, *counts)
    assert not aside(rig)
    around.check()


# Rows that cannot be read

DAMAGED = """
with DAG("d", schedule="@daily", start_date="2025-12-01", catchup=False,
         triggers=Cron("0 5 * * *")):
    op(on_failure_callback=print); op("w")
with DAG("c", schedule=[a, b]): op()
"""
OF_D = "run IN (SELECT id FROM runs WHERE dag_id = 'd')"
DAMAGE = {
    "head": ("UPDATE dags SET head = '{' WHERE dag_id = 'd'", "definition"),
    "cursor": ("UPDATE cursors SET head = '[]' WHERE dag_id = 'd'", "definition"),
    "spec": ("UPDATE versions SET spec = '7' WHERE dag_id = 'd'", "dag"),
    "trigger": ("UPDATE triggers SET spec = '{\"kind\": 1}'", "trigger"),
    "demand": ("UPDATE demand SET state = 'x' WHERE dag_id = 'd'", "trigger"),
    "plan": ("UPDATE backfills SET plan = '{}'", "backfill"),
    "wait": (f"UPDATE tasks SET wait = 'x' WHERE state = 'waiting' AND {OF_D}", None),
    "task": (f"UPDATE tasks SET state = 'odd' WHERE {OF_D}", None),
    "run": ("UPDATE runs SET run_type = 'odd' WHERE dag_id = 'd'", None),
    "callback": ("UPDATE jobs SET assignment = 'x'", None),
    "run's date": ("UPDATE runs SET logical_date = 'soon' WHERE dag_id = 'd'", None),
    "event's date": ("UPDATE events SET logical_date = 'soon'", "trigger"),
    "cursor's date": ("UPDATE cursors SET settled = 'soon' WHERE dag_id = 'd'", "definition"),
    "not UTF-8": ("UPDATE dags SET head = CAST(x'ff' AS TEXT) WHERE dag_id = 'd'", "definition"),
}


@pytest.mark.parametrize("what", DAMAGE)
def test_a_rebuild_gets_past_rows_that_cannot_be_read(rig, what):
    statement, kind = DAMAGE[what]
    if rig.database.postgres and ("'soon'" in statement or "x'ff'" in statement):
        pytest.skip("Postgres stores no such value")
    around = Neighbours(rig, DAMAGED)
    rig.backfill("2025-12-01", "2025-12-03", max_active_runs=1)
    rig.emit("a")
    rig.end("d", "w", "waiting", wait=Wait(until=rig.clock.now() + timedelta(hours=1)))
    rig.end("d", "t", "failed", count=1)
    sql(rig, statement)
    rig.engine._code_cache = type(rig.engine._code_cache)()
    around.rebuild()
    with suppress(UserError):
        rig.trigger()
    kinds = {kind for _, kind, _ in aside(rig)}
    assert kind in kinds if kind else not kinds
    assert problems(rig) or problems(rig, "c")
    listed = {
        dag["dag_id"]: dag["set_aside"] for dag in dags.overview(rig.installation, retired=False)
    }
    assert {name for name in listed if listed[name]} == {name for name, *_ in aside(rig)}
    for name in listed:
        codes = [reason["code"] for reason in why.explain(rig.installation, name)["reasons"]]
        assert ("set_aside" in codes) == bool(listed[name])
    around.rebuild()
    around.check()
    for name in ("d", "c"):
        rig.ask(requests.DeleteDag(name))
    assert not aside(rig) and {row.dag_id for row in rig.table("runs")} == {"tick", "long"}
    around.wait(1)
    around.check()


@sqlite_only
def test_a_request_that_cannot_be_read_is_refused(rig):
    around = Neighbours(rig, "")
    sql(rig, "INSERT INTO requests (body, at, awaited) VALUES ('{}', 'soon', true)")
    around.check()
    with rig.database.read() as conn:
        answers = conn.exec_driver_sql("SELECT answer FROM requests WHERE body = '{}'").scalars()
        assert "could not read" in answers.one()


def test_a_request_that_keeps_failing_costs_one_failure_in_a_while(rig, rebuilds):
    around = Neighbours(rig, "")
    refuse(rig, "events", "NEW.uri = 'a'")
    rebuilds.clear()
    for _ in range(5):
        with pytest.raises(UserError, match="no such rows"):
            rig.emit("a")
    rig.emit("b")
    assert len(rebuilds) == 2
    accept(rig, "events")
    around.wait(1)
    with pytest.raises(UserError, match="tried again in 29 s"):
        rig.emit("a")
    rig.jump(failed_passes.REFUSE_REPEATS)
    rig.emit("a")
    assert sorted(row.uri for row in rig.table("events")) == ["a", "b"]


# What is sent to processes


def answer_to(rig, question, dag_id="long"):
    answers, [token] = [], rig.live(dag_id)
    rig.executor.answer = lambda ticket, value: answers.append(value)
    rig.executor.reports.append(Requested(1, token, rig.executor.codes[token], question))
    rig.step()
    [answer] = answers
    return answer


@pytest.mark.parametrize("asked", [{"run_id": "a\0b"}, {"states": ("\0",), "limit": 5}], ids=str)
def test_a_name_with_a_nul_finds_no_run(rig, asked, rebuilds):
    Neighbours(rig, "")
    rebuilds.clear()
    assert (answer_to(rig, task_requests.FindRuns(dag_id="long", **asked)), rebuilds) == ([], [])


def test_asking_about_a_damaged_dag_counts_against_nobody(rig, rebuilds):
    around = Neighbours(rig, 'with DAG("d"): op()')
    rig.trigger()
    run = rig.run_row()
    rig.end("d")
    sql(rig, f"UPDATE tasks SET state = 'odd' WHERE {OF_D}")
    rebuilds.clear()
    question = task_requests.FindRuns(dag_id="d", run_id=run.run_id, with_tasks=True)
    assert "DAG 'd' cannot be read" in answer_to(rig, question).message
    assert not rebuilds
    around.check()


def test_a_task_waits_for_a_run_that_is_set_aside_until_that_ends(rig):
    around = Neighbours(rig, 'with DAG("d"): op("x")\nwith DAG("parent"): op()')
    rig.trigger("parent")
    child = answer_to(rig, task_requests.TriggerRun(dag_id="d"), "parent")
    rig.end("parent", state="waiting", wait=Wait(run=("d", child.number)))
    refuse(rig, "tasks", "NEW.task_id = 'x'")
    rig.end("d")
    assert ("d", "run", child.run_id) in aside(rig)
    around.rebuild()
    assert rig.tasks(dag_id="parent") == {"t": "waiting"}
    with pytest.raises(Conflict, match="is running"):
        rig.ask(requests.DeleteRun("d", child.run_id, unless_running=True))
    assert rig.tasks(dag_id="parent") == {"t": "waiting"}
    rig.ask(requests.DeleteRun("d", child.run_id))
    assert rig.tasks(dag_id="parent") == {"t": "running"}
    around.check()


@sqlite_only
def test_an_answer_that_cannot_be_encoded_is_refused(rig, monkeypatch):
    Neighbours(rig, "")
    monkeypatch.setattr(variables, "get", lambda *_: "\ud800")
    assert "UnicodeEncodeError" in answer_to(rig, task_requests.GetVariable("k")).message
    assert rig.states("long") == ["running"] and rig.live("long")


def test_an_assignment_too_large_to_send_fails_its_task(rig, monkeypatch):
    monkeypatch.setattr(dispatch, "MAX_ASSIGNMENT_BYTES", 2_000)
    around = Neighbours(rig, 'with DAG("d"): op()')
    rig.trigger(conf=json.dumps({"x": "x" * 2_000}))
    assert "the limit is" in error_of(rig) and not rig.live("d")
    around.check()


def test_a_task_that_cannot_be_sent_stops_a_run_that_fails_fast(rig, monkeypatch):
    rig.define('with DAG("d", fail_fast=True): op("busy"), op("first") >> op("large")')
    rig.trigger()
    monkeypatch.setattr(dispatch, "MAX_ASSIGNMENT_BYTES", 0)
    rig.end(task_id="first")
    assert rig.tasks() == {"first": "success", "large": "failed", "busy": "failed"}
    assert rig.executor.stopped == list(rig.live(task_id="busy"))


def test_code_too_large_to_send_sets_its_dag_aside(rig, monkeypatch):
    monkeypatch.setattr(code_cache, "MAX_CODE_BYTES", 5_000)
    source = (
        'from dag_parser.dynamic.dag_context import *\nwith DAG("d"): EmptyOperator(task_id="t")'
    )
    (rig.folder / "large.py").write_text(f"{source}\n#{'x' * 5_000}")
    around = Neighbours(rig, "")
    with suppress(UserError):
        rig.trigger()
    assert aside(rig) == {("d", "dag", "")}
    assert any(
        "large.py" in each["message"] for each in why.explain(rig.installation, "d")["reasons"]
    )
    around.check()


# Outages, and failures that only look like them


@postgres_only
def test_a_statement_that_always_times_out_fails_its_task(rig, monkeypatch):
    monkeypatch.setattr(failed_passes, "BLAME_TIMEOUTS_AFTER_SECONDS", 0)
    around = Neighbours(rig, 'with DAG("d"): op()')
    rig.trigger()
    refuse(rig, "xcoms", "true", "PERFORM pg_sleep(5)")
    rig.conn.exec_driver_sql("SET statement_timeout = '300ms'")
    rig.conn.commit()
    rig.end("d", xcoms={"k": "1"})
    assert "statement timeout" in error_of(rig)
    around.check()


@postgres_only
def test_a_slowness_that_passes_fails_nothing(rig):
    around = Neighbours(rig, 'with DAG("d"): op()')
    rig.trigger()
    sql(rig, "CREATE SEQUENCE tries")
    timeout = "RAISE EXCEPTION 'timeout' USING ERRCODE = 'query_canceled'"
    refuse(rig, "xcoms", "true", f"IF nextval('tries') < 8 THEN {timeout}; END IF")
    rig.end("d", xcoms={"k": "1"})
    assert (rig.states(), problems(rig)) == (["success"], [])
    around.check()


@sqlite_only
def test_a_lack_of_memory_that_passes_fails_nothing(rig, monkeypatch):
    around, conclude, tries = Neighbours(rig, 'with DAG("d"): op()'), attempts.conclude, count()

    def short_of_memory(*arguments):
        if next(tries) < 3:
            raise MemoryError
        conclude(*arguments)

    rig.trigger()
    monkeypatch.setattr(attempts, "conclude", short_of_memory)
    rig.end("d")
    assert (rig.states(), problems(rig)) == (["success"], [])
    around.check()


@postgres_only
def test_a_timeout_behind_a_lock_is_an_outage(rig, monkeypatch):
    monkeypatch.setattr(failed_passes, "BLAME_TIMEOUTS_AFTER_SECONDS", 0)
    around = Neighbours(rig, 'with DAG("d"): op()')
    rig.trigger()
    rig.conn.exec_driver_sql("SET statement_timeout = '400ms'")
    rig.conn.commit()
    with rig.database.write() as other:
        other.exec_driver_sql("LOCK TABLE xcoms")
        with pytest.raises(DBAPIError, match="lock timeout"):
            rig.end("d", xcoms={"k": "1"})
    rig.step()
    assert (rig.states(), problems(rig)) == (["success"], [])
    around.check()


@sqlite_only
def test_what_sqlite_refuses_is_told_from_its_outages(database):
    def cause(conn, statement, *values):
        with pytest.raises(DBAPIError) as caught:
            conn.exec_driver_sql(statement, values)
        return cause_of(caught.value)

    with database.read() as conn:
        conn.connection.driver_connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 1)
        assert cause(conn, "SELECT ?, ?", 1, 2) == Cause.STATEMENT
        assert cause(conn, "SELECT zeroblob(3000000000)") == Cause.STATEMENT
        assert cause(conn, "SELECT * FROM gone") == Cause.OUTAGE
        conn.exec_driver_sql("PRAGMA query_only = true")
        assert cause(conn, "DELETE FROM facts") == Cause.OUTAGE
        conn.invalidate()


# Each kind of step in turn

BAD = """
from dag_parser.dynamic.demand import Wave
from airflow.sdk import Asset, AssetWatcher
from airflow.providers.standard.triggers.file import FileDeleteTrigger
watched = Asset("w", watchers=[AssetWatcher("w", FileDeleteTrigger("/nowhere"))])
with DAG("bad", schedule="@daily", start_date="2025-12-01", catchup=False,
         deadlines=SucceededBy("00:01"), dagrun_timeout=timedelta(seconds=5)):
    op("emits", outlets=[a], on_success_callback=print)
    op("waits", sla=timedelta(seconds=1))
    op("defers")
    op("lacks_pool", pool="missing")
with DAG("bad_consumer", schedule=a | watched): op()
with DAG("bad_clock", schedule="@daily", start_date="2027-01-01",
         triggers=[Cron("0 5 * * *", wait_for=a, wait_timeout="1h"), Change(a),
                   Condition(command="true")]): op()
with DAG("bad_days", schedule={"datasets": [a], "group_by": "day"}, repair_within="7d"): op()
with DAG("bad_wave", demand=Wave()): op()
with DAG("bad_cycle"): op(inlets=[b], outlets=[c])
with DAG("bad_cycle_2"): op(inlets=[c], outlets=[b])
"""


def misbehave(around):
    """Takes the DAGs above through every kind of step, and minds no refusal."""
    rig = around.rig

    def end(task_id, state="success", **result):
        if rig.live("bad", task_id):
            rig.end("bad", task_id, state, **result)

    # As if by a command, from before the cycle was closed.
    sql(rig, """INSERT INTO demand VALUES ('bad_cycle', '{"standing": {"kind": "wave"}}')""")
    around.define(BAD)
    with suppress(UserError):
        rig.backfill("2025-12-01", "2025-12-02", "bad")
    with suppress(UserError):
        rig.trigger("bad")
    end("emits")
    end("waits", "waiting", wait=Wait(until=rig.clock.now() + SECOND))
    end("defers", "waiting", wait=Wait(trigger="{}"))
    for token in list(rig.live("bad"))[:1]:
        code = rig.executor.codes[token]
        rig.executor.reports.append(Requested(1, token, code, task_requests.ConsumedEvents()))
    around.rebuild()
    for token, assignment in rig.live("bad_clock").items():
        if assignment.poll:
            rig.executor.end(token, Result("success", finding=PollResult(events=("{}",))))
    with suppress(UserError):
        rig.ask(requests.Reload(("bad_consumer",)))
    around.wait(6)
    for watching in [row.id for row in rig.table("triggers") if row.id.startswith("change")]:
        with rig.database.write() as conn:  # as if it had been set aside, and retried
            position = trigger_positions.present_position(conn, rig.clock.now())
            trigger_positions.add(conn, [Owner.trigger("bad_clock", watching)], position)
        around.rebuild()
    for token in rig.live().keys() & rig.executor.stopped:
        rig.executor.end(token, Result("interrupted"))


AFTER_FAILURES = ("ending it", "telling of its end", "recording a failure")


def kinds_of_step():
    """What each step says that it is doing, read from the source."""
    found = set()
    for path in Path(loop.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_step = getattr(getattr(node, "func", None), "attr", "") in ("step", "steps", "load")
            if is_step or getattr(getattr(node, "func", None), "id", "") == "_step":
                texts = (arg.value for arg in node.args[:2] if isinstance(arg, ast.Constant))
                found.update(text for text in texts if isinstance(text, str))
    return sorted(found)


@sqlite_only
@pytest.mark.parametrize("doing", kinds_of_step())
def test_each_kind_of_step_fails_alone(rig, monkeypatch, doing, caplog):
    rig.jump("2026-01-01 00:00:57")
    around = Neighbours(rig, "")
    rig.executor.answer = lambda ticket, value: None
    struck = []
    # These follow only another failure.
    doomed = {doing, "taking up a run"} if doing in AFTER_FAILURES else {doing}

    def breaking(p, said, do, subjects):
        def broken(*arguments):
            owners = [p.owner_of(subject) for subject in subjects(*arguments)]
            result = do(*arguments)
            if any(o.dag_id.startswith("bad") or o.kind == "request" for o in owners):
                struck.append(said)
                raise RecursionError("injected")
            return result

        return broken if said in doomed else do

    step, steps, load = Pass.step, Pass.steps, Pass.load
    patches = {
        "step": lambda p, said, subject, do, *fail: step(
            p, said, subject, breaking(p, said, do, lambda: [subject]), *fail
        ),
        "steps": lambda p, said, items, of, do, *fail: steps(
            p, said, items, of, breaking(p, said, do, lambda part: map(of, part)), *fail
        ),
        "load": lambda p, said, subjects, do: load(
            p, said, subjects, breaking(p, said, do, lambda keys: map(subjects.get, keys))
        ),
    }
    for name, patch in patches.items():
        monkeypatch.setattr(Pass, name, patch)
    misbehave(around)
    around.check()
    assert doing in struck
    assert "RecursionError: injected" in caplog.text
    struck.clear()
    around.wait(1)
    assert not struck


@sqlite_only
def test_no_row_is_written_outside_a_step(rig, monkeypatch):
    rig.jump("2026-01-01 00:00:57")
    around, within, step = Neighbours(rig, ""), [], Pass.step
    rig.executor.answer = lambda ticket, value: None
    unowned = set()

    def stepping(p, doing, *more):
        within.append(doing)
        result = step(p, doing, *more)
        within.pop()
        return result

    def watched(write):
        def writing(changes, table, *row, **key):
            unowned.update(() if within else [table.name])
            write(changes, table, *row, **key)

        return writing

    monkeypatch.setattr(failed_passes.Containment, "is_careful", lambda *_: True)
    monkeypatch.setattr(Pass, "step", stepping)
    for name in ("put", "append", "delete"):
        monkeypatch.setattr(WriteBuffer, name, watched(getattr(WriteBuffer, name)))
    misbehave(around)
    around.check()
    assert not unowned and not aside(rig)
