"""What a finished DAG may do unattended. Whatever is unsafe is rejected while it is written."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dag_parser.dynamic import checks
from dag_parser.dynamic.triggers import trigger_list
from dag_parser.spec.access import AccessSpec, Target, lack_of_consent
from dag_parser.spec.dag import DagHead
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import check_conf
from dag_parser.spec.triggers import (
    AnyTrigger,
    AssetWatcherSpec,
    WatchSpec,
    fired_dag,
    mapped_inputs,
)

if TYPE_CHECKING:
    from dag_parser.dynamic.dag import DAG
    from dag_parser.dynamic.dataset import Dataset
    from dag_parser.dynamic.waiting.watchers import AssetWatcher

_OF_TARGET = {"table", "url", "connection_id", "mode", "key_columns", "method", "bearer_secret"}


def access_of(dag: DAG) -> AccessSpec | None:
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


def _targets(dag: DAG) -> Iterator[Target]:
    """The instances of a mapped task share one, so that it can be armed before they exist."""
    from dag_parser.dynamic.base_operator import BaseOperator  # these import the DAG
    from dag_parser.dynamic.flow.expansion import WHOLE
    from dag_parser.dynamic.flow.mapping import MappedOperator

    for name, task in sorted(dag.task_dict.items()):
        kind = task.operator_class if isinstance(task, MappedOperator) else type(task)
        if kind._writeback_target is BaseOperator._writeback_target:
            continue
        expansion = task._expansion_
        mapped = expansion.sources.keys() - {WHOLE} if expansion else set()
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


def triggers_of(
    dag: DAG, outlets: tuple[str, ...], inlets: tuple[str, ...]
) -> tuple[AnyTrigger, ...]:
    specs = []
    for spec in (trigger.spec for trigger in trigger_list("triggers", dag.triggers)):
        if isinstance(spec, WatchSpec):
            is_own = fired_dag(spec, dag.dag_id) == dag.dag_id
            if not (watched := spec.datasets or (inlets if is_own else outlets)):
                side = "inlets" if is_own else "outlets"
                raise DefinitionError(
                    f"A trigger has nothing to watch. Give it datasets, or a task {side}."
                )
            if is_own and not spec.predicate and (loop := {*watched} & {*outlets}):
                raise DefinitionError(
                    f"It both emits and watches {min(loop)}, so it would never stop."
                )
            spec = spec if is_own else replace(spec, datasets=watched)
        specs.append(spec)
    watchers = {watcher.spec(asset) for asset, watcher in watchers_of(dag)}
    return (*specs, *sorted(watchers, key=lambda spec: (spec.subject, spec.digest)))


def watchers_of(dag: DAG) -> Iterator[tuple[Dataset, AssetWatcher]]:
    """Of the assets that the DAG awaits, reads or writes."""
    of_tasks = (each for task in dag.task_dict.values() for each in (*task.inlets, *task.outlets))
    of_triggers = (each for trigger in dag.triggers for each in trigger.awaited)
    for asset in (*dag._timing.awaited, *of_tasks, *of_triggers):
        for watcher in asset.watchers:
            yield asset, watcher


def check_unattended(head: DagHead, params: str | None, acknowledged: bool) -> None:
    """`acknowledged` is the DAG's own, which speaks for its schedule and its demand."""
    access = head.access or AccessSpec()
    is_scheduled = head.clock or head.datasets or (head.demand and head.demand.standing)
    if is_scheduled and (problem := lack_of_consent(access, None, acknowledged)):
        raise DefinitionError(f"Its schedule is rejected: {problem}")
    for spec in head.triggers:
        if isinstance(spec, AssetWatcherSpec):
            continue  # it starts no run
        if fired_dag(spec, head.dag_id) != head.dag_id:
            continue  # ingest checks it against the DAG that it fires
        if problem := lack_of_consent(access, spec.runs_as, spec.acknowledged):
            raise DefinitionError(f"Its trigger on {spec.subject} is rejected: {problem}")
        try:
            check_conf(params, json.loads(spec.inputs), mapped_inputs(spec), of_trigger=True)
        except DefinitionError as error:
            raise DefinitionError(
                f"Its trigger on {spec.subject} could not start it. {error} "
                "A trigger's conf is its inputs={...}."
            ) from None
