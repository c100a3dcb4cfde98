"""Finds references to datasets, DAGs and pools that do not exist."""

import ast
from collections.abc import Container, Iterable, Iterator, Mapping

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.task import TaskSpec
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.tasks.concurrency import pool_of, pool_problem
from scheduler.rules.triggers.cycles import upstreams_of

_NAMING = {"trigger_dag_id": "triggers", "external_dag_id": "waits for"}


def emitted_by(head: DagSettings) -> list[str]:
    """Return the datasets that the DAG's tasks or its asset watchers emit events of."""
    return [*head.outlets, *(uri for spec in head.triggers for uri in spec.emitted_datasets)]


def unproduced_datasets(head: DagSettings, produced: Container[str]) -> Iterator[str]:
    """Yield a message for each dataset that the DAG is scheduled on and nothing produces."""
    for uri in dict.fromkeys(scheduled_on(head)):
        if uri not in produced:
            yield (
                f"{head.dag_id!r} waits for {uri!r}, and nothing produces this dataset. Make it a "
                "task's outlet or, if its events come from elsewhere, name it with --external."
            )


def unreached_by_demand(head: DagSettings) -> Iterator[str]:
    """Yield a message if the DAG is scheduled on datasets that are not among its inlets."""
    if uris := sorted({*scheduled_on(head)} - {*head.inlets}):
        yield (
            f"{head.dag_id!r} is scheduled on {', '.join(map(repr, uris))}, but demand travels "
            "only through inlets, so it runs this DAG without their producers. To have those run "
            "first, add the datasets to a task's inlets."
        )


def unknown_upstreams(head: DagSettings, dag_ids: set[str]) -> Iterator[str]:
    """Yield a message for each `OnDag` trigger that follows a DAG which does not exist."""
    for name in upstreams_of(head.triggers):
        if name not in dag_ids:
            yield _no_such_dag(f"An OnDag trigger of {head.dag_id!r} follows", name, dag_ids)


def unknown_targets(source: bytes, dag_ids: set[str]) -> Iterator[tuple[int, str]]:
    """Yield the line and a message for each task that triggers or waits for an unknown DAG.

    A task's arguments are not stored, so only an id that is written out in the source is seen.
    """
    if not any(argument.encode() in source for argument in _NAMING):
        return
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.keyword(str(argument), ast.Constant(str(name))) if argument in _NAMING:
                if name not in dag_ids and "{" not in name:
                    yield node.lineno, _no_such_dag(f"A task {_NAMING[argument]}", name, dag_ids)


def _no_such_dag(subject: str, name: str, dag_ids: set[str]) -> str:
    hint = did_you_mean(name, dag_ids) or " If it is deployed elsewhere, name it with --external."
    return f"{subject} the DAG {name!r}, which does not exist.{hint}"


def unusable_pools(
    dag_id: str, tasks: Iterable[TaskSpec], pools: Mapping[str, int]
) -> Iterator[str]:
    """Yield a message for each pool that is missing, or is too small for one of the tasks."""
    unusable = {pool_of(task, pools): task for task in tasks if pool_problem(task, pools)}
    for pool, task in unusable.items():
        problem = f"has {pools[pool]} slot(s)" if pool in pools else "does not exist"
        yield (
            f"Task {task.task_id!r} of {dag_id!r} needs {task.pool_slots} slot(s) of the pool "
            f"{pool!r}, which {problem}. Run `dagbeat pools set {pool} SLOTS`."
        )
