"""What the spec of a task keeps for the pages to draw."""

from dag_parser.dynamic import DAG, EmptyOperator, Label, TaskGroup
from dag_parser.sdk.dag.task_specs import task_specs


def test_groups_and_labels_reach_the_spec():
    with DAG("d") as dag:
        first = EmptyOperator(task_id="load.v1.2")
        with TaskGroup("outer") as outer, TaskGroup("bare", prefix_group_id=False):
            EmptyOperator(task_id="deep")
        last = EmptyOperator(task_id="last")
        first >> Label("valid") >> outer >> last
        first.set_downstream(last, Label("empty"))
    assert {task.task_id: (task.groups, task.labels) for task in task_specs(dag)} == {
        "load.v1.2": ((), ()),
        "deep": (("outer", "outer.bare"), (("load.v1.2", "valid"),)),
        "last": ((), (("load.v1.2", "empty"),)),
    }
