"""Applies a task's trigger rule (`all_success`, `one_failed`, ...) to its upstream tasks."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from dag_parser.spec.dialects import Dialect
from dag_parser.spec.task import TaskSpec, TriggerRule
from scheduler.rules.states import TaskState

RUN, WAIT = TaskState.QUEUED, TaskState.PENDING
SKIP, FAIL = TaskState.SKIPPED, TaskState.UPSTREAM_FAILED


class StateCounts(NamedTuple):
    """How many tasks of a set are in each state, as far as trigger rules tell states apart."""

    success: int = 0
    skipped: int = 0
    failed: int = 0
    upstream_failed: int = 0
    unfinished: int = 0

    @classmethod
    def of(cls, states: Counter[TaskState]) -> "StateCounts":
        """Convert a counter that has every unfinished task under `PENDING`."""
        failed = states[TaskState.FAILED] + states[TaskState.CANCELLED]
        return cls(states[TaskState.SUCCESS], states[SKIP], failed, states[FAIL], states[WAIT])

    @property
    def broken(self) -> int:
        """How many have failed, either themselves or through an upstream task."""
        return self.failed + self.upstream_failed


class UpstreamCounts(NamedTuple):
    """The states of each set of tasks that a task's start depends on."""

    parents: StateCounts
    parent_setups: StateCounts = StateCounts()
    further_setups: StateCounts = StateCounts()
    outlasted: StateCounts = StateCounts()


Test = Callable[[StateCounts], object]


def _open(t: StateCounts) -> int:
    return t.unfinished


def _else(_: StateCounts) -> bool:
    return True


# For each rule, the first test that holds of a task's parents gives its verdict.
RULES: dict[TriggerRule, tuple[tuple[Test, TaskState], ...]] = {
    TriggerRule.ALL_SUCCESS: (
        (lambda t: t.broken, FAIL), (lambda t: t.skipped, SKIP), (_open, WAIT), (_else, RUN),
    ),
    TriggerRule.ALL_FAILED: ((lambda t: t.success + t.skipped, SKIP), (_open, WAIT), (_else, RUN)),
    TriggerRule.ALL_DONE: ((_open, WAIT), (_else, RUN)),
    TriggerRule.ALL_SKIPPED: ((lambda t: t.success + t.broken, SKIP), (_open, WAIT), (_else, RUN)),
    TriggerRule.ALL_DONE_MIN_ONE_SUCCESS: (
        (lambda t: t.skipped, SKIP), (_open, WAIT), (lambda t: t.success, RUN), (_else, FAIL),
    ),
    TriggerRule.ALL_DONE_SETUP_SUCCESS: ((_open, WAIT), (_else, RUN)),  # and see `_after_setups`
    TriggerRule.ONE_SUCCESS: (
        (lambda t: t.success, RUN), (_open, WAIT), (lambda t: t.broken, FAIL), (_else, SKIP),
    ),
    TriggerRule.ONE_FAILED: ((lambda t: t.broken, RUN), (_open, WAIT), (_else, SKIP)),
    TriggerRule.ONE_DONE: ((lambda t: t.success + t.failed, RUN), (_open, WAIT), (_else, SKIP)),
    TriggerRule.NONE_FAILED: ((lambda t: t.broken, FAIL), (_open, WAIT), (_else, RUN)),
    TriggerRule.NONE_FAILED_MIN_ONE_SUCCESS: (
        (lambda t: t.broken, FAIL), (_open, WAIT), (lambda t: t.success, RUN), (_else, SKIP),
    ),
    TriggerRule.NONE_SKIPPED: ((lambda t: t.skipped, SKIP), (_open, WAIT), (_else, RUN)),
    TriggerRule.ALWAYS: ((_else, RUN),),
}  # fmt: skip


def _by_rule(rule: TriggerRule, counts: StateCounts) -> TaskState:
    return next(state for holds, state in RULES[rule] if holds(counts))


def verdict(spec: TaskSpec, upstream: UpstreamCounts, dialect: Dialect) -> TaskState:
    """Return the state that a pending task moves to, or `PENDING` while that is undecided."""
    if not spec.upstream:
        return WAIT if upstream.outlasted.unfinished else RUN
    if spec.trigger_rule == TriggerRule.ALWAYS:
        return RUN
    further = upstream.further_setups
    setups = _by_rule(TriggerRule.ALL_SUCCESS, further) if spec.needs_setups else RUN
    if setups in (SKIP, FAIL):
        return setups
    state = _by_rule(spec.trigger_rule, upstream.parents)
    if state == RUN and spec.trigger_rule == TriggerRule.ALL_DONE_SETUP_SUCCESS:
        state = _after_setups(upstream.parent_setups, dialect)
    return WAIT if state == RUN and (setups == WAIT or upstream.outlasted.unfinished) else state


def _after_setups(setups: StateCounts, dialect: Dialect) -> TaskState:
    if setups.success or not any(setups):
        return RUN
    return TaskState(dialect.after_failed_setup) if setups.broken else SKIP
