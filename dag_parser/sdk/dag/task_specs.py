"""Makes each task's `TaskSpec`, including what depends on the graph: priorities and setups."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, get_args

from msgspec.structs import replace

from dag_parser.sdk.callbacks.lookup import callbacks_for
from dag_parser.sdk.datasets import uris_of
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.sdk.graph.task_graph import reachable
from dag_parser.sdk.mapping.nesting import levels_of, mapped_over
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task import CallbackType, TaskSpec, TriggerRule

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.tasks.base_operator import BaseOperator

_CALLBACK_TYPES: tuple[CallbackType, ...] = get_args(CallbackType)
_FOR_OTHER_EXECUTORS = ("executor", "executor_config", "resources")
_RULES_WITH_FAIL_FAST = (TriggerRule.ALL_SUCCESS, TriggerRule.ALL_DONE_SETUP_SUCCESS)


def task_specs(dag: DAG) -> tuple[TaskSpec, ...]:
    """Return the specs in dependency order, or raise `LocatedError` for a mistake."""
    for task in dag.task_dict.values():
        # A field may have been assigned since the task was made.
        task._link_arguments_(dag_is_complete=True)
    tasks = [dag.task_dict[task_id] for task_id in dag.graph.order()]
    for name in _FOR_OTHER_EXECUTORS:
        if user := next(
            (t for t in tasks if getattr(t, name) not in (None, {}, "LocalExecutor")), None
        ):
            warn(
                f"{name} has no effect: a task is a plain process. queue= picks its worker.",
                user._location_,
            )
    up, down = dag.graph.upstream, dag.graph.downstream
    priorities = _summed_weights(tasks, "upstream", up, down) | _summed_weights(
        tasks[::-1], "downstream", down, up
    )
    needs, outlasts = _setup_scopes(dag, tasks)
    if dag.dialect.lone_teardown == "last":
        lone = {
            t.task_id for t in tasks if t.is_teardown and not (up[t.task_id] or down[t.task_id])
        }
        if lone:
            # Without edges, a teardown runs however the others end, and hides no failure.
            outlasts |= dict.fromkeys(lone, dag.task_dict.keys() - lone)
            tasks.sort(key=lambda task: task.task_id in lone)
    return tuple(
        replace(
            _spec_in_dag(task),
            priority=priorities.get(task.task_id, task.priority_weight),
            needs_setups=tuple(sorted(needs.get(task.task_id, ()))),
            outlasts=tuple(sorted(outlasts.get(task.task_id, ()))),
            labels=tuple(
                sorted((name, e.label) for name, e in up[task.task_id].items() if e.label)
            ),
        )
        for task in tasks
    )


def task_spec(task: BaseOperator) -> TaskSpec:
    """Return the part of the spec that depends on the task alone."""
    if task.is_setup and task.is_teardown:
        raise DefinitionError("A task cannot be both a setup and a teardown. Keep one.")
    if not task.ignore_first_depends_on_past and (task.depends_on_past or task.wait_for_downstream):
        raise DefinitionError(
            "ignore_first_depends_on_past=False is not supported. "
            "Remove it: a new task does not wait for runs that lacked it."
        )
    mapped = task.expansion is not None
    hooked = callbacks_for(task, "execute") or task._pre_execute_ or task._post_execute_
    needs_process = any(task._window_()) or mapped or hooked
    return TaskSpec(
        task_id=task.task_id,
        operator=task.task_type,
        upstream=tuple(sorted(task.upstream_task_ids)),
        outlets=uris_of(task.outlets),
        inlets=uris_of(task.inlets),
        empty=not needs_process and task._has_nothing_to_run_(),
        mapped=mapped,
        mapped_group=task.mapped_group.group_id if task.mapped_group else None,
        retries=task.retries,
        retry_delay=task.retry_delay.total_seconds(),
        retry_backoff=task.retry_exponential_backoff,
        max_retry_delay=_seconds(task.max_retry_delay),
        timeout=_seconds(task.execution_timeout),
        max_memory=task._max_memory_ if task._redefines_max_memory_ else task.max_memory,
        rerun_if_interrupted=task.rerun_if_interrupted,
        sla=_seconds(task.sla),
        callbacks=tuple(kind for kind in _CALLBACK_TYPES if callbacks_for(task, kind)),
        trigger_rule=task.trigger_rule,
        depends_on_past=task.depends_on_past or task.wait_for_downstream,
        wait_for_downstream=task.wait_for_downstream,
        waits_for_past_to_skip=bool(task.wait_for_past_depends_before_skipping),
        is_setup=task.is_setup,
        is_teardown=task.is_teardown,
        teardown_fails_run=task.is_teardown and task.on_failure_fail_dagrun,
        queue=task.queue,
        pool=task.pool,
        pool_slots=task.pool_slots,
        max_active=task.max_active_tis_per_dag,
        max_active_in_run=task.max_active_tis_per_dagrun,
    )


def _seconds(length: timedelta | None) -> float | None:
    return None if length is None else length.total_seconds()


def _spec_in_dag(task: BaseOperator) -> TaskSpec:
    try:
        spec, levels = task_spec(task), tuple(levels_of(task))
        if levels:
            spec = replace(spec, mapped_over=mapped_over(task))
        if len(levels) > 1:
            spec = replace(spec, mapped_levels=levels)
        if groups := tuple(_groups_around(task)):
            unprefixed = tuple(name for name in groups if not task.task_id.startswith(f"{name}."))
            spec = replace(spec, groups=groups[::-1], unprefixed_groups=unprefixed)
        if task.dag and task.dag.fail_fast and spec.trigger_rule not in _RULES_WITH_FAIL_FAST:
            raise DefinitionError(
                f"The trigger rule {spec.trigger_rule} cannot work with fail_fast, which skips the "
                "task at the first failure. Make it a teardown, or remove one of the two."
            )
        return spec
    except LocatedError:
        raise
    except DefinitionError as error:
        raise LocatedError(f"Task {task.task_id!r}: {error}", *task._location_) from None


def _groups_around(task: BaseOperator) -> Iterator[str]:
    """Yield the ids of a task's groups, innermost first."""
    group = task._group_
    while group is not None and not group.is_root:
        yield group.group_id
        group = group.parent_group


def _summed_weights(
    tasks: Sequence[BaseOperator],
    rule: str,
    earlier: Mapping[str, Collection[str]],
    later: Mapping[str, Collection[str]],
) -> dict[str, int]:
    """For each task under `rule`, sum its weight and those of all tasks that `earlier` leads to.

    A set of tasks is kept as the bits of an integer, so that a long chain stays cheap.
    """
    if not any(task.weight_rule == rule for task in tasks):
        return {}
    tasks_by_weight_bit: defaultdict[int, int] = defaultdict(int)
    reach: dict[str, int] = {}
    readers = {name: len(others) for name, others in later.items()}
    sums = {}
    for position, task in enumerate(tasks):
        bits, weight = 1 << position, task.priority_weight
        for power in range(weight.bit_length()):
            if abs(weight) >> power & 1:
                tasks_by_weight_bit[(1 if weight > 0 else -1) << power] |= bits
        for other in earlier[task.task_id]:
            readers[other] -= 1
            bits |= reach[other] if readers[other] else reach.pop(other)
        if readers[task.task_id]:
            reach[task.task_id] = bits
        if task.weight_rule == rule:
            sums[task.task_id] = sum(
                v * (bits & having).bit_count() for v, having in tasks_by_weight_bit.items()
            )
    return sums


def _setup_scopes(
    dag: DAG, tasks: Iterable[BaseOperator]
) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """Return the setups that each task needs, and the tasks that each teardown must wait for.

    A setup's scope is the tasks between it and its teardowns or, if it has none, all below it.
    """
    up, down = dag.graph.upstream, dag.graph.downstream
    needs: defaultdict[str, set[str]] = defaultdict(set)
    outlasts: defaultdict[str, set[str]] = defaultdict(set)
    for setup in (task.task_id for task in tasks if task.is_setup):
        below = {name for name in reachable(down, [setup]) if not dag.task_dict[name].is_teardown}
        teardowns = [name for name in down[setup] if dag.task_dict[name].is_teardown]
        scope = set() if teardowns else below
        for teardown in teardowns:
            between = below & reachable(up, [teardown])
            outlasts[teardown] |= between - up[teardown].keys()
            scope |= between
        for name in scope.difference(down[setup]):
            needs[name].add(setup)
    return needs, outlasts
