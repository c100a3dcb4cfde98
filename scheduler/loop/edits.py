"""What people do to runs: cancel, clear and mark."""

from collections.abc import Iterable

from scheduler.errors import Refusal
from scheduler.loop import attempts, backfills, flow, lifecycle
from scheduler.loop.passes import Pass
from scheduler.loop.state import Run, Work
from scheduler.rules import edits
from scheduler.rules.progress import Progress, Task
from scheduler.rules.requests import Cancel, Clear, Mark, RunRequest
from scheduler.rules.states import TASK_FINISHED, RunState, TaskState
from scheduler.store import runs, schema


def cancel(p: Pass, request: Cancel) -> None:
    run = _open(p, request)
    if run.row.state.finished:
        raise Refusal(f"Run {run.row.run_id} has already ended as {run.row.state}.")
    reason = f"cancelled by {request.by}"
    unfinished = [task for task in run.progress if task.state not in TASK_FINISHED]
    _force(p, run, unfinished, TaskState.CANCELLED, reason)
    _sign(p, request, "cancel", ())
    lifecycle.end(p, run, RunState.CANCELLED, reason)


def clear(p: Pass, request: Clear) -> list[str]:
    """Returns the ids of the tasks that will run again."""
    run = _open(p, request)
    pin = lifecycle.pin_of(p, run.row)
    if not request.same_code:
        pin = p.state.current_pin(p.dag_of(run.row))
    graph, code = p.library.pinned(p.conn, [pin])[pin]
    progress = Progress(graph, run.progress)
    cleared = edits.to_clear(progress, request)
    if request.failed and not cleared:
        raise Refusal(f"Run {run.row.run_id} has no failed task to clear.")
    gone = [task for task in run.progress if task.task_id not in graph.tasks]
    for task in (*cleared, *gone):
        attempts.overrule(p, Work(run, task), f"cleared by {request.by}")
    _force(p, run, [t for t in gone if t.state not in TASK_FINISHED], TaskState.CANCELLED, "")
    p.save_tasks(run)
    run.progress, run.code = progress, code
    run.row.version_id, run.row.snapshot = pin
    for task in cleared:
        progress.reset(task, p.now)
    p.flush()
    runs.forget_xcoms(p.conn, run.row.id, cleared)
    if run.row.state.finished:
        run.row.started_at = None
    _sign(p, request, "clear", request.task_ids)
    _carry_on(p, run)
    return sorted({task.task_id for task in cleared})


def mark(p: Pass, request: Mark) -> None:
    run, state = _open(p, request), TaskState(request.state)
    marked = edits.to_mark(run.progress, request)
    reason = f"marked {state} by {request.by}"
    _force(p, run, marked, state, reason)
    if state == TaskState.SUCCESS and request.events:
        for task in marked:
            flow.succeed(p, Work(run, task))
    _sign(p, request, f"mark {state}", request.task_ids, request.note)
    if request.task_ids:
        for task in edits.released_by(run.progress, marked):
            run.progress.reset(task, p.now)
        _carry_on(p, run)
    elif state == TaskState.FAILED:
        lifecycle.end(p, run, RunState.FAILED, reason)
    else:
        lifecycle.end(p, run, RunState.SUCCESS)


def _open(p: Pass, request: RunRequest) -> Run:
    if run := p.state.runs.get(request.run):
        return run
    p.flush()
    for run in lifecycle.load(p, runs.load(p.conn, [request.run])):
        return run
    raise Refusal("That run has been pruned.")


def _force(p: Pass, run: Run, tasks: Iterable[Task], state: TaskState, reason: str) -> None:
    for task in tasks:
        attempts.overrule(p, Work(run, task), reason)
        run.progress.force(task, state, p.now)


def _carry_on(p: Pass, run: Run) -> None:
    row = run.row
    lane = backfills.lane_of(p, row.dag_id, row.backfill_id)
    if lane is None:
        row.backfill_id = None  # a backfill that once reprocessed it no longer speaks for it
    row.error = None
    p.save_run(row)
    flow.advance(p, run)


def _sign(
    p: Pass, request: RunRequest, action: str, task_ids: tuple[str, ...], note: str | None = None
) -> None:
    for task_id in task_ids or (None,):
        signature = {"action": action, "by": request.by, "note": note, "at": p.now}
        p.changes.append(schema.marks, {"run": request.run, "task_id": task_id} | signature)
