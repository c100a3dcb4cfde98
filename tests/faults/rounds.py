"""Playing a round: real schedulers on a fresh database, struck as a plan says."""

import os
import random
import re
import shutil
import signal
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import psutil
from sqlalchemy import text

from scheduler.store import schema
from tests.faults import disks, expected
from tests.faults.caller import Caller
from tests.faults.invariants import Evidence, breaches, undecided_or_doubled
from tests.faults.plans import LAST_TURN
from tests.faults.stage import WORKLOAD, Stage
from tests.support.commands import PATIENCE, Dagbeat, is_alive, until
from tests.support.redis_server import Redis

HEARTBEAT_TIMEOUT = "6s"

_BUSY = text(
    "SELECT (SELECT count(*) FROM runs WHERE ended_at IS NULL)"
    " + (SELECT count(*) FROM pending_events)"
    " + (SELECT count(*) FROM backfills WHERE ended_at IS NULL)"
)


class Databases:
    """Copies of a database in which the workload is ingested and its backfill is stored."""

    def __init__(self, folder, cluster):
        self.cluster, self._folder = cluster, folder
        self._templates = {}

    @contextmanager
    def fresh(self, postgres, folder):
        if postgres not in self._templates:
            self._templates[postgres] = self._prepare(postgres)
        if postgres:
            name = self.cluster.create_database(self._templates[postgres])
            yield self.cluster.url(name)
            self.cluster.drop_database(name)
        else:
            yield f"sqlite:///{shutil.copy(self._templates[postgres], folder)}"

    def _prepare(self, postgres):
        template = self.cluster.create_database() if postgres else self._folder / "dagbeat.db"
        url = self.cluster.url(template) if postgres else f"sqlite:///{template}"
        with Dagbeat(self._folder, url, expected.NOW.isoformat()) as dagbeat:
            dagbeat.run("ingest", WORKLOAD)
            dagbeat.run("backfill", *expected.BACKFILL, "--no-wait")
        return template


class Round:
    def __init__(self, plan, databases, folder):
        self.plan, self._databases, self._folder = plan, databases, folder
        self.timings = defaultdict(list)
        self.warnings = set()
        self._dice = random.Random(plan.seed)
        self._leader = self._standby = None
        self._may_interrupt, self._terms = 0, 1
        self._seen, self._workers = [], []

    def play(self):
        """Returns the evidence, and raises AssertionError if it shows a breach."""
        with ExitStack() as stack:
            url = stack.enter_context(self._databases.fresh(self.plan.postgres, self._folder))
            self._lay_disk(stack)
            self._stage = stage = stack.enter_context(Stage(self._folder, url))
            self._caller = stack.enter_context(Caller(self._port))
            stage.environment |= self._caller.environment
            if self.plan.celery:
                self._broker = stack.enter_context(Redis())
                stage.environment |= self._broker.environment | {"TMPDIR": str(self._folder)}
                self._workers = [self._worker(), self._worker()]
            first_epoch = stage.seat()["epoch"]
            problems = []
            try:
                self._strike_and_finish()
            except AssertionError as error:
                problems.append(f"the round did not finish: {error}")
            evidence = self._gather(first_epoch)
        problems += breaches(evidence)
        assert not problems, "\n".join([str(self.plan), *problems, f"Files: {self._folder}"])
        return evidence

    def _lay_disk(self, stack):
        disk, self._logs = self._folder / "disk", self._folder / "logs"
        if any(strike.fault == "fill disk" for strike in self.plan.strikes):
            self._mounted = stack.enter_context(disks.small_disk(disk))
        disk.mkdir(exist_ok=True)
        self._logs.symlink_to(disk)

    def _strike_and_finish(self):
        stage = self._stage
        self._leader = self._serve().says("Scheduling from")
        for strike in self.plan.strikes:
            if self.plan.standby and not self._standby:
                self._standby = self._serve().says("Standing by")
            self._await_a_call()
            self._seen += stage.rows(schema.attempts)
            self._allow(strike.turn - 1 + strike.leeway)
            self._reach(strike.turn)
            FAULTS[strike.fault](self)
        self._await_a_call()
        self._caller.finish()
        stage.allow()
        stage.until(self._is_done)
        for serve in filter(None, [self._standby, self._leader, *self._workers]):
            serve.signal(signal.SIGTERM).wait()
        with suppress(AssertionError):  # the check says which
            until(lambda: not stage.processes())

    def _serve(self):
        watch = "--watch" if self.plan.watch else "--no-watch"
        flags = f"--slots={self.plan.slots}", f"--log-folder={self._logs}", "--port=0", watch
        return self._stage.start_serve(WORKLOAD, *flags)

    def _worker(self):
        flags = f"--slots={self.plan.slots - 1}", f"--heartbeat-timeout={HEARTBEAT_TIMEOUT}"
        return self._stage.start_witnessed("worker", *flags)

    def _port(self):
        leader = self._leader
        if leader is None or leader.popen.poll() is not None:
            return None
        this_term = leader.output.err.rpartition("Scheduling from")[2]
        said = re.search(r"webhooks at http://127.0.0.1:(\d+)\n", this_term)
        return said and int(said[1])

    def _await_a_call(self):
        """So that each fault finds calls flowing, and they flow again after it."""
        before = len(self._caller.answers)
        self._stage.until(lambda: len(self._caller.answers) > before)

    def _allow(self, turn):
        self._stage.allow(min(turn, LAST_TURN))

    def _reach(self, turn):
        """Looks far more often than `until`, so as to strike while the scheduler is busy."""
        deadline = time.monotonic() + PATIENCE
        while self._stage.turns() < turn:
            assert time.monotonic() < deadline, f"no turn {turn}\n{self._leader.output.err}"
            time.sleep(0.003)

    def _is_done(self):
        stage = self._stage
        assert self._leader.popen.poll() is None, f"the leader died\n{self._leader.output.err}"
        if any(undecided_or_doubled(stage.rows(schema.runs), stage.rows(schema.history))):
            return False
        with stage.engine.connect() as conn:
            return not conn.scalar(_BUSY)

    def _gather(self, first_epoch):
        stage = self._stage
        return Evidence(
            stamps=stage.stamps(),
            leftovers=[str(process) for process in stage.processes()],
            slots=self.plan.slots,
            may_interrupt=self._may_interrupt,
            terms_expected=self._terms,
            answers=self._caller.answers,
            runs=stage.rows(schema.runs),
            history=stage.rows(schema.history),
            attempts=stage.rows(schema.attempts),
            tasks=stage.rows(schema.tasks),
            events=stage.rows(schema.events),
            consumed=stage.rows(schema.consumed_events),
            pending=stage.rows(schema.pending_events),
            terms=stage.seat()["epoch"] - first_epoch,
            seen_successful=[row for row in self._seen if row["state"] == "success"],
        )

    def _succeed(self, successor, measure, since):
        self._leader, self._standby = successor, None
        self._terms += 1
        if self.plan.celery:  # which excuses no interruption
            self._stage.until(lambda: self._stage.seat()["pid"] == successor.popen.pid)
            return
        self._may_interrupt += self.plan.slots

        def delays():  # it may have led before
            starts = self._stage.starts_under(successor)
            return [start["at"] - since for start in starts if start["at"] > since]

        self.timings[measure].append(min(self._stage.until(delays)))

    def _held_task(self):
        return psutil.Process(self._held()["group"])

    def _held(self):
        parents = self._workers or [self._leader]
        held = self._stage.until(lambda: [s for p in parents for s in self._stage.held_under(p)])
        return self._dice.choice(held)

    def _await_remote_task(self):
        if self.plan.celery:
            self._held()

    def kill_worker(self):
        worker = self._stage.serves[self._held()["serve"]]
        worker.signal(signal.SIGKILL).wait(-signal.SIGKILL)
        self._may_interrupt += self.plan.slots - 1
        self._workers[self._workers.index(worker)] = self._worker()

    def freeze_worker(self):
        held, given_up = self._held(), self._leader.output.err.count("gone silent")
        worker = self._stage.serves[held["serve"]].signal(signal.SIGSTOP)
        self._may_interrupt += self.plan.slots - 1
        self._stage.until(lambda: not is_alive(held["group"]))
        self._stage.until(lambda: self._leader.output.err.count("gone silent") > given_up)
        worker.signal(signal.SIGCONT)

    def restart_broker(self):
        self._broker.stop()
        self._allow(self._stage.gate + 2)  # so that tasks fall due while it is away
        time.sleep(1)  # the fault itself
        self._broker.start()

    def flush_broker(self):
        self._allow(self._stage.gate + 2)
        for _ in range(100):
            self._broker.client.flushall()
            time.sleep(0.002)

    def kill_scheduler(self):
        self._await_remote_task()
        self._leader.signal(signal.SIGKILL)
        since = time.time()
        self._leader.wait(-signal.SIGKILL)
        if self._standby:
            self._succeed(self._standby, "take over from a dead leader", since)
        else:
            since = time.time()
            self._succeed(self._serve(), "resume after a restart", since)

    def freeze_leader(self):
        self._await_remote_task()
        frozen = self._leader.signal(signal.SIGSTOP)
        stood_by = frozen.output.err.count("Standing by")
        self._succeed(self._standby, "take over from a frozen leader", time.time())
        self._allow(self._stage.gate + 2)
        self._standby = frozen.signal(signal.SIGCONT)
        self._stage.until(lambda: frozen.output.err.count("Standing by") > stood_by)

    def kill_task(self):
        task = self._held_task()
        task.kill()
        self._may_interrupt += 1

    def kill_template(self):
        template = self._held_task().parent()
        assert template in self._stage.processes(), f"{template} is no template"
        template.kill()

    def kill_child(self, name):
        def children():
            with suppress(psutil.NoSuchProcess):
                found = psutil.Process(self._leader.popen.pid).children()
                return [child for child in found if name in " ".join(child.cmdline())]

        os.kill(self._stage.until(children)[0].pid, signal.SIGKILL)

    def stop_postgres(self, mode, seconds):
        cluster = self._databases.cluster
        cluster.stop(mode)
        self._allow(self._stage.gate + 2)  # so that tasks finish while it is away
        time.sleep(seconds)  # the fault itself
        cluster.start()

    def fill_disk(self):
        if not self._mounted:
            self.warnings.add(disks.NO_MOUNT)
        with disks.filled(self._logs.resolve()) if self._mounted else disks.blocked(self._logs):
            self._allow(self._stage.turns() + 3)
            self._reach(self._stage.gate + 1)


FAULTS = {
    "kill scheduler": Round.kill_scheduler,
    "kill template": Round.kill_template,
    "kill fork server": partial(Round.kill_child, name="fork_server"),
    "kill reaper": partial(Round.kill_child, name="reaper"),
    "kill listener": partial(Round.kill_child, name="scheduler.web"),
    "kill task": Round.kill_task,
    "freeze leader": Round.freeze_leader,
    "restart postgres fast": partial(Round.stop_postgres, mode="fast", seconds=0),
    "restart postgres immediate": partial(Round.stop_postgres, mode="immediate", seconds=0),
    "stop postgres 3 s": partial(Round.stop_postgres, mode="fast", seconds=3),
    "stop postgres 60 s": partial(Round.stop_postgres, mode="fast", seconds=60),
    "fill disk": Round.fill_disk,
    "kill worker": Round.kill_worker,
    "freeze worker": Round.freeze_worker,
    "restart broker": Round.restart_broker,
    "flush broker": Round.flush_broker,
}
