import dataclasses
import enum
import random
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from zoneinfo import ZoneInfo

import attrs
import pendulum
import pytest

from dag_parser.dynamic import DAG, Dataset, EmptyOperator
from dag_parser.runtime.context.task_instance import TaskInstance
from dag_parser.sdk.object_storage.lazy_path import ObjectStoragePath
from dag_parser.sdk.xcom import serialization
from dag_parser.spec.attempt import Assignment, RunInfo
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import PullXComs, XComValue
from tests.support.sdk import END, attempt, load


def loaded(body, top="pass"):
    lines = "".join(f"    {line.strip()}\n".replace("| ", "    ") for line in body.splitlines())
    return load(
        f"{top}\nE = lambda name, **k: EmptyOperator(task_id=name, **k)\nwith DAG('d'):\n{lines}"
    )


def specs(body, top="pass"):
    return {task.task_id: task for task in loaded(body, top).specs["d"].tasks}


def test_groups():
    found = specs("""
        with TaskGroup("g", default_args={"retries": 2, "pool": "p"}) as g:
        | with TaskGroup("h", default_args={"retries": 3}) as h:
        | | E("a") >> E("b")
        | h >> E("c") >> E("tidy", is_teardown=True)
        E("start") >> g >> TaskGroup("empty") >> E("end")
        E("plain", task_group=TaskGroup("bare", prefix_group_id=False))
        twice = task_group(lambda: E("x") and None, group_id="e").override(group_id="f")
        chain_linear([twice(), twice()], [E("y"), E("z")])
    """)
    assert {name: (" ".join(t.upstream), t.retries) for name, t in found.items()} == {
        "start": ("", 0),
        "g.h.a": ("start", 3),
        "g.h.b": ("g.h.a", 3),
        "g.c": ("g.h.b", 2),
        "g.tidy": ("g.c", 2),
        "end": ("g.c", 0),
        "plain": ("", 0),
        "f.x": ("", 0),
        "f__1.x": ("", 0),
        "y": ("f.x f__1.x", 0),
        "z": ("f.x f__1.x", 0),
    }


def test_a_setup_s_scope_ends_at_its_teardown():
    found = specs("""
        up, down = setup(lambda: 1).override(task_id="up")(), teardown(task(print))
        up >> E("a") >> E("b") >> E("c") >> down(up) >> E("after")
    """)
    assert [name for name, task in found.items() if task.needs_setups] == ["b", "c"]
    assert found["print"].outlasts == ("a", "b")


@pytest.mark.parametrize("rule", ["downstream", "upstream"])
def test_priorities_count_each_relative_once(rule):
    chance = random.Random(1)
    with DAG("d", default_args={"weight_rule": rule}) as dag:
        made = [
            EmptyOperator(task_id=f"t{n}", priority_weight=chance.randint(-9, 99))
            for n in range(40)
        ]
    for _ in range(80):
        first, then = sorted(chance.sample(range(40), 2))
        made[first] >> made[then]
    assert {task.task_id: task.priority for task in dag.spec().tasks} == {
        task.task_id: sum(
            t.priority_weight for t in (task, *task.get_flat_relatives(rule == "upstream"))
        )
        for task in made
    }


def test_a_file_for_airflow_keeps_its_defaults():
    body = """
        BashOperator(task_id="a", bash_command="echo 1; echo 2", queue="big") >> E("b", queue="big")
        BashOperator(task_id="skips", bash_command="exit 99")
        BashOperator(task_id="fails", bash_command="exit 99", skip_on_exit_code=None)
        latin = dict(output_encoding="latin-1", output_processor=ord)
        BashOperator(task_id="read", bash_command=r"printf '\\xe9'", **latin)
    """
    imported = loaded(body, top="from airflow.sdk import DAG")
    spec, tasks = imported.specs["d"].tasks[0], imported.dags["d"].task_dict
    assert (spec.retry_delay, spec.rerun_if_interrupted, spec.priority) == (300, False, 2)
    assert spec.queue == "big"
    assert not any("queue" in notice.message for notice in imported.warnings)
    assert [attempt(tasks[name]).value for name in ("a", "read")] == ["2", 0xE9]
    assert [attempt(tasks[name]).result.state for name in ("skips", "fails")] == [
        "skipped",
        "failed",
    ]


def test_an_operator_s_own_env_is_not_the_environment():
    imported = load("""
        class Deploy(BaseOperator):
            def __init__(self, env, **kwargs):
                super().__init__(**kwargs)
                self.env = env
            def execute(self, context):
                return self.env
        Deploy(task_id="t", env="prod", dag=DAG("d"))
    """)
    assert attempt(imported.dags["d"].get_task("t")).value == "prod"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("task(lambda size: 1).expand(sise=[1])", "unexpected keyword argument 'sise'"),
        ("task(lambda x: 1).expand(x='abc')", "a list, or a task's result"),
        ("task(lambda x: 1).partial(x=1).expand(x=[1])", "both partial"),
        ("task(lambda x, y: 1).expand(x=range(1000), y=range(1000))", "limit is 100,000"),
        ("BashOperator.partial(task_id='t').expand(bash_comand=['a'])", "mean 'bash_command'"),
        ("EmptyOperator.partial(task_id='t').expand(retries=[1])", "same for all instances"),
        ("task(lambda y: 1).expand(y=[1]).operator.expand(y=[1])", "mapped already"),
        (
            "t = task(lambda: 1, trigger_rule='all_done')(); t.operator.dag.fail_fast = 1",
            "fail_fast",
        ),
        ("a, b = task(lambda: 1)()", "cannot be looped over"),
        ("task(lambda x: 1)(XComArg('nobody'))", "has no task 'nobody'"),
        ("E('g'), TaskGroup('g')", "already has a task or group"),
        ("with E('t'): pass", "neither a setup"),
        ("E('t').trigger_rule = 'some'", "one of all_success"),
        ("E('t', start_date='soon')", "start_date"),
        ("get_current_context()", "outside a running task"),
    ],
)
def test_refusals(body, message):
    with pytest.raises(DefinitionError, match=message):
        specs(body)


@dataclasses.dataclass(frozen=True, slots=True)
class Box:
    content: object


class Pair(NamedTuple):
    left: int
    right: date


class Size(enum.StrEnum):
    BIG = "big"


@pytest.mark.parametrize(
    "value",
    [
        [(1, {2}), frozenset({(3,)}), b"\xff", Decimal("1.10"), uuid.UUID(int=5), Path("/a")],
        [date(2026, 1, 2), time(3, 4), timedelta(days=1, microseconds=1), datetime(2026, 1, 2)],
        datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")),
        pendulum.datetime(2026, 1, 2, tz="Asia/Tokyo"),
        Box(Pair(1, date(2026, 1, 2))),
        {"__type__": "tuple", "value": [Size.BIG, Dataset("a")]},
        ObjectStoragePath("file:///data/a", conn_id="disk"),
    ],
)
def test_values_come_back_as_they_went_in(value):
    assert repr(serialization.decode(serialization.encode(value, "It"))) == repr(value)


def test_a_stored_value_cannot_name_a_class_to_import():
    with pytest.raises(DefinitionError, match="has not loaded"):
        serialization.decode('{"__type__":"dataclass","value":["this","Zen",{}]}')


def test_an_attrs_instance_comes_back():
    @attrs.frozen
    class Parcel:
        _content: object

    assert serialization.decode(serialization.encode(Parcel((1,)), "It")) == Parcel((1,))


def test_a_value_that_contains_itself_is_refused():
    value = []
    value += [value, value]
    with pytest.raises(DefinitionError, match="nested more than"):
        serialization.encode(value, "It")


def test_pulling_from_earlier_runs_and_other_dags():
    class Runs:
        def ask(self, question):
            if isinstance(question, PullXComs):
                return [XComValue("t", -1, str(question.run))] if question.run in (1, 2) else []
            first, last = question.dated
            numbers = [1] if first == last else [1, 2, 3]
            return [SimpleNamespace(number=n) for n in numbers] if question.dag_id != "x" else None

    run = RunInfo("d", "r", "manual", END, END, END, END)
    ti = TaskInstance(Assignment(run, "t"), EmptyOperator(task_id="t"), Runs(), {})
    assert ti.xcom_pull("t") is None
    assert ti.xcom_pull("t", include_prior_dates=True) == 2
    assert ti.xcom_pull("t", dag_id="other") == 1
    with pytest.raises(DefinitionError, match="'x', which does not exist"):
        ti.xcom_pull("t", dag_id="x")
