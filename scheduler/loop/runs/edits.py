"""Grants people's requests to cancel, clear and mark runs, and their answers to approvals."""

from collections.abc import Iterable

from dag_parser.spec.attempt import ApprovalResponse, WaitEvent, json_text
from dag_parser.spec.code import Pin
from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.runs import advancing, clearing, lifecycle
from scheduler.loop.state import Dag, Run, TaskInstance
from scheduler.loop.tasks.slots import Slots
from scheduler.loop.transaction import Transaction
from scheduler.rules.containment import Owner
from scheduler.rules.reasons import command
from scheduler.rules.requests import (
    NOTE,
    AnswerApproval,
    Cancel,
    Clear,
    Edit,
    Mark,
    RunRequest,
    SetNote,
)
from scheduler.rules.runs import edit_plans
from scheduler.rules.states import RunState, TaskState
from scheduler.rules.tasks import approvals, clear_and_mark
from scheduler.rules.tasks.clear_and_mark import ForcedEnd
from scheduler.store.access import audit
from scheduler.store.runs import dag_runs
from scheduler.store.tasks import task_instances

_NO_TEARDOWN = "without teardowns"


def cancel(p: Pass, request: Cancel) -> None:
    """Cancel an unfinished run. Its teardowns still run, unless the request says otherwise."""
    _cancel(p, _load_as_previewed(p, request), request)


def _cancel(p: Pass, run: Run, request: Cancel) -> None:
    row, reason = run.row, f"cancelled by {request.by}"
    stopped = clear_and_mark.to_cancel(row, run.progress, request, p.now)
    clearing.stop(p, run, stopped, ForcedEnd(TaskState.CANCELLED, reason))
    p.audit(row.id, None, "cancel", request.by, None if request.teardown else _NO_TEARDOWN)
    if row.is_tearing_down:
        lifecycle.stop(p, run, row.state, row.error)
    else:
        lifecycle.stop(p, run, RunState.CANCELLED, reason)


def cancel_all(p: Pass, dag_id: str, ids: Iterable[int], by: str, *, teardown: bool = True) -> None:
    """Cancel these unfinished runs, except those that have been stopped already."""
    numbers, loaded = list(ids), {}
    if queued := [number for number in numbers if number not in p.state.runs]:
        p.flush()
        loaded = {
            run.row.id: run for run in lifecycle.load(p, p.state, dag_runs.load(p.conn, queued))
        }
    for number in numbers:
        # The end of one may let another go on, which is then in memory.
        run = p.state.runs.get(number) or loaded[number]
        if not (run.row.is_tearing_down and teardown):
            clearing.catch_up(p, run)
            _cancel(p, run, Cancel(dag_id, number, by, teardown))


def clear(p: Pass, request: Clear) -> tuple[Run, list[str]]:
    """Clear tasks of a run. Return the run, and the ids of the tasks that will run again."""
    run = _load_as_previewed(p, request)
    row = run.row
    pin = _pin_after(p, run, request)
    version_id = row.version_id
    cleared = clearing.reset_tasks(p, run, request, pin)
    clear_and_mark.check_cleared(row, request, cleared)
    if row.ended_at and not any(task.started_at for task in run.progress):
        row.started_at = None
    if row.version_id != version_id and p.state.is_running(run):
        lifecycle.set_time_limits(p.state, run)
        # They may be waiting under a limit that the new code does not have.
        p.queue.put(*(TaskInstance(run, t) for t in run.progress if t.state == TaskState.QUEUED))
    _audit(p, request, "clear")
    is_stopped = bool(request.task_ids) and clear_and_mark.stays_stopped(row, run.progress, cleared)
    _continue(p, run, stays_stopped=is_stopped)
    return run, sorted({task.task_id for task in cleared})


def mark(p: Pass, request: Mark) -> None:
    """Put the named tasks, or else the whole run, in the requested state."""
    run = _load_as_previewed(p, request)
    (_mark_tasks if request.task_ids else _mark_run)(p, run, request)
    _audit(p, request, f"mark {request.state}", request.note)


def _mark_tasks(p: Pass, run: Run, request: Mark) -> None:
    marked = clear_and_mark.to_mark(run.progress, request)
    if not marked:  # ending its run again would start whatever follows that again
        return
    clearing.end(p, run, marked, _forced_end(request))
    _, again, stays_stopped = clear_and_mark.release_after_mark(
        run.row, run.progress, marked, p.now
    )
    clearing.reset(p, run, again, f"set up again after a mark by {request.by}")
    _continue(p, run, stays_stopped=stays_stopped)


def _mark_run(p: Pass, run: Run, request: Mark) -> None:
    row, outcome = run.row, clear_and_mark.run_state_after(request)
    marked = clear_and_mark.to_mark_with_run(run.progress, request, row.run_id, row.state, p.now)
    if marked is None:
        return
    p.backfills.reopen(p, row)
    if unrun := clear_and_mark.unrun_teardowns(run.progress, request, marked):
        clearing.force(p, run, list(unrun), TaskState.SKIPPED, _reason(request))
        marked = [task for task in marked if task not in unrun]
    clearing.stop(p, run, marked, _forced_end(request))
    lifecycle.stop(p, run, outcome, _reason(request) if outcome == RunState.FAILED else None)


def _forced_end(request: Mark) -> ForcedEnd:
    return ForcedEnd(TaskState(request.state), _reason(request), request.emits)


def _reason(request: Mark) -> str:
    return f"marked {request.state} by {request.by}"


def set_note(tx: Transaction, request: SetNote) -> None:
    """Record a note on a run or a task, which changes nothing else of it."""
    if not dag_runs.load(tx.conn, [request.run]):
        raise UserError("That run has been pruned.")
    tx.audit(request.run, request.task_id, NOTE, request.by, request.note, request.map_index)


def answer_approval(p: Pass, request: AnswerApproval) -> None:
    """Resume a task that waits for a person, with that person's answer."""
    run = _load_for_edit(p, request)
    if (task := run.progress.find(request.task_id, request.map_index)) is None:
        raise UserError(f"Task {request.task_id!r} has been cleared, and no longer asks this.")
    if (prompt := approvals.open_prompt(task.state, task.wait)) is None:
        answered_by = task_instances.answered_by(p.conn, run.row.id, task)
        raise approvals.not_waiting_error(task, answered_by)
    if prompt != request.prompt:
        raise UserError(
            f"Task {task.task_id!r} now asks something else. Read it, and answer again."
        )
    response = ApprovalResponse(request.options, request.params, request.by, p.now)
    p.triggerers.resume(p, TaskInstance(run, task), json_text(WaitEvent(response=response)))
    action, options = approvals.answer_action(task), ", ".join(request.options)
    p.audit(run.row.id, task.task_id, action, request.by, options)
    what = f"run {run.row.run_id}, task {task.task_id}, {action}: {options}"
    audit.record(p.conn, p.now, request.by, "answer", run.row.dag_id, what)
    advancing.advance_run(p, run)


def _pin_after(p: Pass, run: Run, request: Edit) -> Pin:
    """Return the code that the run has after an edit."""
    row, current = run.row, p.state.current_pin(p.state.dag_of(run.row))
    version, snapshot = row.first_version_id, row.first_snapshot
    first = (version, snapshot) if version and snapshot else None
    return clear_and_mark.code_after(request, current=current, own=p.state.pin_of(row), first=first)


def _load_as_previewed(p: Pass, request: Edit) -> Run:
    """Load the run, and refuse an edit that would now do something other than its preview said."""
    run = _load_for_edit(p, request)
    if request.fingerprint is None:
        return run
    row, pin = run.row, _pin_after(p, run, request)
    p.flush()
    planned = edit_plans.plan(
        row,
        run.progress,
        request,
        p.now,
        own_version=p.state.pin_of(row)[0],
        code=edit_plans.Code(pin[0], p.version(pin)[0]),
        earlier_edits=dag_runs.count_edits(p.conn, [row.id])[row.id],
    )
    if planned.fingerprint != request.fingerprint:
        raise edit_plans.changed_error(row)
    return run


def _load_for_edit(p: Pass, request: RunRequest) -> Run:
    if (run := p.state.runs.get(request.run)) is None:
        p.flush()
        if (row := next(iter(dag_runs.load(p.conn, [request.run])), None)) is None:
            raise UserError("That run has been pruned.")
        if (owner := Owner("run", row.dag_id, row.run_id)) in p.state.set_aside:
            retry = command("dags", "retry", row.dag_id)
            raise UserError(
                f"Run {row.run_id} is set aside. First run `{retry}`, or `{owner.removal}`."
            )
        (run,) = lifecycle.load(p, p.state, [row])
    clearing.catch_up(p, run)
    return run


def _continue(p: Pass, run: Run, *, stays_stopped: bool) -> None:
    """Let an edited run go on. With `stays_stopped`, it keeps the state that it was stopped in."""
    row = run.row
    p.backfills.reopen(p, row)
    lifecycle.wake_successor(p, row)
    if stays_stopped and row.ended_at:
        lifecycle.stop(p, run, row.state, row.error)
        return
    if not stays_stopped:
        row.error = None
        if row.is_tearing_down:
            row.state, row.timed_from = RunState.RUNNING, p.now
            if _lacks_run_slot(p.slots, p.state.dag_of(row), run):
                row.timed_from = None
                lifecycle.requeue(p, run)
            lifecycle.set_time_limits(p.state, run)
    if run.progress.graph.with_sla and p.state.is_running(run):
        # A task that was on time may have to run again, late.
        lifecycle.set_time_limits(p.state, run)
    p.save_run(row)
    advancing.advance_run(p, run)


def _lacks_run_slot(slots: Slots, dag: Dag, run: Run) -> bool:
    """Return whether a stopped run that is to go on must first wait for a run slot.

    It may exceed `max_active_runs` only to tear down, or while one of its tasks has a process.
    """
    is_busy = any(slot.workload and slot.key[:2] == ("task", run.row.id) for slot in slots)
    return len(dag.running) > dag.stored.head.max_active_runs and not is_busy


def _audit(tx: Transaction, request: Clear | Mark, action: str, note: str | None = None) -> None:
    for task_id in request.task_ids or (None,):
        for map_index in request.map_indexes or (None,):
            tx.audit(request.run, task_id, action, request.by, note, map_index)
