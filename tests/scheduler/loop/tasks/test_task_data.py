"""What tasks get from mapping, templates, events and connections."""

from datetime import timedelta

import pytest
from sqlalchemy import insert, update

from dag_parser.dynamic import Connection
from scheduler.rules.requests import Clear
from scheduler.store.db import schema
from tests.support import sdk
from tests.support.flows import Flow
from tests.support.live import one_database

TASKS = """
from dag_parser.dynamic.operators import *
from dag_parser.dynamic import task, task_group

@task
def give(value):
    return value

@task(retries=3)
def use(n):
    return n

"""


def flow_of(rig, body, **options):
    return Flow(rig, TASKS + body, **options)


@pytest.mark.parametrize(
    ("source", "state"),
    [
        ("give(None)", "failed"),
        ("give(None)['rows']", "failed"),
        ("give({'rows': None})['rows']", "failed"),
        ("give(None).map(str)", "failed"),
        ("give([1]).zip(give(None))", "failed"),
        ("give([1]).concat(give(None))", "failed"),
        ("give.override(do_xcom_push=False)([1])", "failed"),
        ("give('text')", "failed"),
        ("give([])", "skipped"),
        ("give({})", "skipped"),
    ],
)
def test_only_an_empty_list_skips_a_mapped_task(rig, source, state):
    flow = flow_of(rig, f"use.expand(n={source})")
    assert flow.run()["use"] == state
    assert rig.run_row().state == ("failed" if state == "failed" else "success")
    assert ("to map over" in flow.logs["use"] or "Cannot map" in flow.logs["use"]) == (
        state == "failed"
    )


def test_an_inner_mapping_with_no_list_fails_only_its_own_instance(rig):
    body = "task_group(lambda v: use.expand(n=give(v))).override(group_id='g')"
    flow = flow_of(rig, f"{body}.expand(v=[[7], None, []])")
    flow.run()
    rows = sorted(rig.table("tasks"), key=lambda row: row.map_index)
    states = [row.state for row in rows if row.task_id == "g.use" and row.map_index >= 0]
    assert states == ["success", "failed", "skipped"]


@pytest.mark.parametrize(
    "mapped",
    [
        "PythonOperator.partial(**shared).expand(params=[own])",
        "PythonOperator.partial(**shared).expand(params=give([own]))",
        "PythonOperator.partial(**shared).expand_kwargs([{'params': own}])",
        "PythonOperator(**shared).expand(params=[own])",
    ],
)
def test_params_of_partial_and_expand_merge(rig, mapped):
    body = (
        "shared = dict(task_id='t', python_callable=lambda params: dict(params), "
        "params=dict.fromkeys('bcd', 'partial'))\nown = dict.fromkeys('cd', 'expand')\n"
    )
    dag = "DAG('d', schedule=None, params=dict.fromkeys('abcd', 'dag'))"
    flow = flow_of(rig, body + mapped, dag=dag)
    flow.run('{"d":"conf"}')
    assert flow.values("t") == [{"a": "dag", "b": "partial", "c": "expand", "d": "conf"}]


def test_a_templated_field_may_be_a_function(rig):
    body = """
def command(context, jinja_env):
    return jinja_env.from_string("echo {{ task_id }} $A").render(context) + " '{{ kept }}'"

class Own(BaseOperator):
    template_fields = ("value", "other")
    value, other = None, staticmethod(lambda row: row + 1)
    def execute(self, context):
        return [self.value, self.other(1)]

BashOperator(task_id="b", bash_command=command, env=lambda context, jinja_env: {"A": "a"})
BashOperator.partial(task_id="m").expand(bash_command=[command])
Own(task_id="o").value = lambda context, jinja_env: context["task_id"]
"""
    flow = flow_of(rig, body)
    flow.run()
    assert [flow.values(name) for name in "bmo"] == [
        ["b a {{ kept }}"],
        ["m {{ kept }}"],
        [["o", 2]],
    ]


def test_a_data_frame_and_an_interval_reach_the_next_task(rig):
    body = """
@task
def frames(data_interval_start, data_interval_end):
    import pandas
    return [(pandas.DataFrame({"n": [1, 2]}), data_interval_end.add(days=1) - data_interval_start)]

task(lambda pair: [int(pair[0].n.sum()), pair[1].days], task_id="t").expand(pair=frames())
"""
    flow = flow_of(rig, body)
    flow.run()
    assert flow.values("t") == [[3, 1]]


@pytest.mark.parametrize(
    "fields",
    [
        {"host": "jdbc:postgresql://db:5432/shop?ssl=true", "login": "a@b", "password": "p:/#"},
        {"host": "jdbc:oracle:thin:@//db:1521/x"},
        {"host": "jdbc:mysql:loadbalance://a,b/x", "port": 0},
        {"host": "https://proxy/?to=http://db", "login": "a", "port": 443},
        {"host": "file://", "extra": {"__extra__": "x"}},
    ],
)
def test_a_connections_uri_gives_it_back(fields):
    made = Connection("c", "jdbc", **fields)
    assert Connection("c", uri=made.get_uri()).to_dict() == made.to_dict()


def test_a_jdbc_host_may_be_written_unquoted():
    assert Connection(uri="jdbc://jdbc:postgresql://me@db%2Fx").host == "jdbc:postgresql://db/x"


def test_an_event_leads_to_the_run_and_the_instance_that_emitted_it(live):
    live.define("""
        from dag_parser.dynamic import task

        with DAG("d", schedule=None):
            @task(outlets=["out"])
            def make(n, outlet_events):
                outlet_events["out"].extra = {"n": n}
                return n * 10

            def describe(event):
                ti = event.source_task_instance
                of = ti and [ti.task_id, ti.state, ti.xcom_pull(), ti.xcom_pull(key="k", default=0)]
                return [event.source_map_index, event.source_dag_run.conf, of]

            @task(inlets=["out"])
            def read(inlet_events):
                return {e.extra["n"]: describe(e) for e in inlet_events["out"]}

            make(1) >> make.override(task_id="mapped").expand(n=[2, 3]) >> read()
    """)
    live.trigger(conf='{"k":1}')
    live.until(lambda: live.run_row().state in ("success", "failed"))
    assert live.xcoms().get("read") == {
        "1": [-1, {"k": 1}, ["make", "success", 10, 0]],
        "2": [0, {"k": 1}, ["mapped", "success", 20, 0]],
        "3": [1, {"k": 1}, ["mapped", "success", 30, 0]],
    }, live.errors()
    with live.database.write() as conn:  # as the first release stored them
        conn.execute(update(schema.events).values(map_index=None))
    live.edit(Clear, task_ids=("read",))
    live.settle()
    assert live.xcoms()["read"]["3"] == [None, {"k": 1}, None]


@one_database
def test_all_runs_are_found_however_many_there_are(live):
    live.start("""
        from dag_parser.runtime.context.dag_run import DagRun

        with DAG("d", schedule=None):
            task(lambda ti: [ti.get_dr_count("d"), len(DagRun.find("d"))], task_id="count")()
    """)
    (run,) = (dict(row._mapping) for row in live.table("runs"))
    date = run["logical_date"]
    del run["id"]
    hours = [*range(1, 9_000), *[500] * 1_500]  # more than a page share a date
    older = [
        run | {"run_id": f"r{n}", "logical_date": date - timedelta(hours=hour)}
        for n, hour in enumerate(hours)
    ]
    with live.database.write() as conn:
        conn.execute(insert(schema.runs), older)
    live.edit(Clear)
    live.settle()
    assert live.xcoms() == {"count": [10_500, 10_500]}, live.errors()


@pytest.mark.parametrize(
    ("operator", "field"),
    [
        ("SimpleHttpOperator, endpoint='x'", "request_kwargs"),
        ("SQLExecuteQueryOperator, conn_id='c', sql='x'", "hook_params"),
    ],
)
def test_an_operators_options_may_come_from_a_function(operator, field):
    dag = sdk.dag_of(f"""
        from dag_parser.dynamic import DAG

        def make(base, **arguments):
            kind = type("Own", (base,), dict(execute=lambda self, context: self.{field}))
            kind(task_id="t", {field}=lambda context, jinja_env: dict(timeout=5), **arguments)

        with DAG("d"):
            make({operator})
    """)
    assert sdk.attempt(dag.get_task("t")).value == {"timeout": 5}


def test_a_function_of_the_whole_context_is_left_for_its_operator_to_call(live):
    live.start("""
        class Own(BaseOperator):
            template_fields = ("rows",)

            def execute(self, context):
                return self.rows(**context)

        with DAG("d", schedule=None):
            Own(task_id="t").rows = lambda **context: context.get("task_id")
    """)
    assert live.xcoms() == {"t": "t"}, live.errors()
