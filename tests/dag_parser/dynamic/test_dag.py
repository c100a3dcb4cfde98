import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import pytest

from dag_parser.dynamic import dag_context, operators
from dag_parser.dynamic.operators import DAG, Dataset
from dag_parser.spec.errors import DefinitionError
from tests.support.sdk import load

A, B, C = Dataset("a"), Dataset("b"), Dataset("c")


def head(**arguments):
    return DAG("d", **arguments).spec().head


def test_both_paths_export_every_name_and_import_nothing_heavy():
    assert all(getattr(operators, n) is getattr(dag_context, n) for n in dag_context.__all__)
    code = (
        "import sys, dag_parser.dynamic.operators;"
        "print({'pendulum', 'jinja2', 'croniter', 'asyncio', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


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
        ({"max_active_tasks": 2}, "max_active_tasks is not supported"),
        ({"default_args": {"pool": "db"}}, "pool is not supported"),
        ({"params": {"_callbacks": {"on_failure": {}}}}, "_callbacks"),
    ],
)
def test_refused(arguments, message):
    with pytest.raises(DefinitionError, match=message):
        DAG(**{"dag_id": "d", **arguments})


def test_a_later_assignment_is_not_ignored():
    with pytest.raises(DefinitionError, match="Pass it to DAG"):
        DAG("d").catchup = False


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
