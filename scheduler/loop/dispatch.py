"""Giving slots to what is queued, and taking them back."""

import logging

from dag_parser.spec.attempt import Result
from dag_parser.spec.task import DEFAULT_QUEUE
from scheduler.loop import access, asset_watchers, attempts, callbacks, past, polls, waits
from scheduler.loop.passes import Pass
from scheduler.loop.slots import Slot
from scheduler.loop.state import Host, Job, Look, Watcher, Work
from scheduler.rules import capacity
from scheduler.rules.capacity import Claim
from scheduler.rules.states import TaskState

log = logging.getLogger("dagbeat")


def dispatch(p: Pass) -> None:
    """Reserve processes for what is queued, and begin whatever has its process."""
    queue, remote = p.state.queue, p.slots.remote
    while queue and p.slots.free > 0:
        duty = queue.pop()
        claims = _claims(p, duty) if isinstance(duty, Work) else []
        route = None
        if remote and remote.offers and claims is not None:
            route = remote.queue_of(p, duty)
            claims.append(remote.claim_on(route))
        admitted, woken = p.state.capacity.admit(duty, duty.rank, claims, p.slots.free)
        p.enqueue(*woken)
        if admitted:
            slot = p.slots.reserve(duty, claims or (), route)
            if remote and route:
                remote.offer(p, slot, duty.code, route)
            elif isinstance(duty, Work) and duty.spec.queue:
                _remark_on(p, duty.spec.queue)
            queue.hold(duty.code.dag_id, +1)
    waits.reserve_hosts(p)
    polls.reserve(p)
    asset_watchers.reconcile(p)
    for slot in p.slots:
        if slot.process and slot.duty and not slot.assignment:
            match slot.duty:
                case Work() if _send_back_unless_ready(p, slot.duty):
                    p.vacate(slot)
                    continue
                case Work() if problem := access.bar_to(p, slot.duty):
                    attempts.refuse(p, slot.duty, problem)
                    p.vacate(slot)
                    continue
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
            p.to_start.append(slot)


def _send_back_unless_ready(p: Pass, work: Work) -> bool:
    """The conditions that queued a task must still hold. Says whether it was sent back."""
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


def ended(p: Pass, slot: Slot, result: Result) -> None:
    p.vacate(slot)
    p.state.dirty_watchers |= slot.key.kind == "watcher"
    match slot.duty:
        case Work():
            assert slot.attempt
            attempts.conclude(p, slot.duty, slot.attempt, result)
        case Job():
            callbacks.conclude(p, slot.duty, result)
        case Host():
            waits.host_ended(p, slot.duty, result)
        case Look():
            polls.conclude(p, slot.duty.trigger, result)
        case Watcher():
            asset_watchers.conclude(p, slot.duty, result)
        case None:
            p.revisit(p.state.dags[slot.dag_id])
            if slot.key.kind == "task" and (run := p.state.runs.get(slot.key.run)):
                attempts.conclude_overruled(p, run, slot, result)


def drain(p: Pass) -> None:
    """Start nothing more. Waiting tasks are stored, so their triggers can simply be stopped."""
    for slot in p.slots:
        if not slot.assignment:
            p.vacate(slot)
        elif slot.is_free_of_charge and slot.duty:
            slot.duty = None
            p.to_stop.append(slot)
