"""Works out what a clear, a mark or a cancel would do to a run, without doing it.

A preview shows the plan. The leader makes it again, and refuses the edit if it has come out
differently. Both use the rules by which the leader then makes the edit.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from enum import StrEnum, auto
from itertools import groupby
from typing import NamedTuple

import msgspec

from scheduler.errors import Conflict
from scheduler.rules.fingerprints import digest
from scheduler.rules.reasons import short_list
from scheduler.rules.requests import Cancel, Clear, Edit, Mark
from scheduler.rules.states import TASK_FINISHED, TaskState
from scheduler.rules.tasks import clear_and_mark, teardowns
from scheduler.rules.tasks.clear_and_mark import EditedRun, ForcedEnd
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import UNMAPPED, RunProgress, Task


class Effect(StrEnum):
    """What an edit does to a task instance."""

    STOP = auto()
    END = auto()
    MARK = auto()
    SKIP = auto()
    DROP = auto()
    RESTART = auto()
    RUN = auto()
    REPEAT = auto()
    ADD = auto()
    RELEASE = auto()
    RULE_OUT = auto()
    TEAR_DOWN = auto()


_HEADINGS = {
    Effect.STOP: "Stopped, and {ending}",
    Effect.END: "Not started, and {ending}",
    Effect.MARK: "Changed to {state}",
    Effect.SKIP: "Not run, and recorded as skipped",
    Effect.DROP: "Not in that code, and cancelled",
    Effect.RESTART: "Stopped, and started again",
    Effect.RUN: "To run",
    Effect.REPEAT: "Succeeded, and to run again",
    Effect.ADD: "New in that code, and to run",
    Effect.RELEASE: "Released to run",
    Effect.RULE_OUT: "Can then no longer run",
    Effect.TEAR_DOWN: "Still to run, to tear down",
}


class Change(NamedTuple):
    """The task instances that an edit treats alike."""

    effect: Effect
    heading: str
    tasks: list[str]  # a label for each task, such as `load` or `send[0-2, 7]`
    instances: int


class EditPlan(NamedTuple):
    """What an edit would do to one run."""

    changes: list[Change]
    outcome: str  # what becomes of the run, in sentences
    is_needed: bool  # whether it changes anything
    fingerprint: str
    effects: dict[tuple[str, int], Effect]  # what `changes` says, by task id and map index


class Code(NamedTuple):
    """A version of a DAG, with its tasks."""

    version_id: int
    graph: Graph


class _Draft(NamedTuple):
    effects: dict[Task, Effect]
    outcome: str
    # What must be the same when the edit is made. For a stop it leaves out the ordinary progress of
    # the tasks that are shown, since a busy run could otherwise never be stopped.
    fixed: object
    is_needed: bool = True


def plan(
    run: EditedRun,
    progress: RunProgress,
    request: Edit,
    now: datetime,
    *,
    own_version: int,
    code: Code,
    earlier_edits: int,
) -> EditPlan:
    """Return what the request would do, or raise the error with which the leader would refuse it.

    `code` is what the run would have after it. Nothing that is passed in is changed.
    """
    own = RunProgress(progress.graph, map(replace, [*progress, *progress.dormant.values()]))
    _catch_up(run, own, now)
    if isinstance(request, Clear):
        draft = _clear(run, own, request, own_version, code)
    elif isinstance(request, Cancel):
        draft = _cancel(run, own, request, now)
    else:
        draft = (_mark_tasks if request.task_ids else _mark_run)(run, own, request, now)
    options = msgspec.structs.asdict(request) | {"by": None, "note": None, "fingerprint": None}
    ending = run.state.finished and (run.state, run.ended_at)
    state = request.state if isinstance(request, Mark) else TaskState.CANCELLED
    order = {task_id: n for n, task_id in enumerate(code.graph.tasks)}
    in_order = sorted(draft.effects.items(), key=lambda pair: order.get(pair[0].task_id, -1))
    return EditPlan(
        _changes(in_order, state),
        draft.outcome,
        draft.is_needed,
        digest([type(request).__name__, options, ending, earlier_edits, draft.fixed]),
        {(task.task_id, task.map_index): effect for task, effect in in_order},
    )


def _catch_up(run: EditedRun, progress: RunProgress, now: datetime) -> None:
    """Finish an expansion or a stop that is split over passes, as the leader does for an edit."""
    progress.go_on_expanding(now)
    if run.remainder:
        state = msgspec.json.decode(run.remainder, type=ForcedEnd).state
        for task in [task for task in progress if clear_and_mark.can_end_later(progress, task)]:
            progress.force(task, state, now)


def changed_error(run: EditedRun) -> Conflict:
    """Return the refusal of an edit whose plan no longer has the fingerprint that was shown."""
    return Conflict(f"Run {run.run_id} has changed since the preview, so it was left as it is.")


def _clear(
    run: EditedRun, before: RunProgress, request: Clear, own_version: int, code: Code
) -> _Draft:
    progress, clearing, gone = clear_and_mark.to_clear_on(code.graph, before, request)
    cleared = clearing.tasks(progress)
    clear_and_mark.check_cleared(run, request, cleared)
    new = [t for t in progress if t.task_id not in before.tasks and t.state not in TASK_FINISHED]
    effects = {task: _cleared(task) for task in cleared}
    effects |= dict.fromkeys(new, Effect.ADD) | dict.fromkeys(gone, Effect.DROP)
    if request.task_ids and clear_and_mark.stays_stopped(run, progress, cleared):
        outcome = f"The run stays {run.state}."
    else:
        outcome = "The run is queued again." if run.state.finished else "The run goes on."
    if code.version_id != own_version:
        which = "that it started with" if request.same_code else "that its DAG has now"
        outcome += f" It changes to the code {which}."
    if anew := [name for name in clearing.whole if code.graph.tasks[name].mapped]:
        outcome += f" The instances of {short_list(anew)} are made anew, and may differ."
    # A task that has started or succeeded since the preview would do its work twice, unannounced.
    twice = [
        _keys(task for task in cleared if effects[task] == effect)
        for effect in (Effect.RESTART, Effect.REPEAT)
    ]
    fixed = code.version_id, clearing.whole, _keys(clearing.instances), twice
    return _Draft(effects, outcome, fixed)


def _cleared(task: Task) -> Effect:
    if task.state == TaskState.SUCCESS:
        return Effect.REPEAT
    return Effect.RESTART if task.has_begun else Effect.RUN


def _cancel(run: EditedRun, progress: RunProgress, request: Cancel, now: datetime) -> _Draft:
    stopped = clear_and_mark.to_cancel(run, progress, request, now)
    outcome = f"The run ends as {run.state if run.is_tearing_down else 'cancelled'}."
    return _stop(progress, {task: _ended(task) for task in stopped}, outcome)


def _mark_run(run: EditedRun, progress: RunProgress, request: Mark, now: datetime) -> _Draft:
    marked = clear_and_mark.to_mark_with_run(progress, request, run.run_id, run.state, now)
    if marked is None:
        return _Draft({}, f"The run is in the state {run.state} already.", None, is_needed=False)
    unrun = clear_and_mark.unrun_teardowns(progress, request, marked)
    effects = {task: Effect.SKIP if task in unrun else _ended(task) for task in marked}
    outcome = f"The run ends as {clear_and_mark.run_state_after(request)}."
    emitting = [task for task in marked if task not in unrun]
    return _stop(progress, effects, outcome + _events(progress, request, emitting))


def _stop(progress: RunProgress, effects: dict[Task, Effect], outcome: str) -> _Draft:
    spared = [t for t in progress if t.state not in TASK_FINISHED and t not in effects]
    overwritten = [task for task in effects if task.state in TASK_FINISHED]
    fixed = _keys(spared), _keys(overwritten)
    if len(overwritten) < len(effects):
        outcome += " A task that finishes first keeps its result."
    return _Draft(effects | dict.fromkeys(spared, Effect.TEAR_DOWN), outcome, fixed)


def _ended(task: Task) -> Effect:
    if task.state in TASK_FINISHED:
        return Effect.MARK
    return Effect.STOP if task.has_begun else Effect.END


def _mark_tasks(run: EditedRun, progress: RunProgress, request: Mark, now: datetime) -> _Draft:
    if not (marked := clear_and_mark.to_mark(progress, request)):
        return _Draft({}, f"That is in the state {request.state} already.", None, is_needed=False)
    effects = {task: _ended(task) for task in marked}
    unfinished = [task for task in progress if task.state not in TASK_FINISHED]
    fixed = _keys(marked), _keys(task for task in marked if task.state in TASK_FINISHED)
    teardowns.keep_due(progress, marked)
    for task in marked:
        progress.force(task, TaskState(request.state), now)
    released, again, stays_stopped = clear_and_mark.release_after_mark(run, progress, marked, now)
    running = {task: _cleared(task) for task in again.tasks(progress)}
    running |= {task: Effect.RELEASE for task in released if task.state not in TASK_FINISHED}
    ruled_out = {task: Effect.RULE_OUT for task in unfinished if task.state in TASK_FINISHED}
    if stays_stopped:
        outcome = f"The run stays {run.state}."
    elif not running and (result := progress.result()):
        outcome = f"The run ends as {result}."
    else:
        outcome = "The run goes on."
    outcome += _events(progress, request, marked)
    return _Draft(ruled_out | effects | running, outcome, (fixed, _keys(running)))


def _events(progress: RunProgress, request: Mark, marked: Iterable[Task]) -> str:
    uris = {uri for task in marked for uri in progress.graph.tasks[task.task_id].outlets}
    return f" It emits events of {short_list(sorted(uris))}." if uris and request.emits else ""


def _keys(tasks: Iterable[Task]) -> list[tuple[str, int]]:
    return sorted((task.task_id, task.map_index) for task in tasks)


def _changes(effects: Iterable[tuple[Task, Effect]], state: str) -> list[Change]:
    grouped: dict[Effect, dict[str, list[int]]] = {effect: defaultdict(list) for effect in Effect}
    for task, effect in effects:
        grouped[effect][task.task_id].append(task.map_index)
    ending = state if state == TaskState.CANCELLED else f"marked {state}"
    return [
        Change(
            effect,
            _HEADINGS[effect].format(state=state, ending=ending),
            [label(task_id, indexes) for task_id, indexes in tasks.items()],
            sum(map(len, tasks.values())),
        )
        for effect, tasks in grouped.items()
        if tasks
    ]


def label(task_id: str, map_indexes: Iterable[int]) -> str:
    """Name some instances of a task, with consecutive ones as a range: `send[0-2, 7]`."""
    numbered = enumerate(sorted(index for index in map_indexes if index != UNMAPPED))
    ranges = [[n for _, n in own] for _, own in groupby(numbered, lambda pair: pair[1] - pair[0])]
    listed = ", ".join(f"{own[0]}-{own[-1]}" if own[1:] else str(own[0]) for own in ranges)
    return f"{task_id}[{listed}]" if listed else task_id
