import subprocess
import sys
import textwrap
from datetime import UTC, datetime
from importlib import import_module

import msgspec
import pytest

from dag_parser import dynamic
from dag_parser.airflow_compat import install, name_table
from dag_parser.airflow_compat.name_lookup import name_locations
from dag_parser.parsing.importing import import_file
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.spec.task_requests import XComValue
from tests.support.folders import write
from tests.support.sdk import attempt

AIRFLOW_2 = "from airflow import DAG\n"
OURS = "from dag_parser.dynamic.dag_context import DAG\n"
MAKE = "DAG('d', schedule=None)\n"


@pytest.fixture(autouse=True)
def clean_imports(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    install()
    yield
    for name, module in list(sys.modules.items()):
        if name in ("include", "plugins") or str(tmp_path) in repr(vars(module).get("__file__")):
            del sys.modules[name]


@pytest.fixture
def load(tmp_path):
    def load(source, others=None, dialects=None):
        write(tmp_path, {"dags/empty.py": "", **(others or {})})
        text = textwrap.dedent(source).lstrip("\n").encode()
        imported = import_file(tmp_path / "dags", "flow.py", text, dialects or {})
        imported.specs
        return imported

    return load


def test_every_name_in_the_table_resolves(monkeypatch):
    # Or each version's name would infer a dialect from all that this file imports.
    monkeypatch.setattr("dag_parser.sdk.current.dialect_of", lambda dag_id: "airflow3")
    modules = [import_module(path) for path in name_locations()]
    assert [(m.__name__, name) for m in modules for name in dir(m) if not hasattr(m, name)] == []


def test_the_table_places_no_name_that_it_does_not_offer():
    offered = {name for names in name_table.NAMES.values() for name in names.split()}
    placed = [
        e.partition("=")[0] for entries in name_table.LOCATIONS.values() for e in entries.split()
    ]
    assert set(placed) <= offered
    assert len(placed) == len(set(placed))


def test_every_way_of_importing_gives_the_one_sdk():
    names = {}
    source = """
        import airflow
        import airflow.operators.bash_operator as old
        from airflow import models
        from airflow.providers.standard.operators.bash import *
        from airflow.sdk import timezone
        found = [
            airflow.DAG, models.DAG, old.BashOperator, BashOperator,
            airflow.operators.dummy_operator.DummyOperator, airflow.exceptions.AirflowSkipException,
        ]
    """
    exec(textwrap.dedent(source), names)
    assert names["found"] == [
        *(dynamic.DAG, dynamic.DAG, dynamic.BashOperator, dynamic.BashOperator),
        *(dynamic.EmptyOperator, dynamic.PiFlowSkip),
    ]
    assert names["timezone"].datetime(2026, 1, 2) == datetime(2026, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("source", "helper", "dialect"),
    [
        (AIRFLOW_2 + MAKE, "", "airflow2"),
        ("import airflow\nairflow." + MAKE, "", "airflow2"),
        ("from airflow.sdk import DAG\n" + MAKE, "", "airflow3"),
        ("import airflow\nairflow.sdk." + MAKE, "", "airflow3"),
        (AIRFLOW_2 + MAKE + "def f():\n    from airflow.sdk import Variable", "", "airflow3"),
        (AIRFLOW_2 + MAKE + "# from airflow.sdk import task", "", "airflow2"),
        (AIRFLOW_2 + MAKE + "import helper", "from airflow.providers import standard", "airflow3"),
        (AIRFLOW_2 + MAKE + "from . import helper", "import airflow.sdk", "airflow3"),
        ("import helper\nhelper.make()", AIRFLOW_2 + "make = lambda: " + MAKE, "airflow2"),
        (OURS + "from airflow.sdk import Variable\n" + MAKE, "", "dagbeat"),
        (OURS + "import helper\n" + MAKE, AIRFLOW_2, "dagbeat"),
        ("import airflow, helper\nhelper.make()", OURS + "make = lambda: " + MAKE, "dagbeat"),
    ],
)
def test_the_dialect_follows_from_the_imports(load, source, helper, dialect):
    assert load(source, {"dags/helper.py": helper}).specs["d"].head.dialect == dialect


@pytest.mark.parametrize(
    ("header", "dialects", "dialect"),
    [
        ("from airflow.sdk import DAG\n", {"d": "airflow2"}, "airflow2"),
        (AIRFLOW_2, {"other": "airflow3"}, "airflow2"),
        (AIRFLOW_2, {"d": "airflow2", "*": "airflow3"}, "airflow3"),
        (OURS, {"*": "airflow3"}, "dagbeat"),
    ],
)
def test_a_pin_beats_the_imports_and_the_setting_beats_both(load, header, dialects, dialect):
    assert load(header + MAKE, dialects=dialects).specs["d"].head.dialect == dialect


def test_one_error_names_all_that_a_file_lacks(load):
    source = """
        import no_such_package
        from airflow import DAG
        from airflow.providers.amazon.aws.operators.s3 import S3Copy, S3List
        from airflow.operators.bash import BashOperater, PythonOperator
        from airflow.decorators import task
        import helper
        @task.docker
        def work(): ...
        BashOperater, PythonOperator
    """
    with pytest.raises(LocatedError) as caught:
        load(
            source,
            {"dags/helper.py": "from airflow.operators.subdag import SubDagOperator as S\nS"},
        )
    assert caught.value.line == 3
    for part in [
        "s3.S3Copy (line 3), S3List (line 3); airflow.decorators.task.docker (line 7)",
        "pip install apache-airflow-providers-amazon apache-airflow-providers-docker",
        "Did you mean 'BashOperator'?",
        "Import PythonOperator from airflow.operators.python.",
        "SubDagOperator (helper.py:1). Put the tasks in a TaskGroup",
        "install 'no_such_package'",
    ]:
        assert part in str(caught.value)


def test_what_only_a_task_lacks_is_a_warning(load):
    source = """
        from airflow import DAG
        from airflow.models import DagRun, Log
        from airflow.utils.session import provide_session
        OLD = {Log: Log.dttm < 5, DagRun: DagRun.execution_date.desc()}
        def upload():
            from airflow.hooks.S3_hook import S3Hook
        @provide_session
        def clean(session=None):
            session.query(Log).delete()
        DAG("d", schedule=None, user_defined_macros={"upload": upload, "clean": clean})
    """
    imported = load(source)
    install_it, query = imported.warnings
    assert (install_it.line, query.line) == (6, 3)
    assert install_it.message.endswith("pip install apache-airflow-providers-amazon")
    assert "provide_session will fail" in query.message
    functions = imported.dags["d"].user_defined_macros
    with pytest.raises(ImportError, match="pip install apache-airflow-providers-amazon"):
        functions["upload"]()
    with pytest.raises(dynamic.PiFlowFail, match=r"session.query\(Log\) is not .* db prune"):
        functions["clean"]()


def test_an_unsupported_name_that_is_never_used_is_a_warning(load):
    source = """
        from airflow.models import DAG, DagPickle, DagWarning as Model
        import airflow.www.app as app
        if True:
            from airflow.operators.subdag import SubDagOperator
        DAG("d", schedule=None)
    """
    imported = load(source)
    assert list(imported.specs) == ["d"]
    assert sorted(w.line for w in imported.warnings) == [1, 1, 2, 4]
    assert "models.DagPickle, which this file imports and never uses" in repr(imported.warnings)
    slip = load("from airflow.operators.bash import BashOperater")
    assert "Did you mean 'BashOperator'?" in repr(slip.warnings)
    with pytest.raises(LocatedError, match=r"supported: airflow.models.DagWarning \(line 1\)\."):
        load(source + "    Model.get_current()")


def test_an_unsupported_name_in_a_shared_module_fails_only_where_it_is_used(load):
    shared = """
from contextlib import suppress
from airflow.models.dag import DagContext, TAG_MAX_LEN
from airflow.utils.state import JobState
from airflow.sdk.exceptions import DagRunTriggerException
from airflow.executors.base_executor import BaseExecutor
Chosen = None
with suppress(ImportError):
    from airflow.executors.base_executor import Chosen

class Mine(BaseExecutor): ...

def works(context: DagContext | None = None) -> list[JobState]:
    try:
        return {}[isinstance(context, DagContext)]
    except DagRunTriggerException:
        return "caught by the wrong clause"
    except KeyError as error:
        return error.args[0], Chosen

def uses():
    return [Mine, lambda: JobState.RUNNING, lambda: TAG_MAX_LEN == 9, lambda: f"{TAG_MAX_LEN}"]
    """
    imported = load(f"{AIRFLOW_2}import shared\n{MAKE}", {"dags/shared.py": shared})
    assert {warning.line for warning in imported.warnings} >= {3, 4, 5, 6}
    assert sys.modules["shared"].works() == (False, None)
    for use in sys.modules["shared"].uses():
        with pytest.raises(ImportError, match=r"does not support airflow.*(Executor|State|LEN)\."):
            use()
    with pytest.raises(KeyError, match="unrelated"):
        load(f"{AIRFLOW_2}from airflow.models import DagWarning\n{{}}['unrelated']")


def test_a_caught_error_inside_a_dag_gets_a_warning(load):
    source = AIRFLOW_2 + "try:\n    with DAG('d'):\n        1 / 0\nexcept Exception:\n    pass"
    assert ["may lack tasks" in w.message for w in load(source).warnings] == [True]


def test_what_the_author_has_allowed_for_is_no_error(load):
    source = """
        from typing import TYPE_CHECKING
        from airflow import DAG, models
        import helper
        if TYPE_CHECKING:
            from airflow.models import DagModel
        try:
            from airflow.providers.amazon.aws.hooks.s3 import S3Hook
        except ImportError:
            S3Hook = None
        def shadow(models):
            import cloud
            return models.anything
        DAG("d", schedule=None, description=repr(S3Hook))
    """
    others = {
        "dags/helper.py": "def for_others():\n    from airflow.models import DagPickle",
        "dags/cloud.py": "import airflow.providers.google",
    }
    imported = load(source, others)
    assert imported.dags["d"].description == "None"
    assert [(w.file.rpartition("/")[2], w.line) for w in imported.warnings] == [
        ("helper.py", 2),
        ("cloud.py", 1),
    ]


def test_the_folders_beside_the_dags_are_importable(load):
    others = {
        "plugins/greeting.py": "from airflow.sdk import Variable\nWORD = 'a'",
        "plugins/hooks/deep.py": "WORD = 'b'",
        "include/words.py": "WORD = 'c'",
    }
    source = """
        from airflow import DAG
        import greeting, plugins.hooks.deep
        from include import words
        DAG("d", greeting.WORD + plugins.hooks.deep.WORD + words.WORD, schedule=None)
    """
    head = load(source, others).specs["d"].head
    assert (head.description, head.dialect) == ("abc", "airflow3")


def test_configuration_answers_only_what_is_true(load, tmp_path, monkeypatch):
    monkeypatch.delenv("AIRFLOW_HOME", raising=False)
    monkeypatch.setenv("AIRFLOW__TEAM__STRICT", " True ")
    load(AIRFLOW_2)
    import airflow

    conf = airflow.configuration.conf
    assert conf.get("core", "DAGS_FOLDER") == airflow.settings.DAGS_FOLDER == str(tmp_path / "dags")
    assert (airflow.settings.AIRFLOW_HOME, airflow.__version__[0]) == (str(tmp_path), "2")
    assert conf.getboolean("team", "strict") is True
    assert conf.getint("team", "size", fallback=3) == 3
    with pytest.raises(airflow.AirflowException, match="Set AIRFLOW__TEAM__NAME"):
        conf.get("team", "name")
    with pytest.raises(airflow.AirflowException, match="must be a whole number"):
        conf.getint("team", "strict")


def test_small_conveniences():
    from airflow.utils import helpers, timezone

    assert list(helpers.chunks([1, 2, 3], 2)) == [[1, 2], [3]]
    assert helpers.merge_dicts({"a": {"x": 1}}, {"a": {"y": 2}}) == {"a": {"x": 1, "y": 2}}
    assert helpers.prune_dict({"a": None, "b": [0, None], "c": {"d": None}}) == {"b": [0], "c": {}}
    paris = timezone.parse_timezone("Europe/Paris")
    aware = timezone.make_aware(datetime(2026, 7, 1, 12), paris)
    assert timezone.convert_to_utc(aware).isoformat() == "2026-07-01T10:00:00+00:00"
    assert timezone.make_naive(aware) == datetime(2026, 7, 1, 10)


def test_an_uncalled_dag_function_gets_a_warning(load):
    imported = load("from airflow.decorators import dag\n@dag(schedule=None)\ndef nightly(): ...")
    assert ["nightly is never called" in w.message for w in imported.warnings] == [True]


def test_a_real_airflow_stays_unimported_and_other_files_load_no_table(tmp_path):
    script = """
        import pathlib, sys
        from dag_parser.airflow_names import install
        from dag_parser.parsing.importing import import_file
        source = b"from dag_parser.dynamic import DAG; DAG('d')"
        import_file(pathlib.Path("dags"), "a.py", source).specs
        assert "dag_parser.airflow_names.table" not in sys.modules
        assert "dag_parser.airflow_names.reading" not in sys.modules
    """
    as_a_test = """
        from dag_parser.airflow_names import install
        install()
        from airflow.sdk import DAG
        assert DAG("d").spec().head.dialect == "airflow3"
    """
    files = {"a.py": script, "b.py": as_a_test, "airflow/__init__.py": "raise SystemExit(9)"}
    write(tmp_path, {name: textwrap.dedent(text) for name, text in files.items()})
    for name in ("a.py", "b.py"):
        subprocess.run([sys.executable, name], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("header", "intervals", "cron", "delta"),
    [
        (AIRFLOW_2, "False", ("tick", 0), ("interval_start", None)),
        (
            "from airflow.sdk import DAG\n",
            "True",
            ("interval_start", None),
            ("interval_start", None),
        ),
    ],
)
def test_airflows_settings_change_the_defaults(load, monkeypatch, header, intervals, cron, delta):
    monkeypatch.delenv("AIRFLOW_HOME", raising=False)
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS", intervals)
    settings = "\ufeff[Core]\r\nDefault_Timezone = Europe/Paris \r\nmax_active_runs_per_dag=3\r\n"
    source = header + textwrap.dedent("""
        from datetime import datetime, timedelta
        DAG("cron", schedule="0 6 * * *", start_date=datetime(2026, 7, 1))
        DAG("delta", schedule=timedelta(hours=1), start_date=datetime(2026, 7, 1))
    """)
    specs = load(
        source, {"airflow.cfg": settings + "[scheduler]\ncatchup_by_default = f # x"}
    ).specs
    for name, dating in ("cron", cron), ("delta", delta):
        head = specs[name].head
        assert msgspec.structs.astuple(head.clock)[1:4] == ("once", *dating)
        assert (head.timezone, head.max_active_runs) == ("Europe/Paris", 3)
        assert head.start_date == datetime(2026, 6, 30, 22, tzinfo=UTC)


@pytest.mark.parametrize(
    ("header", "pulled"),
    [
        (AIRFLOW_2, [1, 2, 9]),
        ("from airflow.sdk import DAG\n", [1, 2, None, 9]),
        (OURS, [[1, 2], None, 9]),
    ],
)
def test_pulling_from_several_tasks_and_a_last_newline(load, header, pulled):
    source = header + textwrap.dedent("""
        from airflow.decorators import task
        from airflow.models.xcom import LazyXComAccess
        with DAG("d", schedule=None):
            @task
            def last(texts, ti):
                many = [isinstance(ti.xcom_pull(n), LazyXComAccess) for n in ("mapped", "plain")]
                return ti.xcom_pull(task_ids=["mapped", "skipped", "plain"]), many, texts
            last(["a\\n", "{{ 1 }}\\n"])
    """)
    rows = [("mapped", 0, "1"), ("mapped", 1, "2"), ("plain", -1, "9")]
    task = load(source).dags["d"].get_task("last")
    outcome = attempt(task, xcoms={"return_value": [XComValue(*row) for row in rows]})
    texts = ["a\n", "1\n"] if header == OURS else ["a", "1"]
    assert outcome.value == (pulled, [True, False], texts)


def test_a_group_hears_of_its_members_and_keeps_its_links(load):
    source = """
        from airflow.sdk import DAG, TaskGroup, task
        class Retrying(TaskGroup):
            def add(self, node):
                node.retries = 4
                return super().add(node)
        with DAG("d"):
            with Retrying("a") as a:
                task(print)()
            with TaskGroup("b") as b:
                task(print)()
            a >> b
    """
    dag = load(source).dags["d"]
    assert [task.retries for task in dag.tasks] == [4, 0]
    b = dag.task_group_dict["b"]
    assert (b.upstream_group_ids, b.upstream_task_ids) == ({"a"}, {"a.print"})


def test_a_task_that_takes_its_groups_argument_follows_what_is_mapped_over(load):
    source = """
        from airflow.sdk import DAG, task, task_group
        from airflow.sdk.bases.operator import OperatorPartial
        def step(name, *arguments):
            return task(task_id=name)(print)(*arguments)
        @task_group
        def g(x):
            step("a", x) >> step("b", [x]) >> step("c")
        with DAG("d"):
            g.expand(x=step("source"))
        assert isinstance(type(step("x").operator).partial(), OperatorPartial)
    """
    assert load(source).dags["d"].get_task("source").downstream_task_ids == {"g.a", "g.b"}


@pytest.mark.parametrize(
    ("header", "seen"),
    [
        (AIRFLOW_2, ["mine", "d", {"z": 1, "y": 3}]),
        ("from airflow.sdk import DAG\n", ["mine", "d", {"z": 1, "y": 3}]),
        (OURS, ["f", "d", {"y": 3}]),
    ],
)
def test_defaults_and_params_are_as_in_the_dialect(load, header, seen):
    source = header + textwrap.dedent("""
        from dag_parser.dynamic import PythonOperator
        def f(dag_id, task, task_id="mine", **context):
            return [task_id, dag_id, task.params]
        with DAG("d", schedule=None, params={"z": 1, "y": 2}):
            PythonOperator(task_id="f", python_callable=f, params={"y": 3})
    """)
    assert attempt(load(source).dags["d"].get_task("f")).value == seen


def test_any_form_of_a_setting_in_the_environment_beats_the_file(load, monkeypatch):
    monkeypatch.delenv("AIRFLOW_HOME", raising=False)
    monkeypatch.setenv("AIRFLOW__CORE__DEFAULT_TASK_RETRIES_CMD", "echo 7")
    source = (
        AIRFLOW_2
        + "from airflow.decorators import task\nwith DAG('d', schedule=None): task(print)()"
    )
    loaded = load(source, {"airflow.cfg": "[core]\ndefault_task_retries = 0"})
    assert loaded.dags["d"].tasks[0].retries == 7


def test_a_file_that_a_library_imports_again_makes_its_dag_once(load):
    source = AIRFLOW_2 + "DAG('d', schedule=None)\n__import__('flow')"
    loaded = load(source, {"dags/flow.py": source})
    assert ([*loaded.dags], loaded.warnings) == (["d"], [])


def test_a_call_that_lacks_an_argument_leaves_the_files_other_dags(load):
    source = """
        from airflow.operators.python import PythonOperator
        from airflow.sdk import DAG
        DAG("good")
        PythonOperator(task_id="t", python_callable=lambda data: 1, dag=DAG("bad"))
    """
    loaded = load(source)
    assert [*loaded.specs] == ["good", "bad"] and "needs 'data'" in loaded.warnings[0].message


def test_names_for_annotations_and_renderers_load(load):
    source = """
        from airflow.models.dag import DAG, DagStateChangeCallback, ScheduleArg
        from airflow.www import utils
        def notify(when: ScheduleArg | None) -> list[DagStateChangeCallback] | None: ...
        DAG("d", "postgresql" in utils.get_attr_renderer() and "known", schedule=None)
    """
    assert load(source).dags["d"].description == "known"


def test_a_bash_tasks_env_limits_only_its_shell(load, monkeypatch):
    monkeypatch.setenv("OUTER", "seen")
    source = """
        import os
        from airflow.sdk import DAG, task
        with DAG("d"):
            @task.bash(env={"OWN": "own"})
            def tell():
                return f"echo {os.environ['OUTER']} $OWN [$OUTER]"
            tell()
    """
    assert attempt(load(source).dags["d"].get_task("tell")).value == "seen own []"


def test_what_follows_a_group_waits_for_its_last_work_alone(load):
    source = """
        from airflow.sdk import DAG, TaskGroup, task
        with DAG("d"):
            a, b, stop, after = (task(print, task_id=name) for name in ("a", "b", "stop", "after"))
            with TaskGroup("g") as group:
                (first := a()) >> b() >> stop(first).as_teardown()
            group >> after()
    """
    assert load(source).dags["d"].get_task("after").upstream_task_ids == {"g.b"}
