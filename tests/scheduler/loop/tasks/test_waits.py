"""Waiting from end to end: the real engine and real task processes, on a clock that tests set."""

import os
import signal
import textwrap
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

from dag_parser.spec.attempt import Wait
from scheduler.actions.why import explain
from scheduler.loop.state import CommandScope
from scheduler.rules.requests import Cancel, Clear
from tests.support.commands import Dagbeat, is_alive
from tests.support.live import one_database
from tests.support.rig import at

SECOND, MINUTE = timedelta(seconds=1), timedelta(minutes=1)


def test_a_thousand_waiting_tasks_hold_nothing_and_survive_a_restart(rig):
    rig.define("""
        with DAG("d", schedule=None):
            for n in range(1000):
                op(f"t{n}")
    """)
    rig.trigger()
    while rig.live():
        rig.end(state="waiting", wait=Wait(until=at("2026-01-02")))
    assert (len(rig.engine.slots), rig.engine.slots.free) == (0, 64)

    rig.restart()
    rig.step("2026-01-01 23:59:59")
    assert list(rig.tasks().values()) == ["waiting"] * 1000
    assert not rig.executor.codes

    rig.finish("2026-01-02")
    assert rig.states() == ["success"]
    assert [(a.try_number, bool(a.waited)) for a in rig.executor.started] == [(1, True)] * 1000


def test_a_command_takes_over_the_older_run_that_its_own_waits_for(rig):
    rig.define("""
        with DAG("child", schedule=None, max_active_tasks=1):
            op("a"), op("b")
        with DAG("d", schedule=None):
            op()
    """)
    rig.trigger("child")
    rig.trigger()
    rig.end("d", state="waiting", wait=Wait(run=("child", rig.run_row(dag_id="child").id)))
    rig.restart()
    scope = CommandScope({rig.run_row().id})
    rig.new_engine(4, scope)
    rig.finish()
    assert rig.states("child") == rig.states() == ["success"]


@one_database
def test_time_sensors_wake_exactly_at_their_time(live):
    live.start(
        """
        with DAG("d", schedule=None, timezone="Asia/Tokyo", default_args={"timeout": "7d"}):
            TimeSensor(task_id="time", target_time=" 9:30 ")
            TimeSensorAsync(task_id="past", target_time="08:00")
            DateTimeSensor(task_id="date", target_time="{{ ds }} 09:10:05")
            TimeDeltaSensorAsync(task_id="delta", delta=timedelta(minutes=20))
            WaitSensor(task_id="wait", time_to_wait=15)
            DayOfWeekSensor(task_id="day", week_day={"saturday", WeekDay.MONDAY})
            TimeSensor(task_id="short", target_time="12:00", timeout=600, soft_fail=True)
        """
    )
    assert live.due() == {
        "time": "01 00:30:00",
        "date": "01 00:10:05",
        "delta": "01 00:20:00",
        "wait": "01 00:15:00",
        "day": "02 15:00:00",
        "short": "01 00:10:00",
    }
    assert live.settle("2026-01-01 00:15")["short"] == "skipped"
    assert live.due().keys() == {"time", "delta", "day"}
    live.settle("2026-01-02 15:00")  # another day in Tokyo, which must not move the targets
    assert live.states() == ["success"]


def test_sensors_poke_back_off_and_time_out_across_a_restart(live, tmp_path):
    states = live.start(
        """
        class Counting(FileSensor):
            pokes = 0
            def poke(self, context):
                self.pokes += 1
                return PokeReturnValue(self.pokes == 3, self.pokes)

        def broken():
            raise OSError("down")

        def nested(**context):
            Counting(task_id="x", filepath="x", poke_interval=0, mode="reschedule").execute(context)

        with DAG("d", schedule=None, default_args={"timeout": 400}):
            Counting(task_id="stateful", filepath="x", poke_interval=0)
            PythonOperator(task_id="nested", python_callable=nested)
            FileSensor(task_id="file", filepath=HERE + "/in/*.csv", poke_interval=30)
            BashSensor(task_id="bash", bash_command="test -d " + HERE + "/in")
            BashSensor(task_id="status", bash_command="exit 3", retry_exit_code=2)
            FileSensor(task_id="slow", filepath="no", exponential_backoff=True, max_wait=150,
                       retries=2)
            PythonSensor(task_id="silent", python_callable=broken, silent_fail=True, soft_fail=True,
                         mode="reschedule")
            PythonSensor(task_id="soft", python_callable=broken, soft_fail=True)
            PythonSensor(task_id="never", python_callable=broken, never_fail=True)
            FileSensor(task_id="limited", filepath="no", execution_timeout=45)
        """
    )
    assert live.xcoms() == {"stateful": 3}
    ended = [states[name] for name in ("nested", "status", "soft", "never")]
    assert ended == ["success", "failed", "failed", "skipped"]
    assert (live.due()["file"], live.due()["limited"]) == ("01 00:00:30", "01 00:00:45")

    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").touch()
    states = live.settle(MINUTE)
    assert (states["file"], states["bash"], states["limited"]) == ("success", "success", "failed")
    assert "execution_timeout" in live.errors()["limited"]
    live.restart()
    for due, then in (("03:00", "05:30"), ("05:30", "06:40")):
        assert live.due()["slow"] == f"01 00:{due}"
        live.settle(f"2026-01-01 00:{due}")
        assert live.due()["slow"] == f"01 00:{then}"
    states = live.settle("2026-01-01 00:06:40")
    assert (states["slow"], states["silent"]) == ("failed", "skipped")
    assert live.errors()["slow"].startswith("Timed out after 6m40s of waiting for the file")
    assert {row.try_number for row in live.table("attempts")} == {1}


@one_database
def test_rescheduling_and_deferring_to_a_time_need_no_host(live):
    live.start(
        """
        def again(ti):
            if not ti.xcom_pull(key="seen"):
                ti.xcom_push("seen", True)
                raise PiFlowReschedule("not yet", delay=90)
            return ti.try_number

        def begin(size):
            raise TaskDeferred(trigger=TimeDeltaTrigger(timedelta(minutes=2)), method_name="finish")

        def finish(event, size, ds):
            return [event.isoformat(), size, ds]

        class Job(BaseOperator):
            def execute(self, context):
                self.defer(trigger=DateTimeTrigger(datetime(2026, 1, 1, 0, 1)), **self.params)

            def done(self, ctx, day, event=None):
                if not ctx["ti"].xcom_pull(key="checked"):
                    ctx["ti"].xcom_push("checked", True)
                    raise PiFlowReschedule(delay=60)
                return [day.isoformat(), event.minute]

        with DAG("d", schedule=None):
            PythonOperator(task_id="again", python_callable=again)
            PythonOperator(task_id="function", python_callable=begin, op_kwargs={"size": 7})
            Job(task_id="method",
                params={"method_name": "done", "kwargs": {"day": date(2020, 2, 2)}})
            Job(task_id="late", params={"method_name": "done", "timeout": 30})
            Job(task_id="typo", params={"method_name": "doen"})
        """
    )
    assert not live.engine.slots
    assert live.due() == {
        "again": "01 00:01:30",
        "function": "01 00:02:00",
        "method": "01 00:01:00",
        "late": "01 00:00:30",
    }
    live.settle(MINUTE)
    live.settle(MINUTE)
    assert live.xcoms() == {
        "again": 1,
        "function": ["2026-01-01T00:02:00+00:00", 7, "2026-01-01"],
        "method": ["2020-02-02", 1],
    }
    assert "did not fire within 30s" in live.errors()["late"]
    assert "Did you mean 'done'?" in live.errors()["typo"]


TRIGGERS = """
    import asyncio, os, pathlib, time

    class Own(BaseTrigger):
        def __init__(self, kind):
            self.kind = kind

        def serialize(self):
            return "some.guess.Own", {"kind": self.kind}

        async def run(self):
            pathlib.Path(HERE, "began-" + self.kind).write_text(str(os.getpid()))
            if self.kind == "raises":
                raise KeyError("lost")
            if self.kind == "exits":
                raise SystemExit(1)
            if self.kind == "crashes":
                os._exit(9)
            if self.kind == "blocks":
                time.sleep(600)
            if self.kind != "empty":
                await asyncio.sleep(600)
                yield TriggerEvent("woke")

        async def on_kill(self):
            pathlib.Path(HERE, "killed-" + self.kind).write_text(self.task_instance.state)

        async def cleanup(self):
            pathlib.Path(HERE, "cleaned-" + self.kind).touch()

    class Await(BaseOperator):
        def __init__(self, trigger, limit=None, **kwargs):
            super().__init__(**kwargs)
            self.trigger, self.limit = trigger, limit

        def execute(self, context):
            self.defer(trigger=self.trigger, method_name="execute_complete", timeout=self.limit)

        def execute_complete(self, context, event=None):
            return event

    with DAG("d", schedule=None):
"""


@one_database
def test_a_bad_trigger_or_a_killed_host_loses_no_other(live, tmp_path):
    live.start(
        TRIGGERS
        + """
        for kind in "raises", "exits", "blocks", "empty":
            Await(Own(kind), limit=60, task_id=kind)
        Await(FileTrigger(HERE + "/go", poke_interval=0.01), task_id="file")
        """
    )
    live.until(lambda: len(live.errors()) == 3 and (tmp_path / "began-blocks").exists())
    assert live.errors()["raises"] == "The trigger failed: KeyError: 'lost'"
    assert "yield a TriggerEvent" in live.errors()["empty"]
    assert live.engine.slots.free == 4

    os.kill(killed := live.host(), signal.SIGKILL)
    live.until(lambda: not live.engine.slots)
    live.jump(SECOND)
    live.until(live.host)
    assert live.host() != killed
    live.restart()
    (tmp_path / "go").touch()
    live.until(lambda: live.xcoms() == {"file": True})
    live.settle(MINUTE)
    assert live.errors()["blocks"] == "Timed out: the trigger did not fire within 1m."
    assert not list(tmp_path.glob("killed-*"))  # not by a restart, a timeout or an error


@one_database
def test_a_trigger_has_its_task_and_can_end_it(live, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_API", "http://ann:swordfish@example.com")
    live.restart()
    live.start(
        """
        import asyncio, decimal
        from dag_parser.dynamic import current
        from dag_parser.spec.task_requests import GetDag

        class Ends(BaseTrigger):
            def __init__(self, event):
                self.event = event

            async def run(self):
                ti = self.task_instance
                print("password", (await asyncio.to_thread(Connection.get, "api")).password)
                assert ti.dag_run.run_id == ti.run_id and ti.logical_date.year > 2000
                ti.xcom_push("seen", [ti.task_id, str(ti.state), ti.xcom_pull("first")])
                yield self.event

        class Defers(BaseSensorOperator):
            def __init__(self, trigger, method="", **kwargs):
                super().__init__(**kwargs)
                self.trigger, self.method = trigger, method

            def execute(self, context):
                trigger = self.trigger or own_run(context["run_id"])
                self.defer(trigger=trigger, method_name=self.method, timeout=self.timeout)

            def show(self, context, event):
                return repr(event)

            def object(self, context, event):
                raise PiFlowError("a bad event")

        class Starts(Defers):
            template_fields, filepath, start_from_trigger = ["filepath"], "{{ dag.fileloc }}", True
            path = "dag_parser.dynamic.FileTrigger"  # which only imports it
            start_trigger_args = StartTriggerArgs(path, "show", {"filepath": None})

            def resume_execution(self, next_method, next_kwargs, context):
                shown = super().resume_execution(next_method, next_kwargs, context)
                ti = context["ti"]
                states = ti.get_task_states("d", task_ids=["first"], run_ids=[ti.run_id])
                return [shown, *states.values(), ti.get_dr_count("d", states=["running"])]

        def describe():
            view = current.supervisor.ask(GetDag("d"))
            return [view.file == __file__, view.paused, current.supervisor.ask(GetDag("no"))]

        def own_run(run_id):
            wanted = {"external_task_ids": ["first"], "allowed_states": ["success"]}
            return WorkflowTrigger("d", [run_id], **wanted)

        with DAG("d", schedule=None):
            PythonOperator(task_id="first", python_callable=describe) >> [
                Defers(Ends(TaskSuccessEvent(xcoms={"return_value": 7})), task_id="succeeds"),
                Defers(Ends(TaskFailedEvent()), task_id="fails", soft_fail=True),
                Defers(Ends(TaskSkippedEvent()), "absent", task_id="skips"),
                Defers(Ends(TriggerEvent({decimal.Decimal(1): b"x"})), "show", task_id="values"),
                Defers(Ends(TriggerEvent()), "object", task_id="soft", soft_fail=True),
                Defers(TimeDeltaTrigger(60), "show", task_id="late", timeout=0, retries=1),
                Defers(None, "show", task_id="workflow"),
                Starts(None, task_id="starts"),
            ]
        """
    )
    live.until(lambda: live.states() == ["failed"] and not live.engine.slots)
    states = {"fails": "failed", "late": "failed", "skips": "skipped", "soft": "skipped"}
    assert {task: state for task, state in live.tasks().items() if state != "success"} == states
    assert live.xcoms() == {
        "first": [True, False, None],
        "succeeds": 7,
        "starts": ["True", {"first": "success"}, 1],
        "values": "{Decimal('1'): b'x'}",
        "workflow": "{'status': 'success'}",
    }
    assert live.xcoms("seen")["skips"] == ["skips", "deferred", [True, False, None]]
    printed = "".join(path.read_text() for path in (tmp_path / "logs").rglob("*.log"))
    assert "***" in printed and "swordfish" not in printed


@one_database
def test_a_trigger_that_keeps_killing_its_host_fails(live):
    live.start(TRIGGERS + "        Await(Own('crashes'), task_id='t')")
    live.until(lambda: live.jump(SECOND) or live.errors())
    assert "keeps dying" in live.errors()["t"]


def test_clearing_and_cancelling_end_a_wait_and_its_trigger(live, tmp_path):
    live.start(
        TRIGGERS
        + """
        Await(Own("idle"), task_id="deferred")
        FileSensor(task_id="sensor", filepath="no", timeout=100, poke_interval=500)
        """
    )
    live.until((tmp_path / "began-idle").exists)
    live.jump(MINUTE)
    live.edit(Clear)
    assert set(live.settle().values()) == {"waiting"}
    assert live.due()["sensor"] == "01 00:02:40"  # a new try, with a timeout of its own
    live.until((tmp_path / "cleaned-idle").exists)
    assert (tmp_path / "killed-idle").read_text() == "failed"
    live.until(live.host)

    host = live.host()
    live.edit(Cancel)
    live.until(lambda: not live.engine.slots and not is_alive(host))
    assert set(live.settle(timedelta(hours=1)).values()) == {"cancelled"}
    attempts = [(row.try_number, row.state) for row in live.table("attempts")]
    assert sorted(attempts) == [(1, "cancelled")] * 2 + [(2, "cancelled")] * 2


@one_database
def test_http_trigger_asks_until_the_answer_is_right(live):
    answers = [(503, b"ready"), (200, b"busy"), (200, b"ready")]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answers.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/"
            trigger = f"HttpTrigger({url!r}, response_check_regex='^ready', poke_interval=0.01)"
            live.start(TRIGGERS + f"        Await({trigger}, task_id='t')")
            live.until(lambda: live.xcoms() or live.errors())
        finally:
            server.shutdown()
    assert live.xcoms() == {"t": {"status": "success", "status_code": 200, "body": "ready"}}
    assert not answers


def test_airflows_sensor_fails_at_once_for_a_group_that_the_run_lacks(live):
    live.define(
        """
        from dag_parser.spec.dialects import DIALECTS
        with DAG("up", schedule=None), TaskGroup("loads"):
            EmptyOperator(task_id="inner")
        with DAG("d", schedule=None) as dag:
            dag.dialect = DIALECTS["airflow3"]
            ExternalTaskSensor(task_id="t", external_dag_id="up", external_task_group_id="load",
                               execution_date="2025-12-31")
        """
    )
    live.trigger("up", "2025-12-31 23:00")
    live.trigger()
    assert live.settle() == {"t": "failed"}
    assert "Did you mean 'loads'?" in live.errors()["t"]


def test_external_task_sensor(live):
    live.define(
        """
        with DAG("up", schedule=None):
            EmptyOperator(task_id="fine")
            BashOperator(task_id="bad", bash_command="exit 1")
            with TaskGroup("g"):
                EmptyOperator(task_id="inner")

        def sense(task_id, **kwargs):
            ExternalTaskSensor(task_id=task_id, **{"external_dag_id": "up"} | kwargs)

        with DAG("d", schedule=None):
            sense("latest", external_task_id="fine")
            sense("group", external_task_group_id="g")
            sense("run", allowed_states=["failed"])
            sense("day", external_task_id="fine", execution_date="2025-12-31")
            sense("delta", external_task_id="fine", execution_delta=timedelta(hours=1))
            sense("dates", external_task_id="fine",
                  execution_date_fn=lambda when, ds: [when.subtract(hours=1), ds])
            sense("failed", external_task_ids=["fine", "bad"], failed_states=["failed"])
            sense("soft", failed_states=["failed"], soft_fail=True)
            sense("skipped", external_task_id="bad", skipped_states=["failed"])
            sense("typo", external_task_id="fien", check_existence=True)
            sense("nowhere", external_dag_id="nope")
        """
    )
    live.trigger()
    assert set(live.settle().values()) == {"waiting"}
    *_, reason = explain(live.installation, "d", run="latest", task="delta")["reasons"]
    assert reason["remedy"] == "dagbeat why up --at 2025-12-31T23:00:00+00:00"
    live.trigger("up", "2025-12-31 23:00")
    live.settle()
    assert live.settle(MINUTE) == {
        **dict.fromkeys(("latest", "group", "run", "day", "delta"), "success"),
        **dict.fromkeys(("dates", "nowhere"), "waiting"),
        **dict.fromkeys(("failed", "typo"), "failed"),
        **dict.fromkeys(("soft", "skipped"), "skipped"),
    }
    assert "Did you mean 'fine'?" in live.errors()["typo"]


CHILD = """
    import os, signal, uuid

    with DAG("child", schedule=None):
        BashOperator(task_id="t", bash_command="exit {{ dag_run.conf.get('status', 0) | int }}")

    def start(task_id, **kwargs):
        return TriggerDagRunOperator(task_id=task_id, **{"trigger_dag_id": "child"} | kwargs)

    with DAG("d", schedule=None):
"""


def test_a_parent_waits_for_a_paused_child_across_a_restart(live):
    live.define(
        CHILD
        + """
        start("good", wait_for_completion=True, trigger_run_id="good")
        start("bad", wait_for_completion=True, conf='{"status": 1}')
        start("allowed", wait_for_completion=True, conf={"status": 1}, allowed_states=["failed"])
        start("loose", wait_for_completion="{{ 1 == 2 }}")
        start("typo", trigger_dag_id="chidl")
        start("strict", fail_when_dag_is_paused=True)
        """
    )
    live.pause(dag_id="child")
    live.trigger()
    live.settle()
    assert live.due() == {"good": None, "bad": None, "allowed": None}
    assert live.states("child") == ["queued"] * 4
    live.restart()
    live.pause(False, "child")
    states = live.settle()  # with no move of the clock
    assert {name for name, state in states.items() if state != "success"} == {
        "bad",
        "typo",
        "strict",
    }
    assert "dags unpause child" in live.errors()["strict"]
    assert "Did you mean 'child'?" in live.errors()["typo"]
    assert live.xcoms("trigger_run_id")["good"] == "good"
    assert len(live.states("child")) == 4


def test_a_parent_cut_off_after_triggering_starts_no_second_child(live):
    states = live.start(
        CHILD
        + """
        def die(context, result=None):
            if context["try_number"] == 1:
                os.kill(os.getpid(), signal.SIGKILL)

        start("cut", trigger_run_id="try_{{ try_number }}", post_execute=die)
        start("kept", trigger_run_id="kept", skip_when_already_exists=True, post_execute=die)
        """
    )
    assert states == {"cut": "success", "kept": "success"}
    assert {run["run_id"] for run in live.runs("child")} == {"try_1", "kept"}
    assert {row.try_number for row in live.table("tasks") if row.task_id != "t"} == {2}


def test_a_run_that_exists_is_refused_skipped_or_reset(live):
    states = live.start(
        CHILD
        + """
        first = start("first", trigger_run_id="r", logical_date="{{ ds }}", conf={"status": 1},
                      wait_for_completion=True, allowed_states="failed")
        first >> [
            start("refused", trigger_run_id="r"),
            start("skipped", logical_date="{{ ds }}", skip_when_already_exists=True),
            start("reset", execution_date="{{ ds }}", reset_dag_run=True, wait_for_completion=True),
        ]
        """
    )
    assert states == {
        "first": "success",
        "refused": "failed",
        "skipped": "skipped",
        "reset": "success",
    }
    assert live.states("child") == ["success"]


def test_trigger_wait_runs_children_and_their_children(tmp_path):
    source = """
        from dag_parser.dynamic.operators import *
        for name, child in ("a", "b"), ("b", "c"):
            with DAG(name, schedule=None):
                TriggerDagRunOperator(task_id="t", trigger_dag_id=child, wait_for_completion=True)
        with DAG("c", schedule=None):
            WaitSensor(task_id="t", time_to_wait="1s")
    """
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"flows.py": textwrap.dedent(source)})
        dagbeat.run("ingest", "dags")
        dagbeat.run("dags", "trigger", "a", "--wait")
        assert [dagbeat.states(name) for name in "abc"] == [["success"]] * 3


@one_database
def test_an_airflow_file_waits_a_week_for_the_run_of_its_own_date(live):
    live.define(
        """
        from airflow import DAG
        from airflow.decorators import task
        from airflow.exceptions import AirflowRescheduleException
        from airflow.sensors.external_task import ExternalTaskSensor

        with DAG("up", schedule=None):
            EmptyOperator(task_id="t")

        with DAG("d", schedule=None):
            ExternalTaskSensor(task_id="same", external_dag_id="up", poke_interval="30d")

            @task.sensor(mode="reschedule", poke_interval=10)
            def mapped(n, ti):
                seen = ti.xcom_pull(task_ids="mapped", key="seen", map_indexes=ti.map_index)
                ti.xcom_push("seen", True)
                return PokeReturnValue(seen, n)

            @task
            def dated():
                raise AirflowRescheduleException(datetime(2026, 2, 1))

            mapped.expand(n=[5]), dated()
        """
    )
    live.trigger("up", "2025-12-31")
    live.trigger("d", "2025-12-30")
    live.settle()
    assert live.due() == {"same": "08 00:00:00", "mapped": "01 00:00:10", "dated": "01 00:00:00"}
    live.trigger("up", "2025-12-30")
    live.settle()
    assert live.settle("2026-01-08")["same"] == "success"
    assert live.xcoms() == {"mapped": 5}
