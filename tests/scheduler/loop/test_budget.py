"""Large input is taken in parts: passes and statements stay small, and other DAGs keep time."""

import json
from contextlib import contextmanager
from datetime import timedelta

import pytest
from sqlalchemy import event

from dag_parser.spec import task_requests
from dag_parser.spec.attempt import EmittedEvent, Result, Wait
from scheduler.actions import leader
from scheduler.actions.access import identity, writebacks
from scheduler.actions.operations import maintenance
from scheduler.actions.triggers.dry_run import dry_run
from scheduler.executors.supervisor.protocol import Requested
from scheduler.loop import budget
from scheduler.loop.state import CommandScope
from scheduler.rules import requests
from scheduler.store import triggers as stored_triggers
from scheduler.store.db import batches
from scheduler.store.leadership import inbox
from tests.scheduler.loop.test_pass_cost import statements

IMPORTS = "from dag_parser.dynamic import *\nfrom dag_parser.dynamic.triggers import *\n"
TICKING = "DAG('tick', schedule='@every 1s', catchup=False)\n"
PRODUCER = "with DAG('p'): op(outlets=[a])\n"
SECOND = timedelta(seconds=1)


def define(rig, source):
    rig.define(IMPORTS + source)
    rig.step()


def one_pass(rig):
    rig.engine.poll()
    rig.engine.run_pass(rig.conn)


def post(rig, request):
    with rig.database.write() as conn:
        inbox.post(rig.database, conn, request, rig.clock.now())


def report(rig, dag_id, **result):
    """End the DAG's one live attempt, and run no pass."""
    (token,) = rig.live(dag_id)
    rig.executor.end(token, Result("success", **result))


def emit_from_task(rig, extras):
    rig.trigger("p")
    report(rig, "p", events=tuple(EmittedEvent("a", json.dumps(extra)) for extra in extras))


@contextmanager
def slow_database(rig, milliseconds):
    """Each statement takes this long on the rig's clock."""

    def wait(*_):
        rig.jump(timedelta(milliseconds=milliseconds))

    event.listen(rig.conn, "before_cursor_execute", wait)
    yield
    event.remove(rig.conn, "before_cursor_execute", wait)


def tick_through(rig):
    """Run passes, a second apart, until the work is done. Returns how many that took."""
    for passes in range(1, 100):
        before = len(rig.runs("tick"))
        rig.jump(SECOND)
        one_pass(rig)
        assert len(rig.runs("tick")) == before + 1
        state = rig.engine.memory.state
        state.dirty_dags.pop(state.dags["tick"], None)  # its run has ended
        if rig.engine.seconds_to_next_pass() != 0:
            return passes
    raise AssertionError("the work never ends")


def handed(rig):
    rows = sorted(rig.table("trigger_events"), key=lambda row: (row.run, row.number))
    return [json.loads(row.body)["extra"]["n"] for row in rows]


@pytest.mark.parametrize("overlap", ["queue", "wait", "parallel", "skip", "cancel"])
def test_300_events_under_a_change_cost_a_few_statements(rig, overlap):
    define(rig, f"{PRODUCER}with DAG('d', triggers=Change(a, overlap='{overlap}')): op()")
    emit_from_task(rig, [{"n": n} for n in range(300)])
    with statements(rig) as seen:
        one_pass(rig)
    assert len(seen) <= 25
    assert len(rig.table("history")) > 300
    assert handed(rig) == list(range(1 if overlap == "skip" else 300))
    assert rig.trigger() > max(row.run for row in rig.table("trigger_events"))


def define_threshold(rig):
    define(
        rig,
        f"""{TICKING}{PRODUCER}
with DAG("d", writeback=True, runs_as="bot",
         params={{"file": Param("x", pattern=r"^([a-z0-9]+_?)+$")}},
         triggers=Threshold("true", datasets=a, acknowledged=True, overlap="wait", cooldown=0,
                            input_mappings={{"file": "artifact.file"}})):
    HttpWriteback(task_id="send", url="http://127.0.0.1:9/x", payload={{}})""",
    )
    identity.add(rig.installation, "bot", None)
    identity.change_grants(rig.installation, "bot", ["dataset:a", "writeback:d"], give=True)
    writebacks.arm(rig.installation, rig.dag())


def test_a_slow_pattern_refuses_its_own_firing_only(rig):
    define_threshold(rig)
    emit_from_task(rig, [{"file": "x" * 49 + "."}, *({"file": f"f_{n}"} for n in range(100))])
    with statements(rig) as seen:
        tick_through(rig)
    assert len(seen) <= 40
    refused, *others = rig.history()
    assert "The param 'file' could not be checked" in refused["reason"]
    assert len(others) == len(rig.runs()) == 100


def test_events_that_a_pass_has_no_room_for_survive_a_restart_in_order(rig, monkeypatch):
    monkeypatch.setattr(budget, "EVENTS", 10)
    define(rig, f"{TICKING}{PRODUCER}DAG('d', triggers=Change(a)); DAG('e', triggers=Change(b))")
    emit_from_task(rig, [{"n": n} for n in range(55)])
    one_pass(rig)
    assert len(rig.table("unheard_events")) == 45
    rig.restart()
    post(rig, requests.EmitEvent("a", '{"n": 55}', None))
    assert tick_through(rig) > 3
    assert (handed(rig), rig.table("unheard_events")) == (list(range(56)), [])


MAPPED = f"""{TICKING}
with DAG("d"):
    mapped = PythonOperator.partial(task_id="m", python_callable=print)
    mapped.expand(op_args=op("x").output) >> op()
"""


@pytest.fixture
def small(monkeypatch):
    """Bounds that 300 instances pass many times over."""
    monkeypatch.setattr(batches, "STATEMENT_ROWS", 20)
    for name in "TASKS", "TASKS_OF_ANY_RUN", "QUEUED_TASKS":
        monkeypatch.setattr(budget, name, 20)


def expand(rig):
    rig.restart(slots=2)
    define(rig, MAPPED)
    rig.trigger()
    rig.end()
    report(rig, "d", items=tuple(f"[{n}]" for n in range(300)))


def counts(rig):
    states = [row.state for row in rig.table("tasks") if row.task_id == "m" and not row.dormant]
    return {state: states.count(state) for state in states}


@contextmanager
def largest_statement(rig):
    """The most rows that one statement has returned, changed or been sent."""
    most = [0]

    def note(_conn, cursor, statement, parameters, *_):
        sent = str(parameters).count('"task_id"') if "json_populate" in statement else 0
        most[0] = max(most[0], cursor.rowcount, sent)

    event.listen(rig.conn, "after_cursor_execute", note)
    yield most
    event.remove(rig.conn, "after_cursor_execute", note)


def test_a_large_run_goes_through_its_life_in_small_statements(rig, small, monkeypatch):
    expand(rig)
    with largest_statement(rig) as most:
        one_pass(rig)
        assert counts(rig).keys() == {"pending"} and counts(rig)["pending"] < 100
        rig.restart()
        assert tick_through(rig) > 3
        assert counts(rig) == {"running": 2, "queued": 298}
        post(rig, requests.Cancel("d", rig.run_row().id, "ann"))
        one_pass(rig)
        assert rig.states() == ["cancelled"] and counts(rig)["cancelled"] < 100
        rig.restart()
        assert tick_through(rig) > 3 and not rig.executor.started
        assert (counts(rig), rig.states()) == ({"cancelled": 300}, ["cancelled"])
        rig.edit(requests.Mark, state="success", task_ids=("m",))
        assert counts(rig) == {"success": 300}
        rig.restart()
        rig.finish()
        monkeypatch.setattr(leader, "ask", lambda _found, request: rig.ask(request))
        rig.pause(dag_id="tick")
        rig.jump(timedelta(days=2))
        maintenance.prune(rig.installation, timedelta(days=1))
    assert rig.table("tasks") == []
    assert 0 < most[0] <= 100  # the ticks' runs go in one


@pytest.mark.parametrize("ends_as", ["cancelled", "success"])
def test_an_edit_in_mid_expansion_or_mid_stop_finds_every_instance(rig, small, ends_as):
    expand(rig)
    one_pass(rig)
    number = rig.run_row().id
    stops = requests.Cancel("d", number, "ann"), requests.Mark("d", number, "ann", state="success")
    post(rig, stops[ends_as == "success"])
    one_pass(rig)
    assert sum(counts(rig).values()) == 300 and counts(rig)[ends_as] < 100
    rig.edit(requests.Clear, task_ids=("m",), map_indexes=(299,), only=True)
    assert counts(rig) == {ends_as: 299, "running": 1}


def test_cancelling_many_waiting_tasks_costs_a_few_statements(rig):
    define(rig, "with DAG('d'): [op(f't{n}', retries=1, retry_delay=600) for n in range(60)]")
    rig.trigger()
    rig.end(count=30, state="failed")
    rig.end(state="waiting", wait=Wait(until=rig.clock.now() + 60 * SECOND))
    with statements(rig) as seen:
        rig.edit(requests.Cancel)
    assert len(seen) <= 15
    assert (
        sorted(row.state for row in rig.table("attempts")) == ["cancelled"] * 30 + ["failed"] * 30
    )


def test_a_catchup_and_many_consumers_are_started_in_parts(rig, monkeypatch):
    monkeypatch.setattr(budget, "RUNS", 10)
    monkeypatch.setattr(budget, "RUNS_OF_ONE_DAG", 10)
    define(rig, TICKING + "for n in range(60): DAG(f'c{n}', schedule=[a])")
    post(rig, requests.EmitEvent("a", "{}", None))
    assert tick_through(rig) >= 6
    assert sum(row.run_type == "dataset" for row in rig.table("runs")) == 60
    rig.define(
        TICKING + "DAG('d', schedule='@daily', start_date='2025-10-01', max_active_runs=999)"
    )
    assert tick_through(rig) >= 10
    assert rig.states() == ["success"] * 93


def test_a_cron_trigger_catches_up_in_parts(rig, monkeypatch):
    monkeypatch.setattr(budget, "CRON_TICKS", 10)
    define(rig, "DAG('d', triggers=Cron('@hourly', catchup='all', max_catchup_runs=35))")
    before = len(rig.runs())
    rig.jump("2026-01-03")
    one_pass(rig)
    assert len(rig.runs()) == before + 10
    rig.restart()
    rig.step()
    assert rig.states() == ["success"] * (before + 35)


def test_a_full_inbox_is_read_by_size_and_by_time(rig):
    define(rig, TICKING + "with DAG('d'): op()")
    for _ in range(10):
        post(rig, requests.StartRun("d", None, json.dumps({"text": "x" * 2**20}), "ann"))
    assert tick_through(rig) == 3
    for _ in range(100):
        post(rig, requests.EmitEvent("a", "{}", None))
    with slow_database(rig, 20):
        one_pass(rig)
        assert 0 < len(rig.table("events")) <= 10
        rig.step()
    assert (len(rig.table("events")), rig.losses("tick")) == (100, [])


def test_ticks_that_come_due_during_a_long_pass_are_not_missed(rig):
    define(rig, TICKING)
    with slow_database(rig, 2_000):
        one_pass(rig)
    rig.step()
    assert len(rig.runs("tick")) > 4 and rig.losses("tick") == []
    rig.step(10 * SECOND)  # as when the machine has slept
    assert [(outcome, count) for outcome, count, *_ in rig.losses("tick")] == [("missed", 9)]


class Asker:
    """Asks as the one live attempt, and keeps each answer."""

    def __init__(self, rig):
        self.rig, self.answers = rig, []
        rig.executor.answer = lambda _ticket, value: self.answers.append(value)

    def post(self, question, ticket=1):
        (token,) = self.rig.live("d")
        code = self.rig.executor.codes[token]
        self.rig.executor.reports.append(Requested(ticket, token, code, question))

    def ask(self, question):
        self.post(question)
        self.rig.step()
        return self.answers[-1]


def test_large_xcoms_come_in_pages_and_a_pass_gives_few(rig, monkeypatch):
    monkeypatch.setattr(batches, "STATEMENT_BYTES", 3_000)
    monkeypatch.setattr(budget, "ANSWER_BYTES", 9_000)
    define(rig, "with DAG('d'): [op(f'x{n}') for n in range(10)] >> op()")
    rig.trigger()
    rig.end(xcoms={"return_value": json.dumps("x" * 1_000)})
    asker, question = Asker(rig), task_requests.PullXComs("return_value")
    pulled = [xcom.task_id for xcom in task_requests.all_xcoms(asker, question)]
    assert pulled == [f"x{n}" for n in range(10)]
    assert [len(page) for page in asker.answers] == [3, 3, 3, 1]
    asker.answers.clear()
    for ticket in range(10):
        asker.post(question, ticket)
    one_pass(rig)
    assert len(asker.answers) == 3
    rig.step()
    assert len(asker.answers) == 10


def test_large_events_come_in_pages(rig, monkeypatch):
    monkeypatch.setattr(batches, "STATEMENT_BYTES", 3_000)
    define(rig, PRODUCER + "with DAG('d', schedule=[a]): op()")
    emit_from_task(rig, [{"text": "x" * 1_000}] * 7)
    rig.step()
    asker, ids = Asker(rig), [1, 2, 3, 4, 5, 6, 7]
    assert [e.id for e in task_requests.all_events(asker, task_requests.ConsumedEvents())] == ids
    assert [e.id for e in task_requests.all_events(asker, task_requests.DatasetEvents("a"))] == ids[
        ::-1
    ]
    assert max(len(page.events) for page in asker.answers) == 3


def test_a_failing_consumer_stores_each_event_once(rig, monkeypatch):
    define(rig, "with DAG('d', schedule=a | b): op()")
    for number in range(12):
        rig.emit("b" if number == 1 else "a")
        rig.end(state="failed")
        if number == 5:
            rig.restart()
            define(rig, "with DAG('d', schedule=[a]): op()")
    rig.emit("a")
    rig.finish()
    rig.emit("a")
    rig.finish()
    with_b, without = [("ab" + "a" * 4)[:n] for n in range(1, 7)], ["a" * n for n in range(6, 13)]
    assert rig.consumed() == [*with_b, *without, "a"]
    assert (len(rig.table("consumed_events")), len(rig.table("carried_events"))) == (14, 12)

    monkeypatch.setattr(leader, "ask", lambda _found, request: rig.ask(request))
    rig.jump(timedelta(days=5))
    rig.edit(requests.Clear, rig.runs()[2]["run_id"])
    kept = rig.show(rig.runs()[2]["run_id"])["dataset_events"]
    rig.finish()
    maintenance.prune(rig.installation, timedelta(days=1))
    assert rig.show()["dataset_events"] == kept
    assert len(rig.table("events")) == len(kept)
    rig.jump(timedelta(days=5))
    maintenance.prune(rig.installation, timedelta(days=1))
    assert rig.table("events") == rig.table("carried_events") == []


def filed(rig):
    dag = rig.engine.memory.state.dags["d"]
    return [
        list(place)
        for place in (dag.running, dag.waiting, dag.blocked, *dag.queued_by_trigger.values())
    ]


@pytest.mark.parametrize("served", [True, False])
def test_a_blocked_run_counts_alike_for_a_dry_run_and_an_emit(rig, served):
    define(rig, "with DAG('d', triggers=Change(a, overlap='skip')): op(depends_on_past=True)")
    rig.emit("a")
    rig.end(state="failed")
    rig.step(SECOND)
    rig.emit("a")
    assert rig.states() == ["failed", "queued"]
    with rig.database.read() as conn:
        (row,) = stored_triggers.load(conn)
    assert dry_run(rig.installation, row)["would_fire"]
    post(rig, requests.EmitEvent("a", "{}", None))
    if served:
        rig.step()
    else:
        rig.new_engine(0, CommandScope())
        rig.engine.answer_inbox(rig.conn)
    assert rig.history()[-1]["outcome"] == "started"


def test_a_rebuild_files_runs_where_they_were(rig):
    define(rig, "with DAG('d', max_active_runs=1): op(depends_on_past=True)")
    first = rig.trigger(logical_date="2025-01-01")
    rig.end(state="failed")
    second, third = (rig.trigger(logical_date=f"2025-01-0{day}") for day in (2, 3))
    assert filed(rig) == [[], [], [second, third]]
    holder, late = (rig.trigger(logical_date=f"2024-01-0{day}") for day in (1, 2))
    rig.ask(requests.Clear("d", first, "ann"))  # which wakes those after it, with no place for them
    assert filed(rig) == [[holder], [second, third, late], [first]]
    rig.engine.memory = None
    one_pass(rig)
    assert filed(rig) == [[holder], [second, third, late], [first]]


def test_dirty_dags_take_turns_and_each_tick_gets_one_run(rig, monkeypatch):
    monkeypatch.setattr(budget, "DIRTY_DAGS", 3)
    rig.define(IMPORTS + "for n in range(8):\n    with DAG(f'd{n}', schedule='@once'): op()")
    started = []
    for _ in range(4):
        one_pass(rig)
        started.append(len(rig.table("runs")))
    assert started == [3, 6, 8, 8]
    assert len({row.dag_id for row in rig.table("runs")}) == 8
    assert not rig.engine.memory.state.dirty_dags
