"""Attempts: giving slots to queued tasks, and recording how each one ends."""

from dag_parser.spec.attempt import Assignment, Result, RunInfo
from scheduler.loop import flow, lifecycle
from scheduler.loop.candidacy import HOST
from scheduler.loop.passes import Pass
from scheduler.loop.slots import Slot
from scheduler.loop.state import Work
from scheduler.rules.retries import sequel
from scheduler.rules.states import Outcome, TaskState
from scheduler.store import schema
from scheduler.store.changes import as_row
from scheduler.store.runs import AttemptRow

# A producer with more consumers than this has only some of them warmed.
WARMED_CONSUMERS = 4


def dispatch(p: Pass) -> None:
    """Reserve processes for queued tasks, and begin the attempts whose process is ready."""
    queue = p.state.queue
    while queue and p.slots.free > 0:
        work = queue.pop()
        # An earlier attempt that is still being ended queues the task again when it has gone.
        stale = work.task.state != TaskState.QUEUED or p.slots.of_task(work.key)
        if stale or not p.state.is_running(work.run):
            continue
        p.slots.reserve(work)
        queue.hold(work.run.row.dag_id, +1)
    for slot in p.slots:
        if slot.process and slot.work and not slot.attempt:
            _begin(p, slot, slot.work)


def _begin(p: Pass, slot: Slot, work: Work) -> None:
    run, task = work.run, work.task
    assert slot.process and run.row.started_at
    run.progress.move(task, TaskState.RUNNING, p.now)
    task.try_number += 1
    task.started_at = p.now
    p.save_tasks(run)
    pid, born = slot.process.pid, slot.process.born
    slot.attempt = AttemptRow(
        *work.key, task.try_number, slot.token, task.state, HOST, pid, born, p.now
    )
    p.changes.put(schema.attempts, as_row(slot.attempt))
    row = run.row
    info = RunInfo(row.dag_id, row.run_id, row.run_type, *row.dates, run.row.started_at, row.conf)
    slot.assignment = Assignment(info, task.task_id, task.map_index, task.try_number)
    p.to_start.append(slot)
    _look_ahead(p, work)


def _look_ahead(p: Pass, work: Work) -> None:
    """Have a process ready for whatever this attempt's end is likely to start."""
    run, dag = work.run, p.dag_of(work.run.row)
    catching_up = dag.stored.schedule and dag.wake_at is None
    more = run.progress.count(TaskState.PENDING) or p.state.queue.waiting(dag.dag_id)
    if more or catching_up or dag.lanes or dag.waiting:
        p.to_warm[run.code.key] = run.code
    if work.spec.outlets and run.row.backfill_id is None and p.state.scope is None:
        readers = (d for uri in work.spec.outlets for d in p.state.consumers.get(uri, ()))
        pins = [p.state.current_pin(d) for d in readers if not d.paused_at][:WARMED_CONSUMERS]
        for pin, pinned in p.library.pinned(p.conn, pins).items():
            p.to_warm[pin] = pinned.code


def ended(p: Pass, slot: Slot, result: Result) -> None:
    if slot.work and slot.attempt:
        conclude(p, slot.work, slot.attempt, result)
    else:
        p.revisit(p.state.dags[slot.dag_id])
        run = p.state.runs.get(slot.key[0])
        if run and (task := run.progress.find(*slot.key[1:])):
            lifecycle.enqueue(p, Work(run, task))
    vacate(p, slot)


def conclude(p: Pass, work: Work, attempt: AttemptRow, result: Result) -> None:
    run, task = work.run, work.task
    close(p, attempt, result.state, result.error)
    state, task.failures, task.interruptions, delay = sequel(work.spec, task, result)
    run.progress.move(task, state, p.now)
    p.touch(run)
    if result.state == "interrupted":
        reason = f"task {task.task_id}, try {task.try_number}: {result.error}"
        p.note(run.row.dag_id, "executor", Outcome.INTERRUPTED, reason, run_id=run.row.run_id)
    if delay is not None:
        task.due_at = p.now + delay
        p.state.timers.set(task.due_at, work)
    elif state == TaskState.QUEUED:
        lifecycle.enqueue(p, work)
    else:
        key = dict(zip(("run", "task_id", "map_index"), work.key, strict=True))
        for name, value in result.xcoms.items():
            p.changes.put(schema.xcoms, key | {"key": name, "value": value})
    if state == TaskState.SUCCESS:
        flow.succeed(p, work, result.events)


def close(p: Pass, attempt: AttemptRow, state: str, error: str | None) -> None:
    attempt.state, attempt.ended_at, attempt.error = state, p.now, error
    p.changes.put(schema.attempts, as_row(attempt))


def overrule(p: Pass, work: Work, reason: str) -> None:
    """End the task's live attempt, if it has one. Whatever that reports later is refused."""
    slot = p.slots.of_task(work.key)
    if slot is None or slot.work is None:
        return
    slot.work = None
    if slot.attempt:
        close(p, slot.attempt, TaskState.CANCELLED, reason)
        p.to_stop.append(slot)
    else:
        vacate(p, slot)


def vacate(p: Pass, slot: Slot) -> None:
    p.slots.vacate(slot)
    p.state.queue.hold(slot.dag_id, -1)
