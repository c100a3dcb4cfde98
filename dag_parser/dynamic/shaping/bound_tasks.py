"""`dag.task`."""

from typing import Any

from dag_parser import dynamic
from dag_parser.dynamic.dag import DAG


class BoundTasks:
    """`task`, or one of its forms such as `task.branch`, with `dag=` given."""

    def __init__(self, dag: DAG, decorator: Any = None) -> None:
        self._dag = dag
        self._decorator = decorator or dynamic.task

    def __call__(self, *function: Any, **arguments: Any) -> Any:
        decorate = self._decorator(**{"dag": self._dag, **arguments})
        return decorate(*function) if function else decorate

    def __getattr__(self, form: str) -> "BoundTasks":
        return BoundTasks(self._dag, getattr(self._decorator, form))
