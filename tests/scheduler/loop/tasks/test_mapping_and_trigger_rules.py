"""Where mapping meets trigger rules and branches."""

import pytest

from tests.support.live import one_database


@one_database
@pytest.mark.parametrize(("end", "state"), [("failed", "upstream_failed"), ("skipped", "skipped")])
def test_under_any_rule_a_mapped_task_ends_as_a_source_that_gave_no_list(rig, end, state):
    rig.define("""
        from dag_parser.dynamic import task, task_group

        def use(name, rule):
            return task(lambda n=0: n, task_id=name, trigger_rule=rule)

        with DAG("d", schedule=None):
            names, other = op("names").output, op("other")
            use("chained", "all_done").expand(n=use("first", "all_done").expand(n=names))
            other >> use("eager", "one_success").expand(n=names)
            inner = lambda n: use("root", "all_done")(n) >> use("next", "all_done")()
            task_group(group_id="g")(inner).expand(n=names)
    """)
    rig.trigger()
    rig.end(task_id="other")
    assert [each.task_id for each in rig.live().values()] == ["names"]
    rig.end(state=end, retryable=False)
    mapped = dict.fromkeys(("first", "chained", "eager", "g.root", "g.next"), state)
    assert rig.tasks() == {"names": end, "other": "success"} | mapped


@one_database
@pytest.mark.parametrize(
    ("package", "skipped"),
    [("airflow.sdk", ["each[1]"]), ("dag_parser.dynamic", ["each", "once"])],
)
def test_what_one_instance_of_a_short_circuit_skips(live, package, skipped):
    live.start(f"""
        from {package} import DAG, task

        with DAG("d", schedule=None):
            check = task.short_circuit(lambda n: n, task_id="check").expand(n=[1, 0])
            check >> [task(lambda n: n, task_id="each").expand(n=[1, 0]), op("once")]
    """)
    assert [name for name, state in live.tasks().items() if state == "skipped"] == skipped


@one_database
@pytest.mark.parametrize(
    ("package", "state"), [("airflow.sdk", "success"), ("dag_parser.dynamic", "failed")]
)
def test_only_in_airflow_files_does_a_teardown_that_counts_hide_failed_work(rig, package, state):
    rig.define(f"""
        from {package} import DAG

        with DAG("d", schedule=None):
            op("work") >> op("last").as_teardown(on_failure_fail_dagrun=True)
    """)
    rig.trigger()
    rig.end(state="failed")
    rig.end()
    assert rig.states() == [state]


@one_database
@pytest.mark.parametrize(("work", "teardown"), [(0, 1), (1, 0)])
def test_an_expanded_teardown_that_can_fail_the_run_hides_no_failure(live, work, teardown):
    live.start(f"""
        with DAG("d", schedule=None):
            last = task(lambda n: 1 / n, task_id="last").expand(n=[{teardown}])
            last.as_teardown(on_failure_fail_dagrun=True)
            task(lambda: 1 / {work}, task_id="work")() >> last
    """)
    assert sorted(live.tasks().values()) == ["failed", "success"]
    assert live.run_row().state == "failed"
