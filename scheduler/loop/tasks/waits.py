"""Tasks that wait without a slot: for a time, for another run, or for a deferred trigger.

Triggers are users' code, so all those of one DAG version share one host process.
"""

import zlib
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import islice

from msgspec import structs

from dag_parser.spec.attempt import (
    TRIGGERS_PER_EXCHANGE,
    Assignment,
    Result,
    Wait,
    WaitEvent,
    json_text,
    memo_of,
)
from dag_parser.spec.task_requests import ExchangeTriggers, TriggererUpdate
from dag_parser.timetables.instants import LATEST, bounded
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, TaskInstance, Triggerer
from scheduler.loop.tasks import wait_encryption
from scheduler.loop.tasks.slots import Slot
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.retries import MAX_INTERRUPTIONS
from scheduler.store.containment import set_aside
from scheduler.store.runs.dag_runs import RunRow

RESPAWN = timedelta(seconds=1)
# A host that has lived this long was not killed by starting its triggers.
SETTLED = timedelta(minutes=1)


def begin(p: Pass, ti: TaskInstance, wait: Wait) -> None:
    if (delay := memo_of(wait).delay) is not None:
        later = p.now + timedelta(seconds=min(delay, (LATEST - p.now).total_seconds()))
        wait = structs.replace(wait, until=min(later, wait.until or later))
    if wait.until:  # `datetime.max` is a way to write "never"
        wait = structs.replace(wait, until=bounded(wait.until))
    ti.task.wait, ti.task.due_at = json_text(wait_encryption.sealed(p, wait)), wait.until
    if wait.until:
        p.state.timers.set(wait.until, ti)
    watch(p, ti)


def watch(p: Pass, ti: TaskInstance) -> None:
    """Look out for what a waiting task waits for, its time aside."""
    wait = ti.wait
    assert wait
    if wait.run:
        dag, number = p.state.dags.get(wait.run[0]), wait.run[1]
        if dag and any(number in runs for runs in (dag.running, dag.waiting, dag.blocked)):
            p.state.awaiting_runs.setdefault(number, {})[ti.key] = ti
            if p.state.covers(ti.run.row):
                adopt(p, dag, number)
        elif not (p.state.set_aside and set_aside.has_run(p.conn, number)):
            wake(p, ti)  # one that is set aside has not ended, and a rebuild follows its retry
    if wait.trigger and p.state.covers(ti.run.row):
        host = p.state.hosts.setdefault(ti.code.key, Triggerer(ti.code))
        host.works[_trigger_id(ti)] = ti
        p.state.dirty_hosts[host] = None


def adopt(p: Pass, dag: Dag, number: int) -> None:
    """A command that executes a run also executes the runs that this one starts."""
    scope = p.state.scope
    if scope is None or number in scope.run_ids:
        return
    run = p.state.runs.get(number)
    was_covered = run and scope.covers(run.row)
    scope.run_ids.add(number)
    p.mark_dag_dirty(dag)
    if run and not was_covered:  # it was taken up as none of this command's business
        for task in run.progress:
            if task.state == TaskState.QUEUED:
                p.enqueue(TaskInstance(run, task))
            elif task.state == TaskState.WAITING:
                watch(p, TaskInstance(run, task))
            jobs = p.state.retry_callbacks.get(TaskInstance(run, task).key, {}).values()
            p.enqueue(*(job for job in jobs if not p.slots.of(job.key)))


def wake(p: Pass, ti: TaskInstance) -> None:
    ti.run.progress.move(ti.task, TaskState.QUEUED, p.now)
    p.enqueue(ti)
    p.mark_run_dirty(ti.run)


def run_ended(p: Pass, run: RunRow) -> None:
    for ti in p.state.awaiting_runs.pop(run.id, {}).values():
        if _is_waiting(p, ti) and ti.wait and ti.wait.run == (run.dag_id, run.id):
            wake(p, ti)


def _is_waiting(p: Pass, ti: TaskInstance) -> bool:
    return ti.task.state == TaskState.WAITING and p.state.is_running(ti.run)


def _trigger_id(ti: TaskInstance) -> str:
    """The same after a rebuild, and another one once the task has deferred again."""
    checksum = zlib.crc32((ti.task.wait or "").encode())
    return "/".join(map(str, (*ti.key[1:], ti.task.try_number, checksum)))


def _current(p: Pass, host: Triggerer) -> Iterator[tuple[str, TaskInstance]]:
    for id_, ti in list(host.works.items()):
        if _is_waiting(p, ti) and _trigger_id(ti) == id_:
            yield id_, ti
        else:
            del host.works[id_]


def reserve_hosts(p: Pass) -> None:
    hosts, p.state.dirty_hosts = p.state.dirty_hosts, {}
    for host in hosts:
        p.step("starting their process", host, partial(_reserve_host, p, host), fail_host)


def _reserve_host(p: Pass, host: Triggerer) -> None:
    if slot := p.slots.of(host.key):
        if slot.workload is not host:  # its forerunner is still being ended
            p.state.timers.set(p.now + RESPAWN, host)
    elif any(_current(p, host)):
        p.slots.reserve(host)
    elif p.state.hosts.get(host.code.key) is host:
        del p.state.hosts[host.code.key]


def fail_host(p: Pass, host: Triggerer, reason: str) -> None:
    """Each of its tasks goes on, to fail with this reason."""
    for _, ti in _current(p, host):
        fire(p, ti, json_text(WaitEvent(error=reason)))


def begin_host(p: Pass, slot: Slot, host: Triggerer) -> None:
    run = next(iter(host.works.values())).run
    slot.assignment = Assignment(run.info(p.now), "", now=p.now, hosts_triggers=True)


def exchange(p: Pass, host: Triggerer, question: ExchangeTriggers) -> TriggererUpdate:
    slot = p.slots.of(host.key)
    assert slot and slot.assignment and slot.assignment.now
    if question.fired or p.now - slot.assignment.now >= SETTLED:
        host.deaths = 0
    works = dict(_current(p, host))
    for id_, event in question.fired.items():
        if ti := works.pop(id_, None):
            fire(p, ti, event)
    running = set(question.running)
    new = islice((id_ for id_ in works if id_ not in running), TRIGGERS_PER_EXCHANGE)
    start = {}
    for id_ in new:
        assignment = wait_encryption.assignment(p, works[id_])
        if assignment.waited and assignment.waited.trigger:
            start[id_] = assignment
        else:
            fire(p, works[id_], json_text(WaitEvent(error=wait_encryption.UNREADABLE)))
    return TriggererUpdate(start, list(running - works.keys()), p.now)


def host_ended(p: Pass, host: Triggerer, result: Result) -> None:
    if result.state == "success":
        p.state.dirty_hosts[host] = None
        return
    host.deaths += 1
    if host.deaths > MAX_INTERRUPTIONS:
        host.deaths = 0
        fail_host(p, host, f"its process keeps dying. {result.error}")
    p.state.timers.set(p.now + RESPAWN, host)


def fire(p: Pass, ti: TaskInstance, event: str) -> None:
    assert ti.wait
    ti.task.wait = json_text(wait_encryption.sealed(p, structs.replace(ti.wait, event=event)))
    wake(p, ti)
