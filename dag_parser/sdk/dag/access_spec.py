"""Works out a DAG's identity, secrets and writeback targets, and rejects unsafe unattended runs."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dag_parser.sdk.definition import checks
from dag_parser.sdk.mapping.expansion import EXPAND_KWARGS
from dag_parser.sdk.tasks.base_operator import BaseOperator, MappedOperator
from dag_parser.spec.access import AccessSpec, WritebackTarget, unattended_problem
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import check_conf

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG


_OF_TARGET = {"table", "url", "connection_id", "mode", "key_columns", "method", "bearer_secret"}


def access_of(dag: DAG) -> AccessSpec | None:
    """Return the DAG's `AccessSpec`, or None if it has no identity, secret or writeback."""
    targets = tuple(_targets(dag))
    if not dag.writeback and (targets or dag.requires_grant):
        cause = (
            f"Task {targets[0].task_id!r} delivers"
            if targets
            else "requires_grant is for what delivers"
        )
        raise DefinitionError(f"{cause} to an outside system. Mark the DAG with writeback=True.")
    secrets = tuple(sorted(name.strip() for name in checks.names("secrets", dag.secrets)))
    access = AccessSpec(dag.runs_as, secrets, dag.writeback, targets, dag.requires_grant)
    return None if access == AccessSpec() else access


def _targets(dag: DAG) -> Iterator[WritebackTarget]:
    """Yield each writeback's target. All instances of a mapped task must share one target."""
    for name, task in sorted(dag.task_dict.items()):
        kind = task.operator_class if isinstance(task, MappedOperator) else type(task)
        if kind._writeback_target is BaseOperator._writeback_target:
            continue
        expansion = task._expansion_
        mapped = expansion.sources.keys() - {EXPAND_KWARGS} if expansion else set()
        if varying := mapped & _OF_TARGET:
            raise DefinitionError(
                f"Task {name!r} cannot be mapped over {min(varying)}: that is what gets armed. "
                "Pass it to partial(), or write a task for each target."
            )
        if isinstance(task, MappedOperator):
            content = {*kind.template_fields} & {"rows", "payload"} - task.partial_kwargs.keys()
            task = task.unmap(dict.fromkeys(mapped or content))
        if target := task._writeback_target():
            yield target


def check_unattended(settings: DagSettings, params: str | None, acknowledged: bool) -> None:
    """Raise if the schedule or a trigger would start runs without consent, or with invalid inputs.

    `acknowledged` is the DAG's own flag, which covers its schedule and its demand.
    """
    access = settings.access or AccessSpec()
    is_scheduled = (
        settings.clock or settings.datasets or (settings.demand and settings.demand.standing)
    )
    if is_scheduled and (problem := unattended_problem(access, None, acknowledged)):
        raise DefinitionError(f"Its schedule is rejected: {problem}")
    for spec in settings.triggers:
        if not spec.starts_runs:
            continue
        if spec.fired_dag(settings.dag_id) != settings.dag_id:
            continue  # ingest checks it against the DAG that it fires
        if problem := unattended_problem(access, spec.runs_as, spec.acknowledged):
            raise DefinitionError(f"Its trigger on {spec.subject} is rejected: {problem}")
        try:
            check_conf(params, json.loads(spec.inputs), dict(spec.mapped_inputs), of_trigger=True)
        except DefinitionError as error:
            raise DefinitionError(
                f"Its trigger on {spec.subject} could not start it. {error} "
                "A trigger's conf is its inputs={...}."
            ) from None
