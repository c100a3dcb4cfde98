"""Collects the specs of a finished DAG's triggers and asset watchers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dag_parser.sdk.triggers import trigger_list
from dag_parser.spec.triggers import AnyTrigger

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.datasets import Dataset
    from dag_parser.sdk.deferral.asset_watchers import AssetWatcher


def triggers_of(
    dag: DAG, outlets: tuple[str, ...], inlets: tuple[str, ...]
) -> tuple[AnyTrigger, ...]:
    """Return the specs. A dataset trigger without datasets gets the tasks' inlets or outlets."""
    declared = trigger_list("triggers", dag.triggers)
    specs = [trigger.spec.declared_by(dag.dag_id, inlets, outlets) for trigger in declared]
    watchers = {watcher.spec(asset) for asset, watcher in watchers_of(dag)}
    return (*specs, *sorted(watchers, key=lambda spec: (spec.subject, spec.digest)))


def watchers_of(dag: DAG) -> Iterator[tuple[Dataset, AssetWatcher]]:
    """Yield each watcher of an asset that the DAG awaits, reads or writes, with that asset."""
    of_tasks = (each for task in dag.task_dict.values() for each in (*task.inlets, *task.outlets))
    of_triggers = (each for trigger in dag.triggers for each in trigger.awaited)
    for asset in (*dag._timing.awaited, *of_tasks, *of_triggers):
        for watcher in asset.watchers:
            yield asset, watcher
