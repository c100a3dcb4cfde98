"""What people do to runs: cancel, clear, mark and answer."""

from collections.abc import Iterable

from dag_parser.spec.memo import Report, Response, as_text
from scheduler.errors import Refusal
from scheduler.loop import attempts, backfills, flow, lifecycle, waits
from scheduler.loop.passes import Pass
from scheduler.loop.state import Run, Work
from scheduler.rules import approvals, edits
from scheduler.rules.progress import Progress, Task
from scheduler.rules.requests import Cancel, Clear, Mark, Respond, RunRequest
from scheduler.rules.states import TASK_FINISHED, RunState, TaskState
from scheduler.store import access, runs


def cancel(p: Pass, request: Cancel) -> None:
    run = _open(p, request)
    if run.row.state.finished:
        raise Refusal(f"Run {run.row.run_id} has already ended as {run.row.state}.")
    reason = f"cancelled by {request.by}"
    unfinished = [task for task in run.progress if task.state not in TASK_FINISHED]
    force(p, run, unfinished, TaskState.CANCELLED, reason)
    _sign(p, request, "cancel", ())
    lifecycle.end(p, run, RunState.CANCELLED, reason)


def clear(p: Pass, request: Clear) -> tuple[Run, list[str]]:
    """Returns the run, and the ids of the tasks that will run again."""
    run, reason = _open(p, request), f"cleared by {request.by}"
    pin = lifecycle.pin_of(p, run.row)
    if not request.same_code:
        pin = p.state.current_pin(p.dag_of(run.row))
    graph, code = p.library.pinned(p.conn, [pin])[pin]
    stored = [*run.progress, *run.progress.dormant.values()]
    whole, instances = edits.to_clear(Progress(graph, stored), request)
    if request.failed and not (whole or instances):
        raise Refusal(f"Run {run.row.run_id} has no failed task to clear.")
    gone = [
        t for t in run.progress if t.task_id not in graph.tasks and t.state not in TASK_FINISHED
    ]
    force(p, run, gone, TaskState.CANCELLED, reason)
    p.save_tasks(run)
    progress = Progress(graph, stored)
    cleared = [*instances, *(task for name in whole for task in progress.tasks[name].values())]
    for task in cleared:
        attempts.overrule(p, Work(run, task), reason)
    run.progress, run.code = progress, code
    run.row.version_id, run.row.snapshot = pin
    for task in instances:
        progress.reset(task, p.now)
    for task_id in whole:
        progress.collapse(task_id, p.now)
    p.flush()
    runs.forget_xcoms(p.conn, run.row.id, cleared)
    if run.row.state.finished:
        run.row.started_at = None
    _sign(p, request, "clear", request.task_ids)
    _carry_on(p, run)
    return run, sorted({task.task_id for task in cleared})


def mark(p: Pass, request: Mark) -> None:
    run, state = _open(p, request), TaskState(request.state)
    marked = edits.to_mark(run.progress, request)
    reason = f"marked {state} by {request.by}"
    outcome = RunState.FAILED if state == TaskState.FAILED else RunState.SUCCESS
    is_moot = (
        not marked and run.row.state.finished and (request.task_ids or run.row.state == outcome)
    )
    skips_nothing = not (request.task_ids or run.progress.count(TaskState.SKIPPED))
    if is_moot and state == TaskState.SKIPPED and skips_nothing:
        raise Refusal(f"Run {run.row.run_id} has succeeded. Name the tasks to skip with --task.")
    _sign(p, request, f"mark {state}", request.task_ids, request.note)
    if is_moot:  # ending it again would start whatever follows it again
        return
    force(p, run, marked, state, reason)
    if state == TaskState.SUCCESS and request.events:
        for task in marked:
            flow.emit_outlets(p, Work(run, task))
    if request.task_ids:
        for task in edits.released_by(run.progress, marked):
            run.progress.reset(task, p.now)
        _carry_on(p, run)
    else:
        lifecycle.end(p, run, outcome, reason if outcome == RunState.FAILED else None)


def respond(p: Pass, request: Respond) -> None:
    run = _open(p, request)
    if (task := run.progress.find(request.task_id, request.map_index)) is None:
        raise Refusal(f"Task {request.task_id!r} has been cleared, and no longer asks this.")
    if (prompt := approvals.open_prompt(task.state, task.wait)) is None:
        raise approvals.not_asking(task, runs.answered_by(p.conn, run.row.id, task))
    if prompt != request.prompt:
        raise Refusal(f"Task {task.task_id!r} now asks something else. Read it, and answer again.")
    response = Response(request.options, request.params, request.by, p.now)
    waits.fire(p, Work(run, task), as_text(Report(response=response)))
    action, options = approvals.action_on(task), ", ".join(request.options)
    p.sign(run.row.id, task.task_id, action, request.by, options)
    what = f"run {run.row.run_id}, task {task.task_id}, {action}: {options}"
    access.record(p.conn, p.now, request.by, "answer", run.row.dag_id, what)
    flow.advance(p, run)


def _open(p: Pass, request: RunRequest) -> Run:
    if run := p.state.runs.get(request.run):
        return run
    p.flush()
    for run in lifecycle.load(p, runs.load(p.conn, [request.run])):
        return run
    raise Refusal("That run has been pruned.")


def force(p: Pass, run: Run, tasks: Iterable[Task], state: TaskState, reason: str) -> None:
    for task in tasks:
        attempts.overrule(p, Work(run, task), reason)
        run.progress.force(task, state, p.now)
        task.error = reason


def _carry_on(p: Pass, run: Run) -> None:
    row = run.row
    backfills.reopen(p, row)
    row.error = None
    p.save_run(row)
    flow.advance(p, run)


def _sign(
    p: Pass, request: RunRequest, action: str, task_ids: tuple[str, ...], note: str | None = None
) -> None:
    for task_id in task_ids or (None,):
        p.sign(request.run, task_id, action, request.by, note)
