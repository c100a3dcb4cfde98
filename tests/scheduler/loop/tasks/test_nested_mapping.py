"""Mapping inside a mapped group, with the real engine and real task processes."""

import json

from scheduler.actions.why import explain
from scheduler.rules.requests import Clear
from tests.support.live import one_database

TASKS = """
    import os

    @task
    def join(*parts):
        return "".join(map(str, parts))

    @task
    def gather(values):
        return values
"""


def values(rig, task_id):
    rows = (row for row in rig.table("xcoms") if row.task_id == task_id)
    return [json.loads(row.value) for row in sorted(rows, key=lambda row: row.map_index)]


def finish(rig):
    rig.until(lambda: rig.states()[0] in ("success", "failed"))


@one_database
def test_a_group_in_a_group_is_numbered_as_in_airflow_and_has_each_pair_once(live):
    live.start(
        TASKS
        + """
    @task_group
    def outer(x, ys):
        @task_group
        def inner(y):
            return join.override(task_id="last")(join(own, y), "!")

        own = join(x)
        gather(last := inner.expand(y=ys))
        return last

    with DAG("d", schedule=None):
        gather(outer.partial(ys=[1, 2, 3]).expand(x=["a", "b"]))
        outer.override(group_id="even").expand(x=["a", "b"], ys=[[1, 2]])
    """
    )
    finish(live)
    assert values(live, "gather") == [["a1!", "b2!", "a3!", "b1!", "a2!", "b3!"]]  # as Airflow 3.3
    assert values(live, "outer.gather") == [["a1!", "a2!", "a3!"], ["b1!", "b2!", "b3!"]]
    assert values(live, "even.inner.last") == ["a1!", "b2!", "a2!", "b1!"]


def test_each_outer_instance_has_its_own_elements_and_its_own_fate(live, tmp_path):
    live.start(
        TASKS
        + """
    @task
    def parts(x):
        assert x != "bad" or os.path.exists(HERE + "/mended")
        two = [7] if os.path.exists(HERE + "/shorter") else [1, 2]
        return {"two": two, "none": [], "bad": [3, 6], "cut": [4, 5]}[x]

    @task_group
    def outer(x):
        @task_group
        def inner(y):
            goes_on = task.short_circuit(lambda y: y != 4, task_id="check")(y)
            add = task(lambda y, z: y + z, task_id="add")
            return goes_on >> add.partial(y=y).expand(z=[0, 10])

        gather.override(trigger_rule="none_failed_min_one_success")(inner.expand(y=parts(x)))

    with DAG("d", schedule=None):
        outer.expand(x=["two", "none", "bad", "cut"])
    """
    )
    finish(live)
    fates = [state for name, state in live.tasks().items() if name.startswith("outer.gather")]
    assert fates == ["success", "skipped", "upstream_failed", "success"]
    assert values(live, "outer.gather") == [[1, 11, 2, 12], [5, 15]]
    why = explain(live.installation, "d", run="latest", task="outer.gather")
    assert "outer.parts[2] failed" in str(why)
    (tmp_path / "mended").touch()
    done = {(row.task_id, row.map_index) for row in live.table("tasks") if row.state == "success"}
    live.edit(Clear, failed=True)
    live.until(lambda: live.tasks()["outer.parts[2]"] == "success")
    live.restart()
    finish(live)
    assert values(live, "outer.gather") == [[1, 11, 2, 12], [3, 13, 6, 16], [5, 15]]
    again = [row for row in live.table("attempts") if row.try_number > 1]
    assert done.isdisjoint((row.task_id, row.map_index) for row in again)

    # A shorter list leaves gaps among the map indexes, and the others' results as they are.
    (tmp_path / "shorter").touch()
    live.edit(Clear, task_ids=("outer.parts",), map_indexes=(0,))
    finish(live)
    live.edit(Clear, task_ids=("outer.inner.add",))
    finish(live)
    assert values(live, "outer.gather") == [[7, 17], [3, 13, 6, 16], [5, 15]]
