"""Begins attempts at tasks, records how each one ends, and abandons those no longer wanted."""

from functools import partial

from msgspec import structs

from dag_parser.spec.attempt import Result, Usage
from scheduler.loop import budget
from scheduler.loop.datasets import publishing
from scheduler.loop.passes import Pass
from scheduler.loop.state import TaskInstance
from scheduler.loop.tasks import wait_encryption
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.transaction import Transaction
from scheduler.rules.states import TASK_FINISHED, Outcome, TaskState
from scheduler.rules.tasks import nested_mapping, phases, teardowns
from scheduler.rules.tasks.progress import NOTHING_TO_MAP_OVER
from scheduler.rules.tasks.retries import after_attempt, earlier_tries
from scheduler.store.db import schema
from scheduler.store.db.write_buffer import as_row
from scheduler.store.runs import dag_runs
from scheduler.store.tasks import attempt_details, task_instances
from scheduler.store.tasks.task_instances import AttemptRow

# A producer with more consumers than this has only some of them warmed.
_WARMED_CONSUMERS = 4


def begin(tx: Transaction, slot: Slot, ti: TaskInstance, last_write: int) -> None:
    """Record that the slot's process runs the task, and give that process its assignment."""
    run, task, place = ti.run, ti.task, slot.place
    queued_at = task.queued_at
    run.progress.move(task, TaskState.RUNNING, tx.now)
    if task.wait is None:  # a new try, and not one that resumes
        kept_xcoms = task.failures and (ti.spec.is_setup or "retry" in ti.spec.callbacks)
        if kept_xcoms and not teardowns.any_due(run.progress, task):
            tx.delete_xcoms(run.row.id, [task])
        task.try_number += 1
        task.started_at, task.error, task.last_write = tx.now, None, last_write
    tx.save_tasks(run)
    assert place and task.started_at
    key = run.row.id, task.task_id, task.map_index, task.try_number
    at = place.host, place.process.pid, place.process.born
    slot.attempt = AttemptRow(*key, slot.token, task.state, *at, task.started_at)
    slot.attempt.worker, slot.attempt.supervisor = place.worker, place.supervisor
    slot.attempt.version_id = run.row.version_id
    slot.assignment, slot.timeout = wait_encryption.decrypted_assignment(tx, ti), ti.spec.timeout
    if wait := ti.wait:
        _set_usage(slot.attempt, wait.usage)
        slot.attempt.phases = phases.as_text(phases.resumed(wait, queued_at, tx.now))
    else:
        slot.attempt.queued_at = queued_at
    tx.changes.put(schema.attempts, as_row(slot.attempt))
    if ti.spec.max_memory is not None:
        slot.assignment = structs.replace(slot.assignment, max_memory=ti.spec.max_memory)
    if earlier := earlier_tries(ti.spec, task):
        first = task_instances.start_of_try(tx.conn, run.row.id, task, task.try_number - earlier)
        slot.assignment = structs.replace(slot.assignment, first_started_at=first)


def warm_successors(p: Pass, ti: TaskInstance) -> None:
    """Have a warm process ready for whatever the end of this attempt is likely to start."""
    run, dag = ti.run, p.state.dag_of(ti.run.row)
    more = run.progress.count(TaskState.PENDING) or p.queue.ready.waiting(dag.dag_id)
    schedule = dag.stored.schedule if dag.wake_at is None else None  # it is behind, or has ended
    if more or dag.lanes or dag.queued or (schedule and schedule.next_after(dag.cursor.settled)):
        p.to_warm[run.code.key] = run.code
    if ti.spec.outlets and not run.row.is_backfill and p.state.scope is None:
        readers = (d for uri in ti.spec.outlets for d in p.consumers.by_uri.get(uri, ()))
        warmed = [d for d in readers if not (d.paused_at or p.state.is_set_aside(d.dag_id))]
        for pin, version in p.current_code(p.state, warmed[:_WARMED_CONSUMERS]):
            p.to_warm[pin] = version.code


def record(p: Pass, ti: TaskInstance, attempt: AttemptRow, result: Result) -> None:
    """Conclude an attempt in a step. If that fails, so does the task, with no retry."""

    def fail(reason: str) -> None:
        conclude(p, ti, attempt, Result("failed", reason, retryable=False))

    p.step("recording its result", ti, partial(conclude, p, ti, attempt, result), fail)


def conclude(p: Pass, ti: TaskInstance, attempt: AttemptRow, result: Result) -> None:
    """Apply an attempt's result: the task ends, expands, waits, retries or is queued again."""
    run, task, row = ti.run, ti.task, ti.run.row
    earlier = wait.usage if (wait := ti.wait) else None
    usage = result.usage.after(earlier) if result.usage else earlier
    _set_usage(attempt, usage)
    if wait := result.wait:
        so_far = phases.of_try(attempt.phases, attempt.queued_at, attempt.started_at)
        wait = structs.replace(wait, usage=usage, phases=phases.paused(so_far, wait, p.now))
        attempt.queued_at, attempt.phases = None, phases.as_text(wait.phases)
    _close(p, attempt, result.state, result.error)
    if result.details:
        attempt_details.save(p.changes, attempt, result.details)
    p.state.mark_run_dirty(run)
    if result.state == "success" and run.progress.expands(task):
        if not run.progress.expand(task, result.items, p.now, budget.TASKS):
            run.progress.move(task, TaskState.SKIPPED, p.now)
            task.error = NOTHING_TO_MAP_OVER
        return
    if result.state == "success" and result.items:
        placeholders = nested_mapping.placeholders_like(run.progress, task)
        for other in placeholders:
            abandon(p, TaskInstance(run, other), f"expanded by task {task.task_id}")
        nested_mapping.expand_placeholders(run.progress, placeholders, result.items, p.now)
        return
    if result.state == "interrupted":
        reason = f"task {task.task_id}, try {task.try_number}: {result.error}"
        p.record_history(row.dag_id, "executor", Outcome.INTERRUPTED, reason, run_id=row.run_id)
        teardowns.keep_due(run.progress, [task])
    ended = ti.assignment(p.now) if ti.spec.callbacks else None
    state, task.failures, task.interruptions, delay = after_attempt(ti.spec, task, result)
    had_waited = task.wait is not None
    run.progress.move(task, state, p.now)
    task.error, task.wait = result.error, None
    _update_xcoms(p, ti, result, had_waited=had_waited)
    if state == TaskState.QUEUED:
        p.queue.put(ti)
    elif delay is not None:
        task.due_at = p.now + delay
        p.state.timers.set(task.due_at, ti)
    elif wait:
        p.waits.begin(p, ti, wait)
    elif state == TaskState.SUCCESS:
        publishing.task_succeeded(p, ti, result.events)
        if result.skips:
            run.progress.rule_out(task, result.skips)
    elif state == TaskState.FAILED and run.progress.graph.head.fail_fast:
        p.failing_fast.setdefault(run, ti)  # once the pass has recorded its other results
    p.callbacks.after_task(p, ti, ended, result)


def _update_xcoms(tx: Transaction, ti: TaskInstance, result: Result, *, had_waited: bool) -> None:
    """Save an attempt's XComs. Between tries, only a retry callback or a teardown needs them."""
    run, task, spec = ti.run.row.id, ti.task, ti.spec
    is_set_up_again = spec.is_setup and task.try_number > 1 and not had_waited
    if is_set_up_again and task.state in (TaskState.SUCCESS, TaskState.WAITING):
        tx.delete_xcoms(run, [task])  # a clear may have kept an earlier try's, for its teardown
    is_retrying = task.state == TaskState.RETRYING
    if spec.is_setup or (
        "retry" in spec.callbacks if is_retrying else task.state != TaskState.QUEUED
    ):
        tx.save_xcoms(run, task, result.xcoms)
    elif had_waited:  # a new try starts without the XComs of this one
        tx.delete_xcoms(run, [task])


def refuse(p: Pass, ti: TaskInstance, problem: str) -> None:
    """Fail a queued task that could never get a process."""
    ti.run.progress.move(ti.task, TaskState.FAILED, p.now)
    ti.task.error = problem
    p.callbacks.after_task(p, ti)
    p.state.mark_run_dirty(ti.run)
    if ti.run.progress.graph.head.fail_fast:
        fail_fast(p, ti)


def fail(p: Pass, ti: TaskInstance, reason: str) -> None:
    """Fail a task that has made a step of a pass fail, whatever state it is in."""
    run, task = ti.run, ti.task
    if task.state in TASK_FINISHED or not p.state.is_running(run):
        return
    teardowns.keep_due(run.progress, [task])
    abandon(p, ti, reason)
    run.progress.force(task, TaskState.FAILED, p.now)
    task.error = reason
    p.callbacks.after_task(p, ti)
    p.state.mark_run_dirty(run)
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
        abandon(p, TaskInstance(run, task), reason)
        run.progress.force(task, TaskState.FAILED if was_running else TaskState.SKIPPED, p.now)
        task.error, task.was_stopped = reason, True
        if was_running:
            p.callbacks.after_task(p, TaskInstance(run, task))


def abandon(p: Pass, ti: TaskInstance, reason: str) -> None:
    """Cancel the task's attempt, if it has one. Whatever its process reports later is ignored."""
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
    p.queue.release_slot(slot)


def conclude_abandoned(p: Pass, slot: Slot, result: Result) -> None:
    """Record the usage of an abandoned attempt whose process is gone, and queue what waited."""
    if result.usage:  # the attempt's row was closed then, and its run may have ended since
        waited = slot.assignment.waited if slot.assignment else None
        usage = result.usage.after(waited.usage if waited else None)
        p.flush()
        task_instances.save_usage(p.conn, slot.key[1:], slot.token, usage)
    if result.details and slot.attempt and dag_runs.load(p.conn, [slot.key.run]):  # or deleted
        attempt_details.save(p.changes, slot.attempt, result.details)
    if (run := p.state.runs.get(slot.key.run)) is None:
        return
    if own := run.progress.find(slot.key.name, slot.key.number):
        p.queue.put(ti := TaskInstance(run, own))
        if ti.spec.is_setup and slot.assignment and slot.assignment.try_number == own.try_number:
            p.save_xcoms(run.row.id, own, result.xcoms)  # they may name what its teardown removes
    if p.slots.is_ending_task_of(run.row.id):
        return
    for task_id, spec in run.progress.graph.tasks.items():
        if spec.is_setup or spec.is_teardown:
            tasks = run.progress.tasks[task_id].values()
            p.queue.put(*(TaskInstance(run, t) for t in tasks if t.state == TaskState.QUEUED))


def _set_usage(attempt: AttemptRow, usage: Usage | None) -> None:
    if usage:
        attempt.peak_memory, attempt.cpu_seconds = usage.peak_memory, usage.cpu_seconds


def _close(tx: Transaction, attempt: AttemptRow, state: str, error: str | None) -> None:
    attempt.state, attempt.error = state, error
    attempt.ended_at = None if state == TaskState.WAITING else tx.now
    tx.changes.put(schema.attempts, as_row(attempt))
