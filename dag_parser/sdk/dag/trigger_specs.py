from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dag_parser.sdk.triggers import trigger_list
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.triggers import (
    AnyTrigger,
    DatasetTriggerSpec,
    fired_dag,
)

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.datasets import Dataset
    from dag_parser.sdk.deferral.asset_watchers import AssetWatcher


def triggers_of(
    dag: DAG, outlets: tuple[str, ...], inlets: tuple[str, ...]
) -> tuple[AnyTrigger, ...]:
    specs = []
    for spec in (trigger.spec for trigger in trigger_list("triggers", dag.triggers)):
        if isinstance(spec, DatasetTriggerSpec):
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
