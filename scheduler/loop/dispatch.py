"""Giving slots to what is queued, and taking them back."""

import logging
from collections.abc import Callable
from functools import partial

from msgspec import msgpack

from dag_parser.spec.attempt import Result
from dag_parser.spec.limits import MAX_RESULT_BYTES
from dag_parser.spec.task import DEFAULT_QUEUE
from scheduler.errors import Refusal
from scheduler.execution.protocol import Ended
from scheduler.executors.protocol import Placed, Resized, Unplaced
from scheduler.loop import access, asset_watchers, attempts, budget, callbacks, past, polls, waits
from scheduler.loop.passes import Pass
from scheduler.loop.slots import Slot
from scheduler.loop.state import Duty, Host, Job, Look, Watcher, Work
from scheduler.loop.unplaced import UnplacedReservations
from scheduler.rules import capacity
from scheduler.rules.capacity import Claim
from scheduler.rules.owners import Owner
from scheduler.rules.states import TaskState

log = logging.getLogger("dagbeat")

MAX_ASSIGNMENT_BYTES = MAX_RESULT_BYTES - 2**20  # with its log's path, it has to fit one message


def dispatch(p: Pass) -> None:
    """Reserve processes for what is queued, and begin whatever has its process."""
    queue, executor = p.state.queue, p.slots.executor
    unplaced = UnplacedReservations(p)
    for _ in p.budget.in_time(range(budget.QUEUED_TASKS)):
        if queue and p.slots.free == 0 and (given_up := unplaced.yielding_to(queue.next_dag())):
            unplaced.give_up(given_up)
        if not (queue and p.slots.free > 0):
            break
        duty = queue.pop()
        p.step("giving it a slot", duty, partial(_admit, p, duty, unplaced), _turn_down)
    waits.reserve_hosts(p)
    polls.reserve(p)
    asset_watchers.reconcile(p)
    for placed in executor.placements():
        take_in(p, placed)
    for slot in p.slots:
        if slot.place and slot.duty and not slot.assignment:
            _step(p, "starting it", slot.duty, partial(_begin, p, slot), slot)


def _step(
    p: Pass, doing: str, duty: Duty, do: Callable[[], None], slot: Slot | None = None
) -> None:
    """If it fails, so does a task or a callback, and a trigger is set aside."""

    def fail(p: Pass, subject: Work | Job | Host, reason: str) -> None:
        if slot:
            p.vacate(slot)
        _fail(p, subject, reason)

    if isinstance(duty, Look | Watcher):
        p.step(doing, duty.trigger, do)
    else:
        p.step(doing, duty, do, fail)


def _fail(p: Pass, duty: Work | Job | Host, reason: str) -> None:
    match duty:
        case Work():
            attempts.fail(p, duty, reason)
        case Job():
            callbacks.fail(p, duty, reason)
        case Host():
            waits.fail_host(p, duty, reason)


def _admit(p: Pass, duty: Work | Job, unplaced: UnplacedReservations) -> None:
    claims = _claims(p, duty) if isinstance(duty, Work) else []
    route = _queue_of(p, duty)
    place = p.slots.executor.claim_on(route)
    # With a reservation that yields to it, it need not line up for its place on the workers.
    yielding = unplaced.yielding_to(duty.code.dag_id, route) if place else None
    if place and claims is not None and not yielding:
        claims.append(place)
    admitted, woken = p.state.capacity.admit(duty, duty.rank, claims, p.slots.free)
    p.enqueue(*woken)
    if admitted:
        if yielding and place and claims is not None:
            if p.state.capacity.exceeds(place):
                unplaced.give_up(yielding)
            p.state.capacity.take([place])
            claims.append(place)
        p.slots.reserve(duty, claims or (), route if place else None)
        if not place:
            _remark_on(p, route)
        p.state.queue.hold(duty.code.dag_id, +1)


def _turn_down(p: Pass, duty: Work | Job, reason: str) -> None:
    _fail(p, duty, reason)
    p.enqueue(*p.state.capacity.admit(duty, duty.rank, None, p.slots.free)[1])


def _begin(p: Pass, slot: Slot) -> None:
    match slot.duty:
        case Work() if _send_back_unless_ready(p, slot.duty):
            p.vacate(slot)
            return
        case Work() if problem := access.bar_to(p, slot.duty):
            attempts.refuse(p, slot.duty, problem)
            p.vacate(slot)
            return
        case Work():
            attempts.begin(p, slot, slot.duty)
        case Job():
            callbacks.begin(p, slot, slot.duty)
        case Host():
            waits.begin_host(p, slot, slot.duty)
        case Look():
            polls.begin(p, slot, slot.duty)
        case Watcher():
            asset_watchers.begin(p, slot, slot.duty)
    _check_can_be_sent(slot)
    p.to_start.append(slot)


def _check_can_be_sent(slot: Slot) -> None:
    """It is sent after the commit, when a failure would have no owner."""
    if (size := len(msgpack.encode(slot.assignment))) > MAX_ASSIGNMENT_BYTES:
        raise Refusal(
            f"its conf, its mapped value and what it kept while it waited have {size:,} bytes, "
            f"and the limit is {MAX_ASSIGNMENT_BYTES // 2**20} MiB"
        )


def _queue_of(p: Pass, duty: Work | Job) -> str:
    """A callback goes where the task that it concerns went."""
    if isinstance(duty, Work):
        return duty.spec.queue or DEFAULT_QUEUE
    graph = p.library.pinned(p.conn, [duty.code.key])[duty.code.key].graph
    spec = graph.tasks.get(duty.assignment.task_id)
    return (spec and spec.queue) or DEFAULT_QUEUE


def _send_back_unless_ready(p: Pass, work: Work) -> bool:
    """The conditions that queued a task must still hold. Says whether it was sent back."""
    if work.run.row.remainder and not work.spec.is_teardown:  # a later pass ends it
        return True
    if work.run.progress.is_ready(work.task) and not past.holds(p, work):
        return False
    work.run.progress.send_back(work.task, p.now)
    p.touch(work.run)
    return True


def _remark_on(p: Pass, queue: str) -> None:
    if queue != DEFAULT_QUEUE and queue not in p.slots.ignored_queues:
        p.slots.ignored_queues.add(queue)
        log.info("Tasks of the queue %r run here: only the executor 'celery' has workers.", queue)


def _claims(p: Pass, work: Work) -> list[Claim] | None:
    """What the task needs besides a slot; None if it is not to start after all."""
    run, task = work.run, work.task
    # An earlier attempt that is still being ended queues the task again when it has gone.
    if task.state != TaskState.QUEUED or p.slots.of(work.key) or not p.state.is_running(run):
        return None
    if (work.spec.is_setup or work.spec.is_teardown) and p.slots.is_ending_task_of(run.row.id):
        return None
    if _send_back_unless_ready(p, work):
        return None
    if problem := capacity.pool_problem(work.spec, p.state.pools):
        attempts.refuse(p, work, problem)
        return None
    return work.claims(p.state.pools)


def take_in(p: Pass, report: Placed | Unplaced | Ended | Resized) -> None:
    """Follow up what the executor reports of a process."""
    if isinstance(report, Resized):
        p.enqueue(*p.state.capacity.wake(report.claim.resource))
    elif (slot := p.slots.get(report.token)) is None:
        return
    elif isinstance(report, Placed):
        slot.place = report.place
    elif isinstance(report, Ended):
        ended(p, slot, report.result)
    else:
        p.vacate(slot)
        assert isinstance(slot.duty, Work | Job)
        p.enqueue(slot.duty)


def ended(p: Pass, slot: Slot, result: Result) -> None:
    p.vacate(slot)
    p.state.dirty_watchers |= slot.key.kind == "watcher"
    doing = "recording its result"
    match duty := slot.duty:
        case Work():
            assert slot.attempt
            attempts.record(p, duty, slot.attempt, result)
        case Job():
            _step(p, doing, duty, partial(callbacks.conclude, p, duty, result))
        case Host():
            _step(p, doing, duty, partial(waits.host_ended, p, duty, result))
        case Look():
            _step(p, doing, duty, partial(polls.conclude, p, duty.trigger, result))
        case Watcher():
            _step(p, doing, duty, partial(asset_watchers.conclude, p, duty, result))
        case None:
            if dag := p.state.dags.get(slot.dag_id):
                p.revisit(dag)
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
            p.vacate(slot)
        elif slot.is_free_of_charge and slot.duty:
            slot.duty = None
            p.to_stop.append(slot)
