"""Clears, marks and cancels do exactly what they say."""

from datetime import timedelta
from unittest import mock

import pytest

from scheduler.actions import runs as run_actions
from scheduler.actions import stored_values
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.operations.maintenance import prune
from scheduler.actions.why import explain
from scheduler.errors import UserError
from scheduler.loop.state import CommandScope
from scheduler.rules.requests import Cancel, Clear, Mark
from scheduler.store.tasks import task_instances
from tests.support.live import one_database
from tests.support.rig import ScriptedExecutor, at

GROUP = """
    @task_group
    def g(n):
        send = task(lambda n: n, task_id="send")
        return send(task(lambda n: n, task_id="fetch")(n))

    with DAG("d", schedule=None):
        g.expand(n=["a", "b", "c"]) >> op("report")
"""
CLUSTER = """
    with DAG("d", schedule=None, max_active_runs=1{options}):
        create, delete = op("create"), op("delete")
        create >> op("work") >> op("more") >> delete.as_teardown(setups=create)
"""
STOPS = {
    "cancelled": lambda rig, **more: rig.edit(Cancel, **more),
    "failed": lambda rig, **more: rig.edit(Mark, state="failed", **more),
    "success": lambda rig, **more: rig.edit(Mark, state="success", **more),
}


def name(assignment):
    return assignment.task_id + (f"[{assignment.map_index}]" if assignment.map_index >= 0 else "")


def running(rig):
    return sorted(name(each) for each in rig.live().values() if not each.callback)


def started_by(rig, action):
    """The tasks that start from this action until nothing is left to do."""
    rig.executor.started.clear()
    action()
    rig.finish()
    return sorted(map(name, rig.executor.started))


def end_stopped(rig, **result):
    for task_id in {rig.live()[token].task_id for token in rig.executor.stopped}:
        rig.end(task_id=task_id, state="interrupted", **result)
    rig.executor.stopped.clear()


def set_pool(rig, slots):
    stored_values.set_pools(rig.installation, {"one": stored_values.Described(slots)})
    rig.step()


def group_with_a_failure(rig):
    rig.define(GROUP)
    rig.trigger()
    rig.end(items=("[0]", "[1]", "[2]"))
    rig.end(count=1)
    rig.end(task_id="g.fetch", count=1, state="failed")
    rig.finish()
    assert rig.tasks()["g.send[1]"] == "upstream_failed"


def cluster_at_work(rig, options=""):
    rig.define(CLUSTER.format(options=options))
    rig.trigger()
    rig.end(task_id="create", xcoms={"return_value": '"c-1"'})


def test_clearing_the_failures_of_a_mapped_group_sends_nothing_twice(rig):
    group_with_a_failure(rig)
    again = started_by(rig, lambda: rig.edit(Clear, failed=True))
    assert again == ["g.fetch[1]", "g.send[1]", "report"]
    assert rig.states() == ["success"]


def test_one_instance_is_cleared_or_marked(rig):
    group_with_a_failure(rig)

    def edit(kind, index, **fields):
        named = {"task_ids": ("g.fetch",), "map_indexes": (index,)}
        return started_by(rig, lambda: rig.edit(kind, **named, **fields))

    assert edit(Clear, 2, only=True) == ["g.fetch[2]"]
    assert edit(Mark, 1, state="success") == ["g.send[1]", "report"]
    assert edit(Clear, 0) == ["g.fetch[0]", "g.send[0]", "report"]
    assert [mark["map_index"] for mark in rig.show()["marks"]] == [2, 1, 0]
    with pytest.raises(
        UserError, match=r"no instance 3 in this run\. Its map indexes go from 0 to 2"
    ):
        edit(Clear, 3)
    with pytest.raises(UserError, match="It is not mapped"):
        rig.edit(Mark, state="failed", task_ids=("report",), map_indexes=(0,))


def test_a_failed_instance_is_set_up_again_without_its_siblings(rig):
    rig.define("""
        with DAG("d", schedule=None):
            create = op("create")
            work = task(lambda n: n, task_id="work").expand(n=create.output)
            work >> op("delete").as_teardown(setups=create)
    """)
    rig.trigger()
    rig.end()
    rig.end(items=("[0]", "[1]"))
    rig.end(count=1, state="failed")
    rig.finish()
    assert started_by(rig, lambda: rig.edit(Clear, failed=True)) == ["create", "delete", "work[0]"]


@pytest.mark.parametrize("state", STOPS)
def test_a_stopped_run_keeps_its_place_until_its_teardown_has_run(rig, state):
    cluster_at_work(rig)
    STOPS[state](rig)
    assert (rig.show()["state"], rig.show()["ended_at"]) == (state, None)
    assert running(rig) == ["work"]  # whose process is being ended
    end_stopped(rig)
    assert running(rig) == ["delete"]
    assert "ends once its teardowns have" in str(explain(rig.installation, "d", run="latest"))
    with pytest.raises(UserError, match="only its teardowns are left"):
        rig.edit(Cancel)
    rig.trigger(logical_date="2026-01-02")
    rig.restart()
    rig.step()
    assert (running(rig), rig.states()) == (["delete"], [state, "queued"])
    rig.end()
    assert (running(rig), rig.states()) == (["create"], [state, "running"])
    assert rig.tasks("2026-01-01")["delete"] == "success"
    assert rig.show("2026-01-01")["ended_at"]


@pytest.mark.parametrize(
    ("state", "left"), [("cancelled", "cancelled"), ("failed", "failed"), ("success", "skipped")]
)
def test_teardowns_can_be_left_out_and_are_then_not_shown_as_done(rig, state, left):
    cluster_at_work(rig)
    STOPS[state](rig, teardown=False)
    end_stopped(rig)
    assert (running(rig), rig.states(), rig.tasks()["delete"]) == ([], [state], left)


def test_a_second_cancel_can_end_a_teardown_that_hangs(rig):
    cluster_at_work(rig)
    rig.edit(Mark, state="failed")
    end_stopped(rig)
    rig.edit(Cancel, teardown=False)
    assert (rig.states(), rig.tasks()["delete"]) == (["failed"], "cancelled")
    assert rig.show()["ended_at"]


def test_a_timeout_tears_down(rig):
    cluster_at_work(rig, ", dagrun_timeout=60")
    rig.step(timedelta(minutes=1))
    end_stopped(rig)
    rig.step(timedelta(hours=1))
    assert (running(rig), rig.states(), rig.executor.stopped) == (["delete"], ["failed"], [])


def test_a_trigger_that_replaces_a_run_waits_for_its_teardown(rig):
    rig.define(CLUSTER.format(options=', triggers=[Cron("* * * * *", overlap="cancel")]'))
    rig.step()
    rig.end(task_id="create")
    rig.step("2026-01-01 00:02")
    end_stopped(rig)
    rig.step("2026-01-01 00:03")
    assert (running(rig), rig.executor.stopped) == (["delete"], [])


@pytest.mark.parametrize("stop", ["cancel", "failed pass", "mark", "fail_fast", "restart"])
def test_a_setup_that_is_cut_off_is_torn_down(rig, stop):
    rig.define("""
        with DAG("d", schedule=None, fail_fast=True):
            create = op("create", rerun_if_interrupted=False)
            create >> op("work") >> op("delete").as_teardown(setups=create)
            op("other")
    """)
    rig.trigger()
    if stop == "cancel":
        rig.edit(Cancel)
    elif stop == "failed pass":
        rig.edit(Cancel)
        rig.engine.memory = None
    elif stop == "mark":
        rig.edit(Mark, state="failed", task_ids=("create",))
    elif stop == "fail_fast":
        rig.end(task_id="other", state="failed")
    else:
        rig.restart()
        rig.step()
    end_stopped(rig, xcoms={"id": '"c-1"'})
    assert "delete" in running(rig)
    assert [row.task_id for row in rig.table("xcoms")] == ["create"] * (stop != "restart")


@pytest.mark.parametrize("state", ["cancelled", "failed"])
def test_a_teardown_that_failed_after_a_stop_is_tried_again_and_the_state_stays(rig, state):
    cluster_at_work(rig, ", on_failure_callback=print, on_success_callback=print")
    rig.end()
    rig.end()
    STOPS[state](rig)
    rig.end(state="failed")
    assert started_by(rig, lambda: rig.edit(Clear, task_ids=("delete",))) == ["delete"]
    assert rig.states() == [state]
    assert rig.show()["ended_at"]


def test_marking_the_teardown_of_a_cancelled_run_starts_no_other_task(rig):
    rig.define(CLUSTER.format(options="") + '        delete >> op("report")')
    rig.trigger()
    rig.edit(Cancel)
    end_stopped(rig)
    assert started_by(rig, lambda: rig.edit(Mark, state="success", task_ids=("delete",))) == []
    assert (rig.states(), rig.tasks()["report"]) == (["cancelled"], "cancelled")


@pytest.mark.parametrize(("seconds", "kept"), [(0, ["id"]), (60, [])])
def test_a_setup_keeps_its_xcoms_for_its_teardown_until_it_is_retried(rig, seconds, kept):
    rig.define(CLUSTER.format(options=', default_args={"retries": 1, "retry_delay": 60}'))
    rig.trigger()
    rig.end(state="failed", xcoms={"id": '"c-1"'})
    rig.step(timedelta(seconds=seconds))
    rig.edit(Cancel)
    end_stopped(rig)
    assert (running(rig), [row.key for row in rig.table("xcoms")]) == (["delete"], kept)


def test_a_command_that_leads_runs_the_teardowns_that_hold_its_place(rig):
    cluster_at_work(rig)
    rig.edit(Cancel)
    scope = CommandScope({rig.trigger(logical_date="2026-01-02")})
    rig.executor = ScriptedExecutor()
    rig.new_engine(4, scope)
    rig.finish()
    assert [each.task_id for each in rig.executor.started][:2] == ["delete", "create"]
    assert rig.states() == ["cancelled", "success"]


def test_a_setup_that_never_began_is_not_torn_down(rig):
    rig.define(CLUSTER.format(options="") + '        op("first") >> create')
    rig.trigger()
    rig.edit(Cancel)
    assert rig.show()["ended_at"]
    assert rig.tasks()["delete"] == "cancelled"


def test_a_cancel_after_a_clear_still_tears_down_what_was_set_up_before(rig):
    cluster_at_work(rig)
    rig.edit(Clear, task_ids=("work",), only=True)
    rig.edit(Cancel)
    assert rig.show()["tasks"][0]["started_at"] is None  # `create` had yet to begin again
    end_stopped(rig)
    assert running(rig) == ["delete"]
    assert [row.value for row in rig.table("xcoms")] == ['"c-1"']


def test_a_teardown_that_counts_fails_a_run_that_was_marked_a_success(rig):
    rig.define(
        CLUSTER.format(options="").replace("=create)", "=create, on_failure_fail_dagrun=True)")
    )
    rig.trigger()
    rig.end()
    rig.edit(Mark, state="success")
    end_stopped(rig)
    rig.end(state="failed")
    assert rig.states() == ["failed"]


@pytest.mark.parametrize(
    ("task_id", "again"),
    [
        ("work", ["create", "delete", "work"]),
        ("create", ["create", "delete"]),
        ("delete", ["delete"]),
    ],
)
def test_a_clear_of_only_one_task_brings_its_setup_and_teardown(rig, task_id, again):
    cluster_at_work(rig)
    rig.finish()
    assert started_by(rig, lambda: rig.edit(Clear, task_ids=(task_id,), only=True)) == again


@pytest.mark.parametrize(
    ("state", "again"), [("success", ["create", "delete", "more"]), ("skipped", [])]
)
def test_a_mark_sets_up_again_for_the_tasks_that_it_lets_run(rig, state, again):
    cluster_at_work(rig)
    rig.end(state="failed")
    rig.finish()
    assert started_by(rig, lambda: rig.edit(Mark, state=state, task_ids=("work",))) == again


def test_a_mark_sets_up_again_for_a_task_that_still_waits_for_another_parent(rig):
    rig.define(CLUSTER.format(options="") + '        op("slow") >> create.dag.get_task("more")')
    rig.trigger()
    rig.end(task_id="create")
    rig.end(task_id="work", state="failed")
    rig.end(task_id="delete")
    again = started_by(rig, lambda: rig.edit(Mark, state="success", task_ids=("work",)))
    assert again == ["create", "delete", "more"]


def test_a_teardown_without_edges_follows_what_a_mark_lets_run(rig):
    rig.define('with DAG("d", schedule=None): op("a") >> op("b"); op("last").as_teardown()')
    rig.trigger()
    rig.end(state="failed")
    rig.finish()
    again = started_by(rig, lambda: rig.edit(Mark, state="success", task_ids=("a",)))
    assert again == ["b", "last"]


def test_a_mark_leaves_a_task_that_a_person_skipped(rig):
    rig.define('with DAG("d", schedule=None): op("a") >> op("b")')
    rig.trigger()
    rig.edit(Mark, state="skipped", task_ids=("b",))
    rig.edit(Mark, state="success", task_ids=("a",))
    assert rig.tasks() == {"a": "success", "b": "skipped"}


def test_depends_on_past_holds_when_a_task_starts(rig):
    rig.define("""
        with DAG("d", schedule="@daily", start_date=datetime(2026, 1, 1), catchup=True):
            op(depends_on_past=True, pool="one")
            op("other")
    """)
    set_pool(rig, 1)
    rig.finish("2026-01-02 12:00")
    set_pool(rig, 0)
    rig.edit(Clear, "2026-01-02", task_ids=("t",))
    rig.edit(Clear, "2026-01-01", task_ids=("t",))
    assert "depends on the past" in str(explain(rig.installation, "d", run="2026-01-02"))
    set_pool(rig, 2)
    assert rig.live_dates() == ["01-01 00:00"]
    rig.end(state="failed")
    assert (running(rig), rig.states()) == ([], ["failed", "queued"])
    rig.edit(Clear, "2026-01-01", failed=True)
    rig.finish()
    assert rig.states() == ["success", "success"]


def test_instances_that_the_past_holds_back_take_no_process_and_read_it_once(rig):
    rig.define("""
        with DAG("d", schedule=None, max_active_tasks=1):
            task(lambda n: n, task_id="m", depends_on_past=True).expand(n=[])
    """)
    for day in ("2026-01-01", "2026-01-02"):
        rig.finish()
        rig.trigger(logical_date=day)
        rig.end(items=tuple(f"[{n}]" for n in range(5)))
    with mock.patch.object(task_instances, "load_tasks", wraps=task_instances.load_tasks) as loads:
        rig.edit(Mark, "2026-01-01", state="failed", task_ids=("m",), map_indexes=(0,))
        with mock.patch.object(rig.executor, "reserve", side_effect=AssertionError):
            rig.end()
    assert loads.call_count == 2  # one is for the mark
    assert list(rig.tasks().values()) == ["success"] + ["pending"] * 4


def test_a_task_does_not_start_while_a_parent_runs_again(rig):
    rig.define('with DAG("d", schedule=None): op("a") >> op("b", retries=1, retry_delay=60)')
    rig.trigger()
    rig.end()
    rig.end(state="failed")
    rig.edit(Clear, task_ids=("a",), only=True)
    rig.step(timedelta(minutes=1))
    assert running(rig) == ["a"]
    rig.end()
    rig.end(state="failed")
    assert rig.tasks()["b"] == "failed"  # it had used its retry


@pytest.mark.parametrize("task_ids", [(), ("t",)])
@pytest.mark.parametrize("retries", [0, 1])
def test_a_mark_leaves_true_times(rig, task_ids, retries):
    rig.define(f'with DAG("d", schedule=None): op(retries={retries}, retry_delay=3600)')
    rig.trigger()
    rig.jump(timedelta(milliseconds=132))
    rig.end(state="failed")
    rig.jump(timedelta(minutes=3))
    rig.edit(Mark, state="success", task_ids=task_ids)
    run = rig.show()
    (task,) = run["tasks"]
    assert task["ended_at"] - task["started_at"] == timedelta(milliseconds=132)
    assert run["state"] == "success"
    assert run["ended_at"] == (rig.clock.now() if retries else task["ended_at"])


def test_a_mark_leaves_the_end_of_an_instance_that_never_ran(rig):
    group_with_a_failure(rig)
    rig.jump(timedelta(minutes=3))
    rig.edit(Mark, state="success")
    assert {task["ended_at"] for task in rig.show()["tasks"]} == {at("2026-01-01")}


def test_a_cleared_run_of_empty_tasks_has_a_start(rig):
    rig.define('with DAG("d", schedule=None): EmptyOperator(task_id="t")')
    rig.trigger()
    rig.jump("2026-01-02")
    rig.edit(Clear)
    assert rig.show()["started_at"] == rig.show()["ended_at"] == at("2026-01-02")


def test_a_run_keeps_its_start_while_it_keeps_a_task_and_its_timeout_begins_anew(rig):
    rig.define('with DAG("d", schedule=None, dagrun_timeout=60): op("a") >> op("b") >> op("c")')
    rig.trigger()
    rig.end()
    rig.step("2026-01-01 00:01")
    end_stopped(rig)
    rig.jump("2026-01-02")
    rig.edit(Mark, state="success", task_ids=("b",))
    assert running(rig) == ["c"]
    rig.finish()
    rig.jump("2026-01-03")
    rig.edit(Clear, task_ids=("c",))
    rig.restart()
    rig.step("2026-01-03 00:00:59")
    assert (rig.states(), rig.show()["started_at"]) == (["running"], at("2026-01-01"))
    rig.step("2026-01-03 00:01")
    assert rig.states() == ["failed"]
    rig.edit(Clear)
    assert rig.show()["started_at"] == at("2026-01-03 00:01")


@pytest.mark.parametrize("task_ids", [(), ("a", "b")])
def test_marking_a_running_task_as_failed_calls_its_failure_callback(rig, task_ids):
    rig.define("""
        with DAG("d", schedule=None, default_args={"on_failure_callback": print}):
            op("a") >> op("b")
    """)
    rig.trigger()
    rig.edit(Mark, state="failed", task_ids=task_ids)
    called = [(each.task_id, each.callback) for each in rig.live().values() if each.callback]
    assert [(task_id, c.moment, c.error) for task_id, c in called] == [
        ("a", "failure", "marked failed by ann")
    ]


def test_the_same_code_is_what_the_run_started_with(rig):
    for number in range(3):
        rig.define(f'with DAG("d", schedule=None): op(retries={number})', timedelta(days=9))
        if number:
            rig.edit(Clear)
        else:
            rig.trigger()
        rig.finish()
    first, _, last = (row.id for row in rig.table("versions"))
    assert rig.show()["version"] == last
    rig.jump(timedelta(days=2))
    rig.edit(Clear)
    prune(rig.installation, timedelta(days=1))
    assert [row.id for row in rig.table("versions")] == [first, last]
    rig.finish()
    rig.edit(Clear, same_code=True)
    assert rig.show()["version"] == first
    assert [rig.executor.codes[token].version_id for token in rig.live()] == [first]


def test_a_clear_says_when_the_file_is_not_what_will_run(rig, monkeypatch):
    monkeypatch.setattr(run_actions.leader, "ask", lambda found, request: rig.ask(request))
    (rig.folder / "query.sql").write_text("select 1")
    helper = rig.folder.parent / "include" / "helper.py"
    helper.parent.mkdir()
    helper.write_text("N = 1")
    (inbox := helper.parent / "inbox").mkdir()
    (inbox / "tables.yaml").touch()
    (mark := helper.parent / "mark.txt").write_text("1")
    rig.define(f"""
        import os, pathlib
        os.listdir("{inbox}"), pathlib.Path("{mark}").read_text()
        with DAG("d", schedule=None): BashOperator(task_id="t", bash_command="date > {mark}")
    """)
    rig.trigger()
    version = rig.show()["version"]

    def warnings():
        answer = run_actions.edit(rig.installation, rig.dag(), rig.run_row(), Clear)
        assert answer["version"] == version
        return "\n".join(answer["warnings"])

    (inbox / "arrived.csv").touch()
    mark.write_text("2")
    assert warnings() == ""
    (inbox / "more.yaml").touch()
    assert "the edits to ../include/inbox, which" in warnings()
    (inbox / "more.yaml").unlink()
    (rig.folder / "query.sql").write_text("select 2")
    with (rig.folder / "dags.py").open("a") as file:
        file.write("\nmisspelt\n")
    assert f"Version {version} runs without the edits to dags.py, query.sql" in warnings()
    helper.write_text("N = 2")
    assert "the edits to ../include/helper.py, dags.py, query.sql," in warnings()
    ingest(rig.database, rig.clock, rig.folder)
    assert warnings().startswith(f"Version {version} runs, the last that loaded.")
    assert "misspelt" in warnings()
    assert "edits" not in warnings()


def test_a_run_is_described_as_it_was_at_one_moment(rig, monkeypatch):
    rig.define('with DAG("d", schedule=None): op()')
    rig.trigger()
    load_attempts = task_instances.load_attempts

    def load_and_go_on(conn, ids):
        monkeypatch.undo()
        attempts = load_attempts(conn, ids)
        rig.edit(Cancel)
        return attempts

    monkeypatch.setattr(task_instances, "load_attempts", load_and_go_on)
    shown = rig.show()
    [task] = shown["tasks"]
    assert (shown["state"], task["state"]) == ("running", "running")
    assert rig.show()["state"] == "cancelled"


@one_database
def test_only_a_teardown_sees_the_setup_instances_that_a_clear_has_dropped(live):
    live.start("""
        @task
        def delete(cluster, ti):
            assert ti.try_number > 1
            return cluster

        with DAG("d", schedule=None):
            numbers = task(lambda ti: [0, 1][: 3 - ti.try_number], task_id="numbers")()
            create = task(lambda n, ti: f"{n} of try {ti.try_number}", task_id="create")
            clusters = create.expand(n=numbers).as_setup()
            work = task(lambda cluster: cluster, task_id="work").expand(cluster=clusters)
            work >> delete.expand(cluster=clusters).as_teardown(setups=clusters)
    """)
    live.edit(Clear)
    assert "work[1]" not in live.settle()
    deleted = sorted(row.value for row in live.table("xcoms") if row.task_id == "delete")
    assert deleted == ['"0 of try 2"', '"1 of try 1"']
