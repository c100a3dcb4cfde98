"""Flow control from the DAG file to the tasks' states, with real attempts."""

from datetime import timedelta
from decimal import Decimal

import pytest

from scheduler.rules.requests import Clear
from scheduler.store.db import schema
from tests.support.flows import Flow


def in_state(states, state):
    return " ".join(sorted(name for name, found in states.items() if found == state))


def test_results_flow_between_functions(rig):
    flow = Flow(rig, """
        from dataclasses import dataclass
        from decimal import Decimal
        @dataclass(frozen=True)
        class Order:
            price: Decimal
        @task
        def extract() -> dict[str, object]:
            return {"order": Order(Decimal("1.10")), "text": "{{ 6 * 7 }}", "rows": [(1, 2)]}
        @task
        def echo(value, ds=None):
            return value.price if isinstance(value, Order) else value
        @task.bash
        def shell(text):
            return f"echo '{text}'"
        @task.bash
        def templated():
            return "echo {{ task_id }}"
        got = extract()
        echo(got["order"]), echo(got["rows"][0]), echo(got["nope"]), shell(got["text"]), templated()
        PythonOperator(task_id="by_id", python_callable=len, op_args=[XComArg("late")])
        got >> BashOperator(task_id="late", bash_command=f"echo {got['rows'][0][1]}0")
    """)  # fmt: skip
    assert in_state(flow.run(), "failed") == "echo__2"
    assert "has no XCom 'nope'" in flow.logs["echo__2"]
    names = "echo", "echo__1", "shell", "templated", "late", "by_id"
    expected = [Decimal("1.10"), (1, 2), "{{ 6 * 7 }}", "templated", "20", 2]
    assert [flow.values(name)[0] for name in names] == expected


def test_mapping(rig):
    flow = Flow(rig, """
        def add(x, y=0):
            return x + y
        numbers = task(lambda: [1, 2], task_id="numbers")()
        crossed = task(add).expand(x=numbers, y=[10, 20])
        task(lambda all_: sum(all_), task_id="total")(crossed)
        shared = PythonOperator.partial(task_id="class", python_callable=add, y=5)
        shared.expand(x=XComArg("numbers"))
        PythonOperator(task_id="made", python_callable=add).partial(y=7).expand(x=[1])
        task(add, task_id="dicts").expand_kwargs(numbers.map(lambda n: {"x": n, "y": n}))
        same = task(lambda x: x, task_id="zipped")
        same.expand(x=numbers.zip(numbers.concat(numbers).map(str), fillvalue=0))
        same.override(task_id="none").expand(x=[]) >> op("after")
        commands = task(lambda: ["echo '{{ 1 + 1 }}'"], task_id="commands")()
        BashOperator.partial(task_id="data").expand(bash_command=commands)
        BashOperator.partial(task_id="written", map_index_template="n{{ task.env.N }}").expand(
            bash_command=["echo {{ 1 + 1 }} $N"], env=[{"N": 3}]
        )
    """)  # fmt: skip
    states = flow.run()
    assert (in_state(states, "failed"), in_state(states, "skipped")) == ("", "after none"), (
        flow.logs
    )
    assert {name: flow.values(name) for name in flow.logs if name not in ("none", "commands")} == {
        "numbers": [[1, 2]],
        "add": [11, 21, 12, 22],
        "total": [66],
        "class": [6, 7],
        "made": [8],
        "dicts": [2, 4],
        "zipped": [(1, "1"), (2, "2"), (0, "1"), (0, "2")],
        "data": ["{{ 1 + 1 }}"],
        "written": ["2 3"],
    }
    assert flow.values("written", "rendered_map_index") == ["n3"]


GROUP = """
    @task_group
    def g(n):
        inverse = task(lambda n: 1 / n, task_id="a")(n)
        small = task.short_circuit(lambda x: x < 1, task_id="b")(inverse)
        small >> task(lambda x, n: x + n, task_id="c")(inverse, n)
    g.expand(n=task(lambda: [0, 1, 2], task_id="n")()) >> op("end", trigger_rule="all_done")
"""


def test_each_instance_of_a_mapped_group_has_its_own_fate(rig):
    flow = Flow(rig, GROUP)
    states = flow.run()
    assert in_state(states, "upstream_failed") == "g.b[0] g.c[0]"
    assert in_state(states, "skipped") == "g.c[1]"
    assert (flow.values("g.c"), states["end"]) == ([2.5], "success")
    rig.edit(Clear, task_ids=("g.b",))
    assert flow.finish() == states


def test_a_mapped_group_goes_depth_first_across_a_restart(rig):
    Flow(rig, GROUP)
    rig.trigger()
    rig.end()
    rig.end(items=("[0]", "[1]"))
    rig.restart()
    rig.step()
    rig.end(count=1)
    live = sorted((each.task_id, each.map_index, each.item) for each in rig.live().values())
    assert live == [("g.a", 1, "[1]"), ("g.b", 0, "[0]")]


def test_clearing_a_mapped_task(rig):
    Flow(rig, "op('m').expand(op_args=[[]]) >> op('end')")
    rig.trigger()
    rig.end(items=("a", "b", "c"))
    rig.end(state="failed", count=1)
    rig.finish()
    rig.edit(Clear, failed=True)
    assert [(each.item, each.try_number) for each in rig.live().values()] == [("a", 2)]
    rig.finish()
    assert rig.states() == ["success"]
    rig.edit(Clear, task_ids=("m",))
    rig.end(items=("z",))
    rig.restart()
    rig.finish()
    assert rig.tasks() == {"m[0]": "success", "end": "success"}


def test_branches_and_short_circuits(rig):
    flow = Flow(rig, """
        choose = BranchPythonOperator(task_id="choose", python_callable=lambda: ["g"])
        with TaskGroup("g") as g:
            op("yes")
        join = op("join", trigger_rule="none_failed_min_one_success")
        choose >> [g, op("no", trigger_rule="all_done")] >> join
        choose >> join
        stop = task.short_circuit(lambda: 0, task_id="stop")()
        stop >> op("s1") >> op("s2", trigger_rule="all_done") >> op("tidy").as_teardown()
        gentle = ShortCircuitOperator(
            task_id="gentle", python_callable=bool, ignore_downstream_trigger_rules=False
        )
        gentle >> op("g1") >> op("g2", trigger_rule="all_done")
        task.branch(lambda: "lod", task_id="typo")() >> op("load")
        task.skip_if(lambda context: True)(task(print))()
        op("over", end_date="2020-01-01")
        days = dict(follow_task_ids_if_true="thursday", follow_task_ids_if_false="other")
        BranchDayOfWeekOperator(task_id="day", week_day="Thursday", **days) >> [
            op("thursday"), op("other")
        ]
        from datetime import time
        BranchDateTimeOperator(
            task_id="night", target_lower=time(22), target_upper=time(2),
            follow_task_ids_if_true=None, follow_task_ids_if_false="by_day",
        ) >> op("by_day")
    """)  # fmt: skip
    states = flow.run()
    skipped = "by_day g1 no other over print s1 s2"
    assert (in_state(states, "skipped"), in_state(states, "failed")) == (skipped, "typo"), flow.logs
    assert "no such task. Did you mean 'load'?" in flow.logs["typo"]
    rig.restart()
    rig.edit(Clear, task_ids=("no",))
    assert flow.finish() == states


def test_latest_only(rig):
    dag = "DAG('d', schedule='@daily', start_date='2026-01-01')"
    flow = Flow(rig, "LatestOnlyOperator(task_id='l') >> op()", dag, now="2026-01-02 12:00")
    flow.finish()
    assert sorted(rig.tasks(run["run_id"])["t"] for run in rig.runs()) == ["skipped", "success"]


def test_latest_only_goes_by_the_tick_and_not_by_what_it_covers(rig):
    ticks = "BusinessDayOfMonth(3, covers='previous_month')"
    dag = f"DAG('d', schedule={ticks}, start_date='2026-01-01')"
    flow = Flow(rig, "LatestOnlyOperator(task_id='l') >> op()", dag, now="2026-02-10 12:00")
    flow.finish()
    assert sorted(rig.tasks(run["run_id"])["t"] for run in rig.runs()) == ["skipped", "success"]


@pytest.mark.parametrize(
    ("failing", "expected", "run"),
    [
        ("up", "failed upstream_failed upstream_failed skipped", "failed"),
        ("work", "success failed success success", "success"),
        ("down", "success success success failed", "success"),
    ],
)
def test_setup_and_teardown(rig, failing, expected, run):
    Flow(rig, """
        with op("down").as_teardown(setups=op("up")):
            op("work") >> op("report", trigger_rule="all_done")
    """)  # fmt: skip
    rig.trigger()
    while live := list(rig.live().values()):
        assert len(live) == 1
        rig.end(state="failed" if live[0].task_id == failing else "success")
    states = rig.tasks()
    assert [states[name] for name in ("up", "work", "report", "down")] == expected.split()
    assert rig.states() == [run]
    rig.edit(Clear, task_ids=("report",))
    assert [each.task_id for each in rig.live().values()] == ["up"]


def test_priorities_and_limits_hold_across_a_restart(rig):
    Flow(rig, """
        op("low", priority_weight=-1), op("high", priority_weight=5)
        op("heavy", weight_rule="downstream") >> op("tail", priority_weight=9)
    """)  # fmt: skip
    rig.restart(slots=1)
    rig.trigger()
    rig.finish()
    assert [each.task_id for each in rig.executor.started] == ["heavy", "tail", "high", "low"]

    Flow(rig, "op('m', task_concurrency=3, max_active_tis_per_dagrun=2).expand(op_args=[[]])")
    rig.restart(slots=10)
    rig.trigger(logical_date="2025-01-01")
    rig.trigger(logical_date="2025-01-02")
    rig.end(items=("a",) * 4)
    for _ in range(2):
        assert sorted(map(rig.live_dates().count, set(rig.live_dates()))) == [1, 2]
        rig.restart()
        rig.step()
    rig.finish()
    assert rig.states() == ["success"] * 3


def test_a_pool_is_shared_by_slots(rig):
    with rig.database.write() as conn:
        conn.execute(schema.pools.insert().values(name="db", slots=3))
    Flow(rig, """
        op("big", pool="db", pool_slots=2, priority_weight=2), op("lost", pool="none")
        op("m", pool="db").expand(op_args=[[]])
    """)  # fmt: skip
    rig.restart()
    rig.trigger()
    rig.end(task_id="m", items=("a",) * 5)
    assert sorted(each.task_id for each in rig.live().values()) == ["big", "m"]
    rig.end(task_id="big")
    assert len(rig.live()) == 3
    assert rig.tasks()["lost"] == "failed"


def test_wait_for_downstream(rig):
    dag = "DAG('d', schedule='@daily', start_date='2026-01-01')"
    Flow(rig, "op('a', wait_for_downstream=True) >> op('b')", dag, now="2026-01-02 12:00")
    rig.step()
    rig.end()
    assert [each.task_id for each in rig.live().values()] == ["b"]
    rig.end()
    assert rig.live_dates() == ["01-02 00:00"]


def test_a_timeout_counts_waits_and_piflowfail_is_final(rig):
    flow = Flow(rig, """
        @task(execution_timeout=60)
        def waits():
            raise PiFlowReschedule("later", delay=3600)
        @task(retries=3)
        def final():
            raise PiFlowFail("no use")
        waits(), final()
    """)  # fmt: skip
    assert flow.run() == {"waits": "waiting", "final": "failed"}
    rig.jump(timedelta(seconds=60))
    assert flow.finish()["waits"] == "failed"
    assert "execution_timeout is 1m" in flow.logs["waits"]
