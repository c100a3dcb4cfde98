import os
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import pytest
from dateutil import tz

from dag_parser.dynamic import dag_context, operators
from dag_parser.dynamic.operators import DAG, Dataset
from dag_parser.sdk import current
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.spec.errors import DefinitionError
from tests.support.sdk import attempt, load

A, B, C = Dataset("a"), Dataset("b"), Dataset("c")


def head(**arguments):
    return DAG("d", **arguments).spec().head


def test_both_paths_export_every_name_and_import_nothing_heavy():
    assert all(getattr(operators, n) is getattr(dag_context, n) for n in dag_context.__all__)
    code = (
        "import sys, dag_parser.dynamic.operators;"
        "print({'pendulum', 'jinja2', 'croniter', 'asyncio', 'sqlalchemy',"
        " 'logging', 'hashlib', 'urllib.parse', 'dag_parser.sdk.task_decorators',"
        " 'dag_parser.spec.task_requests'} & set(sys.modules))"
    )
    # Without `site`, since an environment's .pth files may import any of these.
    command, path = [sys.executable, "-Sc", code], {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output(command, env=os.environ | path, text=True) == "set()\n"


@pytest.mark.parametrize(
    ("arguments", "schedule"),
    [
        ({}, None),
        ({"schedule": []}, None),
        ({"schedule": "0 * * * *"}, "0 * * * *"),
        ({"schedule_interval": "@daily"}, "@daily"),
        ({"schedule": timedelta(minutes=5)}, "@every 5m"),
        ({"schedule": ["0 1 * * *", "30 2 * * *"]}, "0 1 * * * | 30 2 * * *"),
        ({"schedule": "@daily", "timetable": " Last_Day_Of_Month"}, "@last_day_of_month"),
        ({"schedule": A}, "a"),
        ({"schedule": [B, A, B]}, "a & b"),
        ({"schedule": A & (B | C)}, "a & (b | c)"),
        ({"schedule": [A | B | C]}, "a | b | c"),
        ({"schedule": {"datasets": [A, B]}}, "a & b"),
        ({"schedule": {"datasets": [A, "b"], "trigger_type": " ANY"}}, "a | b"),
        ({"schedule": {"datasets": [A, B], "group_by": "event"}}, "a | b"),
        ({"schedule": {"datasets": [A, B], "group_by": "interval"}}, "a & b"),
    ],
)
def test_schedules(arguments, schedule):
    assert head(**arguments).schedule == schedule


@pytest.mark.parametrize(
    ("given", "policy"), [(True, "all"), (False, "once"), ("Once", "once"), ("off", "off")]
)
def test_catchup(given, policy):
    clock = head(schedule="@daily", catchup=given, date_by="interval_start").clock
    assert (clock.catchup, clock.date_by) == (policy, "interval_start")


def test_naive_dates_are_in_the_zone_and_an_end_date_is_a_whole_day():
    got = head(
        timezone="america/new_york",
        default_args={"start_date": datetime(2026, 1, 1)},
        end_date=date(2026, 1, 1),
    )
    assert got.timezone == "America/New_York"
    assert got.start_date == datetime(2026, 1, 1, 5, tzinfo=UTC)
    assert got.end_date == datetime(2026, 1, 2, 4, 59, 59, 999999, tzinfo=UTC)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dag_id": " "}, "dag_id is empty"),
        ({"dag_id": "a\nb"}, "control character"),
        ({"dag_id": "x" * 251}, "limit is 250"),
        ({"dag_id": 7}, "must be a string"),
        ({"schedule": "0 0 30 2 *"}, "0 0 30 2"),
        ({"schedule": 5}, "not a schedule"),
        ({"schedule": "@daily", "schedule_interval": "@hourly"}, "Keep one"),
        ({"schedule": [A, "@daily"]}, "must be a Dataset"),
        ({"schedule": {"dataset": [A]}}, "Did you mean 'datasets'"),
        ({"schedule": {"datasets": []}}, "needs 'datasets'"),
        ({"schedule": {"datasets": [A], "trigger_type": "some"}}, "trigger_type must be"),
        ({"schedule": {"datasets": A & B, "group_by": "event"}}, "several datasets"),
        (
            {"schedule": {"datasets": [A, B], "trigger_type": "all", "group_by": "event"}},
            "several datasets",
        ),
        ({"timetable": "business_day"}, "Did you mean 'business_days'"),
        ({"timezone": "Mars/Olympus"}, "no time zone"),
        ({"start_date": "soon"}, "start_date: "),
        ({"start_date": "2026-02-01", "end_date": "2026-01-01"}, "before start_date"),
        ({"catchup": "maybe"}, "catchup must be"),
        ({"max_active_runs": 0}, "max_active_runs must be"),
        ({"description": "a\0"}, "not text"),
        ({"max_active_tasks": 0}, "max_active_tasks must be"),
        ({"max_active_tasks": 2, "concurrency": 3}, "Keep one"),
        ({"overlap": "skip"}, "overlap is not supported"),
        ({"triggers": [1]}, "Each of triggers must be"),
        ({"rerun_with_latest_version": False}, "--same-code"),
        ({"schedule": ["@continuous", "@daily"]}, "Make it the DAG's whole schedule"),
        ({"schedule": "@continuous", "jitter": 5}, "jitter applies to ticks"),
        ({"schedule": type("Lunar", (), {"next_dagrun_info": 1})()}, "is not a schedule"),
        ({"template_undefined": "loud"}, "template_undefined must be"),
        ({"jinja_environment_kwargs": {"enable_async": True}}, "not 'enable_async'"),
        ({"partitions": "daily"}, "DailyPartition"),
    ],
)
def test_refused(arguments, message):
    with pytest.raises(DefinitionError, match=message):
        DAG(**{"dag_id": "d", **arguments})


def test_a_later_assignment_is_not_ignored():
    dag = DAG("d", schedule="@hourly", start_date="2026-01-01")
    dag.catchup, dag.schedule_interval, dag.timezone = False, "@daily", "Asia/Tokyo"
    dag.concurrency, dag.doc_md = 3, "# Sales"
    dag.tags.append("late")
    got = dag.spec().head
    assert (got.clock.catchup, got.schedule, got.max_active_tasks) == ("once", "@daily", 3)
    assert (got.start_date, got.tags) == (datetime(2025, 12, 31, 15, tzinfo=UTC), ("late",))
    for name, value in ("dag_id", "e"), ("overlap", "skip"), ("max_active_runs", 0):
        with pytest.raises(DefinitionError, match=name):
            setattr(dag, name, value)


def test_limits_and_callbacks_reach_the_spec():
    got = head(
        dagrun_timeout_seconds=90,
        expected_duration_seconds=timedelta(minutes=1),
        max_consecutive_failed_dag_runs=3,
        on_failure_callback=[print],
        on_sla_miss_callback=lambda context: None,
    )
    assert (got.run_timeout, got.expected_duration, got.pause_after_failures) == (90, 60, 3)
    assert got.callbacks == ("failure", "sla_miss")
    with pytest.raises(DefinitionError, match="on_success_callback must be"):
        head(on_success_callback="notify")


@pytest.mark.parametrize(
    ("dialect", "zone", "clock", "paused", "unscheduled"),
    [
        ("dagbeat", "UTC", ("all", "tick", None), False, None),
        ("airflow2", "Asia/Tokyo", ("all", "interval_start", None), True, "@every 1d"),
        ("airflow3", "Asia/Tokyo", ("once", "tick", 0), True, None),
    ],
)
@pytest.mark.filterwarnings("ignore:start_date is in")
def test_defaults_follow_the_dialect(monkeypatch, dialect, zone, clock, paused, unscheduled):
    monkeypatch.setattr(current, "dialect_of", lambda dag_id: dialect)
    start = datetime(2026, 1, 1, tzinfo=tz.gettz("Asia/Tokyo"))
    got = head(schedule="@daily", start_date=start)
    assert (got.timezone, got.starts_paused) == (zone, paused)
    assert (got.clock.catchup, got.clock.date_by, got.clock.interval_seconds) == clock
    assert head(start_date=start).schedule == unscheduled
    assert head(start_date=start, schedule=None).schedule is None


def test_a_dag_function_gives_its_name_docstring_and_params():
    imported = load(
        """
        @dag(tags=["x"])
        def sales(region="eu", rows=Param(5, type="integer")):
            "Loads sales."
            PythonOperator(
                task_id="t", python_callable=lambda *a: list(a), op_args=[region, f"{rows} rows"]
            )
        sales()
        @dag
        def forgotten(): ...
        """
    )
    made = imported.dags["sales"]
    assert made.doc_md == "Loads sales."
    assert attempt(made.get_task("t")).value == ["eu", "5 rows"]
    conf = {"region": "{{ ds }}", "rows": 7}
    assert attempt(made.get_task("t"), conf).value == ["{{ ds }}", "7 rows"]
    assert ["forgotten is never called" in w.message for w in imported.warnings] == [True]


def test_a_mistake_in_a_decorator_is_reported_on_its_line():
    with pytest.raises(LocatedError, match="61") as raised:
        load("@dag(schedule='61 * * * *')\ndef d(): ...\nd()")
    assert raised.value.line == 2


def test_dag_task_puts_tasks_in_that_dag():
    dag = DAG("d")
    dag.task(lambda: 1)()
    dag.task.branch(task_id="pick")(lambda: None)()
    assert dag.task_ids[1:] == ["pick"]


def test_without_auto_register_a_dag_needs_a_name():
    source = "DAG('a', auto_register=False)\nb = DAG('b', auto_register=False)"
    assert list(load(source).dags) == ["b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("owners=['me']", "'owners' is not an argument of DAG"),
        ("shedule='@daily'", "Did you mean 'schedule'"),
        ("default_args={'retrys': 1}", "Did you mean 'retries'"),
        ("timetable='lunar', schedule='@daily'", "follows its schedule="),
        ("start_date=datetime(2026, 1, 1, tzinfo=timezone(timedelta(hours=2)))", "read in UTC"),
        ("start_date='2026-01-01T00:00+02:00'", "read in UTC"),
    ],
)
def test_warned(arguments, message):
    [notice] = load(f"DAG('d', {arguments})").warnings
    assert notice[:2] == ("/dags/flow.py", 2)
    assert message in notice.message


FACTORY = "def make(name, start=None):\n    return DAG(name, start_date=start)\n"


@pytest.mark.parametrize(
    ("source", "moves"),
    [
        ("DAG('d', start_date=datetime.now())", True),
        ("DAG('d',\n start_date=date.today() - timedelta(2))", True),
        ("import pendulum\nDAG('d', start_date=pendulum.today('UTC').add(days=-1))", True),
        ("from pendulum import today as t\nDAG('d', start_date=t('UTC'))", True),
        ("days_ago = lambda n: date(2026, 1, n)\nDAG('d', start_date=days_ago(2))", True),
        ("s = date.today()\ns = s.replace(day=1)\nDAG('d', start_date=s)", True),
        ("a = {'start_date': date.today()}\nDAG('d', default_args=a)", True),
        ("a = {}\na['start_date'] = date.today()\nDAG('d', default_args={**a})", True),
        ("a = dict(start_date=date.today())\nprint(DAG('d', **a))", True),
        ("def s():\n    return date.today()\nDAG('d', start_date=s())", True),
        (FACTORY + "make('d', date.today())", True),
        ("@dag('d', start_date=days_ago(1))\ndef f(): ...\nf()", True),
        ("@dag(\n 'd', start_date=date(2026, 1, 1))\ndef f(): date.today()\nf()", False),
        ("d = DAG('d')\nd.start_date = days_ago(1)", True),
        (FACTORY + "make('d', start=date(2026, 1, 1))\ndate.today()", False),
        ("s = date.today()\ns = date(2026, 1, 1)\nDAG('d', start_date=s)", False),
        ("today = date(2026, 1, 1)\nDAG('d', start_date=today)", False),
        ("DAG('d', start_date='2026-01-01', description=str(date.today()))", False),
        ("def f():\n    s = date.today()\ns = '2026-01-01'\nDAG('d', start_date=s)", False),
        (
            "DAG('d', timezone='UTC',\n"
            " start_date=datetime(2026, 1, 1, tzinfo=datetime.now().astimezone().tzinfo))",
            False,
        ),
    ],
)
def test_a_start_date_that_moves(source, moves):
    imported = load(source)
    assert imported.specs["d"].head.start_moves is moves
    assert len(imported.warnings) == moves
