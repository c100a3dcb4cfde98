"""Giving slots to what is queued, and taking them back."""

import logging
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial

from msgspec import msgpack

from dag_parser.spec.attempt import Result
from dag_parser.spec.limits import MAX_RESULT_BYTES
from dag_parser.spec.task import DEFAULT_QUEUE
from scheduler.errors import UserError
from scheduler.executors.protocol import Placed, Unplaced, WorkersChanged
from scheduler.executors.supervisor.protocol import Ended
from scheduler.loop import access, budget
from scheduler.loop.passes import Pass
from scheduler.loop.runs import depends_on_past
from scheduler.loop.state import CallbackJob, PollJob, TaskInstance, Triggerer, WatcherJob, Workload
from scheduler.loop.tasks import attempts, callbacks, waits
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.triggers import asset_watchers, polled
from scheduler.rules.containment import Owner
from scheduler.rules.states import TaskState
from scheduler.rules.tasks import concurrency
from scheduler.rules.tasks.concurrency import Claim

log = logging.getLogger("dagbeat")

MAX_ASSIGNMENT_BYTES = MAX_RESULT_BYTES - 2**20  # with its log's path, it has to fit one message


# Taking slots back from reservations that still wait for a process, for other DAGs.
#
# They wait while their DAG's file is imported, which is for 30 seconds if that hangs.


class UnplacedReservations:
    """Those that earlier passes have made."""

    def __init__(self, p: Pass) -> None:
        self._p = p
        self._earlier = iter(p.slots)

    @cached_property
    def _by_holder(self) -> dict[tuple[str, str | None], list[Slot]]:
        """By DAG and workers' queue, oldest first."""
        found = defaultdict(list)
        for slot in self._earlier:
            if not slot.place and isinstance(slot.workload, TaskInstance | CallbackJob):
                found[slot.dag_id, slot.queue].append(slot)
        return found

    def yielding_to(self, dag_id: str, queue: str | None = None) -> Slot | None:
        """Only one whose DAG would still hold as many slots, so that two never swap for ever."""
        held = self._p.state.queue.held
        for (holder, on), slots in self._by_holder.items():
            if slots and on == queue and held[holder] >= held[dag_id] + 2:
                return slots[-1]
        return None

    def give_up(self, slot: Slot) -> None:
        self._by_holder[slot.dag_id, slot.queue].remove(slot)
        self._p.release_slot(slot)
        assert isinstance(slot.workload, TaskInstance | CallbackJob)
        self._p.enqueue(slot.workload)


def dispatch(p: Pass) -> None:
    """Reserve processes for what is queued, and begin whatever has its process."""
    queue, executor = p.state.queue, p.slots.executor
    unplaced = UnplacedReservations(p)
    for _ in p.budget.in_time(range(budget.QUEUED_TASKS)):
        if queue and p.slots.free == 0 and (given_up := unplaced.yielding_to(queue.next_dag())):
            unplaced.give_up(given_up)
        if not (queue and p.slots.free > 0):
            break
        workload = queue.pop()
        p.step("giving it a slot", workload, partial(_admit, p, workload, unplaced), _turn_down)
    waits.reserve_hosts(p)
    polled.reserve(p)
    asset_watchers.reconcile(p)
    for placed in executor.placements():
        handle_report(p, placed)
    for slot in p.slots:
        if slot.place and slot.workload and not slot.assignment:
            _step(p, "starting it", slot.workload, partial(_begin, p, slot), slot)


def _step(
    p: Pass, doing: str, workload: Workload, do: Callable[[], None], slot: Slot | None = None
) -> None:
    """If it fails, so does a task or a callback, and a trigger is set aside."""

    def fail(p: Pass, subject: TaskInstance | CallbackJob | Triggerer, reason: str) -> None:
        if slot:
            p.release_slot(slot)
        _fail(p, subject, reason)

    if isinstance(workload, PollJob | WatcherJob):
        p.step(doing, workload.trigger, do)
    else:
        p.step(doing, workload, do, fail)


def _fail(p: Pass, workload: TaskInstance | CallbackJob | Triggerer, reason: str) -> None:
    match workload:
        case TaskInstance():
            attempts.fail(p, workload, reason)
        case CallbackJob():
            callbacks.fail(p, workload, reason)
        case Triggerer():
            waits.fail_host(p, workload, reason)


def _admit(p: Pass, workload: TaskInstance | CallbackJob, unplaced: UnplacedReservations) -> None:
    claims = _claims(p, workload) if isinstance(workload, TaskInstance) else []
    route = _queue_of(p, workload)
    place = p.slots.executor.claim_on(route)
    # With a reservation that yields to it, it need not line up for its place on the workers.
    yielding = unplaced.yielding_to(workload.code.dag_id, route) if place else None
    if place and claims is not None and not yielding:
        claims.append(place)
    admitted, woken = p.state.capacity.admit(workload, workload.rank, claims, p.slots.free)
    p.enqueue(*woken)
    if admitted:
        if yielding and place and claims is not None:
            if p.state.capacity.exceeds(place):
                unplaced.give_up(yielding)
            p.state.capacity.take([place])
            claims.append(place)
        p.slots.reserve(workload, claims or (), route if place else None)
        if not place:
            _remark_on(p, route)
        p.state.queue.hold(workload.code.dag_id, +1)


def _turn_down(p: Pass, workload: TaskInstance | CallbackJob, reason: str) -> None:
    _fail(p, workload, reason)
    p.enqueue(*p.state.capacity.admit(workload, workload.rank, None, p.slots.free)[1])


def _begin(p: Pass, slot: Slot) -> None:
    match slot.workload:
        case TaskInstance() if _send_back_unless_ready(p, slot.workload):
            p.release_slot(slot)
            return
        case TaskInstance() if problem := access.bar_to(p, slot.workload):
            attempts.refuse(p, slot.workload, problem)
            p.release_slot(slot)
            return
        case TaskInstance():
            attempts.begin(p, slot, slot.workload)
        case CallbackJob():
            callbacks.begin(p, slot, slot.workload)
        case Triggerer():
            waits.begin_host(p, slot, slot.workload)
        case PollJob():
            polled.begin(p, slot, slot.workload)
        case WatcherJob():
            asset_watchers.begin(p, slot, slot.workload)
    _check_can_be_sent(slot)
    p.to_start.append(slot)


def _check_can_be_sent(slot: Slot) -> None:
    """It is sent after the commit, when a failure would have no owner."""
    if (size := len(msgpack.encode(slot.assignment))) > MAX_ASSIGNMENT_BYTES:
        raise UserError(
            f"its conf, its mapped value and what it kept while it waited have {size:,} bytes, "
            f"and the limit is {MAX_ASSIGNMENT_BYTES // 2**20} MiB"
        )


def _queue_of(p: Pass, workload: TaskInstance | CallbackJob) -> str:
    """A callback goes where the task that it concerns went."""
    if isinstance(workload, TaskInstance):
        return workload.spec.queue or DEFAULT_QUEUE
    graph = p.code_cache.pinned(p.conn, [workload.code.key])[workload.code.key].graph
    spec = graph.tasks.get(workload.assignment.task_id)
    return (spec and spec.queue) or DEFAULT_QUEUE


def _send_back_unless_ready(p: Pass, ti: TaskInstance) -> bool:
    """The conditions that queued a task must still hold. Says whether it was sent back."""
    if ti.run.row.remainder and not ti.spec.is_teardown:  # a later pass ends it
        return True
    if ti.run.progress.is_ready(ti.task) and not depends_on_past.is_blocked(p, ti):
        return False
    ti.run.progress.send_back(ti.task, p.now)
    p.mark_run_dirty(ti.run)
    return True


def _remark_on(p: Pass, queue: str) -> None:
    if queue != DEFAULT_QUEUE and queue not in p.slots.ignored_queues:
        p.slots.ignored_queues.add(queue)
        log.info("Tasks of the queue %r run here: only the executor 'celery' has workers.", queue)


def _claims(p: Pass, ti: TaskInstance) -> list[Claim] | None:
    """What the task needs besides a slot; None if it is not to start after all."""
    run, task = ti.run, ti.task
    # An earlier attempt that is still being ended queues the task again when it has gone.
    if task.state != TaskState.QUEUED or p.slots.of(ti.key) or not p.state.is_running(run):
        return None
    if (ti.spec.is_setup or ti.spec.is_teardown) and p.slots.is_ending_task_of(run.row.id):
        return None
    if _send_back_unless_ready(p, ti):
        return None
    if problem := concurrency.pool_problem(ti.spec, p.state.pools):
        attempts.refuse(p, ti, problem)
        return None
    return ti.claims(p.state.pools)


def handle_report(p: Pass, report: Placed | Unplaced | Ended | WorkersChanged) -> None:
    """Follow up what the executor reports of a process."""
    if isinstance(report, WorkersChanged):
        p.enqueue(*p.state.capacity.wake(report.claim.resource))
    elif (slot := p.slots.get(report.token)) is None:
        return
    elif isinstance(report, Placed):
        slot.place = report.place
    elif isinstance(report, Ended):
        ended(p, slot, report.result)
    else:
        p.release_slot(slot)
        assert isinstance(slot.workload, TaskInstance | CallbackJob)
        p.enqueue(slot.workload)


def ended(p: Pass, slot: Slot, result: Result) -> None:
    p.release_slot(slot)
    p.state.dirty_watchers |= slot.key.kind == "watcher"
    doing = "recording its result"
    match workload := slot.workload:
        case TaskInstance():
            assert slot.attempt
            attempts.record(p, workload, slot.attempt, result)
        case CallbackJob():
            _step(p, doing, workload, partial(callbacks.conclude, p, workload, result))
        case Triggerer():
            _step(p, doing, workload, partial(waits.host_ended, p, workload, result))
        case PollJob():
            _step(p, doing, workload, partial(polled.conclude, p, workload.trigger, result))
        case WatcherJob():
            _step(p, doing, workload, partial(asset_watchers.conclude, p, workload, result))
        case None:
            if dag := p.state.dags.get(slot.dag_id):
                p.mark_dag_dirty(dag)
            if slot.key.kind == "task":
                conclude = partial(_conclude_overruled, p, slot)
                owner = Owner("report", slot.dag_id, detail=slot.token)
                bare = Result(result.state)  # the result no longer counts, so it can be dropped
                p.step(doing, owner, partial(conclude, result), lambda *_: conclude(bare))


def _conclude_overruled(p: Pass, slot: Slot, result: Result) -> None:
    if result.usage:
        attempts.record_overruled_usage(p, slot, result.usage)
    if run := p.state.runs.get(slot.key.run):
        attempts.conclude_overruled(p, run, slot, result)


def drain(p: Pass) -> None:
    """Start nothing more. Waiting tasks are stored, so their triggers can simply be stopped."""
    for slot in p.slots:
        if not slot.assignment:
            p.release_slot(slot)
        elif slot.is_slotless and slot.workload:
            slot.workload = None
            p.to_stop.append(slot)
