"""Tasks that wait without a slot: for a time, for another run, or for a deferral trigger."""

from datetime import timedelta

from msgspec import structs

from dag_parser.spec.attempt import Wait, memo_of
from dag_parser.timetables.instants import LATEST, bounded
from scheduler.executors.protocol import ProcessKey
from scheduler.loop.state import Dag, State, TaskInstance
from scheduler.loop.tasks import wait_encryption
from scheduler.loop.tasks.callbacks import Callbacks
from scheduler.loop.tasks.queue import TaskQueue
from scheduler.loop.tasks.triggerers import Triggerers
from scheduler.loop.transaction import Transaction
from scheduler.rules.states import TaskState
from scheduler.store.containment import set_aside
from scheduler.store.runs.dag_runs import RunRow


class Waits:
    """Stores what each waiting task waits for, and arranges for the task to be woken."""

    def __init__(
        self, state: State, queue: TaskQueue, callbacks: Callbacks, triggerers: Triggerers
    ) -> None:
        self._state, self._queue = state, queue
        self._callbacks, self._triggerers = callbacks, triggerers
        self._by_awaited_run: dict[int, dict[ProcessKey, TaskInstance]] = {}

    def begin(self, tx: Transaction, ti: TaskInstance, wait: Wait) -> None:
        """Store the wait that the task's attempt has ended with, and watch for its end."""
        if (delay := memo_of(wait).delay) is not None:
            later = tx.now + timedelta(seconds=min(delay, (LATEST - tx.now).total_seconds()))
            wait = structs.replace(wait, until=min(later, wait.until or later))
        if wait.until:  # `datetime.max` is a way to write "never"
            wait = structs.replace(wait, until=bounded(wait.until))
        ti.task.wait, ti.task.due_at = wait_encryption.encrypted(tx, wait), wait.until
        if wait.until:
            self._state.timers.set(wait.until, ti)
        self.watch(tx, ti)

    def watch(self, tx: Transaction, ti: TaskInstance) -> None:
        """Watch for the run or the deferral trigger that a task waits for. This sets no timer."""
        state, wait = self._state, ti.wait
        assert wait
        if wait.run:
            dag, number = state.dags.get(state.present_id(wait.run[0])), wait.run[1]
            if dag and any(number in runs for runs in (dag.running, dag.waiting, dag.blocked)):
                self._by_awaited_run.setdefault(number, {})[ti.key] = ti
                if state.covers(ti.run.row):
                    self.add_to_scope(tx, dag, number)
            # A run that is set aside has not ended, and retrying it brings a rebuild.
            elif not (state.set_aside and set_aside.has_run(tx.conn, number)):
                self._queue.wake(ti, tx.now)
        if wait.trigger and state.covers(ti.run.row):
            self._triggerers.add(ti)

    def run_ended(self, tx: Transaction, run: RunRow) -> None:
        """Wake the tasks that wait for this run."""
        for ti in self._by_awaited_run.pop(run.id, {}).values():
            awaited = ti.wait.run if self._state.is_waiting(ti) and ti.wait else None
            if awaited and awaited[1] == run.id:
                self._queue.wake(ti, tx.now)

    def add_to_scope(self, tx: Transaction, dag: Dag, number: int) -> None:
        """If a command leads, have it execute this run too, since its own runs depend on it."""
        scope, queue = self._state.scope, self._queue
        if scope is None or number in scope.run_ids:
            return
        run = self._state.runs.get(number)
        was_covered = run and scope.covers(run.row)
        scope.run_ids.add(number)
        self._state.mark_dag_dirty(dag)
        if run and not was_covered:  # its tasks were passed over when it was loaded
            for ti in (TaskInstance(run, task) for task in run.progress):
                if ti.task.state == TaskState.QUEUED:
                    queue.put(ti)
                elif ti.task.state == TaskState.WAITING:
                    self.watch(tx, ti)
                jobs = self._callbacks.before_retry.get(ti.key, {}).values()
                queue.put(*(job for job in jobs if not queue.slots.of(job.key)))
