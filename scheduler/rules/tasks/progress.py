"""Tracks the task instances of one run, and decides which become ready as others finish.

A change costs time for its own edges only, however large the DAG is.
"""

import json
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from dag_parser.spec.task import nested_item
from scheduler.rules.states import (
    TASK_FAILED,
    TASK_FINISHED,
    TASK_MOVES,
    TASK_PASSED,
    RunState,
    TaskState,
)
from scheduler.rules.tasks import trigger_rules
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.trigger_rules import StateCounts, UpstreamCounts

UNMAPPED = -1
NOTHING_TO_MAP_OVER = "There was nothing to map over."

# An instance's position in each of its mapped groups, outermost first. A prefix of a path stands
# for all the instances whose paths begin with it, so the empty path stands for the whole task.
MapPath = tuple[int, ...]
Scope = tuple[str, MapPath]  # a task, and its instances on that path

_NONE = StateCounts()
_MOST_KEPT_BYTES = 16 * 2**20  # of the items of a partial expansion, which go into one row


@dataclass(slots=True, eq=False)
class Task:
    """A task instance: one task of a run, or one instance of a mapped task. It is stored as is."""

    task_id: str
    map_index: int = UNMAPPED
    state: TaskState = TaskState.PENDING
    try_number: int = 0
    # A mapped task once it has instances, or an instance of an earlier expansion. It is no part
    # of the run, and is kept so that its tries go on counting if it returns.
    dormant: bool = False
    item: str | None = None  # an instance's arguments
    # A clear resets the fields below.
    failures: int = 0
    interruptions: int = 0
    due_at: datetime | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    error: str | None = None
    skips: str | None = None  # JSON: the tasks that its success ruled out
    wait: str | None = None  # JSON: the `Wait` that its present try is in, or last came from
    was_stopped: bool = False  # by another task's failure, in a DAG with `fail_fast`
    # Of a teardown: a setup has succeeded or been cut off since it last passed. Clears keep this.
    teardown_due: bool = False
    last_write: int | None = None  # the id of the newest late write when it started, or was marked
    queued_at: datetime | None = None  # only while it is queued

    @property
    def has_begun(self) -> bool:
        """Whether it has started, and has not finished."""
        return self.started_at is not None and self.state not in TASK_FINISHED


class RunProgress:
    """The task instances of one run. Change them with `move` or `force`, then call `release`."""

    def __init__(self, graph: Graph, stored: Iterable[Task] = ()) -> None:
        self.graph = graph
        self.tasks: dict[str, dict[int, Task]] = {task_id: {} for task_id in graph.tasks}
        self.dormant: dict[tuple[str, int], Task] = {}
        self.changed: dict[Task, None] = {}
        self.awaiting_past: dict[Task, None] = {}
        # By level of mapping, the map indexes that `nested_mapping` has yet to give out.
        self.free_indexes: dict[tuple[str, ...], Iterator[int]] = {}
        self._states: Counter[TaskState] = Counter()
        # These three are by task and path. An instance concerns only those that are in the same
        # instances of the mapped groups which the two tasks share.
        self._upstream_states: dict[tuple[str, MapPath, int], Counter[TaskState]]
        self._upstream_states = defaultdict(Counter)
        self._ruled_out: Counter[Scope] = Counter()
        self._to_examine: OrderedDict[Scope, None] = OrderedDict.fromkeys(
            (task_id, ()) for task_id in graph.tasks
        )
        self._examining: list[Task] = []  # the rest of one of those scopes, last first
        self.examined = 0  # how many tasks the last `release` looked at
        self._expanding: dict[Task, Sequence[str]] = {}  # partly expanded tasks, and their items
        # Of the instances that are mapped at several levels.
        self._paths: dict[Task, MapPath] = {}
        self._within: defaultdict[Scope, dict[Task, None]] = defaultdict(dict)
        self._unfinished: Counter[str] = Counter()  # how many instances of each task
        self._not_passed: Counter[str] = Counter()
        for task in sorted(stored, key=lambda task: task.map_index):
            if task.dormant or task.task_id not in self.tasks:
                self.dormant[task.task_id, task.map_index] = task
                if task.item and task.map_index == UNMAPPED and task.task_id in self.tasks:
                    self._expanding[task] = json.loads(task.item)
            else:
                self._enter(task)
        for task_id, instances in self.tasks.items():
            if not instances:
                self._enter(Task(task_id))

    def __iter__(self) -> Iterator[Task]:
        for instances in self.tasks.values():
            yield from instances.values()

    def find(self, task_id: str, map_index: int) -> Task | None:
        """Return one task instance, or None if the run does not have it now."""
        return self.tasks.get(task_id, {}).get(map_index)

    def path(self, task: Task) -> MapPath:
        """Return an instance's position at each level of mapping. It is empty if unmapped."""
        return () if task.map_index == UNMAPPED else self._paths.get(task) or (task.map_index,)

    def within(self, task_id: str, path: MapPath) -> list[Task]:
        """Return a task's instances on this path in order, or the task itself if it has none."""
        instances = self.tasks.get(task_id, {})
        if not path or UNMAPPED in instances:
            return list(instances.values())
        if nested := self._within.get((task_id, path)):
            return sorted(nested, key=self._paths.__getitem__)
        task = instances.get(path[0])
        return [task] if task and task not in self._paths else []

    def related(self, task: Task, task_id: str) -> list[Task]:
        """Return the instances of another task that are in the same group instances as `task`."""
        return self.within(*self.scope_of(task, task_id))

    def scope_of(self, task: Task, task_id: str) -> Scope:
        """Return the scope that selects the instances which `related` returns."""
        return task_id, self.path(task)[: self.graph.shared_depth(task.task_id, task_id)]

    def count(self, *states: TaskState) -> int:
        """Count the task instances that are in any of these states."""
        return sum(self._states[state] for state in states)

    def has_passed(self, task_id: str) -> bool:
        """Return whether the run has the task, and all its instances succeeded or were skipped."""
        return task_id in self.tasks and not self._not_passed[task_id]

    def expands(self, task: Task) -> bool:
        """Return whether this is a mapped task whose attempt works out its instances."""
        return task.map_index == UNMAPPED and self.graph.tasks[task.task_id].mapped

    def move(self, task: Task, state: TaskState, now: datetime) -> None:
        """Change a task's state by one of the moves that the scheduler may make by itself."""
        if state not in TASK_MOVES.get(task.state, ()):
            raise AssertionError(f"{task.task_id} cannot go from {task.state} to {state}")
        self.force(task, state, now)

    def force(self, task: Task, state: TaskState, now: datetime) -> None:
        """Change a task's state to any other, as a person's clear, mark or cancel may."""
        if state in TASK_FINISHED or task.state in TASK_FINISHED:
            self._count(task, -1)
            task.state, task.skips, task.wait = state, None, None
            task.teardown_due &= state not in TASK_PASSED
            self._count(task, +1)
        else:
            self._states[task.state] -= 1
            self._states[state] += 1
            task.state = state
        task.due_at, task.was_stopped = None, False
        task.queued_at = now if state == TaskState.QUEUED else None
        task.ended_at = now if state in TASK_FINISHED else None
        self.changed[task] = None
        self.awaiting_past.pop(task, None)

    def send_back(self, task: Task, now: datetime) -> None:
        """Make a queued task wait for its conditions again. It keeps its count of failures."""
        self.move(task, TaskState.PENDING, now)
        self._to_examine[task.task_id, self.path(task)] = None

    def set_due(self, teardown: Task) -> None:
        """Make a teardown run once the tasks above it have finished, however they end."""
        teardown.teardown_due = True
        self.changed[teardown] = None
        self._to_examine[teardown.task_id, self.path(teardown)] = None

    def stopped_by(self, failed: Task) -> tuple[list[Task], str]:
        """Return the tasks that `fail_fast` ends, and why. The failed task's instances go on."""
        tasks = [
            task
            for task_id, instances in self.tasks.items()
            if task_id != failed.task_id and not self.graph.tasks[task_id].is_teardown
            for task in instances.values()
            if task.state not in TASK_FINISHED
        ]
        return tasks, f"Stopped by fail_fast, since task {failed.task_id!r} failed."

    def rule_out(self, task: Task, task_ids: Sequence[str]) -> None:
        """Record that a branch which has succeeded skips these tasks, even if they are cleared."""
        self._count(task, -1)
        task.skips = json.dumps(task_ids)
        self._count(task, +1)

    def expand(
        self, task: Task, items: Sequence[str], now: datetime, most: int | None = None
    ) -> bool:
        """Replace a mapped task with its instances, all pending. Return whether there are any.

        With more than `most` items, the task keeps them, and `release` makes the other instances.
        """
        spec = self.graph.tasks[task.task_id]
        is_plain = not (spec.mapped_group or spec.is_setup or spec.is_teardown)
        if most and is_plain and len(items) > most and sum(map(len, items)) <= _MOST_KEPT_BYTES:
            self._replace(task, {0: items[0]}, now)
            task.item, self._expanding[task] = json.dumps(items), items
            return True
        numbered: dict[int, str | None] = {
            nested.indexes[-1] if (nested := nested_item(item)) else index: item
            for index, item in enumerate(items)
        }
        return self._replace(task, numbered, now)

    def go_on_expanding(self, now: datetime, most: int | None = None) -> int:
        """Make more instances of the tasks that still keep their items, and return how many."""
        made = 0
        for task, items in list(self._expanding.items()):
            instances = self.tasks[task.task_id]
            for index in range(len(instances), len(items) if task.dormant else 0):
                if made == most:
                    return made
                self.revive(task.task_id, index, now, items[index])
                made += 1
            task.item, self.changed[task] = None, None
            del self._expanding[task]
        return made

    def restore_due(self, task: Task, now: datetime) -> bool:
        """Give a teardown that will not be expanded its earlier instances that are still due."""
        return self.expands(task) and self._replace(task, {}, now)

    def _replace(self, task: Task, items: dict[int, str | None], now: datetime) -> bool:
        if self.graph.tasks[task.task_id].is_teardown:
            own = (each for each in self.dormant.values() if each.task_id == task.task_id)
            items = {each.map_index: each.item for each in own if each.teardown_due} | items
        if not items:
            return False
        self.free_indexes.clear()
        is_due, task.teardown_due = task.teardown_due, False
        self.retire(task, now)
        for index in sorted(items):
            self.revive(task.task_id, index, now, items[index]).teardown_due |= is_due
        return True

    def reset(self, task: Task, now: datetime) -> None:
        """Make a task run again, with all of its retries."""
        self.force(task, TaskState.PENDING, now)
        task.failures = task.interruptions = 0
        task.started_at = task.error = task.wait = None
        self._to_examine[task.task_id, self.path(task)] = None

    def collapse(self, task_id: str, now: datetime) -> None:
        """Make a task run again from its very beginning: if it is mapped, from its expansion."""
        for task in list(self.tasks[task_id].values()):
            self.retire(task, now)
        self.revive(task_id, UNMAPPED, now)

    def release(self, now: datetime, most: int | None = None) -> Iterator[Task]:
        """Decide the pending tasks that changes have touched, and yield each one that moves.

        It stops once it has examined `most`, and `is_released` then says whether any are left.
        """
        self.examined = self.go_on_expanding(now, most) if self._expanding else 0
        while not self.is_released and self.examined != most:
            if not self._examining:
                task_id, path = self._to_examine.popitem(last=False)[0]
                spec = self.graph.tasks[task_id]
                if not (spec.mapped_group and self._expand_like_peer(task_id, now)):
                    within = reversed(self.within(task_id, path))
                    self._examining = [t for t in within if t.state == TaskState.PENDING]
                continue
            task = self._examining.pop()
            if task.dormant or task.state != TaskState.PENDING:  # edited since an earlier call
                continue
            self.examined += 1
            state = self.verdict(task.task_id, task.map_index)
            if state in TASK_FINISHED and self.restore_due(task, now):
                continue
            spec = self.graph.tasks[task.task_id]
            skips_late = state == TaskState.SKIPPED and spec.waits_for_past_to_skip
            if (state == TaskState.QUEUED or skips_late) and self.waits_for_past(task):
                self.awaiting_past[task] = None
            elif state == TaskState.PENDING:
                self.awaiting_past.pop(task, None)
            else:
                self.move(task, state, now)
                yield task

    @property
    def is_released(self) -> bool:
        """Whether `release` has nothing left to examine or to expand."""
        return not (self._to_examine or self._examining or self._expanding)

    def settle(self, now: datetime) -> None:
        """End the pending tasks that cannot run. Those that can are left for `release`."""
        for task in list(self.release(now)):
            if task.state == TaskState.QUEUED:
                self.send_back(task, now)

    def _expand_like_peer(self, task_id: str, now: datetime) -> bool:
        """Copy a parent's instances: only a group's first tasks need an attempt to expand."""
        task = self.find(task_id, UNMAPPED)
        if task is None or task.state != TaskState.PENDING:
            return False
        for parent in self.graph.peers_above[task_id]:
            if UNMAPPED not in self.tasks[parent]:
                self._replace(task, {i: t.item for i, t in self.tasks[parent].items()}, now)
                return True
        return False

    def verdict(self, task_id: str, map_index: int = UNMAPPED) -> TaskState:
        """Return the state that a pending task should move to, or `PENDING` if it must wait."""
        spec = self.graph.tasks[task_id]
        task = self.find(task_id, map_index)
        path = self.path(task) if task else ()
        paths = [path[:depth] for depth in range(len(path) + 1)]
        if self._ruled_out and any(self._ruled_out[task_id, path] for path in paths):
            return TaskState.SKIPPED
        if map_index == UNMAPPED and spec.mapped_group and self._follows_instances(task_id):
            # Its trigger rule is for each of its instances, so it needs only what it maps over.
            is_known = not any(self._unfinished[source] for source in spec.mapped_over)
            return TaskState.QUEUED if is_known else TaskState.PENDING
        fields = range(len(UpstreamCounts._fields))
        upstream = UpstreamCounts(*(self._state_counts(task_id, paths, field) for field in fields))
        if task and task.teardown_due:
            is_last = not (upstream.parents.unfinished or upstream.outlasted.unfinished)
            return TaskState.QUEUED if is_last else TaskState.PENDING
        state = trigger_rules.verdict(spec, upstream, self.graph.dialect)
        return self._given_sources(spec.mapped_over, state) if map_index == UNMAPPED else state

    def _given_sources(self, sources: Sequence[str], by_rule: TaskState) -> TaskState:
        """Correct a trigger rule's verdict, since a task needs all that it is mapped over."""
        states = {task.state for name in sources if (task := self.find(name, UNMAPPED))}
        if by_rule == TaskState.UPSTREAM_FAILED or not states.isdisjoint(TASK_FAILED):
            return TaskState.UPSTREAM_FAILED
        if TaskState.SKIPPED in states:
            return TaskState.SKIPPED
        is_early = by_rule == TaskState.QUEUED and any(self._unfinished[name] for name in sources)
        return TaskState.PENDING if is_early else by_rule

    def is_ready(self, task: Task) -> bool:
        """Return whether a queued task may still start, since its parents may have been edited."""
        return bool(task.wait) or self.verdict(task.task_id, task.map_index) == TaskState.QUEUED

    def waits_for_past(self, task: Task) -> bool:
        """Return whether `depends_on_past` applies to the task's next start."""
        is_exempt = task.teardown_due or task.wait
        return self.graph.tasks[task.task_id].depends_on_past and not is_exempt

    def _follows_instances(self, task_id: str) -> bool:
        """Return whether a parent in one of the task's mapped groups has been expanded."""
        return any(
            UNMAPPED not in self.tasks[parent] and self.graph.shared_depth(task_id, parent)
            for parent in self.graph.tasks[task_id].upstream
        )

    def _state_counts(self, task_id: str, paths: list[MapPath], field: int) -> StateCounts:
        states = None
        for path in paths:
            if own := self._upstream_states.get((task_id, path, field)):
                states = own + states if states else own
        return StateCounts.of(states) if states else _NONE

    def result(self) -> RunState | None:
        """Return the run's final state, or None while any task is unfinished."""
        if self.count(*TASK_FINISHED) < self._states.total():
            return None
        may_have_stopped = self.graph.head.fail_fast and self.count(TaskState.FAILED)
        if may_have_stopped and any(task.was_stopped for task in self):
            return RunState.FAILED  # though its last tasks may all be skipped
        leaves = (task for leaf in self.graph.leaves for task in self.tasks[leaf].values())
        return RunState.FAILED if any(t.state in TASK_FAILED for t in leaves) else RunState.SUCCESS

    def blocked_only_by_past(self) -> bool:
        """Return whether a task waits on `depends_on_past`, and no other is under way."""
        return bool(self.awaiting_past) and (
            self.count(TaskState.PENDING, *TASK_FINISHED) == self._states.total()
        )

    def _enter(self, task: Task) -> None:
        self.tasks[task.task_id][task.map_index] = task
        if nested := nested_item(task.item):
            self._paths[task] = nested.path
            for depth in range(len(nested.path)):
                self._within[task.task_id, nested.path[: depth + 1]][task] = None
        self._count(task, +1)

    def retire(self, task: Task, now: datetime) -> None:
        """Take a task or an instance out of the run."""
        self.reset(task, now)
        self._count(task, -1)
        del self.tasks[task.task_id][task.map_index]
        path = self._paths.pop(task, ())
        for depth in range(len(path)):
            del self._within[task.task_id, path[: depth + 1]][task]
        task.dormant, task.item = True, task.item if task.teardown_due else None
        self.dormant[task.task_id, task.map_index] = task

    def revive(self, task_id: str, map_index: int, now: datetime, item: str | None = None) -> Task:
        """Put a pending task or instance into the run. Its tries go on from any earlier ones."""
        task = self.dormant.pop((task_id, map_index), None) or Task(task_id, map_index)
        task.dormant, task.item = False, item
        self._enter(task)
        self.reset(task, now)
        return task

    def _count(self, task: Task, change: int) -> None:
        self._states[task.state] += change
        seen_as = task.state if task.state in TASK_FINISHED else TaskState.PENDING
        graph, name = self.graph, task.task_id
        levels = graph.levels.get(name, ())
        path = self.path(task) if levels else ()
        if seen_as == TaskState.PENDING:
            self._unfinished[name] += change
        if seen_as not in TASK_PASSED:
            self._not_passed[name] += change
        for dependent, field in graph.dependents[name]:
            shared = path[: graph.shared_depth(name, dependent)] if path else ()
            self._upstream_states[dependent, shared, field][seen_as] += change
            self._to_examine[dependent, shared] = None
        for task_id in json.loads(task.skips) if task.skips else ():
            if task_id in self.tasks and (skipped := self._skipped_path(task, task_id)) is not None:
                self._ruled_out[task_id, skipped] += change
                self._to_examine[task_id, skipped] = None

    def _skipped_path(self, branch: Task, task_id: str) -> MapPath | None:
        """Return which instances of a task a branch skips by naming it, or None for none."""
        graph, name, path = self.graph, branch.task_id, self.path(branch)
        levels = graph.levels.get(name, ())
        if path and not levels and graph.dialect.instance_skips == "same_index":
            return path if name in graph.tasks[task_id].upstream else None
        depth = graph.shared_depth(name, task_id)
        # One instance of a group cannot skip a task that follows the whole group.
        return path[:depth] if depth >= len(levels) - (name in levels) else None
