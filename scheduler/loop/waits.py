"""Tasks that wait without a slot: for a time, for another run, or for a deferred trigger.

Triggers are users' code, so all those of one DAG version share one host process.
"""

import zlib
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import islice

from msgspec import structs

from dag_parser.spec.attempt import Assignment, Result, Wait
from dag_parser.spec.memo import TRIGGERS_PER_EXCHANGE, Report, as_text, memo_of
from dag_parser.spec.questions import ExchangeTriggers, TriggerOrders
from dag_parser.timetables.instants import LATEST, bounded
from scheduler.loop import sealed_waits
from scheduler.loop.passes import Pass
from scheduler.loop.slots import Slot
from scheduler.loop.state import Dag, Host, Work
from scheduler.rules.retries import MAX_INTERRUPTIONS
from scheduler.rules.states import TaskState
from scheduler.store import set_aside
from scheduler.store.runs import RunRow

RESPAWN = timedelta(seconds=1)
# A host that has lived this long was not killed by starting its triggers.
SETTLED = timedelta(minutes=1)


def begin(p: Pass, work: Work, wait: Wait) -> None:
    if (delay := memo_of(wait).delay) is not None:
        later = p.now + timedelta(seconds=min(delay, (LATEST - p.now).total_seconds()))
        wait = structs.replace(wait, until=min(later, wait.until or later))
    if wait.until:  # `datetime.max` is a way to write "never"
        wait = structs.replace(wait, until=bounded(wait.until))
    work.task.wait, work.task.due_at = as_text(sealed_waits.sealed(p, wait)), wait.until
    if wait.until:
        p.state.timers.set(wait.until, work)
    watch(p, work)


def watch(p: Pass, work: Work) -> None:
    """Look out for what a waiting task waits for, its time aside."""
    wait = work.wait
    assert wait
    if wait.run:
        dag, number = p.state.dags.get(wait.run[0]), wait.run[1]
        if dag and any(number in runs for runs in (dag.running, dag.waiting, dag.parked)):
            p.state.awaiting_runs.setdefault(number, {})[work.key] = work
            if p.state.covers(work.run.row):
                adopt(p, dag, number)
        elif not (p.state.set_aside and set_aside.has_run(p.conn, number)):
            wake(p, work)  # one that is set aside has not ended, and a rebuild follows its retry
    if wait.trigger and p.state.covers(work.run.row):
        host = p.state.hosts.setdefault(work.code.key, Host(work.code))
        host.works[_trigger_id(work)] = work
        p.state.dirty_hosts[host] = None


def adopt(p: Pass, dag: Dag, number: int) -> None:
    """A command that executes a run also executes the runs that this one starts."""
    scope = p.state.scope
    if scope is None or number in scope.run_ids:
        return
    run = p.state.runs.get(number)
    was_covered = run and scope.covers(run.row)
    scope.run_ids.add(number)
    p.revisit(dag)
    if run and not was_covered:  # it was taken up as none of this command's business
        for task in run.progress:
            if task.state == TaskState.QUEUED:
                p.enqueue(Work(run, task))
            elif task.state == TaskState.WAITING:
                watch(p, Work(run, task))
            jobs = p.state.retry_callbacks.get(Work(run, task).key, {}).values()
            p.enqueue(*(job for job in jobs if not p.slots.of(job.key)))


def wake(p: Pass, work: Work) -> None:
    work.run.progress.move(work.task, TaskState.QUEUED, p.now)
    p.enqueue(work)
    p.touch(work.run)


def run_ended(p: Pass, run: RunRow) -> None:
    for work in p.state.awaiting_runs.pop(run.id, {}).values():
        if _is_waiting(p, work) and work.wait and work.wait.run == (run.dag_id, run.id):
            wake(p, work)


def _is_waiting(p: Pass, work: Work) -> bool:
    return work.task.state == TaskState.WAITING and p.state.is_running(work.run)


def _trigger_id(work: Work) -> str:
    """The same after a rebuild, and another one once the task has deferred again."""
    checksum = zlib.crc32((work.task.wait or "").encode())
    return "/".join(map(str, (*work.key[1:], work.task.try_number, checksum)))


def _current(p: Pass, host: Host) -> Iterator[tuple[str, Work]]:
    for id_, work in list(host.works.items()):
        if _is_waiting(p, work) and _trigger_id(work) == id_:
            yield id_, work
        else:
            del host.works[id_]


def reserve_hosts(p: Pass) -> None:
    hosts, p.state.dirty_hosts = p.state.dirty_hosts, {}
    for host in hosts:
        p.step("starting their process", host, partial(_reserve_host, p, host), fail_host)


def _reserve_host(p: Pass, host: Host) -> None:
    if slot := p.slots.of(host.key):
        if slot.duty is not host:  # its forerunner is still being ended
            p.state.timers.set(p.now + RESPAWN, host)
    elif any(_current(p, host)):
        p.slots.reserve(host)
    elif p.state.hosts.get(host.code.key) is host:
        del p.state.hosts[host.code.key]


def fail_host(p: Pass, host: Host, reason: str) -> None:
    """Each of its tasks goes on, to fail with this reason."""
    for _, work in _current(p, host):
        fire(p, work, as_text(Report(error=reason)))


def begin_host(p: Pass, slot: Slot, host: Host) -> None:
    run = next(iter(host.works.values())).run
    slot.assignment = Assignment(run.info(p.now), "", now=p.now, hosts_triggers=True)


def exchange(p: Pass, host: Host, question: ExchangeTriggers) -> TriggerOrders:
    slot = p.slots.of(host.key)
    assert slot and slot.assignment and slot.assignment.now
    if question.fired or p.now - slot.assignment.now >= SETTLED:
        host.deaths = 0
    works = dict(_current(p, host))
    for id_, event in question.fired.items():
        if work := works.pop(id_, None):
            fire(p, work, event)
    running = set(question.running)
    new = islice((id_ for id_ in works if id_ not in running), TRIGGERS_PER_EXCHANGE)
    start = {}
    for id_ in new:
        assignment = sealed_waits.assignment(p, works[id_])
        if assignment.waited and assignment.waited.trigger:
            start[id_] = assignment
        else:
            fire(p, works[id_], as_text(Report(error=sealed_waits.UNREADABLE)))
    return TriggerOrders(start, list(running - works.keys()), p.now)


def host_ended(p: Pass, host: Host, result: Result) -> None:
    if result.state == "success":
        p.state.dirty_hosts[host] = None
        return
    host.deaths += 1
    if host.deaths > MAX_INTERRUPTIONS:
        host.deaths = 0
        fail_host(p, host, f"its process keeps dying. {result.error}")
    p.state.timers.set(p.now + RESPAWN, host)


def fire(p: Pass, work: Work, event: str) -> None:
    assert work.wait
    work.task.wait = as_text(sealed_waits.sealed(p, structs.replace(work.wait, event=event)))
    wake(p, work)
