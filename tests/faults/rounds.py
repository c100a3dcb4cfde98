"""Playing a round: real schedulers on a fresh database, struck as a plan says."""

import json
import random
import re
import shutil
import signal
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress

from sqlalchemy import func, select, text, update

from scheduler.store.db import schema
from tests.faults import disks, expected
from tests.faults.caller import Caller
from tests.faults.invariants import (
    Evidence,
    breaches,
    names_of,
    undecided_or_doubled,
    unexpected_outcomes,
)
from tests.faults.network import HOSTS, NO_NAMESPACES, Network, has_namespaces
from tests.faults.plans import GRACES, LAST_TURN
from tests.faults.stage import ILL_BEHAVED, WORKLOAD, Stage
from tests.faults.strikes import FAULTS
from tests.support.commands import PATIENCE, Dagbeat, until
from tests.support.redis_server import Redis

HEARTBEAT_TIMEOUT = "6s"
RELEASE_SECONDS = 1

_BUSY = text(
    "SELECT (SELECT count(*) FROM runs WHERE ended_at IS NULL AND substr(dag_id, 1, 4) != 'ill_')"
    " + (SELECT count(*) FROM pending_events)"
    " + (SELECT count(*) FROM backfills WHERE ended_at IS NULL)"
)

# Several commands in one process, since most of a command's time goes to its imports.
_EACH_COMMAND = """
import json, sys
from scheduler.cli import main
for command in json.loads(sys.argv[1]):
    assert not main(command, standalone_mode=False), command
"""


class Databases:
    """Copies of a database in which the DAGs are ingested and the backfill is stored."""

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
        commands = [("ingest", str(folder)) for folder in (WORKLOAD, ILL_BEHAVED)]
        commands += [*expected.ARMING, ("backfill", *expected.BACKFILL, "--no-wait")]
        program = [sys.executable, "-P", "-c", _EACH_COMMAND]
        with Dagbeat(self._folder, url, expected.NOW.isoformat(), program) as dagbeat:
            dagbeat.run(json.dumps(commands))
        return template


class Round:
    """The faults in strikes.py act through its public members."""

    def __init__(self, plan, databases, folder):
        self.warnings = set()
        if plan.two_hosts and not has_namespaces():
            self.warnings.add(NO_NAMESPACES)
            plan = plan.on_one_host()
        self.plan, self.databases, self._folder = plan, databases, folder
        self.timings = defaultdict(list)
        self.dice = random.Random(plan.seed)
        self.leader = self.standby = self.network = None
        self.hosts, self.workers = {}, []  # the host of each `serve`, if there are two
        self.local_slots = 0 if plan.celery else plan.slots
        self.first_grace = GRACES.get(plan.strikes[0].fault) if plan.strikes else None
        # What the faults so far account for. See `Evidence`.
        self.excused, self.stranded, self.graces = set(), set(), []
        self.may_not_begin, self.terms, self.commands = 0, 1, 0
        self._seen, self._ended = [], set()

    def play(self):
        """Returns the evidence, and raises AssertionError if it shows a breach."""
        with ExitStack() as stack:
            self._set_up(stack)
            first_epoch = self.stage.seat()["epoch"]
            problems = []
            try:
                self._strike_and_finish()
            except AssertionError as error:
                problems.append(f"the round did not finish: {error}")
            evidence = self._gather(first_epoch)
        problems += breaches(evidence)
        assert not problems, "\n".join([str(self.plan), *problems, f"Files: {self._folder}"])
        return evidence

    def _set_up(self, stack):
        url = stack.enter_context(self.databases.fresh(self.plan.postgres, self._folder))
        self._lay_disk(stack)
        if self.plan.two_hosts:
            self.network = stack.enter_context(Network(self.databases.cluster, self._folder))
        self.stage = stage = stack.enter_context(Stage(self._folder, url))
        self._caller = stack.enter_context(Caller(self._address))
        stage.environment |= self._caller.environment
        chosen = schema.dags.c.dag_id.in_(self.plan.ill_behaved)
        with stage.engine.begin() as conn:
            conn.execute(update(schema.dags).where(chosen).values(paused_at=None))
        if self.network:
            stage.environment |= self.network.environment(url)
        if self.plan.celery:
            self.broker = stack.enter_context(Redis())
            stage.environment |= self.broker.environment | {"TMPDIR": str(self._folder)}
            self.workers = [self.worker(), self.worker()]

    def _lay_disk(self, stack):
        disk, self.logs = self._folder / "disk", self._folder / "logs"
        if any(strike.fault == "fill disk" for strike in self.plan.strikes):
            self.mounted = stack.enter_context(disks.small_disk(disk))
        disk.mkdir(exist_ok=True)
        self.logs.symlink_to(disk)

    def _strike_and_finish(self):
        stage = self.stage
        flags = [f"--task-grace={self.first_grace}s"] if self.first_grace else []
        self.leader = self.serve(*flags).says("Scheduling from")
        for strike in self.plan.strikes:
            if self.plan.standby and not self.standby:
                self.standby = self.serve().says("Standing by")
            self._await_a_call()
            ended = {name: row for name, row in self.attempts().items() if row["ended_at"]}
            self._seen += ended.values()
            self._ended |= ended.keys()
            self.allow(strike.turn - 1 + strike.leeway)
            self.reach(strike.turn)
            FAULTS[strike.fault](self)
        self._await_a_call()
        self._caller.finish()
        stage.allow()
        stage.until(self._is_done)
        stage.until(self._are_ill_behaved_done)
        for serve in filter(None, [self.standby, self.leader, *self.workers]):
            serve.signal(signal.SIGTERM).wait()
        with suppress(AssertionError):  # the check says which
            until(lambda: not stage.processes())

    def serve(self, *flags):
        watch = "--watch" if self.plan.watch else "--no-watch"
        flags += f"--slots={self.plan.slots}", f"--log-folder={self.logs}", "--port=0", watch
        if not self.network:
            return self.stage.start_serve(WORKLOAD, *flags)
        host = next(host for host in HOSTS if host != self.hosts.get(self.leader))
        flags += (f"--host={HOSTS[host]}",)
        serve = self.stage.start_serve(WORKLOAD, *flags, launcher=self.network.launcher(host))
        self.hosts[serve] = host
        return serve

    def worker(self):
        flags = f"--slots={self.plan.slots - 1}", f"--heartbeat-timeout={HEARTBEAT_TIMEOUT}"
        return self.stage.start_witnessed("worker", *flags)

    def _address(self):
        leader = self.leader
        if leader is None or leader.popen.poll() is not None:
            return None
        this_term = leader.output.err.rpartition("Scheduling from")[2]
        said = re.search(r"webhooks at http://([\d.]+:\d+)\n", this_term)
        return said and said[1]

    def _await_a_call(self):
        """So that each fault finds calls flowing, and they flow again after it."""
        before = len(self._caller.answers)
        self.stage.until(lambda: self._caller.hurry() or len(self._caller.answers) > before)

    def allow(self, turn):
        self.stage.allow(min(turn, LAST_TURN))

    def finish_one(self):
        """Even past the last turn, since the webhook calls always bring more work."""
        self.stage.allow(self.stage.gate + 1)

    def reach(self, turn):
        """Looks far more often than `until`, so as to strike while the scheduler is busy."""
        deadline = time.monotonic() + PATIENCE
        while self.stage.turns() < turn:
            assert time.monotonic() < deadline, f"no turn {turn}\n{self.leader.output.err}"
            self._caller.hurry()
            time.sleep(0.003)

    def attempts(self):
        """The rows on record, by the names that the stamps give them."""
        rows = self.stage.rows(schema.attempts)
        return dict(zip(names_of(rows, self.stage.rows(schema.runs)), rows, strict=True))

    def excuse(self, **owner):
        """The attempts of a supervisor or a worker that had not ended before this fault."""
        theirs = {name for name, row in self.attempts().items() if owner.items() <= row.items()}
        self.excused |= theirs - self._ended

    def held(self):
        """The start stamp of an attempt that cannot finish yet."""
        return self.dice.choice(self.stage.until(self.stage.held))

    def _finish_some_until(self, condition):
        """Adopted attempts may hold every slot, so they are let go one by one."""
        next_at = time.monotonic() + RELEASE_SECONDS

        def look():
            nonlocal next_at
            if not (value := condition()) and time.monotonic() > next_at and self.stage.held():
                self.finish_one()
                next_at = time.monotonic() + RELEASE_SECONDS
            return value

        return self.stage.until(look)

    def hold_one_under_leader(self):
        if self.plan.celery:
            self.held()
        else:
            self._finish_some_until(lambda: self.stage.held_under(self.leader))

    def pass_lead(self, successor):
        """Waits for it to take the lead."""
        self.leader, self.standby = successor, None
        self.terms += 1
        self.stage.until(lambda: self.stage.seat()["pid"] == successor.popen.pid)

    def time_first_task(self, measure, since):
        def delays():  # it may have led before
            starts = self.stage.starts_under(self.leader)
            return [start["at"] - since for start in starts if start["at"] > since]

        if not self.plan.celery:
            self.timings[measure].append(min(self._finish_some_until(delays)))

    def see_out(self, *signalled):
        """Lets the tasks of earlier leaders finish, after which those must exit."""

        def have_exited():
            earlier = [s for s in self.stage.held() if self.stage.serves[s["serve"]] != self.leader]
            if not self.plan.celery:
                self.stage.allow(max((start["turn"] for start in earlier), default=0))
            return all(serve.popen.poll() is not None for serve in signalled)

        self.stage.until(have_exited)
        for serve in signalled:
            serve.wait()

    def _is_done(self):
        stage = self.stage
        assert self.leader.popen.poll() is None, f"the leader died\n{self.leader.output.err}"
        if any(undecided_or_doubled(self._runs(), stage.rows(schema.history))):
            return False
        with stage.engine.connect() as conn:
            return not conn.scalar(_BUSY)

    def _are_ill_behaved_done(self):
        if any(unexpected_outcomes(self._ill_behaved())):
            time.sleep(0.5)  # an import may hang for half a minute yet
            return False
        return True

    def _runs(self):
        """Of the workload."""
        return [run for run in self.stage.rows(schema.runs) if not run["dag_id"].startswith("ill_")]

    def _ill_behaved(self):
        return {dag_id: self._outcome(dag_id) for dag_id in self.plan.ill_behaved}

    def _outcome(self, dag_id):
        runs, tasks, history = schema.runs.c, schema.tasks.c, schema.history.c
        of_tasks = select(func.count(), func.max(tasks.error), func.max(tasks.due_at))
        of_tasks = of_tasks.where(tasks.run == runs.id, runs.dag_id == dag_id)
        reasons = select(history.reason).where(history.dag_id.in_([dag_id, f"{dag_id}_target"]))
        with self.stage.engine.connect() as conn:
            states = conn.scalars(select(runs.state).where(runs.dag_id == dag_id)).all()
            count, error, due_at = conn.execute(of_tasks).one()
            record = [f"{count} tasks", error, due_at and f"waits until {due_at}"]
            return states, "; ".join(filter(None, [*record, *conn.scalars(reasons)]))

    def _gather(self, first_epoch):
        stage = self.stage
        runs = self._runs()
        ids = {run["id"] for run in runs}

        def of_runs(rows):
            return [row for row in rows if row["run"] in ids]

        return Evidence(
            stamps=stage.stamps(),
            leftovers=[str(process) for process in stage.processes()],
            slots=self.plan.slots,
            excused=self.excused,
            stranded=self.stranded,
            graces=self.graces,
            may_not_begin=self.may_not_begin,
            terms_expected=self.terms,
            commands=self.commands,
            answers=self._caller.answers,
            largest_log=max((log.stat().st_size for log in self.logs.rglob("*.log")), default=0),
            ill_behaved=self._ill_behaved(),
            runs=runs,
            history=stage.rows(schema.history),
            attempts=of_runs(stage.rows(schema.attempts)),
            tasks=of_runs(stage.rows(schema.tasks)),
            events=[row for row in stage.rows(schema.events) if not row["uri"].startswith("ill_")],
            consumed=stage.rows(schema.consumed_events),
            pending=stage.rows(schema.pending_events),
            terms=stage.seat()["epoch"] - first_epoch,
            seen_successful=of_runs(row for row in self._seen if row["state"] == "success"),
        )
