"""What files written for Maestro-Pi rely on in the scheduler."""

import textwrap

import pytest

from scheduler.actions import stored_values
from tests.support.flows import Flow


def in_dag(body):
    return "with DAG('d', schedule=None):\n" + textwrap.indent(textwrap.dedent(body), "    ")


@pytest.mark.parametrize("options", ["", "on_failure_fail_dagrun=True, trigger_rule='all_success'"])
def test_a_teardown_with_no_edges_waits_for_all_and_hides_no_failure(rig, options):
    rig.define(in_dag(f"""
        op("a_tidy", is_teardown=True, {options})
        op("b_tidy").as_teardown()
        [op("bad"), op("slow")] >> op("join")
    """))  # fmt: skip

    def running():
        rig.step()
        return sorted(assignment.task_id for assignment in rig.live().values())

    rig.trigger()
    assert running() == ["bad", "slow"]
    rig.end(task_id="bad", state="failed")
    assert running() == ["slow"]
    rig.end(task_id="slow")
    assert running() == ["a_tidy", "b_tidy"]
    rig.finish()
    assert rig.run_row().state == "failed"


def test_a_lone_teardown_waits_for_mapped_tasks(rig):
    flow = Flow(rig, """
        op("a_tidy", is_teardown=True)
        double = task(lambda n: 2 * n, task_id="double")
        task_group(lambda n: double(n) and None).override(group_id="g").expand(n=[1, 2])
    """)  # fmt: skip
    flow.run()
    assert [each.task_id for each in rig.executor.started][-2:] == ["g.double", "a_tidy"]
    assert rig.run_row().state == "success"


def test_the_pool_default_is_the_default_pool_until_one_has_that_name(rig):
    rig.define(in_dag("for n in range(4): op(f't{n}', pool='default')"))
    rig.trigger()
    rig.finish()
    assert rig.run_row().state == "success"
    stored_values.set_pools(rig.installation, {"default_pool": stored_values.Described(1)})
    rig.jump("2026-01-02")
    rig.trigger()
    rig.step()
    assert len(rig.live()) == stored_values.pool(rig.installation, "default_pool")["running"] == 1
    stored_values.set_pools(rig.installation, {"default": stored_values.Described(3)})
    rig.step()
    assert len(rig.live()) == stored_values.pool(rig.installation, "default")["running"] == 3
    assert stored_values.pool(rig.installation, "default_pool")["running"] == 0
