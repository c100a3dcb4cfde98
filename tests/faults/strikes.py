"""The faults. Each strikes a round, says what it excuses, and returns once it is over."""

import signal
import time
from contextlib import suppress
from functools import partial

import psutil

from scheduler.store.db import schema
from tests.faults import disks, expected
from tests.faults.invariants import Grace
from tests.faults.network import CUTS
from tests.support.commands import is_alive

# Schedulers


def _kill_leader(r):
    r.held()
    since = time.time()
    r.leader.signal(signal.SIGKILL).wait(-signal.SIGKILL)
    r.may_not_begin += r.local_slots
    return since


def kill_scheduler(r):
    since = _kill_leader(r)
    r.finish_one()
    if r.standby:
        r.pass_lead(r.standby)
        if r.plan.two_hosts:  # within the grace, and on the host where the tasks are
            r.standby = r.serve().says("Standing by")
        else:
            r.time_first_task("take over from a dead leader", since)
    else:
        since = time.time()
        r.pass_lead(r.serve())
        r.time_first_task("resume after a restart", since)


def _freeze_leader(r):
    r.held()
    r.may_not_begin += r.local_slots
    frozen = r.leader.signal(signal.SIGSTOP)
    r.finish_one()
    return frozen


def _await_more(r, serve, text, before):
    r.stage.until(lambda: serve.output.err.count(text) > before)


def freeze_leader(r):
    frozen, since = _freeze_leader(r), time.time()
    stood_by = frozen.output.err.count("Standing by")
    r.pass_lead(r.standby)
    if not r.plan.two_hosts:  # or its slots stay taken until the frozen one passes results on
        r.time_first_task("take over from a frozen leader", since)
    r.allow(r.stage.gate + 2)
    r.standby = frozen.signal(signal.SIGCONT)
    _await_more(r, frozen, "Standing by", stood_by)


def _command(r):
    """With no scheduler to answer it, the command takes the lead."""
    r.stage.start_witnessed(*r.dice.choice(expected.COMMANDS)).wait()
    r.commands += 1
    r.terms += 1


def command_while_down(r):
    _kill_leader(r)
    r.finish_one()
    _command(r)
    r.pass_lead(r.serve())


def command_while_frozen(r):
    frozen = _freeze_leader(r)
    _command(r)
    r.pass_lead(frozen.signal(signal.SIGCONT))


# Hand-overs


def _hand_over(r, may_be_early=True):
    """Returns the old leader, which may have tasks to stay for.

    An early signal comes while the new one is still starting.
    """
    old, new = r.leader, r.standby or r.serve()
    if not may_be_early or r.dice.random() < 0.7:
        new.says("Standing by")
    old.signal(signal.SIGTERM)
    r.pass_lead(new)
    return old


def hand_over(r):
    r.hold_one_under_leader()
    r.see_out(_hand_over(r))


def hand_over_twice(r):
    r.hold_one_under_leader()
    first = _hand_over(r)
    r.finish_one()
    r.see_out(first, _hand_over(r, may_be_early=False))  # or the first might rightly lead again


def hand_over_and_kill_successor(r):
    r.hold_one_under_leader()
    first = _hand_over(r)
    _kill_leader(r)
    r.pass_lead(first)
    r.pass_lead(r.serve())
    r.see_out(first)


# Graces


def _await_grace(r, old, ends_at, *, on_record):
    """Until an attempt of `old`, the first leader, is given up: on record, or by its death."""

    def held():
        return [s for s in r.stage.starts_under(old) if s["turn"] > r.stage.gate]

    def is_any_given_up():
        if not on_record:
            return not all(is_alive(start["group"]) for start in held())
        starts, rows = held(), r.attempts()
        return any(rows[tuple(start["attempt"])]["ended_at"] for start in starts)

    r.stage.until(is_any_given_up)
    names = {tuple(start["attempt"]) for start in held()}
    r.graces.append(Grace(names, ends_at, time.time()))
    r.excuse(supervisor=r.attempts()[min(names)]["supervisor"])
    return held()


def _await_record(r, starts):
    for start in starts:
        r.stage.until(lambda: r.attempts()[tuple(start["attempt"])]["ended_at"])  # noqa: B023


def kill_past_the_grace(r):
    old = r.leader
    ends_at = _kill_leader(r) + r.first_grace
    held = _await_grace(r, old, ends_at, on_record=False)
    r.pass_lead(r.standby or r.serve())
    if r.plan.two_hosts:
        _await_grace(r, old, ends_at + expected.GRACE_MARGIN, on_record=True)
    _await_record(r, held)


def _cut_off_leader(r):
    r.held()
    r.may_not_begin += r.local_slots
    return r.network.cut_off(r.hosts[r.leader], r.dice.choice(sorted(CUTS)))


def partition_within_the_grace(r):
    old = r.leader
    with _cut_off_leader(r):
        r.finish_one()
        r.pass_lead(r.standby)
    old.says("Standing by")
    # Tasks stay held past the end of the grace, which the old leader must now renew.
    (ends_at,) = filter(None, (row["expires_at"] for row in r.stage.rows(schema.supervisors)))
    time.sleep(max(0, ends_at.timestamp() + 1 - time.time()))
    _retire(r, old)


def partition_past_the_grace(r):
    old, cut = r.leader, _cut_off_leader(r)
    ends_at = time.time() + r.first_grace + expected.GRACE_MARGIN
    with cut:
        r.pass_lead(r.standby)
        held = _await_grace(r, old, ends_at, on_record=True)
        _await_record(r, held)
        r.stranded |= {tuple(start["attempt"]) for start in r.stage.starts_under(old)} & r.excused
        r.stage.until(lambda: r.stage.starts_under(r.leader))
        oldest = min(held, key=lambda start: start["turn"])
        r.stage.allow(oldest["turn"])  # its result must be refused, and the rest must be stopped
        r.stage.until(lambda: not is_alive(oldest["group"]))
    old.says("Standing by")
    r.stage.until(lambda: not r.stage.held_under(old))
    _retire(r, old)


def _retire(r, old):
    """Later faults count on the usual grace."""
    r.see_out(old.signal(signal.SIGTERM))


# The processes below a scheduler


def kill_supervisor(r):
    held = r.held()
    id_ = r.attempts()[tuple(held["attempt"])]["supervisor"]
    (pid,) = [row["pid"] for row in r.stage.rows(schema.supervisors) if row["id"] == id_]
    psutil.Process(pid).kill()
    r.stage.until(lambda: not is_alive(held["group"]))
    _await_record(r, [held])
    r.excuse(supervisor=id_)


def kill_task(r):
    held = r.held()
    psutil.Process(held["group"]).kill()
    r.excused.add(tuple(held["attempt"]))
    _await_record(r, [held])


def kill_template(r):
    template = psutil.Process(r.held()["group"]).parent()
    assert template in r.stage.processes(), f"{template} is no template"
    template.kill()


def kill_descendant(r, name, depth):
    """The listener is the leader's child. The reaper and the fork server are its supervisor's."""

    def found():
        with suppress(psutil.NoSuchProcess):
            family = [psutil.Process(r.leader.popen.pid)]
            for _ in range(depth):
                family = [child for parent in family for child in parent.children()]
            for process in family:
                if name in " ".join(process.cmdline()):
                    process.kill()
                    return True
        return False

    r.stage.until(found)


# Celery


def _excuse_worker(r, held):
    r.excuse(worker=r.attempts()[tuple(held["attempt"])]["worker"])


def kill_worker(r):
    held = r.held()
    worker = r.stage.serves[held["serve"]]
    worker.signal(signal.SIGKILL).wait(-signal.SIGKILL)
    r.workers[r.workers.index(worker)] = r.worker()
    _await_record(r, [held])
    _excuse_worker(r, held)


def freeze_worker(r):
    held, given_up = r.held(), r.leader.output.err.count("gone silent")
    worker = r.stage.serves[held["serve"]].signal(signal.SIGSTOP)
    r.stage.until(lambda: not is_alive(held["group"]))
    _await_more(r, r.leader, "gone silent", given_up)
    _excuse_worker(r, held)
    worker.signal(signal.SIGCONT)


def restart_broker(r):
    r.broker.stop()
    r.allow(r.stage.gate + 2)  # so that tasks fall due while it is away
    time.sleep(1)  # the fault itself
    r.broker.start()


def flush_broker(r):
    r.allow(r.stage.gate + 2)
    for _ in range(100):
        r.broker.client.flushall()
        time.sleep(0.002)


# The database and the disk


def stop_postgres(r, mode, seconds):
    cluster = r.databases.cluster
    cluster.stop(mode)
    r.allow(r.stage.gate + 2)  # so that tasks finish while it is away
    time.sleep(seconds)  # the fault itself
    cluster.start()


def fill_disk(r):
    if not r.mounted:
        r.warnings.add(disks.NO_MOUNT)
    with disks.filled(r.logs.resolve()) if r.mounted else disks.blocked(r.logs):
        r.allow(r.stage.turns() + 3)
        r.reach(r.stage.gate + 1)


FAULTS = {
    "kill scheduler": kill_scheduler,
    "freeze leader": freeze_leader,
    "command while down": command_while_down,
    "command while frozen": command_while_frozen,
    "hand over": hand_over,
    "hand over twice": hand_over_twice,
    "hand over, kill successor": hand_over_and_kill_successor,
    "kill past the grace": kill_past_the_grace,
    "partition within the grace": partition_within_the_grace,
    "partition past the grace": partition_past_the_grace,
    "kill supervisor": kill_supervisor,
    "kill task": kill_task,
    "kill template": kill_template,
    "kill fork server": partial(kill_descendant, name="fork_server", depth=2),
    "kill reaper": partial(kill_descendant, name="reaper", depth=2),
    "kill listener": partial(kill_descendant, name="scheduler.web", depth=1),
    "kill worker": kill_worker,
    "freeze worker": freeze_worker,
    "restart broker": restart_broker,
    "flush broker": flush_broker,
    "restart postgres fast": partial(stop_postgres, mode="fast", seconds=0),
    "restart postgres immediate": partial(stop_postgres, mode="immediate", seconds=0),
    "stop postgres 3 s": partial(stop_postgres, mode="fast", seconds=3),
    "stop postgres 60 s": partial(stop_postgres, mode="fast", seconds=60),
    "fill disk": fill_disk,
}
