"""Gives processes to the workloads that are queued, and routes each result to its duty."""

from collections.abc import Callable
from functools import partial

from msgspec import msgpack

from dag_parser.spec.attempt import Result
from dag_parser.spec.limits import MAX_RESULT_BYTES
from dag_parser.spec.task import DEFAULT_QUEUE
from scheduler.errors import UserError
from scheduler.executors.protocol import Placed, Unplaced, WorkersChanged
from scheduler.executors.supervisor.protocol import Ended
from scheduler.loop import budget
from scheduler.loop.passes import Pass
from scheduler.loop.runs import depends_on_past
from scheduler.loop.state import (
    CallbackJob,
    PollJob,
    State,
    TaskInstance,
    Triggerer,
    WatcherJob,
    Workload,
)
from scheduler.loop.tasks import attempts
from scheduler.loop.tasks.queue import Queued, TaskQueue, UnplacedReservations
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.transaction import Transaction
from scheduler.rules.containment import Owner
from scheduler.rules.states import TaskState
from scheduler.rules.tasks import concurrency
from scheduler.rules.tasks.concurrency import Claim

MAX_ASSIGNMENT_BYTES = MAX_RESULT_BYTES - 2**20  # with its log's path, it has to fit one message


def dispatch(p: Pass) -> None:
    """Reserve processes for what is queued, and begin whatever has its process."""

    def turn_down(workload: Queued, reason: str) -> None:
        _fail(p, workload, reason)
        p.queue.drop(workload)

    ready, unplaced = p.queue.ready, UnplacedReservations(p.queue, p.now)
    if p.queue.needs_another_pass:
        unplaced.wake_takers_on_workers()
    for _ in p.budget.in_time(range(budget.QUEUED_TASKS)):
        taker = unplaced.free_a_slot() if ready and p.slots.free == 0 else None
        if not (ready and p.slots.free > 0):
            break
        first = ready.pop(taker)
        admit = partial(_admit, p, first, unplaced)
        p.step("giving it a slot", first, admit, partial(turn_down, first))
    has_waiters = bool(ready) or p.queue.capacity.has_waiters
    p.queue.needs_another_pass = has_waiters and unplaced.may_yield_later
    p.triggerers.reserve(p)
    p.triggers.polled.reserve(p)
    p.triggers.watchers.reconcile(p)
    for placed in p.slots.executor.placements():
        handle_report(p, placed)
    for slot in p.slots:
        if slot.place and slot.workload and not slot.assignment:
            _step(p, "starting it", slot.workload, partial(_begin, p, slot), slot)


def _step(
    p: Pass, doing: str, workload: Workload, do: Callable[[], None], slot: Slot | None = None
) -> None:
    """Take a step. If it fails, so does a task or a callback, and a trigger is set aside."""
    if isinstance(workload, PollJob | WatcherJob):
        p.step(doing, workload.trigger, do)
    else:
        p.step(doing, workload, do, partial(_fail, p, workload, slot=slot))


def _fail(p: Pass, workload: Queued | Triggerer, reason: str, slot: Slot | None = None) -> None:
    if slot:
        p.queue.release_slot(slot)
    match workload:
        case TaskInstance():
            attempts.fail(p, workload, reason)
            if failed := p.failing_fast.pop(workload.run, None):  # this pass advances no more runs
                attempts.fail_fast(p, failed)
        case CallbackJob():
            p.callbacks.conclude(p, workload, Result("failed", reason))
        case Triggerer():
            p.triggerers.fail(p, workload, reason)


def _admit(p: Pass, workload: Queued, unplaced: UnplacedReservations) -> None:
    if isinstance(workload, TaskInstance):
        claims, route = _claims(p, workload), workload.spec.queue
    else:  # a callback goes to the Celery queue of the task that it concerns
        spec = p.version(workload.code.key).graph.tasks.get(workload.assignment.task_id)
        claims, route = [], spec.queue if spec else None
    p.queue.admit(workload, claims, route or DEFAULT_QUEUE, unplaced)


def _claims(p: Pass, ti: TaskInstance) -> list[Claim] | None:
    """Return what the task needs besides a slot, or None if it is not to start after all."""
    run, task = ti.run, ti.task
    # An earlier attempt that is still being stopped queues the task again when it has gone.
    if task.state != TaskState.QUEUED or p.slots.of(ti.key) or not p.state.is_running(run):
        return None
    if (ti.spec.is_setup or ti.spec.is_teardown) and p.slots.is_ending_task_of(run.row.id):
        return None
    if _send_back_unless_ready(p, p.state, ti):
        return None
    if problem := concurrency.pool_problem(ti.spec, p.queue.pools):
        attempts.refuse(p, ti, problem)
        return None
    return ti.claims(p.queue.pools)


def _send_back_unless_ready(tx: Transaction, state: State, ti: TaskInstance) -> bool:
    """Make a task pending if the conditions that queued it no longer hold. Return if it was."""
    run, task = ti.run, ti.task
    if run.row.remainder and not ti.spec.is_teardown:  # a later pass ends it
        return True
    if run.progress.is_ready(task) and not (
        run.progress.waits_for_past(task)
        and depends_on_past.blocked_task_ids(tx, state, run, [task])
    ):
        return False
    run.progress.send_back(task, tx.now)
    state.mark_run_dirty(run)
    return True


def _begin(p: Pass, slot: Slot) -> None:
    match workload := slot.workload:
        case TaskInstance() if _send_back_unless_ready(p, p.state, workload):
            p.queue.release_slot(slot)
            return
        case TaskInstance() if problem := p.access.check_task(p, workload):
            attempts.refuse(p, workload, problem)
            p.queue.release_slot(slot)
            return
        case TaskInstance():
            attempts.begin(p, slot, workload, p.state.last_write)
            attempts.warm_successors(p, workload)
        case CallbackJob():
            p.callbacks.begin(p, slot, workload)
        case Triggerer():
            p.triggerers.begin(p, slot, workload)
        case PollJob():
            p.triggers.polled.begin(p, slot, workload)
        case WatcherJob():
            p.triggers.watchers.begin(p, slot, workload)
    # The assignment is sent after the commit, when a failure would have no owner.
    if (size := len(msgpack.encode(slot.assignment))) > MAX_ASSIGNMENT_BYTES:
        raise UserError(
            f"its conf, its mapped value and what it kept while it waited have {size:,} bytes, "
            f"and the limit is {MAX_ASSIGNMENT_BYTES // 2**20} MiB"
        )
    p.to_start.append(slot)


def handle_report(p: Pass, report: Placed | Unplaced | Ended | WorkersChanged) -> None:
    """Act on what the executor reports about a process or about the workers."""
    if isinstance(report, WorkersChanged):
        p.queue.put(*p.queue.capacity.wake(report.claim.resource))
    elif (slot := p.slots.get(report.token)) is None:
        return
    elif isinstance(report, Placed):
        slot.place = report.place
        if isinstance(slot.workload, Queued):
            p.queue.unplaced_since.pop(slot.workload.code.location, None)
    elif isinstance(report, Ended):
        _ended(p, slot, report.result)
    else:
        p.queue.take_back(slot)


def _ended(p: Pass, slot: Slot, result: Result) -> None:
    p.queue.release_slot(slot)
    p.triggers.watchers.dirty |= slot.key.kind == "watcher"
    doing = "recording its result"
    match workload := slot.workload:
        case TaskInstance():
            assert slot.attempt
            attempts.record(p, workload, slot.attempt, result)
        case CallbackJob():
            _step(p, doing, workload, partial(p.callbacks.conclude, p, workload, result))
        case Triggerer():
            _step(p, doing, workload, partial(p.triggerers.conclude, p, workload, result))
        case PollJob():
            _step(p, doing, workload, partial(p.triggers.polled.conclude, p, workload, result))
        case WatcherJob():
            _step(p, doing, workload, partial(p.triggers.watchers.conclude, p, workload, result))
        case None:
            if dag := p.state.dags.get(slot.dag_id):
                p.state.mark_dag_dirty(dag)
            if slot.key.kind == "task":
                conclude = partial(attempts.conclude_abandoned, p, slot)
                owner = Owner("report", slot.dag_id, detail=slot.token)
                bare = Result(result.state)  # the result no longer counts, so it can be dropped
                p.step(doing, owner, partial(conclude, result), lambda _: conclude(bare))


def drain(queue: TaskQueue, to_stop: list[Slot]) -> None:
    """Give up all reservations, and stop triggerers, polls and watchers, whose state is stored."""
    for slot in queue.slots:
        if not slot.assignment:
            queue.release_slot(slot)
        elif slot.is_slotless and slot.workload:
            slot.workload = None
            to_stop.append(slot)
