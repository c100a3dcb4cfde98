"""Attempts at tasks: beginning them, and recording how each one ends."""

from functools import partial

from msgspec import structs

from dag_parser.spec.attempt import Result, Usage
from scheduler.loop import budget, callbacks, datasets, sealed_waits, waits
from scheduler.loop.passes import Pass
from scheduler.loop.slots import Slot
from scheduler.loop.state import Run, Work
from scheduler.rules import inner_mapping, teardowns
from scheduler.rules.progress import NOTHING_TO_MAP_OVER
from scheduler.rules.retries import earlier_tries, sequel
from scheduler.rules.states import TASK_FINISHED, Outcome, TaskState
from scheduler.store import runs, schema
from scheduler.store.changes import as_row
from scheduler.store.runs import AttemptRow

# A producer with more consumers than this has only some of them warmed.
WARMED_CONSUMERS = 4


def begin(p: Pass, slot: Slot, work: Work) -> None:
    run, task = work.run, work.task
    run.progress.move(task, TaskState.RUNNING, p.now)
    if task.wait is None:
        was_kept = task.failures and (work.spec.is_setup or "retry" in work.spec.callbacks)
        if was_kept and not teardowns.any_due(run.progress, task):
            p.flush()
            runs.forget_xcoms(p.conn, run.row.id, [task])
        task.try_number += 1
        task.started_at, task.error = p.now, None
    p.save_tasks(run)
    place = slot.place
    assert place and task.started_at
    key = run.row.id, task.task_id, task.map_index, task.try_number
    at = place.host, place.process.pid, place.process.born
    slot.attempt = AttemptRow(*key, slot.token, task.state, *at, task.started_at)
    slot.attempt.worker, slot.attempt.supervisor = place.worker, place.supervisor
    slot.attempt.version_id = work.run.row.version_id
    slot.assignment, slot.timeout = sealed_waits.assignment(p, work), work.spec.timeout
    _set_usage(slot.attempt, wait.usage if (wait := work.wait) else None)
    p.changes.put(schema.attempts, as_row(slot.attempt))
    if work.spec.max_memory is not None:
        slot.assignment = structs.replace(slot.assignment, max_memory=work.spec.max_memory)
    if earlier := earlier_tries(work.spec, task):
        first = runs.start_of_try(p.conn, run.row.id, task, task.try_number - earlier)
        slot.assignment = structs.replace(slot.assignment, first_started_at=first)
    _look_ahead(p, work)


def _look_ahead(p: Pass, work: Work) -> None:
    """Have a process ready for whatever this attempt's end is likely to start."""
    run, dag = work.run, p.dag_of(work.run.row)
    catching_up = dag.stored.schedule and dag.wake_at is None
    more = run.progress.count(TaskState.PENDING) or p.state.queue.waiting(dag.dag_id)
    if more or catching_up or dag.lanes or dag.queued:
        p.to_warm[run.code.key] = run.code
    if work.spec.outlets and not run.row.is_backfill and p.state.scope is None:
        readers = (d for uri in work.spec.outlets for d in p.state.consumers.get(uri, ()))
        warmed = [d for d in readers if not (d.paused_at or p.state.is_set_aside(d.dag_id))]
        for pin, pinned in p.current_code(warmed[:WARMED_CONSUMERS]):
            p.to_warm[pin] = pinned.code


def record(p: Pass, work: Work, attempt: AttemptRow, result: Result) -> None:
    """An attempt has ended. If its result cannot be recorded, the task fails with no retry."""

    def fail(p: Pass, work: Work, reason: str) -> None:
        conclude(p, work, attempt, Result("failed", reason, retryable=False))

    p.step("recording its result", work, partial(conclude, p, work, attempt, result), fail)


def conclude(p: Pass, work: Work, attempt: AttemptRow, result: Result) -> None:
    run, task = work.run, work.task
    earlier = wait.usage if (wait := work.wait) else None
    usage = result.usage.after(earlier) if result.usage else earlier
    _set_usage(attempt, usage)
    _close(p, attempt, result.state, result.error)
    p.touch(run)
    if result.state == "success" and run.progress.expands(task):
        _expand(p, work, result.items)
        return
    if result.state == "success" and result.items:
        lacking = inner_mapping.lacking_elements(run.progress, task)
        for other in lacking:
            overrule(p, Work(run, other), f"expanded by task {task.task_id}")
        inner_mapping.fill(run.progress, lacking, result.items, p.now)
        return
    if result.state == "interrupted":
        reason = f"task {task.task_id}, try {task.try_number}: {result.error}"
        p.note(run.row.dag_id, "executor", Outcome.INTERRUPTED, reason, run_id=run.row.run_id)
        teardowns.keep_due(run.progress, [task])
    ended = work.assignment(p.now) if work.spec.callbacks else None
    state, task.failures, task.interruptions, delay = sequel(work.spec, task, result)
    had_waited = task.wait is not None
    run.progress.move(task, state, p.now)
    task.error, task.wait = result.error, None
    is_set_up_again = work.spec.is_setup and task.try_number > 1 and not had_waited
    if is_set_up_again and state in (TaskState.SUCCESS, TaskState.WAITING):
        p.flush()  # a clear may have left it those of an earlier try, for its teardown
        runs.forget_xcoms(p.conn, run.row.id, [task])
    if _keeps_xcoms(work):
        _save_xcoms(p, work, result)
    elif had_waited:  # a new try starts without the XComs of this one
        p.flush()
        runs.forget_xcoms(p.conn, run.row.id, [task])
    if state == TaskState.QUEUED:
        p.enqueue(work)
    elif delay is not None:
        task.due_at = p.now + delay
        p.state.timers.set(task.due_at, work)
    elif result.wait:
        waits.begin(p, work, structs.replace(result.wait, usage=usage))
    elif state == TaskState.SUCCESS:
        datasets.emit(p, work, result.events)
        if result.skips:
            run.progress.rule_out(task, result.skips)
    elif state == TaskState.FAILED and run.progress.graph.head.fail_fast:
        p.failing_fast.setdefault(run, work)  # once the pass has recorded its other results
    callbacks.after_task(p, work, ended, result)


def _expand(p: Pass, work: Work, items: tuple[str, ...]) -> None:
    progress = work.run.progress
    if not progress.expand(work.task, items, p.now, budget.TASKS):
        progress.move(work.task, TaskState.SKIPPED, p.now)
        work.task.error = NOTHING_TO_MAP_OVER


def _keeps_xcoms(work: Work) -> bool:
    """Between tries, they are kept only for a retry callback, or for a setup's teardown."""
    if work.task.state == TaskState.RETRYING:
        return work.spec.is_setup or "retry" in work.spec.callbacks
    return work.spec.is_setup or work.task.state != TaskState.QUEUED


def _save_xcoms(p: Pass, work: Work, result: Result) -> None:
    key = {"run": work.run.row.id, "task_id": work.task.task_id, "map_index": work.task.map_index}
    for name, value in result.xcoms.items():
        p.changes.put(schema.xcoms, key | {"key": name, "value": value})


def refuse(p: Pass, work: Work, problem: str) -> None:
    """Fail a queued task that could never get a process."""
    work.run.progress.move(work.task, TaskState.FAILED, p.now)
    work.task.error = problem
    callbacks.after_task(p, work)
    p.touch(work.run)
    if work.run.progress.graph.head.fail_fast:
        fail_fast(p, work)


def fail(p: Pass, work: Work, reason: str) -> None:
    """Fail a task that has made a step of a pass fail, whatever state it is in."""
    run, task = work.run, work.task
    if task.state in TASK_FINISHED or not p.state.is_running(run):
        return
    teardowns.keep_due(run.progress, [task])
    overrule(p, work, reason)
    run.progress.force(task, TaskState.FAILED, p.now)
    task.error = reason
    callbacks.after_task(p, work)
    p.touch(run)
    if run.progress.graph.head.fail_fast:
        p.failing_fast.setdefault(run, work)


def fail_fast(p: Pass, failed: Work) -> None:
    """Fail the run's running tasks without a retry, and skip the others. Teardowns go on."""
    run = failed.run
    run.progress.go_on_expanding(p.now)
    tasks, reason = run.progress.stopped_by(failed.task)
    teardowns.keep_due(run.progress, tasks)
    for task in tasks:
        was_running = task.state == TaskState.RUNNING
        overrule(p, Work(run, task), reason)
        run.progress.force(task, TaskState.FAILED if was_running else TaskState.SKIPPED, p.now)
        task.error, task.was_stopped = reason, True
        if was_running:
            callbacks.after_task(p, Work(run, task))


def overrule(p: Pass, work: Work, reason: str) -> None:
    """End the task's try, if it is in one. Whatever its process reports later is refused."""
    task, slot = work.task, p.slots.of(work.key)
    if task.wait and task.state != TaskState.RUNNING:
        key = {"run": work.run.row.id, "task_id": task.task_id, "map_index": task.map_index}
        ended = {"state": TaskState.CANCELLED, "ended_at": p.now, "error": reason}
        p.changes.update(schema.attempts, key | {"try_number": task.try_number} | ended)
    if slot is None or slot.duty is None:
        return
    slot.duty = None
    if slot.attempt:
        _close(p, slot.attempt, TaskState.CANCELLED, reason)
    if slot.started:
        p.to_stop.append(slot)
        return
    if slot in p.to_start:  # as after a commit whose reply was lost
        p.to_start.remove(slot)
    p.vacate(slot)


def conclude_overruled(p: Pass, run: Run, slot: Slot, result: Result) -> None:
    """The process of an overruled try has gone, so whatever waited for that may start."""
    progress = run.progress
    if own := progress.find(slot.key.name, slot.key.number):
        p.enqueue(work := Work(run, own))
        is_last_try = slot.assignment and slot.assignment.try_number == own.try_number
        if work.spec.is_setup and is_last_try:
            _save_xcoms(p, work, result)  # they may name what its teardown has to remove
    if p.slots.is_ending_task_of(run.row.id):
        return
    for task_id, spec in progress.graph.tasks.items():
        if spec.is_setup or spec.is_teardown:
            tasks = progress.tasks[task_id].values()
            p.enqueue(*(Work(run, task) for task in tasks if task.state == TaskState.QUEUED))


def record_overruled_usage(p: Pass, slot: Slot, usage: Usage) -> None:
    """The attempt was closed when it was overruled, and its run may have ended since."""
    waited = slot.assignment.waited if slot.assignment else None
    p.flush()
    runs.save_usage(p.conn, slot.key[1:], slot.token, usage.after(waited.usage if waited else None))


def _set_usage(attempt: AttemptRow, usage: Usage | None) -> None:
    if usage:
        attempt.peak_memory, attempt.cpu_seconds = usage.peak_memory, usage.cpu_seconds


def _close(p: Pass, attempt: AttemptRow, state: str, error: str | None) -> None:
    attempt.state, attempt.error = state, error
    attempt.ended_at = None if state == TaskState.WAITING else p.now
    p.changes.put(schema.attempts, as_row(attempt))
