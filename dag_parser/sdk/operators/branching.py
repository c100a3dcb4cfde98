"""Tasks that decide which of their downstream tasks run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from dag_parser.sdk.context import Context, get_current_context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.graph.edges import linkable_list
from dag_parser.sdk.graph.task_graph import reachable
from dag_parser.sdk.graph.task_groups import root_of
from dag_parser.sdk.operators.external_python.operators import (
    ExternalPythonOperator,
    PythonVirtualenvOperator,
)
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.errors import did_you_mean

Choice = str | Iterable[str] | None
_MOST_SHOWN = 10


def _skip_tasks(tasks: Iterable[BaseOperator]) -> None:
    """Record that these tasks are to be skipped, if the running task succeeds."""
    running = get_current_context()["task"]
    names = sorted(task.task_id for task in tasks)
    if names:
        more = f" and {len(names) - _MOST_SHOWN:,} more" if names[_MOST_SHOWN:] else ""
        print(f"Skipping {', '.join(names[:_MOST_SHOWN])}{more}.")
    running._skips_ = (*running._skips_, *names)


class SkipMixin:
    """Lets an operator skip other tasks. The skips take effect once its own task has succeeded."""

    def skip(self, *positional: Any, tasks: Any = None, **run: Any) -> None:
        """Skip tasks. Call it as `skip(ti, tasks)` or `skip(dag_run, execution_date, tasks)`."""
        chosen = linkable_list(positional[:3][-1] if tasks is None else tasks)
        _skip_tasks(task for item in chosen for task in item._entries_())

    def skip_all_except(self, ti: Any, branch_task_ids: Choice) -> None:
        """Skip the direct downstream tasks, except the chosen ones and those that they lead to."""
        task: BaseOperator = ti.task
        followed = _chosen(task, branch_task_ids)
        followed |= reachable(ti.task.dag.graph.downstream, followed)
        others = (child for child in task.downstream_list if child.task_id not in followed)
        _skip_tasks(child for child in others if not child.is_teardown)


def _chosen(task: BaseOperator, choice: object) -> set[str]:
    assert task.dag
    many = isinstance(choice, Iterable) and not isinstance(choice, str)
    names: list[Any] = [] if choice is None else list(choice) if many else [choice]  # type: ignore[call-overload]
    groups, chosen = root_of(task.dag).all_groups, set()
    for name in names:
        if not isinstance(name, str):
            raise checks.wrong("A branch's choice", choice, "a task id, a list of them or None")
        if name in task.dag.task_dict:
            chosen.add(name)
        elif name in groups:
            chosen.update(root.task_id for root in groups[name].get_roots())
        else:
            after = sorted(task.downstream_task_ids)
            raise TaskFailure(
                f"The branch chose {name!r}, but DAG {task.dag_id!r} has no such task."
                f"{did_you_mean(name, after)} Return one of {after[:_MOST_SHOWN]}, or None."
            )
    return chosen


class BranchMixIn(SkipMixin):
    """Lets an operator branch, by calling `do_branch` in its `execute`."""

    def do_branch(self, context: Context, branches_to_execute: Choice) -> Choice:
        """Follow the tasks or groups with these ids, skip the others, and return the choice."""
        choice = branches_to_execute
        if isinstance(choice, Iterable) and not isinstance(choice, str):
            choice = list(choice)
        self.skip_all_except(context["ti"], choice)
        return choice


class BaseBranchOperator(BaseOperator, BranchMixIn):
    """The base class of branches. Subclass it and write `choose_branch(self, context)`."""

    def choose_branch(self, context: Context) -> Choice:
        """Return the id of the task or group to follow, a list of ids, or None to skip them all."""
        raise TaskFailure(f"{self.task_type} has no choose_branch(self, context). Write one.")

    def execute(self, context: Context) -> Choice:
        return self.do_branch(context, self.choose_branch(context))


class BranchPythonOperator(PythonOperator, BranchMixIn):
    """A `PythonOperator` whose function chooses which downstream tasks run. The others are skipped.

    The function returns the id of a task or group, a list of ids, or None to skip them all.
    """

    def execute(self, context: Context) -> Choice:
        return self.do_branch(context, super().execute(context))


class BranchPythonVirtualenvOperator(BranchPythonOperator, PythonVirtualenvOperator):
    """A `BranchPythonOperator` whose function runs as that of a `PythonVirtualenvOperator` does."""


class BranchExternalPythonOperator(BranchPythonOperator, ExternalPythonOperator):
    """A `BranchPythonOperator` whose function runs as that of an `ExternalPythonOperator` does."""


class ShortCircuitOperator(PythonOperator, SkipMixin):
    """A `PythonOperator` that skips all tasks below it, except teardowns, if its result is false.

    With `ignore_downstream_trigger_rules=False`, it skips only its direct downstream tasks.
    """

    def __init__(self, *, ignore_downstream_trigger_rules: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.ignore_downstream_trigger_rules = checks.flag(
            "ignore_downstream_trigger_rules", ignore_downstream_trigger_rules
        )

    def execute(self, context: Context) -> Any:
        value = super().execute(context)
        if not value:
            everything = self.ignore_downstream_trigger_rules
            below = self.get_flat_relatives() if everything else self.downstream_list
            _skip_tasks(task for task in below if not task.is_teardown)
        return value
