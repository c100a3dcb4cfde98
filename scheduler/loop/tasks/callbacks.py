"""Callbacks: jobs that are stored with their cause, and run in task processes."""

import logging
import os

import msgspec
from msgspec import structs

from dag_parser.spec.attempt import Assignment, Callback, Result, RunInfo
from dag_parser.spec.task import CallbackType
from scheduler.executors.supervisor.protocol import PinnedCode
from scheduler.loop.passes import Pass
from scheduler.loop.state import CallbackJob, Dag, ProcessKey, Run, TaskInstance
from scheduler.loop.tasks.slots import Slot
from scheduler.rules.states import TASK_FAILED, Outcome, RunState, TaskState
from scheduler.rules.tasks.retries import MAX_INTERRUPTIONS
from scheduler.store.db import schema
from scheduler.store.db.write_buffer import as_row
from scheduler.store.runs.callbacks import CallbackRow
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

log = logging.getLogger("dagbeat")

TIMEOUT_SECONDS = 300
DEADLINES = "deadlines"  # in place of a run's id

_MOMENTS: dict[str, CallbackType] = {
    TaskState.SUCCESS: "success",
    TaskState.FAILED: "failure",
    TaskState.RETRYING: "retry",
    TaskState.SKIPPED: "skipped",
}


def after_task(
    p: Pass, ti: TaskInstance, attempt: Assignment | None = None, result: Result | None = None
) -> None:
    """The task has just come to its state by its own doing, or has been made to fail in a try.

    `attempt` and `result` are those of the attempt that ended so, if one did.
    """
    moment = _MOMENTS.get(ti.task.state)
    if moment and moment in ti.spec.callbacks:
        callback = Callback(moment, False, ti.task.error, p.now)
        if result:
            callback = structs.replace(callback, raised=result.raised, assigned=result.assigned)
        _owe(p, ti.run, attempt or ti.assignment(p.now), callback)


def after_run(p: Pass, run: Run) -> None:
    moment = _MOMENTS.get(run.row.state)
    if not moment or moment not in run.progress.graph.head.callbacks:
        return
    # As in Airflow, the DAG's callback sees a task: the one that failed, or else the last.
    tasks = [task for task in run.progress if task.state in TASK_FAILED]
    tasks = tasks if run.row.state == RunState.FAILED and tasks else list(run.progress)[-1:]
    task = min(tasks, key=lambda task: task.state != TaskState.FAILED, default=None)
    about = TaskInstance(run, task).assignment(p.now) if task else Assignment(run.info(p.now), "")
    error = run.row.error or (task.error if task and run.row.state == RunState.FAILED else None)
    _owe(p, run, about, Callback(moment, True, error, p.now))


def after_sla_miss(p: Pass, run: Run, ti: TaskInstance | None, message: str) -> None:
    about = ti.assignment(p.now) if ti else Assignment(run.info(p.now), "")
    if ti and "sla_miss" in ti.spec.callbacks:
        _owe(p, run, about, Callback("sla_miss", False, message))
    if "sla_miss" in run.progress.graph.head.callbacks:
        _owe(p, run, about, Callback("sla_miss", True, message))


def after_deadline(p: Pass, dag: Dag, name: str, message: str) -> None:
    pin = p.state.current_pin(dag)
    about = Assignment(RunInfo(dag.dag_id, DEADLINES, "", p.now, p.now, p.now, p.now), "")
    callback = Callback("sla_miss", True, message, deadline=name)
    _store(p, None, p.code_cache.pinned(p.conn, [pin])[pin].code, about, callback)


def _owe(p: Pass, run: Run, about: Assignment, callback: Callback) -> None:
    _store(p, run.row, run.code, about, callback)


def _store(
    p: Pass, run: RunRow | None, code: PinnedCode, about: Assignment, callback: Callback
) -> None:
    assignment = msgspec.json.encode(structs.replace(about, callback=callback)).decode()
    row = CallbackRow(os.urandom(12).hex(), run.id if run else 0, assignment, p.now)
    p.changes.put(schema.jobs, as_row(row))
    job = CallbackJob(row, run, code)
    hold_retry(p, job)
    p.enqueue(job)


def hold_retry(p: Pass, job: CallbackJob) -> None:
    """If the job is a retry callback, keep its task from trying again until it has ended."""
    if key := _retrying_task(job):
        p.state.retry_callbacks.setdefault(key, {})[job.row.id] = job


def _release_retry(p: Pass, job: CallbackJob) -> None:
    if (key := _retrying_task(job)) is None:
        return
    holding = p.state.retry_callbacks.get(key, {})
    holding.pop(job.row.id, None)
    if not holding:
        p.state.retry_callbacks.pop(key, None)
    run = p.state.runs.get(key.run)
    if run and (task := run.progress.find(key.name, key.number)) and task.due_at:
        p.state.timers.set(task.due_at, TaskInstance(run, task))


def _retrying_task(job: CallbackJob) -> ProcessKey | None:
    about = job.assignment
    is_retry = about.callback and about.callback.moment == "retry"
    return ProcessKey("task", job.row.run, about.task_id, about.map_index) if is_retry else None


def _save_xcoms(p: Pass, job: CallbackJob, xcoms: dict[str, str]) -> None:
    """They belong to the try that the callback concerns, so they are dropped after a clear."""
    about, number = job.assignment, job.row.run
    name = about.task_id, about.map_index
    if run := p.state.runs.get(number):
        task = run.progress.find(*name)
    else:
        p.flush()
        stored = task_instances.load_tasks(p.conn, [number])[number]
        task = next((each for each in stored if (each.task_id, each.map_index) == name), None)
    if task and (task.try_number, task.started_at) == (about.try_number, about.started_at):
        key = {"run": number, "task_id": task.task_id, "map_index": task.map_index}
        for xcom, value in xcoms.items():
            p.changes.put(schema.xcoms, key | {"key": xcom, "value": value})


def begin(p: Pass, slot: Slot, job: CallbackJob) -> None:
    row, place = job.row, slot.place
    assert place
    row.tries += 1
    row.host, row.worker, row.supervisor = place.host, place.worker, place.supervisor
    row.pid, row.born, row.token = place.process.pid, place.process.born, slot.token
    p.changes.put(schema.jobs, as_row(row))
    slot.assignment = structs.replace(job.assignment, now=p.now)
    slot.timeout = TIMEOUT_SECONDS


def conclude(p: Pass, job: CallbackJob, result: Result) -> None:
    if result.state == "interrupted" and job.row.tries <= MAX_INTERRUPTIONS:
        p.enqueue(job)
        return
    p.changes.delete(schema.jobs, id=job.row.id)
    if result.xcoms:
        _save_xcoms(p, job, result.xcoms)
    _release_retry(p, job)
    if result.state != "success":
        dag_id, run_id = job.code.dag_id, job.run.run_id if job.run else DEADLINES
        log.warning("%s %s: a callback failed: %s", dag_id, run_id, result.error)
        if job.run:
            p.audit(job.run.id, None, "callback failed", note=result.error)
        else:
            p.record_history(
                dag_id, "deadline", Outcome.LATE, f"telling of it failed: {result.error}"
            )


def fail(p: Pass, job: CallbackJob, reason: str) -> None:
    """Give up a callback that has made a step of a pass fail."""
    conclude(p, job, Result("failed", reason))
