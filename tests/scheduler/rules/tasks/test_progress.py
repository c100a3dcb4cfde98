"""Which tasks a run releases, and how it ends."""

import pytest

from tests.scheduler.rules.literals import at, graph, name_of, names, run, task

NOW = at("09:00")
DIAMOND = graph(task("a"), task("b", "a"), task("c", "a"), task("d", "b c"))
MAPPED = graph(task("list"), task("each", "list", mapped=True, mapped_over=("list",)))
GROUP = graph(
    task("fetch", mapped=True, mapped_group="g"),
    task("send", "fetch", mapped=True, mapped_group="g"),
    task("sum", "send"),
)


def released(progress):
    return " ".join(sorted(f"{name_of(each)}={each.state}" for each in progress.release(NOW)))


@pytest.mark.parametrize(
    ("dag", "states", "expected"),
    [
        (DIAMOND, "", "a=queued"),
        (DIAMOND, "a=retrying", ""),
        (DIAMOND, "a=success", "b=queued c=queued"),
        (DIAMOND, "a=success b=success c=running", ""),
        (DIAMOND, "a=success b=failed c=running", "d=upstream_failed"),
        (DIAMOND, "a=skipped", "b=skipped c=skipped d=skipped"),
        (MAPPED, "list=success", "each=queued"),
        (MAPPED, "list=failed", "each=upstream_failed"),
        (GROUP, "fetch[0]=success fetch[1]=running", "send[0]=queued"),
        (GROUP, "fetch[0]=running fetch[1]=failed", "send[1]=upstream_failed sum=upstream_failed"),
        (graph(task("a", depends_on_past=True)), "", ""),
    ],
)
def test_release(dag, states, expected):
    assert released(run(dag, states)) == expected


def test_a_branch_skips_what_it_rules_out():
    progress = run(DIAMOND, "a=success")
    progress.rule_out(progress.find("a", -1), ["c"])
    assert released(progress) == "b=queued c=skipped d=skipped"


@pytest.mark.parametrize("most", [None, 2])
def test_an_expansion_makes_an_instance_for_each_item(most):
    progress = run(MAPPED, "list=success each=running")
    progress.expand(progress.find("each", -1), ["1", "2", "3"], NOW, most)
    assert released(progress) == "each[0]=queued each[1]=queued each[2]=queued"


@pytest.mark.parametrize(
    ("last", "dialect", "states", "expected"),
    [
        ({}, "dagbeat", "a=success b=running", None),
        ({}, "dagbeat", "a=success b=skipped", "success"),
        ({}, "dagbeat", "a=failed b=upstream_failed", "failed"),
        ({}, "dagbeat", "a=success b=cancelled", "failed"),
        ({"trigger_rule": "all_done"}, "dagbeat", "a=failed b=success", "success"),
        ({"is_teardown": True}, "dagbeat", "a=success b=failed", "success"),
        ({"is_teardown": True}, "dagbeat", "a=failed b=success", "failed"),
        (
            {"is_teardown": True, "teardown_fails_run": True},
            "dagbeat",
            "a=success b=failed",
            "failed",
        ),
        (
            {"is_teardown": True, "teardown_fails_run": True},
            "dagbeat",
            "a=failed b=success",
            "failed",
        ),
        (
            {"is_teardown": True, "teardown_fails_run": True},
            "airflow2",
            "a=failed b=success",
            "success",
        ),
    ],
)
def test_the_leaves_decide_the_run(last, dialect, states, expected):
    dag = graph(task("a"), task("b", "a", **last), dialect=dialect)
    assert run(dag, states).result() == expected


def test_a_run_without_tasks_succeeds():
    assert run(graph()).result() == "success"


def test_fail_fast_spares_teardowns_and_the_other_instances():
    tasks = task("each", mapped=True), task("busy"), task("done"), task("down", is_teardown=True)
    progress = run(graph(*tasks), "each[0]=failed each[1]=running busy=running done=success")
    assert names(progress.stopped_by(progress.find("each", 0))[0]) == "busy"
