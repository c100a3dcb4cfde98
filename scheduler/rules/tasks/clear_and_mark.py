"""Decides which tasks a clear, a mark or a cancel touches."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple, Protocol, TypeVar

from msgspec import Struct

from dag_parser.spec.errors import Argument
from scheduler.errors import UserError
from scheduler.rules.reachability import reachable
from scheduler.rules.requests import Cancel, Clear, Edit, Mark
from scheduler.rules.states import TASK_FAILED, TASK_FINISHED, RunState, TaskState
from scheduler.rules.tasks import teardowns
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.nested_mapping import first_level_over
from scheduler.rules.tasks.progress import UNMAPPED, RunProgress, Scope, Task

T = TypeVar("T")


class EditedRun(Protocol):
    """What these rules read of a run's row."""

    run_id: str
    state: RunState
    ended_at: datetime | None
    error: str | None
    remainder: str | None

    @property
    def is_tearing_down(self) -> bool:
        """Whether it has been stopped, and its teardowns still run."""


class ForcedEnd(Struct, frozen=True):
    """How tasks are made to end. A run's row keeps it for those that one pass had no room for."""

    state: TaskState
    reason: str
    emits: bool = False  # whether they emit their outlets


class Clearing(NamedTuple):
    """The tasks and instances that a clear makes run again."""

    whole: list[str]  # tasks that begin again, mapped ones from their expansion
    instances: list[Task]  # those that run again with the arguments that they had
    # Those of `instances` whose inner list is read again, each with the position of its level.
    to_expand: dict[Task, int]

    def tasks(self, progress: RunProgress) -> list[Task]:
        """Return every task instance that is cleared, with all those of the `whole` tasks."""
        return [*self.instances, *(t for name in self.whole for t in progress.within(name, ()))]


def to_clear(progress: RunProgress, request: Clear) -> Clearing:
    """Return what a request clears, with the downstream tasks, setups and teardowns it brings."""
    chosen = _named(progress, request)
    if request.failed:
        chosen = [task for task in chosen if task.state in TASK_FAILED or task.was_stopped]
    one_by_one = request.failed or request.map_indexes
    scopes = {(task.task_id, progress.path(task) if one_by_one else ()) for task in chosen}
    if request.map_indexes and any(progress.path(task) and not task.item for task in chosen):
        raise UserError(
            "These instances were imported without their arguments, so one cannot run again alone. "
            "Clear the whole task."
        )
    if request.only:
        return _clearing(progress, _with_setups(progress, scopes), set())
    scopes = _with_downstream(progress, scopes)
    return _clearing(progress, _with_setups(progress, scopes), scopes)


def to_clear_on(
    graph: Graph, before: RunProgress, request: Clear
) -> tuple[RunProgress, Clearing, list[Task]]:
    """Return a run's tasks on this code, what is cleared, and the unfinished ones it lacks."""
    progress = RunProgress(graph, [*before, *before.dormant.values()])
    clearing = to_clear(progress, request)
    if request.failed and not any(clearing):
        return progress, clearing, []
    if reshaped := _reshaped(before, graph):
        clearing = clearing._replace(whole=[*dict.fromkeys([*clearing.whole, *reshaped])])
    gone = [t for t in before if t.task_id not in graph.tasks and t.state not in TASK_FINISHED]
    return progress, clearing, gone


def _reshaped(progress: RunProgress, new: Graph) -> list[str]:
    """Return the unfinished tasks that the new code maps differently, which must begin again."""

    def shape(graph: Graph, task_id: str) -> object:
        return graph.tasks[task_id].mapped, graph.levels.get(task_id)

    return [
        task.task_id
        for task in (progress if progress.graph is not new else ())
        if task.state not in TASK_FINISHED
        and (task.state != TaskState.PENDING or task.map_index != UNMAPPED)
        and task.task_id in new.tasks
        and shape(progress.graph, task.task_id) != shape(new, task.task_id)
    ]


def check_cleared(run: EditedRun, request: Clear, cleared: list[Task]) -> None:
    """Refuse a clear of failed tasks that has found none."""
    if request.failed and not cleared:
        raise UserError(f"Run {run.run_id} has no failed task to clear.")


def to_cancel(run: EditedRun, progress: RunProgress, request: Cancel, now: datetime) -> list[Task]:
    """Return the tasks that a cancel ends, or refuse it if it would end none."""
    if run.ended_at:
        raise UserError(f"Run {run.run_id} has already ended as {run.state}.")
    if run.is_tearing_down and request.teardown:
        raise UserError(
            f"Run {run.run_id} has been stopped as {run.state}, and only its teardowns are left. "
            "To end those too, cancel it with ",
            Argument("--no-teardown", "teardown: false"),
            ".",
        )
    return teardowns.to_stop(progress, now, spare_teardowns=request.teardown)


def can_end_later(progress: RunProgress, task: Task) -> bool:
    """Return whether the stop of a very large run may leave this task to a later pass."""
    is_idle = task.started_at is None and task.state not in TASK_FINISHED
    return is_idle and not _is_teardown(progress, task)


def stays_stopped(run: EditedRun, progress: RunProgress, edited: Iterable[Task]) -> bool:
    """Return whether the run was stopped, and an edit leaves it nothing but teardowns to do."""
    was_stopped = run.is_tearing_down or run.error is not None
    unfinished = (task for task in progress if task.state not in TASK_FINISHED)
    return was_stopped and all(_is_teardown(progress, task) for task in (*edited, *unfinished))


def _is_teardown(progress: RunProgress, task: Task) -> bool:
    return progress.graph.tasks[task.task_id].is_teardown


def run_state_after(request: Mark) -> RunState:
    """Return the state that a mark of a whole run gives it. A skipped run counts as a success."""
    return RunState.FAILED if request.state == "failed" else RunState.SUCCESS


def to_mark(progress: RunProgress, request: Mark) -> list[Task]:
    """Return the tasks that the request names, and that do not have its state already."""
    return [task for task in _named(progress, request) if task.state != request.state]


def to_mark_with_run(
    progress: RunProgress, request: Mark, run_id: str, state: RunState, now: datetime
) -> list[Task] | None:
    """Return the tasks that a mark of the whole run ends, or None if it changes nothing."""
    marked = teardowns.to_stop(progress, now, spare_teardowns=request.teardown)
    if run_state_after(request) == RunState.SUCCESS:
        marked += [task for task in progress if task.state in TASK_FAILED]
    if marked or state != run_state_after(request):
        return marked
    if request.state == "skipped" and not progress.count(TaskState.SKIPPED):
        remedy = "Name the tasks to skip with ", Argument("--task", "task_ids"), "."
        raise UserError(f"Run {run_id} has succeeded. ", *remedy)
    return None


def unrun_teardowns(progress: RunProgress, request: Mark, marked: list[Task]) -> dict[Task, None]:
    """Return the teardowns that a run's mark skips, so that they do not look as if they had run."""
    if run_state_after(request) != RunState.SUCCESS:
        return {}
    return {t: None for t in marked if _is_teardown(progress, t) and t.state != TaskState.FAILED}


def release_after_mark(
    run: EditedRun, progress: RunProgress, marked: list[Task], now: datetime
) -> tuple[list[Task], Clearing, bool]:
    """Reset the tasks that the marked ones had kept from running, once those have their state.

    Return them, the setups that must be repeated for them, and whether the run stays stopped.
    """
    released = released_by(progress, marked)
    if is_stopped := stays_stopped(run, progress, marked):
        released = [task for task in released if _is_teardown(progress, task)]
    for task in released:
        progress.reset(task, now)
    progress.settle(now)
    return released, setups_to_repeat(progress, released), is_stopped


def released_by(progress: RunProgress, marked: list[Task]) -> list[Task]:
    """Return the downstream tasks that did not run because of how the marked ones had ended."""
    below = _tasks(progress, _with_downstream(progress, _scopes(progress, marked)))
    others = below.keys() - marked
    return [task for task in below if task in others and _was_passed_over(task)]


def setups_to_repeat(progress: RunProgress, released: list[Task]) -> Clearing:
    """Return the torn-down setups that released tasks need, with their teardowns.

    A teardown without edges that has started is among them too, since it has to run last.
    """
    graph = progress.graph
    may_run = _scopes(progress, (task for task in released if task.state not in TASK_FINISHED))

    def have_started(scopes: set[Scope]) -> bool:
        return any(task.started_at for task in _tasks(progress, scopes))

    setups = _next(progress, may_run, graph.setups)
    again = {each for each in setups if have_started(_next(progress, [each], graph.teardowns))}
    again |= _next(progress, again, graph.teardowns)
    again |= {s for s in _next(progress, may_run, graph.final_teardowns) if have_started({s})}
    return _clearing(progress, again, set())


def _was_passed_over(task: Task) -> bool:
    if task.state == TaskState.SKIPPED and task.error and not task.was_stopped:
        return False  # a person skipped it
    never_began = task.started_at is None
    return task.state == TaskState.UPSTREAM_FAILED or (
        never_began and task.state in (TaskState.SKIPPED, TaskState.CANCELLED)
    )


def _named(progress: RunProgress, request: Clear | Mark) -> list[Task]:
    progress.graph.require(request.task_ids)
    names = dict.fromkeys(request.task_ids or progress.tasks)
    if not request.map_indexes:
        return [task for task_id in names for task in progress.tasks[task_id].values()]
    indexes = dict.fromkeys(request.map_indexes)
    return [_instance(progress, task_id, index) for task_id in names for index in indexes]


def _instance(progress: RunProgress, task_id: str, index: int) -> Task:
    if task := progress.find(task_id, index):
        return task
    if UNMAPPED not in (indexes := progress.tasks[task_id]):
        reason = f"Its map indexes go from {min(indexes)} to {max(indexes)}"
    elif progress.graph.tasks[task_id].mapped:
        reason = "It has not been expanded"
    else:
        reason = "It is not mapped"
    raise UserError(f"Task {task_id!r} has no instance {index} in this run. {reason}.")


def _scopes(progress: RunProgress, tasks: Iterable[Task]) -> set[Scope]:
    return {(task.task_id, progress.path(task)) for task in tasks}


def _tasks(progress: RunProgress, scopes: set[Scope]) -> dict[Task, None]:
    return {task: None for scope in sorted(scopes) for task in progress.within(*scope)}


def _next(
    progress: RunProgress, scopes: Iterable[Scope], edges: dict[str, list[str]]
) -> set[Scope]:
    """Follow the edges one step, staying inside the group instances that both ends share."""
    depth = progress.graph.shared_depth
    return {
        (other, path[: depth(task_id, other)])
        for task_id, path in scopes
        for other in edges.get(task_id, ())
    }


def _with_downstream(progress: RunProgress, scopes: set[Scope]) -> set[Scope]:
    return set(reachable(scopes, lambda scope: _next(progress, [scope], progress.graph.downstream)))


def _with_setups(progress: RunProgress, scopes: set[Scope]) -> set[Scope]:
    """Add the setups that these need, and the teardowns that must follow any of them."""
    graph = progress.graph
    edges = graph.setups, graph.teardowns, graph.final_teardowns
    return set(reachable(scopes, lambda s: (n for e in edges for n in _next(progress, [s], e))))


def _clearing(progress: RunProgress, scopes: set[Scope], sources: set[Scope]) -> Clearing:
    """Sort `scopes` into whole tasks and instances, and find what must be expanded again.

    That is each task that is mapped over one of `sources`, and each teardown that is mapped over
    any of `scopes`, since its setup will make other things.
    """
    graph, instances = progress.graph, _tasks(progress, scopes)
    whole = {task_id for task_id, path in scopes if not path}
    whole.update(t.task_id for t in instances if not (t.item and graph.tasks[t.task_id].mapped))
    to_expand: dict[Task, int] = {}
    for name in {task.task_id for task in instances} - whole:
        spec = graph.tasks[name]
        is_mapped_itself = graph.levels.get(name, (name,))[-1] == name
        among = scopes if spec.is_teardown and is_mapped_itself else sources
        for source, path in (scope for scope in among if scope[0] in spec.mapped_over):
            if not (shared := path[: graph.shared_depth(name, source)]):
                whole.add(name)
                break
            level = first_level_over(graph, name, source)
            for task in progress.within(name, shared):
                instances[task], to_expand[task] = None, min(level, to_expand.get(task, level))
    kept = [task for task in instances if task.task_id not in whole]
    return Clearing(sorted(whole), kept, {t: to_expand[t] for t in kept if t in to_expand})


def code_after(request: Edit, *, current: T, own: T | None, first: T | None) -> T:
    """Choose a run's code after an edit: its DAG's current code, its own, or what it began on."""
    if not isinstance(request, Clear):
        return own or current
    return (first or own or current) if request.same_code else current
