"""Turns a finished DAG into its `DagSpec`, the frozen description that the scheduler works from."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from dag_parser.sdk.callbacks.lookup import callbacks_for
from dag_parser.sdk.dag import access_spec
from dag_parser.sdk.dag.docs import docs_of
from dag_parser.sdk.dag.param_schema import schema_of
from dag_parser.sdk.dag.task_checks import check_dag
from dag_parser.sdk.dag.task_specs import task_specs
from dag_parser.sdk.datasets import Dataset, lookbacks_of, uris_of
from dag_parser.sdk.deadlines import deadline_specs
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.sdk.schedules.custom_timetables import CustomTimetable, timetable_named
from dag_parser.sdk.schedules.demand import read_demand
from dag_parser.sdk.schedules.timing import refuse_clock_options
from dag_parser.sdk.triggers import Cron, trigger_list
from dag_parser.spec.dag import DagSettings, DagSpec
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.schedule import TimetableSpec
from dag_parser.spec.task import CallbackType
from dag_parser.spec.triggers import AnyTrigger
from dag_parser.timetables.building import check_days

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.deferral.asset_watchers import AssetWatcher

_CALLBACK_TYPES: tuple[CallbackType, ...] = ("success", "failure", "sla_miss")


def dag_spec(dag: DAG) -> DagSpec:
    """Return the spec, or raise `LocatedError` for a mistake such as a cycle."""
    tasks = task_specs(dag)
    try:
        settings = _settings(dag)
        _check_clocks(dag, settings)
        _check_repair(dag, settings)
    except DefinitionError as error:
        raise LocatedError(f"DAG {dag.dag_id!r}: {error}", *dag.source_location) from None
    params = schema_of(dag, scheduled=bool(settings.clock or settings.datasets))
    try:
        access_spec.check_unattended(settings, params, dag.acknowledged)
    except DefinitionError as error:
        raise LocatedError(f"DAG {dag.dag_id!r}: {error}", *dag.source_location) from None
    check_dag(dag, settings, tasks)
    return DagSpec(settings, tasks, params, docs_of(dag))


def _settings(dag: DAG) -> DagSettings:
    timing, paused = dag._timing, dag.is_paused_upon_creation
    timeout, expected = dag.dagrun_timeout, dag.expected_duration_seconds
    outlets = uris_of(outlet for task in dag.task_dict.values() for outlet in task.outlets)
    read = [inlet for task in dag.task_dict.values() for inlet in task.inlets]
    inlets, crons = uris_of(read), (each for each in dag.triggers if isinstance(each, Cron))
    read += (*timing.awaited, *(dataset for cron in crons for dataset in cron.awaited))
    return DagSettings(
        dag_id=dag.dag_id,
        description=dag.description,
        tags=checks.names("tags", dag.tags),
        timezone=timing.zone,
        start_date=timing.start,
        end_date=timing.end,
        start_moves=dag._start_moves or timing.start_is_implied,
        clock=dag._clock(),
        timetables=_trigger_timetables(dag),
        datasets=timing.datasets,
        triggers=_triggers(dag, outlets, inlets),
        access=access_spec.access_of(dag),
        deadlines=deadline_specs(dag),
        outlets=outlets,
        inlets=inlets,
        demand=read_demand(dag.demand, dag.windows, dag.min_pull_interval, timing.zone),
        max_active_runs=dag.max_active_runs,
        max_active_tasks=dag.max_active_tasks,
        fail_fast=dag.fail_fast,
        starts_paused=dag.dialect.starts_paused if paused is None else paused,
        pause_after_failures=dag.max_consecutive_failed_dag_runs or None,
        run_timeout=timeout.total_seconds() if timeout else None,
        expected_duration=expected.total_seconds() if expected else None,
        callbacks=tuple(kind for kind in _CALLBACK_TYPES if callbacks_for(dag, kind)),
        partitions=tuple(partition.spec() for partition in dag.partitions),
        dialect=dag.dialect_name,
        partitioning=timing.partitioning,
        lookbacks=lookbacks_of(read),
        repair_within=dag.repair_within.total_seconds() if dag.repair_within else None,
        previous_ids=_previous_ids(dag),
    )


def _previous_ids(dag: DAG) -> tuple[str, ...]:
    listed = checks.names("previous_ids", dag.previous_ids)
    if dag.dag_id in listed:
        raise DefinitionError("previous_ids has its present id. List only the ids that it had.")
    return listed


def _trigger_timetables(dag: DAG) -> tuple[TimetableSpec, ...]:
    """Return the custom timetables that declared triggers use, or that added triggers may use."""
    declared = (trigger.own for trigger in dag.triggers if isinstance(trigger, Cron))
    found: dict[str, CustomTimetable] = {}
    for custom in (*declared, *map(timetable_named, dag.timetables)):
        if isinstance(custom, CustomTimetable) and found.setdefault(custom.name, custom) != custom:
            raise DefinitionError(
                f"Its triggers have two timetables called {custom.name!r}. Give each its own "
                "name with register_timetable."
            )
    return tuple(dag._expanded(found[name]) for name in sorted(found))


def _check_clocks(dag: DAG, settings: DagSettings) -> None:
    anchor = settings.start_date or datetime.now(UTC)
    if settings.clock:
        check_days(settings.clock.timetable, settings.timezone, anchor)
    else:
        refuse_clock_options(dag._given)
    for trigger in settings.triggers:
        if own := trigger.clock_in(settings.timezone):
            clock, zone = own
            check_days(clock.timetable, zone, anchor)


def _check_repair(dag: DAG, settings: DagSettings) -> None:
    if dag.repair_within is not None and settings.repair_within is None:
        raise DefinitionError("repair_within is zero, so nothing would be repaired. Remove it.")
    if settings.repair_within and dag.writeback:
        raise DefinitionError("A repair never runs a writeback again. Remove repair_within.")


def _triggers(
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
