"""What a task's callbacks see and do, and when they run."""

import json
from datetime import timedelta

from dag_parser.spec.attempt import Result, Wait
from scheduler.loop.state import CommandScope
from scheduler.rules import requests
from tests.support.live import one_database


def test_a_callback_has_the_context_of_its_try(live, tmp_path):
    live.start("""
        def note(context):
            ti, task = context["ti"], context["task"]
            seen = [task.op_kwargs, context["day"], ti.max_tries, ti.xcom_pull(key="job")]
            with open(HERE + "/seen", "a") as file:
                print(*seen, file=file)
            ti.xcom_push(f"try {ti.try_number}", True)

        def work(ti, day):
            assert ti.xcom_pull(key="job") is None
            ti.xcom_push("job", ti.try_number * 7)
            raise ValueError

        def command(context):
            context["ti"].xcom_push("seen", context["task"].bash_command)

        with DAG("d", schedule=None, default_args={"on_failure_callback": command}):
            PythonOperator(task_id="t", python_callable=work, op_kwargs={"day": "{{ ds }}"},
                           retries=1, retry_delay=0, on_retry_callback=note,
                           on_failure_callback=note)
            BashOperator(task_id="bash", bash_command="exit 1 # {{ ds }}")
            BashOperator(task_id="broken", bash_command="{{ ti.xcom_pull('bash').x.y }}")
            BashOperator.partial(task_id="mapped").expand(bash_command=["exit 2"])
    """)
    live.until(lambda: live.states() == ["failed"] and not live.table("jobs"))
    assert (tmp_path / "seen").read_text().splitlines() == [
        "{'day': '2026-01-01'} 2026-01-01 1 7",
        "{'day': '2026-01-01'} 2026-01-01 1 14",
    ]
    assert (live.xcoms("try 1"), live.xcoms("try 2")) == ({}, {"t": True})
    assert live.xcoms("seen") == {
        "bash": "exit 1 # 2026-01-01",
        "broken": "{{ ti.xcom_pull('bash').x.y }}",
        "mapped": "exit 2",
    }


@one_database
def test_a_callback_sees_what_the_attempt_set(live):
    live.start("""
        from airflow.sdk import DAG, BaseOperator
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.providers.standard.sensors.python import PythonSensor

        class Job(BaseOperator):
            def __init__(self, **arguments):
                super().__init__(**arguments)
                self.job_id, self.queries, self.token = None, [], "unset"
            def execute(self, context):
                self.job_id, self.token, self.hook, context["rows"] = "j-1", "abcd", object(), 3
                self.queries.append("q")
                assert self.task_id == "good"

        def note(context):
            job = context["task"]
            seen = [job.job_id, job.queries, job.token, hasattr(job, "hook"), context["rows"]]
            context["ti"].xcom_push("seen", seen)

        def name(context):
            context["ti"].xcom_push("seen", type(context["exception"]).__name__)

        with DAG("d", schedule=None, default_args={"on_failure_callback": name}):
            Job(task_id="good", on_success_callback=note)
            Job(task_id="bad", on_failure_callback=note)
            BashOperator(task_id="bash", bash_command="exit 1")
            PythonSensor(task_id="sensor", python_callable=lambda: False, timeout=0)
    """)
    live.until(lambda: live.states() == ["failed"] and not live.table("jobs"))
    assert live.xcoms("seen") == {
        **{task_id: ["j-1", ["q"], "unset", False, 3] for task_id in ("good", "bad")},
        "bash": "AirflowException",
        "sensor": "AirflowSensorTimeout",
    }


@one_database
def test_a_callback_gets_an_exception_of_the_class_that_was_raised(live):
    (live.folder / "late.py").write_text("class Late(LookupError): pass")
    live.start("""
        import subprocess, time
        from dag_parser.dynamic.exceptions import TaskTimeout

        class Quota(Exception):
            def __init__(self, used, *, owner):
                self.used, self.owner = used, owner
            def __str__(self):
                return f"{self.used} used by {type(self.owner).__name__}"

        def own():
            raise Quota({"gb": 3}, owner=object()) from KeyError("k")
        def late():
            from late import Late
            raise Late("two\\nlines", 2)
        def local():
            class Inner(Quota, ValueError): pass
            raise Inner(1, owner="me")
        def group():
            raise ExceptionGroup("both", [ValueError(1), Quota(2, owner=None)])
        def make():
            class Twin(Exception): pass
            return Twin
        twins = [make() for _ in range(3)]
        def twin(): raise twins[1]
        def slow(): time.sleep(60)
        def file(): open("/no/such")
        def shell(): subprocess.run("echo hi; exit 3", shell=True, check=True, capture_output=True)

        def is_late(e):
            from late import Late
            return type(e) is Late and e.args == ("two\\nlines", 2)

        checks = {
            own: lambda e: isinstance(e, Quota) and e.used == {"gb": 3}
                and str(e) == "{'gb': 3} used by object" and repr(e.__cause__) == "KeyError('k')",
            late: is_late,
            local: lambda e: isinstance(e, Quota) and isinstance(e, ValueError)
                and (type(e).__name__, e.owner) == ("Inner", "me"),
            group: lambda e: [type(each) for each in e.exceptions] == [ValueError, Quota],
            twin: lambda e: type(e) is twins[1],
            slow: lambda e: type(e) is TaskTimeout,
            file: lambda e: (type(e), e.errno, e.filename) == (FileNotFoundError, 2, "/no/such"),
            shell: lambda e: type(e) is subprocess.CalledProcessError
                and (e.returncode, e.output) == (3, b"hi\\n"),
        }
        def check(ti, task, exception):
            ti.xcom_push("seen", checks[task.python_callable](exception) or repr(exception))

        with DAG("d", schedule=None):
            for f in checks:
                PythonOperator(task_id=f.__name__, python_callable=f, on_failure_callback=check,
                               execution_timeout=0.2 if f is slow else None)
    """)
    names = ("own", "late", "local", "group", "twin", "slow", "file", "shell")
    assert live.xcoms("seen") == dict.fromkeys(names, True)


@one_database
def test_a_callbacks_exception_has_its_traceback_and_its_objects(live):
    live.start("""
        import datetime, pathlib, requests, sqlalchemy, tempfile, traceback

        def http():
            response = requests.Response()
            response.status_code, response._content = 503, b'{"why": "busy"}'
            response.headers["Retry-After"] = "7"
            headers = {"Authorization": "Bearer abc", "Cookie": "id=1"}
            response.request = requests.Request("GET", "http://shop.test/a", headers).prepare()
            response.raise_for_status()
        def sql():
            sqlalchemy.create_engine("sqlite://").connect().exec_driver_sql("select * from gone")
        def chained():
            try:
                {}["k"]
            except KeyError:
                error = ValueError(datetime.date(2026, 1, 2), {pathlib.Path("/a")})
                error.add_note("a note")
                error.itself, error.large = error, [list(range(999))] * 999
                error.closer = tempfile.NamedTemporaryFile(dir=HERE)._closer
                raise error

        def shown(e):
            lines = "".join(traceback.format_exception(e)).splitlines()
            return [line.strip().split(", ")[-1] for line in lines if line]

        views = {
            http: lambda e: [type(e.response) is requests.Response, e.response.json(),
                e.response.headers["retry-after"], e.request.url, list(e.request.headers.values())],
            sql: lambda e: [repr(e.orig), e.statement, shown(e.__cause__)[-1]],
            chained: lambda e: [*shown(e), len(e.large), hasattr(e.closer, "__del__")],
        }
        def view(ti, task, exception):
            ti.xcom_push("seen", views[task.python_callable](exception))

        with DAG("d", schedule=None):
            for f in views:
                PythonOperator(task_id=f.__name__, python_callable=f, on_failure_callback=view)
    """)
    start, missing = "Traceback (most recent call last):", "no such table: gone"
    assert live.xcoms("seen") == {
        "http": [True, {"why": "busy"}, "7", "http://shop.test/a", ["***", "***"]],
        "sql": [
            f"OperationalError('{missing}')",
            "select * from gone",
            f"sqlite3.OperationalError: {missing}",
        ],
        "chained": [
            *(start, "in chained", '{}["k"]', "KeyError: 'k'", "another exception occurred:"),
            *(start, "in chained", "raise error", "{PosixPath('/a')})", "a note", 999, False),
        ],
    }


def test_what_is_stored_for_a_callback_holds_no_secret(live, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "marlin1")
    live.restart()
    live.define("""
        import os
        from pathlib import Path
        from types import SimpleNamespace
        from dag_parser.spec.masking import mask_secret

        def leak(task):
            word, pin = "it's\\\\" + "hunter2", 4000 + 711_000_000
            mask_secret([word, str(pin)])
            error = OSError(pin, word, [{word: word.encode()}], Exception(word))
            error.password, error.body, error.status = "sword" + "fish", word * 9999, 503
            error.client = SimpleNamespace(login=word, _password=error.password, lock=[Path(word)])
            task.key = error.key = os.environ["SHOP_API_KEY"]
            task.settings = [{"name": "DB_PASSWORD", "value": "marlin2"}]
            task.command, task.login = ["--token", "marlin3"], "user=me password=marlin4"
            raise error from KeyError(word)

        with DAG("d", schedule=None):
            PythonOperator(task_id="t", python_callable=leak, on_failure_callback=print)
    """)
    live.trigger()
    live.until(lambda: live.table("jobs"))
    (job,) = live.table("jobs")
    assert json.loads(job.assignment)["callback"]["raised"]["attributes"]["status"] == "503"
    secrets = ("hunter2", "711004000", "swordfish", "marlin")
    assert [word for word in secrets if word in job.assignment] == []


def test_the_next_try_waits_for_the_retry_callback_across_a_restart(rig):
    def under_way():
        return [(job.try_number, bool(job.callback)) for job in rig.live().values()]

    rig.define("with DAG('d'): op(retries=2, retry_delay=60, on_retry_callback=print)")
    rig.trigger()
    rig.end(state="failed")
    rig.step(timedelta(minutes=2))
    assert under_way() == [(1, True)]
    rig.restart()
    rig.step()
    assert under_way() == [(1, True)]
    rig.end(state="failed")  # the callback's own failure releases the task too
    assert under_way() == [(2, False)]
    rig.end(state="failed")
    rig.end()
    assert under_way() == []  # the delay still holds
    rig.step(timedelta(minutes=1))
    assert under_way() == [(3, False)]


def test_a_callback_s_xcoms_do_not_outlive_a_clear(rig):
    rig.define("with DAG('d'): op(on_failure_callback=print)")
    rig.trigger()
    rig.end(state="failed")
    (token,) = rig.live()
    rig.edit(requests.Clear)
    rig.executor.end(token, Result("success", xcoms={"ticket": "1"}))
    rig.finish()
    assert rig.states() == ["success"] and not rig.table("xcoms")


def test_a_command_makes_the_retry_callback_of_a_run_that_its_own_waits_for(rig):
    rig.define("""
        with DAG("child"): op(retries=1, retry_delay=0, on_retry_callback=print)
        with DAG("d"): op()
    """)
    rig.trigger("child")
    rig.end(state="failed")
    rig.trigger()
    rig.restart()
    rig.new_engine(4, CommandScope({rig.run_row().id}))
    rig.step()
    rig.end("d", state="waiting", wait=Wait(run=("child", rig.run_row(dag_id="child").id)))
    rig.finish()
    assert rig.states("child") == rig.states() == ["success"]
    assert sum(bool(each.callback) for each in rig.executor.started) == 1


def test_a_callback_can_trigger_a_run(live):
    live.start("""
        def repair(context):
            for _ in range(2):  # as when a crash makes it run again
                TriggerDagRunOperator(task_id="r", trigger_dag_id="repair").execute(context)

        with DAG("repair", schedule=None):
            EmptyOperator(task_id="t")
        with DAG("d", schedule=None):
            BashOperator(task_id="t", bash_command="exit 1", on_failure_callback=repair)
    """)
    assert live.states("repair") == ["success"]
    assert live.xcoms("trigger_run_id") == {"t": live.run_row(dag_id="repair").run_id}
