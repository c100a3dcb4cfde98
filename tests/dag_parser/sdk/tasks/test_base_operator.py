from datetime import timedelta

import pytest

from dag_parser.dynamic.operators import (
    DAG,
    BaseOperator,
    Dataset,
    EmptyOperator,
    Label,
    PythonOperator,
    chain,
    cross_downstream,
)
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.sdk.graph import task_graph
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_TASKS_PER_DAG
from dag_parser.spec.task import TaskSpec
from tests.support.sdk import load


def tasks(names):
    dag = DAG("d")
    return dag, [EmptyOperator(task_id=name, dag=dag) for name in names]


@pytest.mark.parametrize(
    ("wire", "edges"),
    [
        (lambda a, b, c, d: a >> [b, c] >> d, "ab ac bd cd"),
        (lambda a, b, c, d: a << (b, c) << d, "ba ca db dc"),
        (lambda a, b, c, d: (a.set_downstream([b]), c.set_upstream(b), a >> b), "ab bc"),
        (lambda a, b, c, d: chain([a, b], [c, d]), "ac bd"),
        (lambda a, b, c, d: chain(a, Label("x"), [b, c], d), "ab ac bd cd"),
        (lambda a, b, c, d: cross_downstream([a, b], [c, d]), "ac ad bc bd"),
        (lambda a, b, c, d: [a, b] >> Label("x") >> c << Label("y") << d, "ac bc dc"),
        (lambda a, b, c, d: (a >> (x := Label("x")) >> b, c >> x >> d), "ab cd"),
    ],
)
def test_edges(wire, edges):
    dag, made = tasks("abcd")
    wire(*made)
    pairs = [parent + task.task_id for task in dag.spec().tasks for parent in task.upstream]
    assert sorted(pairs) == edges.split()


def test_the_spec_does_not_depend_on_the_order_of_writing():
    specs = []
    for names in ("abc", "cba"):
        dag, made = tasks(names)
        made >> EmptyOperator(task_id="0", outlets=[Dataset(name) for name in names])
        specs.append(dag.spec())
    assert specs[0] == specs[1]
    assert [task.task_id for task in specs[0].tasks] == ["a", "b", "c", "0"]
    assert specs[0].head.outlets == ("a", "b", "c")


def test_a_cycle_is_placed_at_the_edge_that_closed_it():
    imported = load("""
        with DAG("d"):
            z, a, b, c = (EmptyOperator(task_id=name) for name in "zabc")
            a >> b >> c
            c >> a
            c >> z
    """)
    with pytest.raises(LocatedError, match="cycle: a -> b -> c -> a") as caught:
        imported.specs
    assert (caught.value.file, caught.value.line) == ("/dags/flow.py", 5)


def test_the_longest_chain():
    dag, made = tasks(map(str, range(MAX_TASKS_PER_DAG)))
    chain(*made)
    assert dag.graph.order() == dag.task_ids
    with pytest.raises(DefinitionError, match="limit of 50,000 tasks"):
        EmptyOperator(task_id="one more", dag=dag)
    made[-1] >> made[0]
    with pytest.raises(LocatedError, match=r"4 -> \(49,991 more\) -> 49996"):
        dag.spec()


def test_refused_edges(monkeypatch):
    dag, (a, b, c) = tasks("abc")
    monkeypatch.setattr(task_graph, "MAX_EDGES_PER_DAG", 1)
    for wire, message in [
        (lambda: a >> a, "cycle: a -> a"),
        (lambda: a >> "b", "must be a task"),
        (lambda: a >> tasks("x")[1], "belongs to DAG"),
        (lambda: chain([a], [b, c]), "cross_downstream"),
        (lambda: EmptyOperator(task_id="x") >> EmptyOperator(task_id="y"), "no DAG"),
        (lambda: EmptyOperator(task_id="a", dag=dag), "already has a task 'a'"),
        (lambda: a >> b >> c, "limit of 1 edges"),
    ]:
        with pytest.raises(DefinitionError, match=message):
            wire()


def test_own_values_win_over_default_args():
    defaults = {
        "retries": 3,
        "retry_delay": timedelta(minutes=1),
        "retry_exponential_backoff": True,
        "max_retry_delay_seconds": "1h",
        "execution_timeout": 30,
        "depends_on_past": True,
    }
    with DAG("d", default_args=defaults) as dag:
        task = PythonOperator(
            task_id="données du jour",
            python_callable=print,
            retries=0,
            retry_delay_seconds=0,
            execution_timeout=None,
            inlets=Dataset("in"),
        )
    task.rerun_if_interrupted = False
    assert dag.spec().tasks == (
        TaskSpec(
            "données du jour",
            "PythonOperator",
            inlets=("in",),
            retry_backoff=2,
            max_retry_delay=3600,
            rerun_if_interrupted=False,
            depends_on_past=True,
        ),
    )


def test_default_args_fill_a_subclass_s_parameters():
    class Load(BaseOperator):
        retry_delay = 5

        def __init__(self, table, conn_id="default", **kwargs):
            super().__init__(**kwargs)
            self.target = table, conn_id

        def execute(self, context):
            return self.target

    with DAG("d", default_args={"conn_id": "warehouse", "table": "t", "retries": 1}) as dag:
        assert Load("sales", task_id="a").target == ("sales", "warehouse")
        assert Load(task_id="b", conn_id=None).target == ("t", None)
    assert [(task.retries, task.retry_delay) for task in dag.spec().tasks] == [(1, 5), (1, 5)]
    assert dag.unused_default_args() == []


def test_only_a_task_with_nothing_to_do_is_empty():
    class Busy(EmptyOperator):
        def execute(self, context):
            print("work")

    with DAG("d") as dag:
        EmptyOperator(task_id="a", outlets=["x"])
        EmptyOperator(task_id="b", outlets=[Dataset("x", extra={"rows": 1})])
        Busy(task_id="c")
    assert [task.empty for task in dag.spec().tasks] == [True, False, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"task_id": ""}, "task_id is empty"),
        ({"python_callable": "load"}, "without quotes"),
        ({"retries": -1}, "retries must be"),
        ({"retries": "three"}, "whole number"),
        ({"retry_delay": float("nan")}, "retry_delay must be"),
        ({"retry_delay": 1, "retry_delay_seconds": 1}, "Keep one"),
        ({"execution_timeout": -1}, "from 0 seconds"),
        ({"op_args": "abc"}, "list of arguments"),
        ({"env": {"A": []}}, "a string, a number or a path"),
        ({"outlets": ["x" * 2001]}, "limit is 2,000"),
        ({"depends_on_past": "no"}, "True or False"),
        ({"dag": "d"}, "must be a DAG"),
        ({"trigger_rule": "all"}, "trigger_rule must be one of"),
        ({"run_as_user": "root"}, "run_as_user is not supported"),
        ({"pool_slots": 0}, "from 1 to"),
    ],
)
def test_refused_arguments(arguments, message):
    with pytest.raises(DefinitionError, match=message):
        PythonOperator(**{"task_id": "t", "python_callable": print, **arguments})


def test_an_unknown_keyword_warns_on_the_author_s_line():
    [notice] = load("""
        class Mine(EmptyOperator):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
        Mine(task_id="t", dag=DAG("d"), retry=2)
    """).warnings
    assert notice.line == 5
    assert "Did you mean 'retries'" in notice.message
