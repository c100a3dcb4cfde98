"""Providers, back ends and plugins, through the real command. The provider here is made up.

tests/providers runs the real ones.
"""

import json
import subprocess
import sys
from textwrap import dedent
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import folders
from tests.support.commands import Dagbeat


def write(folder, files):
    return folders.write(folder, {name: dedent(text).lstrip("\n") for name, text in files.items()})


INFO = {
    "package-name": "acme-provider",
    "connection-types": [
        {"connection-type": "acme", "hook-class-name": "airflow.providers.acme.parts.AcmeHook"}
    ],
    "task-decorators": [{"name": "acme", "class-name": "airflow.providers.acme.parts.acme_task"}],
    "config": {"acme": {"options": {"region": {"default": "north"}}}},
}
PARTS = """
import inspect
from airflow import __version__
from airflow.sdk import BaseHook, BaseOperator, conf
from airflow.sdk.bases.decorator import DecoratedOperator, task_decorator_factory

class AcmeHook(BaseHook):
    conn_name_attr = "acme_conn_id"
    def __init__(self, acme_conn_id):
        self.conn = self.get_connection(acme_conn_id)

class Setting:
    def __init__(self, value):
        self.value = value

class AcmeOperator(BaseOperator):
    template_fields = ("settings",)
    def __init__(self, *, settings=(), env=None, retry_policy=None, **kwargs):
        self.given = sorted(kwargs)
        known = inspect.signature(BaseOperator.__init__).parameters
        super().__init__(**{name: value for name, value in kwargs.items() if name in known})
        self.settings, self.env, self.retry_policy = settings, env, retry_policy

    def _render_nested_template_fields(self, content, context, jinja_env, seen_oids):
        self._do_render_template_fields(content, ("value",), context, jinja_env, seen_oids)

    def execute(self, context):
        hook = BaseHook.get_hook("shop")
        print("password", hook.conn.password)
        return {
            "hook": [type(hook).__name__, hook.conn.host], "version": __version__,
            "region": conf.get("acme", "region"), "given": self.given, "retries": self.retries,
            "own": [self.env, self.retry_policy], "settings": [s.value for s in self.settings],
        }

class _Decorated(DecoratedOperator, AcmeOperator):
    def execute(self, context):
        names = {}
        exec(self.get_python_source(), names)
        return names[self.python_callable.__name__](*self.op_args, **self.op_kwargs)

def acme_task(python_callable=None, **kwargs):
    return task_decorator_factory(python_callable, decorated_operator_class=_Decorated, **kwargs)
"""
HTTP = """
from airflow.sdk import BaseOperator

class HttpOperator(BaseOperator):
    def __init__(self, *, endpoint=None, http_conn_id="http_default", **kwargs):
        super().__init__(**kwargs)
        self.http_conn_id = http_conn_id
    def execute(self, context): ...
"""
HOOK = "from airflow.sdk import BaseHook\nclass {}(BaseHook):\n    def run(self): ..."
SITE = {
    "airflow/__init__.py": "raise SystemExit('the core was imported')",
    "airflow/sdk/__init__.py": "raise SystemExit('the core was imported')",
    "apache_airflow-3.1.5.dist-info/METADATA": "Name: apache-airflow\nVersion: 3.1.5",
    "acme_provider-1.0.dist-info/METADATA": "Name: acme-provider\nVersion: 1.0",
    "acme_provider-1.0.dist-info/entry_points.txt": (
        "[apache_airflow_provider]\ninfo = airflow.providers.acme:info"
    ),
    "airflow/providers/acme/__init__.py": f"info = lambda: {INFO}",
    "airflow/providers/acme/parts.py": PARTS,
    "airflow/providers/acme/future.py": "from airflow.sdk import Telepathy",
    "airflow/providers/http/__init__.py": "",
    "airflow/providers/http/operators/http.py": HTTP,
    "airflow/providers/http/hooks/http.py": HOOK.format("HttpHook"),
    "airflow/providers/smtp/__init__.py": "",
    "airflow/providers/smtp/hooks/smtp.py": HOOK.format("SmtpHook"),
}
SECRETS = {
    "connections.json": '\ufeff{"shop": {"conn_type": "acme", "host": "h", "password": "hunter2"}}',
    "variables.env": "# a comment\r\ncolour = green\r\n",
}


@pytest.fixture
def dagbeat(tmp_path, database_url):
    site = write(tmp_path / "site-packages", SITE)
    with Dagbeat(tmp_path, database_url) as made:
        made.environment |= {"PYTHONPATH": str(site), "AIRFLOW_HOME": None}
        yield made


def seen(tmp_path):
    return json.loads((tmp_path / "seen.json").read_text())


def with_secrets(tmp_path):
    write(tmp_path, SECRETS)
    files = {f"{name.partition('.')[0]}_file_path": str(tmp_path / name) for name in SECRETS}
    backend = "airflow.secrets.local_filesystem.LocalFilesystemBackend"
    return f"[secrets]\nbackend = {backend}\nbackend_kwargs = {json.dumps(files)}\n"


def test_a_provider_runs_with_connections_from_a_back_end(dagbeat, tmp_path):
    source = """
        import json, os, airflow
        from airflow.decorators import task
        from airflow.models import Variable
        from airflow.providers.acme.parts import AcmeOperator, Setting

        with airflow.DAG("d", schedule=None, default_args={"env": "prod"}):
            first = AcmeOperator(
                task_id="first", settings=[Setting("{{ task.task_id }}")], retry_policy="own"
            )

            @task.acme
            def double(n):
                return n * 2

            @task
            def last(first, doubled, ti):
                mine = [airflow.__version__, Variable.get("colour")]
                mine.append(os.environ["AIRFLOW_CTX_TASK_ID"])
                with open("seen.json", "w") as file:
                    json.dump([first, list(doubled), mine, ti.log_url], file)

            last(first.output, double.expand(n=[1, 2]))
    """
    settings = with_secrets(tmp_path) + "[core]\ndefault_task_retries = 2\nenable_xcom_pickling = 1"
    write(tmp_path, {"dags/d.py": source, "airflow.cfg": settings})
    dagbeat.environment["AIRFLOW_VAR_COLOUR"] = "red"
    assert "enable_xcom_pickling has no effect" in dagbeat.run("ingest", "dags").err
    dagbeat.run("dags", "trigger", "d", "--wait")
    first, doubled, mine, url = seen(tmp_path)
    assert first == {
        "hook": ["AcmeHook", "h"],
        "version": "3.1.5",
        "region": "north",
        "given": ["dag", "default_args", "task_group", "task_id"],
        "retries": 2,
        "own": ["prod", "own"],
        "settings": ["first"],
    }
    assert (doubled, mine) == ([2, 4], ["2.11.0", "green", "last"])
    assert (urlsplit(url).path, parse_qs(urlsplit(url).query)["task"]) == ("/task", ["last"])
    assert "password ***" in dagbeat.call("logs", "d", "latest", "first").out


def test_failures_name_what_is_missing(dagbeat, tmp_path):
    source = """
        from airflow.exceptions import AirflowException
        from airflow.sdk import DAG, Variable, task

        with DAG("d"):
            @task
            def secret():
                Variable.get("colour", default="no default may hide an outage")
            @task
            def future():
                import airflow.providers.acme.future
            @task
            def plain():
                raise AirflowException("no")
            secret(), future(), plain()
    """
    write(tmp_path, {"dags/d.py": source, "airflow.cfg": with_secrets(tmp_path)})
    (tmp_path / "variables.env").unlink()
    dagbeat.run("ingest", "dags")
    dagbeat.run("dags", "trigger", "d", "--wait", status=1)
    errors = {
        t["task_id"]: t["error"] for t in dagbeat.json("runs", "show", "d", "latest")["tasks"]
    }
    assert "LocalFilesystemBackend failed when asked for 'colour'" in errors["secret"]
    assert "airflow.sdk.Telepathy, which airflow.providers.acme.future needs" in errors["future"]
    assert errors["plain"] == "AirflowException: no"


PLUGIN = """
import sys
from airflow.listeners import hookimpl
from airflow.models import BaseOperatorLink
from airflow.plugins_manager import AirflowPlugin

def shout(text):
    return text.upper()

def record(line):
    with open("heard", "a") as file:
        print(line, file=file)

@hookimpl
def on_task_instance_success(task_instance):
    record(f"{task_instance.task_id} {task_instance.state}")

@hookimpl
def on_dag_run_success(dag_run, msg):
    record(f"{dag_run.dag_id} ended")

@hookimpl
def on_starting(component): ...

class Link(BaseOperatorLink):
    name = "Wiki"
    def get_link(self, operator, *, ti_key):
        return f"https://wiki.example/{ti_key.task_id}"

class Ours(AirflowPlugin):
    name = "ours"
    macros = [shout]
    listeners = [sys.modules[__name__]]
    global_operator_extra_links = [Link()]
"""
POLICIES = """
from airflow.exceptions import AirflowClusterPolicySkipDag, AirflowClusterPolicyViolation

def dag_policy(dag):
    if "draft" in dag.tags:
        raise AirflowClusterPolicySkipDag
def task_policy(task):
    if task.owner == "nobody":
        raise AirflowClusterPolicyViolation("it needs an owner")
    task.retries, task.retry_delay = 7, 0
"""
XCOM_BACKEND = """
import pathlib, pickle
from airflow.models.xcom import BaseXCom

class InFiles(BaseXCom):
    @staticmethod
    def serialize_value(value, *, key=None, task_id=None, map_index=None):
        path = pathlib.Path(f"{task_id}-{key}-{map_index}.pickle")
        path.write_bytes(pickle.dumps(value))
        return BaseXCom.serialize_value(str(path))

    @staticmethod
    def deserialize_value(result):
        return pickle.loads(pathlib.Path(BaseXCom.deserialize_value(result)).read_bytes())
"""


def test_plugins_policies_and_an_xcom_back_end_apply(dagbeat, database, tmp_path):
    source = """
        import json
        from airflow.sdk import DAG, task

        DAG("draft", tags=["draft"])
        with DAG("d"):
            @task
            def make():
                return [1 + 2j, 3j]  # no JSON holds these
            @task
            def size(n):
                return n.imag
            @task
            def last(sizes, word, ti):
                link = ti.task.get_extra_links(ti, "Wiki")
                with open("seen.json", "w") as file:
                    json.dump([list(sizes), word, ti.task.retries, link], file)
            last(size.expand(n=make()), "{{ macros.ours.shout('hi') }}")
    """
    ownerless = "from airflow.sdk import DAG, task\nwith DAG('e'):\n task(print, owner='nobody')()"
    files = {"plugins/ours.py": PLUGIN, "plugins/store.py": XCOM_BACKEND}
    files |= {"config/airflow_local_settings.py": POLICIES}
    write(tmp_path, {"dags/d.py": source, "dags/e.py": ownerless, **files})
    dagbeat.environment["AIRFLOW__CORE__XCOM_BACKEND"] = "store.InFiles"
    report = dagbeat.run("ingest", "dags", "--json", status=1).json
    assert report["dags"] == ["d"]
    assert [(e["line"], e["message"]) for e in report["errors"]] == [
        (3, "A cluster policy refuses DAG 'e': it needs an owner")
    ]
    assert ["on_starting is never called" in w["message"] for w in report["warnings"]] == [True]
    dagbeat.run("dags", "trigger", "d", "--wait")
    assert seen(tmp_path) == [[2, 3], "HI", 7, "https://wiki.example/last"]
    heard = (tmp_path / "heard").read_text().splitlines()
    assert heard == ["make success", *["size success"] * 2, "last success", "d ended"]
    with database.read() as conn:
        stored = dict(conn.exec_driver_sql("SELECT task_id, body FROM attempt_details").all())
    assert json.loads(stored["make"])["links"] == {"Wiki": "https://wiki.example/make"}


def test_a_task_asks_about_runs(dagbeat, tmp_path):
    source = """
        import json
        from datetime import datetime
        from airflow import DAG
        from airflow.api.common.trigger_dag import trigger_dag
        from airflow.decorators import task
        from airflow.exceptions import DagRunAlreadyExists
        from airflow.models import DagModel, DagRun, TaskInstance, XCom
        from airflow.models.dag import get_last_dagrun
        from airflow.utils.session import provide_session

        with DAG("other", schedule=None) as other:
            task(lambda ds: ds, task_id="day")()

        with DAG("d", schedule=None):
            @provide_session
            def answers(session=None):
                runs = DagRun.find("other", state="success", session=session)
                one, two = (run.execution_date for run in runs)
                yield [run.run_id for run in DagRun.find("other", execution_start_date=two)]
                yield DagRun.find("other", execution_date=one, state="failed")
                yield get_last_dagrun("other", session)
                yield get_last_dagrun("other", session, include_externally_triggered=True).run_id
                yield XCom.get_one(dag_id="other", task_id="day", run_id=runs[0].run_id)
                many = XCom.get_many(two, "return_value", "day", "other", include_prior_dates=True)
                yield [xcom.value for xcom in many.all()]
                yield TaskInstance(other.get_task("day"), one).current_state()
                yield [DagModel.get_dagmodel("other").is_paused, DagModel.get_dagmodel("none")]
                yield trigger_dag("other", "c", {"n": 1}, datetime(2026, 1, 3)).conf
                try:
                    trigger_dag("other", runs[0].run_id)
                except DagRunAlreadyExists as error:
                    yield str(error)

            @task
            def ask():
                with open("seen.json", "w") as file:
                    json.dump(list(answers()), file)
            ask()
    """
    write(tmp_path, {"dags/d.py": source})
    assert "will fail" in dagbeat.run("ingest", "dags", "--strict", status=1).err
    dagbeat.serve("dags", "--no-watch")
    dates = "2026-01-01", "2026-01-02"
    runs = [dagbeat.json("dags", "trigger", "other", "--logical-date", date) for date in dates]
    a, b = (run["run_id"] for run in runs)
    dagbeat.until(lambda: dagbeat.states("other") == ["success"] * 2)
    dagbeat.run("dags", "trigger", "d", "--wait")
    assert seen(tmp_path) == [
        *([b], [], None, b, "2026-01-01", ["2026-01-02", "2026-01-01"], "success"),
        *([True, None], {"n": 1}, f"DAG 'other' already has a run {a!r}."),
    ]


def test_the_real_class_wins_and_a_dagbag_loads_a_folder(tmp_path):
    script = """
        from dag_parser.airflow_names import install
        install("dags")
        from importlib.util import find_spec
        from airflow.models import DagBag
        from airflow.operators.http_operator import HttpOperator as ByOldPath
        from airflow.providers.http.operators.http import HttpOperator, SimpleHttpOperator
        from dag_parser import dynamic

        assert ByOldPath is HttpOperator is type(HttpOperator(task_id="a", endpoint="x"))
        assert HttpOperator is not dynamic.HttpOperator is SimpleHttpOperator
        assert type(HttpOperator(task_id="a", url="http://x")) is dynamic.HttpOperator
        assert type(HttpOperator(task_id="a", endpoint="http://x")) is dynamic.HttpOperator
        mapped = HttpOperator.partial(task_id="a").expand(url=["http://x"])
        assert mapped.operator_class is dynamic.HttpOperator
        assert find_spec("airflow.providers.amazon") is None

        class Mine(HttpOperator): ...
        shared = {"connection_id": "api"}
        made = Mine(task_id="a", **shared), HttpOperator(task_id="a", default_args=shared)
        assert [task.http_conn_id for task in made] == ["api", "api"]
        assert Mine(task_id="a", http_conn_id="own", default_args=shared).http_conn_id == "own"

        import os
        from airflow.providers.http.hooks.http import HttpHook
        from airflow.providers.smtp.hooks.smtp import SmtpHook
        def seen(hook, uri):
            os.environ["AIRFLOW_CONN_C"] = uri
            found = hook.get_connection("c")
            return found.host, found.port, found.schema, found.extra_dejson
        assert seen(HttpHook, "https://u:p@h:8443") == ("https://h:8443", None, None, {})
        assert seen(HttpHook, "http://h/v1") == ("http://h/v1", None, None, {})
        assert seen(HttpHook, "http://h:81/https") == ("h", 81, "https", {})
        assert seen(SmtpHook, "smtp://h:587")[3] == {"disable_ssl": True}
        assert seen(SmtpHook, "smtp://h:465")[3] == {}

        bag = DagBag(include_examples=False)
        assert [(dag.dag_id, dag.description) for dag in bag.dags.values()] == [("sales", "1 2")]
        assert "['sales']" in bag.dagbag_report()
        errors = {path.rpartition("/")[2]: text for path, text in bag.import_errors.items()}
        assert errors.keys() == {"loop.py"} and "cycle" in errors["loop.py"], errors
    """
    files = {
        "check.py": script,
        "dags/sales/sales.py": """
            from airflow import DAG
            from sales.steps import N
            from scheduler import M
            DAG("sales", f"{N} {M}", schedule=None)
        """,
        "dags/sales/steps.py": "N = 1",
        "dags/scheduler.py": "M = 2",
        "dags/loop.py": """
            from airflow.decorators import dag, task
            @dag(schedule=None)
            def loop():
                a, b = task(print)(), task(print)()
                a >> b >> a
            loop()
        """,
    }
    write(tmp_path, files)
    site = write(tmp_path / "site-packages", SITE)
    subprocess.run([sys.executable, "check.py"], cwd=tmp_path, env={"PYTHONPATH": site}, check=True)


REQUESTED = "apache_airflow-3.1.5.dist-info/REQUESTED"


@pytest.mark.parametrize(
    ("marks", "dialects"),
    [
        ([], "airflow2 airflow2"),
        ([REQUESTED], "airflow3 airflow2"),
        ([REQUESTED, "dagbeat-1.dist-info/RECORD"], "airflow2 airflow2"),
    ],
)
def test_an_environment_made_for_airflow_3_settles_the_dialect(tmp_path, marks, dialects):
    script = """
        from dag_parser.airflow_names import install
        install("dags")
        from airflow.models import DagBag
        print(*(dag.dialect_name for dag in DagBag().dags.values()))
    """
    files = {
        "dags/a.py": "from airflow import DAG\nDAG('a')",
        "dags/b.py": "from airflow import DAG\nDAG('b', schedule_interval=None)",
    }
    write(tmp_path, {"check.py": script, **files})
    site = write(tmp_path / "site-packages", SITE | dict.fromkeys(marks, ""))
    command = [sys.executable, "check.py"]
    printed = subprocess.check_output(command, cwd=tmp_path, env={"PYTHONPATH": site}, text=True)
    assert printed.strip() == dialects
