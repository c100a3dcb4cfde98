"""Runs users' callbacks. Each is stored with its cause, and then runs in a task process."""

import logging
import os

import msgspec
from msgspec import structs

from dag_parser.spec.attempt import Assignment, Callback, Result, RunInfo
from dag_parser.spec.task import CallbackType
from scheduler.executors.protocol import ProcessKey
from scheduler.executors.supervisor.protocol import PinnedCode
from scheduler.loop.state import CallbackJob, Dag, Run, State, TaskInstance
from scheduler.loop.tasks import wait_encryption
from scheduler.loop.tasks.queue import TaskQueue
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.transaction import Transaction
from scheduler.rules.states import TASK_FAILED, Outcome, RunState, TaskState
from scheduler.rules.tasks.retries import MAX_INTERRUPTIONS
from scheduler.store.db import schema
from scheduler.store.db.write_buffer import as_row
from scheduler.store.runs.callbacks import CallbackRow
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

log = logging.getLogger("dagbeat")

_TIMEOUT_SECONDS = 300
_DEADLINES = "deadlines"  # stands for the run id of a callback that has no run

_TYPE_BY_STATE: dict[str, CallbackType] = {
    TaskState.SUCCESS: "success",
    TaskState.FAILED: "failure",
    TaskState.RETRYING: "retry",
    TaskState.SKIPPED: "skipped",
}


class Callbacks:
    """Stores and queues the callbacks that become due, and records how each one ends."""

    def __init__(self, state: State, queue: TaskQueue) -> None:
        self._state, self._queue = state, queue
        # The retry callbacks that must end before a task's next try, by task and then by id.
        self.before_retry: dict[ProcessKey, dict[str, CallbackJob]] = {}

    def after_task(
        self,
        tx: Transaction,
        ti: TaskInstance,
        attempt: Assignment | None = None,
        result: Result | None = None,
    ) -> None:
        """Queue the callback for the state that a task has reached, or been failed into mid-try.

        `attempt` and `result` are those of the attempt that led to this state, if one did.
        """
        kind = _TYPE_BY_STATE.get(ti.task.state)
        if kind and kind in ti.spec.callbacks:
            callback = Callback(kind, False, ti.task.error, tx.now)
            if result:
                callback = structs.replace(callback, raised=result.raised, assigned=result.assigned)
            self._add(tx, ti.run.row, ti.code, attempt or ti.assignment(tx.now), callback)

    def after_run(self, tx: Transaction, run: Run) -> None:
        """Queue the DAG's success or failure callback for a run that has ended."""
        kind, has_failed = _TYPE_BY_STATE.get(run.row.state), run.row.state == RunState.FAILED
        if not kind or kind not in run.progress.graph.head.callbacks:
            return
        # As in Airflow, the DAG's callback sees a task: the one that failed, or else the last.
        tasks = [task for task in run.progress if task.state in TASK_FAILED]
        tasks = tasks if has_failed and tasks else list(run.progress)[-1:]
        task = min(tasks, key=lambda task: task.state != TaskState.FAILED, default=None)
        about = _context(tx, run, TaskInstance(run, task) if task else None)
        error = run.row.error or (task.error if task and has_failed else None)
        self._add(tx, run.row, run.code, about, Callback(kind, True, error, tx.now))

    def after_sla_miss(self, tx: Transaction, run: Run, ti: TaskInstance | None, text: str) -> None:
        """Queue the SLA callbacks of the late task, if there is one, and of the DAG."""
        about = _context(tx, run, ti)
        if ti and "sla_miss" in ti.spec.callbacks:
            self._add(tx, run.row, run.code, about, Callback("sla_miss", False, text))
        if "sla_miss" in run.progress.graph.head.callbacks:
            self._add(tx, run.row, run.code, about, Callback("sla_miss", True, text))

    def after_deadline(self, tx: Transaction, dag: Dag, name: str, text: str) -> None:
        """Queue the callback of a deadline that the DAG has missed."""
        about = Assignment(RunInfo(dag.dag_id, _DEADLINES, "", tx.now, tx.now, tx.now, tx.now), "")
        code = tx.version(self._state.current_pin(dag)).code
        self._add(tx, None, code, about, Callback("sla_miss", True, text, deadline=name))

    def _add(
        self, tx: Transaction, run: RunRow | None, code: PinnedCode, about: Assignment, cb: Callback
    ) -> None:
        assignment = msgspec.json.encode(structs.replace(about, callback=cb)).decode()
        assignment = wait_encryption.without_tokens(assignment)
        row = CallbackRow(os.urandom(12).hex(), run.id if run else 0, assignment, tx.now)
        tx.changes.put(schema.jobs, as_row(row))
        self.block_retry(job := CallbackJob(row, run, code))
        self._queue.put(job)

    def block_retry(self, job: CallbackJob) -> None:
        """If the job is a retry callback, keep its task from trying again until it has ended."""
        if key := _retrying_task(job):
            self.before_retry.setdefault(key, {})[job.row.id] = job

    def begin(self, tx: Transaction, slot: Slot, job: CallbackJob) -> None:
        """Record which process runs the callback, and give that its assignment."""
        row, place = job.row, slot.place
        assert place
        row.tries += 1
        row.host, row.worker, row.supervisor = place.host, place.worker, place.supervisor
        row.pid, row.born, row.token = place.process.pid, place.process.born, slot.token
        tx.changes.put(schema.jobs, as_row(row))
        slot.assignment = structs.replace(job.assignment, now=tx.now)
        slot.timeout = _TIMEOUT_SECONDS

    def conclude(self, tx: Transaction, job: CallbackJob, result: Result) -> None:
        """Record the end of a callback, or queue it again if it was interrupted."""
        if result.state == "interrupted" and job.row.tries <= MAX_INTERRUPTIONS:
            self._queue.put(job)
            return
        tx.changes.delete(schema.jobs, id=job.row.id)
        if result.xcoms:
            self._keep_xcoms(tx, job, result.xcoms)
        self._unblock_retry(job)
        if result.state != "success":
            dag_id, run_id = job.code.dag_id, job.run.run_id if job.run else _DEADLINES
            log.warning("%s %s: a callback failed: %s", dag_id, run_id, result.error)
            if job.run:
                tx.audit(job.run.id, None, "callback failed", note=result.error)
            else:
                reason = f"telling of it failed: {result.error}"
                tx.record_history(dag_id, "deadline", Outcome.LATE, reason)

    def _unblock_retry(self, job: CallbackJob) -> None:
        if (key := _retrying_task(job)) is None:
            return
        blocking = self.before_retry.get(key, {})
        blocking.pop(job.row.id, None)
        if not blocking:
            self.before_retry.pop(key, None)
        run = self._state.runs.get(key.run)
        if run and (task := run.progress.find(key.name, key.number)) and task.due_at:
            self._state.timers.set(task.due_at, TaskInstance(run, task))

    def _keep_xcoms(self, tx: Transaction, job: CallbackJob, xcoms: dict[str, str]) -> None:
        """Save what a callback has pushed, unless the try that it concerns has been cleared."""
        about, number = job.assignment, job.row.run
        name = about.task_id, about.map_index
        if run := self._state.runs.get(number):
            task = run.progress.find(*name)
        else:
            tx.flush()
            stored = task_instances.load_tasks(tx.conn, [number])[number]
            task = next((each for each in stored if (each.task_id, each.map_index) == name), None)
        if task and (task.try_number, task.started_at) == (about.try_number, about.started_at):
            tx.save_xcoms(number, task, xcoms)


def _context(tx: Transaction, run: Run, ti: TaskInstance | None) -> Assignment:
    return ti.assignment(tx.now) if ti else Assignment(run.info(tx.now), "")


def _retrying_task(job: CallbackJob) -> ProcessKey | None:
    about = job.assignment
    is_retry = about.callback and about.callback.moment == "retry"
    return ProcessKey("task", job.row.run, about.task_id, about.map_index) if is_retry else None
