"""The real ingest, store and engine on a clock that tests set, with attempts that tests end."""

import itertools
import textwrap
from datetime import UTC, timedelta
from unittest import mock

from sqlalchemy import select

from dag_parser.parsing import parse_files
from dag_parser.spec.attempt import EmittedEvent, Result
from dag_parser.timetables import parse_instant
from scheduler.actions import backfills, dags, intervals, repair, runs
from scheduler.actions.ingest.parse_folder import ParseOptions
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.installation import Installation
from scheduler.actions.intervals import TypedRange
from scheduler.clock import Clock
from scheduler.executors.embedded import EmbeddedExecutor
from scheduler.executors.supervisor.protocol import Ended, Process
from scheduler.explain import explainer
from scheduler.loop.engine import Engine
from scheduler.loop.leadership.candidacy import candidate
from scheduler.loop.state import TaskInstance
from scheduler.rules import requests
from scheduler.rules.backfills import Options
from scheduler.store.db import schema
from scheduler.store.leadership import inbox
from tests.support.forked_parser import run_parser

HEADER = """\
from datetime import date, datetime, timedelta
from dag_parser.dynamic.dag_context import *

def op(task_id="t", **kwargs):
    return PythonOperator(task_id=task_id, python_callable=lambda: None, **kwargs)

a, b, c = Dataset("a"), Dataset("b"), Dataset("c")
"""
NO_SUCH_PID = 2**30


def at(text):
    return parse_instant(text, UTC)


def short(instant):
    return instant.strftime("%m-%d %H:%M")


class SetClock(Clock):
    def __init__(self, instant):
        self.instant = instant

    def now(self):
        return self.instant


class ScriptedExecutor:
    def __init__(self):
        self.live, self.codes, self.reports = {}, {}, []
        self.started, self.stopped = [], []
        self._pids = itertools.count(NO_SUCH_PID)

    def poll(self):
        reports, self.reports = self.reports, []
        return reports

    def warm(self, code):
        pass

    def forget(self, names):
        pass

    def reserve(self, token, code):
        self.codes[token] = code
        return Process(next(self._pids), 0.0)

    def release(self, token):
        del self.codes[token]

    def start(self, token, assignment, log, timeout):
        self.live[token] = assignment
        self.started.append(assignment)

    def stop(self, token, *, at_once=False):
        self.stopped.append(token)

    def end(self, token, result):
        del self.live[token]
        self.reports.append(Ended(token, result))


class Rig:
    def __init__(self, database, tmp_path):
        self.database, self.folder = database, tmp_path / "dags"
        self.folder.mkdir()
        self._parser = mock.patch.object(parse_files, "_run_parser", run_parser)
        self._parser.start()
        self.clock = SetClock(at("2026-01-01"))
        self.installation = Installation(database, self.clock, tmp_path)
        self.slots = 64
        self.lead = candidate(database, "serve")
        assert self.lead.acquire()
        self.conn = database.engine.connect()
        self.restart()

    def close(self):
        self._parser.stop()
        self.conn.close()
        self.lead.release()

    def restart(self, slots=None):
        """As after a crash: nothing in memory survives."""
        self.slots = slots or self.slots
        self.executor = ScriptedExecutor()
        self.new_engine(self.slots)

    def new_engine(self, slots, scope=None):
        executor = EmbeddedExecutor(self.executor, self.folder.parent / "logs")
        self.engine = Engine(self.lead, self.clock, executor, slots, scope, explainer)

    def define(self, source, now=None):
        self.jump(now)
        (self.folder / "dags.py").write_text(HEADER + textwrap.dedent(source))
        report = ingest(self.database, self.clock, self.folder, ParseOptions(force=True))
        assert not report.errors, report.errors
        return report

    def jump(self, now):
        if isinstance(now, timedelta):
            self.clock.instant += now
        elif now:
            self.clock.instant = at(now)

    def step(self, now=None):
        """Run passes until nothing more is due."""
        self.jump(now)
        for _ in range(10_000):
            self.engine.poll()
            self.engine.run_pass(self.conn)
            if self.engine.seconds_to_next_pass() != 0:
                return
        raise AssertionError("the loop never rests")

    def live(self, dag_id=None, task_id=None):
        return {
            token: assignment
            for token, assignment in self.executor.live.items()
            if dag_id in (None, assignment.run.dag_id) and task_id in (None, assignment.task_id)
        }

    def live_dates(self, dag_id=None):
        return [short(assignment.run.logical_date) for assignment in self.live(dag_id).values()]

    def end(self, dag_id=None, task_id=None, state="success", count=None, **result):
        """End live attempts, oldest first. A success emits all of the task's outlets."""
        chosen = list(self.live(dag_id, task_id))[:count]
        assert chosen, "no such attempt is live"
        for token in chosen:
            workload = self.engine.slots.get(token).workload
            outlets = (
                workload.spec.outlets
                if isinstance(workload, TaskInstance) and state == "success"
                else ()
            )
            fields = {"events": tuple(map(EmittedEvent, outlets))} | result
            self.executor.end(token, Result(state, **fields))
        self.step()

    def finish(self, now=None):
        """Let every attempt succeed until none is left."""
        self.step(now)
        while self.live():
            self.end()

    def ask(self, request):
        return self.ask_all([request])[0].result()

    def ask_all(self, requests):
        with self.database.write() as conn:
            ids = [self.installation.post(conn, request, awaited=True) for request in requests]
        self.step()
        with self.database.read() as conn:
            return [inbox.answer_to(conn, id_) for id_ in ids]

    def dag(self, dag_id="d"):
        return dags.require(self.installation, dag_id)

    def pause(self, paused=True, dag_id="d"):
        self.ask(requests.SetPaused(dag_id, paused))

    def trigger(self, dag_id="d", logical_date=None, conf="{}"):
        return self.ask(requests.StartRun(dag_id, logical_date and at(logical_date), conf, "ann"))

    def emit(self, *uris, key=None):
        return [self.ask(requests.EmitEvent(uri, "{}", key)) for uri in uris]

    def edit(self, kind, run="latest", dag_id="d", **fields):
        return self.ask(kind(dag_id, self.run_row(run, dag_id).id, "ann", **fields))

    def plan(self, first, last, dag_id="d", **options):
        dag = self.dag(dag_id)
        chosen = Options(dag_id, *backfills.parse_range(dag, first, last), **options)
        return backfills.propose(self.installation, dag, chosen)

    def backfill(self, first, last, dag_id="d", **options):
        plan = self.plan(first, last, dag_id, **options).plan
        return self.ask(requests.StartBackfill(plan))[0]

    def write(self, uri, first, last):
        """Emit an event from outside, for the times from `first` up to `last`."""
        return self.ask(requests.EmitEvent(uri, "{}", None, (at(first), at(last))))

    def plan_repair(self, *dag_ids, first=None, last=None, since=None, missing=False):
        typed = TypedRange(first, last, since)
        return repair.propose(self.installation, dag_ids, typed, missing=missing)

    def repair(self, *dag_ids, **asked):
        """Start a repair, and return its id, or None if there is nothing to repair."""
        plan = self.plan_repair(*dag_ids, **asked).plan
        return plan and self.ask(requests.StartBackfill(plan))[0]

    def interval_states(self, dag_id="d", first=None, last=None):
        """By the start of each interval, its state."""
        found = intervals.of_dag(self.installation, self.dag(dag_id), TypedRange(first, last))
        return {short(each["data_interval_start"]): each["state"] for each in found}

    def backfill_summary(self, backfill_id):
        return backfills.summary(backfills.require(self.installation, backfill_id))

    def run_row(self, name="latest", dag_id="d"):
        return runs.require(self.installation, self.dag(dag_id), name)

    def show(self, name="latest", dag_id="d"):
        return runs.details(self.installation, self.dag(dag_id), self.run_row(name, dag_id).id)

    def tasks(self, name="latest", dag_id="d"):
        return {
            task["task_id"] + (f"[{index}]" if index >= 0 else ""): task["state"]
            for task in self.show(name, dag_id)["tasks"]
            for index in [task["map_index"]]
        }

    def runs(self, dag_id="d"):
        return runs.listing(self.installation, dag_id, (), None)

    def dates(self, dag_id="d"):
        return [short(run["logical_date"]) for run in self.runs(dag_id)]

    def states(self, dag_id="d"):
        return [run["state"] for run in self.runs(dag_id)]

    def intervals(self, dag_id="d"):
        ends = "data_interval_start", "data_interval_end"
        return [tuple(short(run[end]) for end in ends) for run in self.runs(dag_id)]

    def consumed(self, dag_id="d"):
        """Each run's events, in the order that the runs were made."""
        made = sorted(self.runs(dag_id), key=lambda run: self.run_row(run["run_id"], dag_id).id)
        shown = (self.show(run["run_id"], dag_id) for run in made)
        return ["".join(event["uri"] for event in run["dataset_events"]) for run in shown]

    def history(self, dag_id="d", problems=False):
        return runs.firings(self.installation, dag_id, problems=problems, limit=None)

    def losses(self, dag_id="d"):
        return [
            (row["outcome"], row["count"], short(row["first_tick"]), short(row["last_tick"]))
            for row in self.history(dag_id)
            if row["outcome"] in ("missed", "skipped") and row["first_tick"]
        ]

    def tables(self):
        """All but the leader's row, whose lease is renewed in the background."""
        return {name: self.table(name) for name in schema.metadata.tables if name != "leader"}

    def table(self, name):
        with self.database.read() as conn:
            return conn.execute(select(schema.metadata.tables[name])).all()
