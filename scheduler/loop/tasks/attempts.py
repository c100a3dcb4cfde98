"""Attempts at tasks: beginning them, and recording how each one ends."""

from functools import partial

from msgspec import structs

from dag_parser.spec.attempt import Result, Usage
from scheduler.loop import budget
from scheduler.loop.datasets import publishing
from scheduler.loop.passes import Pass
from scheduler.loop.state import Run, TaskInstance
from scheduler.loop.tasks import callbacks, wait_encryption, waits
from scheduler.loop.tasks.slots import Slot
from scheduler.rules.states import TASK_FINISHED, Outcome, TaskState
from scheduler.rules.tasks import nested_mapping, teardowns
from scheduler.rules.tasks.progress import NOTHING_TO_MAP_OVER
from scheduler.rules.tasks.retries import after_attempt, earlier_tries
from scheduler.store.db import schema
from scheduler.store.db.write_buffer import as_row
from scheduler.store.tasks import task_instances, task_xcoms
from scheduler.store.tasks.task_instances import AttemptRow

# A producer with more consumers than this has only some of them warmed.
WARMED_CONSUMERS = 4


def begin(p: Pass, slot: Slot, ti: TaskInstance) -> None:
    run, task = ti.run, ti.task
    run.progress.move(task, TaskState.RUNNING, p.now)
    if task.wait is None:
        was_kept = task.failures and (ti.spec.is_setup or "retry" in ti.spec.callbacks)
        if was_kept and not teardowns.any_due(run.progress, task):
            p.flush()
            task_xcoms.forget_xcoms(p.conn, run.row.id, [task])
        task.try_number += 1
        task.started_at, task.error = p.now, None
    p.save_tasks(run)
    place = slot.place
    assert place and task.started_at
    key = run.row.id, task.task_id, task.map_index, task.try_number
    at = place.host, place.process.pid, place.process.born
    slot.attempt = AttemptRow(*key, slot.token, task.state, *at, task.started_at)
    slot.attempt.worker, slot.attempt.supervisor = place.worker, place.supervisor
    slot.attempt.version_id = ti.run.row.version_id
    slot.assignment, slot.timeout = wait_encryption.assignment(p, ti), ti.spec.timeout
    _set_usage(slot.attempt, wait.usage if (wait := ti.wait) else None)
    p.changes.put(schema.attempts, as_row(slot.attempt))
    if ti.spec.max_memory is not None:
        slot.assignment = structs.replace(slot.assignment, max_memory=ti.spec.max_memory)
    if earlier := earlier_tries(ti.spec, task):
        first = task_instances.start_of_try(p.conn, run.row.id, task, task.try_number - earlier)
        slot.assignment = structs.replace(slot.assignment, first_started_at=first)
    _look_ahead(p, ti)


def _look_ahead(p: Pass, ti: TaskInstance) -> None:
    """Have a process ready for whatever this attempt's end is likely to start."""
    run, dag = ti.run, p.dag_of(ti.run.row)
    catching_up = dag.stored.schedule and dag.wake_at is None
    more = run.progress.count(TaskState.PENDING) or p.state.queue.waiting(dag.dag_id)
    if more or catching_up or dag.lanes or dag.queued:
        p.to_warm[run.code.key] = run.code
    if ti.spec.outlets and not run.row.is_backfill and p.state.scope is None:
        readers = (d for uri in ti.spec.outlets for d in p.state.consumers.get(uri, ()))
        warmed = [d for d in readers if not (d.paused_at or p.state.is_set_aside(d.dag_id))]
        for pin, pinned in p.current_code(warmed[:WARMED_CONSUMERS]):
            p.to_warm[pin] = pinned.code


def record(p: Pass, ti: TaskInstance, attempt: AttemptRow, result: Result) -> None:
    """An attempt has ended. If its result cannot be recorded, the task fails with no retry."""

    def fail(p: Pass, ti: TaskInstance, reason: str) -> None:
        conclude(p, ti, attempt, Result("failed", reason, retryable=False))

    p.step("recording its result", ti, partial(conclude, p, ti, attempt, result), fail)


def conclude(p: Pass, ti: TaskInstance, attempt: AttemptRow, result: Result) -> None:
    run, task = ti.run, ti.task
    earlier = wait.usage if (wait := ti.wait) else None
    usage = result.usage.after(earlier) if result.usage else earlier
    _set_usage(attempt, usage)
    _close(p, attempt, result.state, result.error)
    p.mark_run_dirty(run)
    if result.state == "success" and run.progress.expands(task):
        _expand(p, ti, result.items)
        return
    if result.state == "success" and result.items:
        lacking = nested_mapping.placeholders_like(run.progress, task)
        for other in lacking:
            overrule(p, TaskInstance(run, other), f"expanded by task {task.task_id}")
        nested_mapping.expand_placeholders(run.progress, lacking, result.items, p.now)
        return
    if result.state == "interrupted":
        reason = f"task {task.task_id}, try {task.try_number}: {result.error}"
        p.record_history(
            run.row.dag_id, "executor", Outcome.INTERRUPTED, reason, run_id=run.row.run_id
        )
        teardowns.keep_due(run.progress, [task])
    ended = ti.assignment(p.now) if ti.spec.callbacks else None
    state, task.failures, task.interruptions, delay = after_attempt(ti.spec, task, result)
    had_waited = task.wait is not None
    run.progress.move(task, state, p.now)
    task.error, task.wait = result.error, None
    is_set_up_again = ti.spec.is_setup and task.try_number > 1 and not had_waited
    if is_set_up_again and state in (TaskState.SUCCESS, TaskState.WAITING):
        p.flush()  # a clear may have left it those of an earlier try, for its teardown
        task_xcoms.forget_xcoms(p.conn, run.row.id, [task])
    if _keeps_xcoms(ti):
        _save_xcoms(p, ti, result)
    elif had_waited:  # a new try starts without the XComs of this one
        p.flush()
        task_xcoms.forget_xcoms(p.conn, run.row.id, [task])
    if state == TaskState.QUEUED:
        p.enqueue(ti)
    elif delay is not None:
        task.due_at = p.now + delay
        p.state.timers.set(task.due_at, ti)
    elif result.wait:
        waits.begin(p, ti, structs.replace(result.wait, usage=usage))
    elif state == TaskState.SUCCESS:
        publishing.emit(p, ti, result.events)
        if result.skips:
            run.progress.rule_out(task, result.skips)
    elif state == TaskState.FAILED and run.progress.graph.head.fail_fast:
        p.failing_fast.setdefault(run, ti)  # once the pass has recorded its other results
    callbacks.after_task(p, ti, ended, result)


def _expand(p: Pass, ti: TaskInstance, items: tuple[str, ...]) -> None:
    progress = ti.run.progress
    if not progress.expand(ti.task, items, p.now, budget.TASKS):
        progress.move(ti.task, TaskState.SKIPPED, p.now)
        ti.task.error = NOTHING_TO_MAP_OVER


def _keeps_xcoms(ti: TaskInstance) -> bool:
    """Between tries, they are kept only for a retry callback, or for a setup's teardown."""
    if ti.task.state == TaskState.RETRYING:
        return ti.spec.is_setup or "retry" in ti.spec.callbacks
    return ti.spec.is_setup or ti.task.state != TaskState.QUEUED


def _save_xcoms(p: Pass, ti: TaskInstance, result: Result) -> None:
    key = {"run": ti.run.row.id, "task_id": ti.task.task_id, "map_index": ti.task.map_index}
    for name, value in result.xcoms.items():
        p.changes.put(schema.xcoms, key | {"key": name, "value": value})


def refuse(p: Pass, ti: TaskInstance, problem: str) -> None:
    """Fail a queued task that could never get a process."""
    ti.run.progress.move(ti.task, TaskState.FAILED, p.now)
    ti.task.error = problem
    callbacks.after_task(p, ti)
    p.mark_run_dirty(ti.run)
    if ti.run.progress.graph.head.fail_fast:
        fail_fast(p, ti)


def fail(p: Pass, ti: TaskInstance, reason: str) -> None:
    """Fail a task that has made a step of a pass fail, whatever state it is in."""
    run, task = ti.run, ti.task
    if task.state in TASK_FINISHED or not p.state.is_running(run):
        return
    teardowns.keep_due(run.progress, [task])
    overrule(p, ti, reason)
    run.progress.force(task, TaskState.FAILED, p.now)
    task.error = reason
    callbacks.after_task(p, ti)
    p.mark_run_dirty(run)
    if run.progress.graph.head.fail_fast:
        p.failing_fast.setdefault(run, ti)


def fail_fast(p: Pass, failed: TaskInstance) -> None:
    """Fail the run's running tasks without a retry, and skip the others. Teardowns go on."""
    run = failed.run
    run.progress.go_on_expanding(p.now)
    tasks, reason = run.progress.stopped_by(failed.task)
    teardowns.keep_due(run.progress, tasks)
    for task in tasks:
        was_running = task.state == TaskState.RUNNING
        overrule(p, TaskInstance(run, task), reason)
        run.progress.force(task, TaskState.FAILED if was_running else TaskState.SKIPPED, p.now)
        task.error, task.was_stopped = reason, True
        if was_running:
            callbacks.after_task(p, TaskInstance(run, task))


def overrule(p: Pass, ti: TaskInstance, reason: str) -> None:
    """End the task's try, if it is in one. Whatever its process reports later is refused."""
    task, slot = ti.task, p.slots.of(ti.key)
    if task.wait and task.state != TaskState.RUNNING:
        key = {"run": ti.run.row.id, "task_id": task.task_id, "map_index": task.map_index}
        ended = {"state": TaskState.CANCELLED, "ended_at": p.now, "error": reason}
        p.changes.update(schema.attempts, key | {"try_number": task.try_number} | ended)
    if slot is None or slot.workload is None:
        return
    slot.workload = None
    if slot.attempt:
        _close(p, slot.attempt, TaskState.CANCELLED, reason)
    if slot.started:
        p.to_stop.append(slot)
        return
    if slot in p.to_start:  # as after a commit whose reply was lost
        p.to_start.remove(slot)
    p.release_slot(slot)


def conclude_overruled(p: Pass, run: Run, slot: Slot, result: Result) -> None:
    """The process of an overruled try has gone, so whatever waited for that may start."""
    progress = run.progress
    if own := progress.find(slot.key.name, slot.key.number):
        p.enqueue(ti := TaskInstance(run, own))
        is_last_try = slot.assignment and slot.assignment.try_number == own.try_number
        if ti.spec.is_setup and is_last_try:
            _save_xcoms(p, ti, result)  # they may name what its teardown has to remove
    if p.slots.is_ending_task_of(run.row.id):
        return
    for task_id, spec in progress.graph.tasks.items():
        if spec.is_setup or spec.is_teardown:
            tasks = progress.tasks[task_id].values()
            p.enqueue(
                *(TaskInstance(run, task) for task in tasks if task.state == TaskState.QUEUED)
            )


def record_overruled_usage(p: Pass, slot: Slot, usage: Usage) -> None:
    """The attempt was closed when it was overruled, and its run may have ended since."""
    waited = slot.assignment.waited if slot.assignment else None
    p.flush()
    task_instances.save_usage(
        p.conn, slot.key[1:], slot.token, usage.after(waited.usage if waited else None)
    )


def _set_usage(attempt: AttemptRow, usage: Usage | None) -> None:
    if usage:
        attempt.peak_memory, attempt.cpu_seconds = usage.peak_memory, usage.cpu_seconds


def _close(p: Pass, attempt: AttemptRow, state: str, error: str | None) -> None:
    attempt.state, attempt.error = state, error
    attempt.ended_at = None if state == TaskState.WAITING else p.now
    p.changes.put(schema.attempts, as_row(attempt))
