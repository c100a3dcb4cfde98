"""The tasks of one run. A change costs its own edges, however large the DAG."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from scheduler.rules import readiness
from scheduler.rules.graph import Graph
from scheduler.rules.states import TASK_FAILED, TASK_FINISHED, TASK_MOVES, RunState, TaskState


@dataclass(slots=True, eq=False)
class Task:
    task_id: str
    map_index: int = -1
    state: TaskState = TaskState.PENDING
    try_number: int = 0
    failures: int = 0  # since the last clear, as are the interruptions
    interruptions: int = 0
    due_at: datetime | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    detail: str | None = None


class Progress:
    def __init__(self, graph: Graph, stored: Iterable[Task] = ()) -> None:
        self.graph = graph
        self.tasks: dict[str, dict[int, Task]] = {task_id: {} for task_id in graph.tasks}
        for task in stored:
            if task.task_id in self.tasks:
                self.tasks[task.task_id][task.map_index] = task
        self.changed: dict[Task, None] = {}
        self.awaiting_past: dict[Task, None] = {}
        self._states: Counter[TaskState] = Counter()
        self._upstream: defaultdict[str, Counter[TaskState]] = defaultdict(Counter)
        self._to_examine = deque(graph.tasks)
        for task_id, instances in self.tasks.items():
            if not instances:
                instances[-1] = Task(task_id)
            for task in instances.values():
                self._count(task, +1)

    def __iter__(self) -> Iterator[Task]:
        for instances in self.tasks.values():
            yield from instances.values()

    def find(self, task_id: str, map_index: int) -> Task | None:
        return self.tasks.get(task_id, {}).get(map_index)

    def count(self, *states: TaskState) -> int:
        return sum(self._states[state] for state in states)

    def move(self, task: Task, state: TaskState, now: datetime) -> None:
        if state not in TASK_MOVES.get(task.state, ()):
            raise AssertionError(f"{task.task_id} cannot go from {task.state} to {state}")
        self.force(task, state, now)

    def force(self, task: Task, state: TaskState, now: datetime) -> None:
        """Move a task on a person's word."""
        self._count(task, -1)
        task.state = state
        self._count(task, +1)
        task.due_at = None
        task.ended_at = now if state in TASK_FINISHED else None
        self.changed[task] = None
        self.awaiting_past.pop(task, None)
        if state in TASK_FINISHED:
            self._to_examine.extend(self.graph.downstream[task.task_id])

    def reset(self, task: Task, now: datetime) -> None:
        """Make a task run again, with all of its retries."""
        self.force(task, TaskState.PENDING, now)
        task.failures = task.interruptions = 0
        task.started_at = task.detail = None
        self._to_examine.append(task.task_id)

    def release(self, now: datetime) -> Iterator[Task]:
        """Decide the pending tasks that changes have touched, and yield those now queued."""
        while self._to_examine:
            spec = self.graph.tasks[self._to_examine.popleft()]
            for task in self.tasks[spec.task_id].values():
                if task.state != TaskState.PENDING:
                    continue
                state = readiness.verdict(self._upstream[spec.task_id], len(spec.upstream))
                if state == TaskState.QUEUED and spec.depends_on_past:
                    self.awaiting_past[task] = None
                elif state != TaskState.PENDING:
                    self.move(task, state, now)
                    if state == TaskState.QUEUED:
                        yield task

    def result(self) -> RunState | None:
        """The run's final state, once every task has finished."""
        if self.count(*TASK_FINISHED) < self._states.total():
            return None
        leaves = (task for leaf in self.graph.leaves for task in self.tasks[leaf].values())
        return RunState.FAILED if any(t.state in TASK_FAILED for t in leaves) else RunState.SUCCESS

    def blocked_only_by_past(self) -> bool:
        idle = self.count(TaskState.PENDING, *TASK_FINISHED) == self._states.total()
        return idle and bool(self.awaiting_past)

    def _count(self, task: Task, change: int) -> None:
        self._states[task.state] += change
        if task.state in TASK_FINISHED:
            for child in self.graph.downstream[task.task_id]:
                self._upstream[child][task.state] += change
