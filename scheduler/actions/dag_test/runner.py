"""Runs the real engine on a temporary database, and performs its attempts in this process."""

import json
import re
import signal
import threading
import time
from bdb import BdbQuit
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection

from dag_parser.parsing.parser.value_requests import ValueSource
from dag_parser.runtime import log
from dag_parser.runtime.dispatch import run_assignment
from dag_parser.runtime.foreground import restoring_process
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.templates.template_files import read_from_disk
from dag_parser.sdk.xcom import serialization
from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.dag import DagSpec
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import check_conf
from dag_parser.spec.task_requests import (
    AnyTaskRequest,
    ExchangeTriggers,
    ReadFile,
    Supervisor,
    TaskRequest,
    TriggererUpdate,
    ValueRequest,
)
from scheduler.actions import dags as dag_actions
from scheduler.actions import runs as run_actions
from scheduler.actions.access.caller import as_local_user, whoami
from scheduler.actions.dag_test.inline_supervisor import InlineSupervisor
from scheduler.actions.dag_test.outcome import RunOutcome, TaskOutcome
from scheduler.actions.installation import Installation
from scheduler.clock import Clock
from scheduler.errors import UserError
from scheduler.executors.embedded import EmbeddedExecutor
from scheduler.executors.supervisor.protocol import Ended, PinnedCode, Refused, Requested
from scheduler.loop.engine import Engine
from scheduler.loop.leadership.candidacy import candidate
from scheduler.loop.state import CommandScope
from scheduler.rules.ingest.reconcile import CatalogChanges, Definition
from scheduler.rules.reasons import instance_label
from scheduler.rules.requests import AnyRequest, Reload, StartRun
from scheduler.rules.runs.params import check_in_command
from scheduler.store.db.scratch import scratch_database, xcoms_of
from scheduler.store.ingest import catalog
from scheduler.store.leadership import inbox
from scheduler.store.leadership.election import Leadership

T = TypeVar("T")

_SOURCE = "foreground"


@dataclass(frozen=True)
class LoadedDags:
    """DAGs that have been imported, in this process or another, by their ids."""

    specs: Mapping[str, DagSpec]
    files: Mapping[str, str]
    perform: Callable[[Assignment, Supervisor], Result]


def in_this_process(dags: Mapping[str, DAG]) -> LoadedDags:
    """Wrap DAGs that this process has imported."""

    def perform_here(assignment: Assignment, supervisor: Supervisor) -> Result:
        dag = dags[assignment.run.dag_id]
        with restoring_process(dag, assignment.task_id):
            return run_assignment(dag, assignment, supervisor)

    specs = {dag_id: dag.spec() for dag_id, dag in dags.items()}
    return LoadedDags(specs, {dag_id: dag.file for dag_id, dag in dags.items()}, perform_here)


@contextmanager
def open_runner(folder: Path, clock: Clock, values: ValueSource) -> Iterator["Runner"]:
    """Give a runner on a new database. Template files are read from `folder`."""
    if threading.current_thread() is not threading.main_thread():
        raise UserError("A DAG can be tested only in the main thread, since timeouts use signals.")
    with scratch_database() as database, database.engine.connect() as conn:
        lead = candidate(database, "command")
        lead.acquire()
        with lead.held():
            yield Runner(lead, conn, clock, folder, values)


class Runner(Supervisor):
    """Makes the engine's passes, performs its attempts, and answers their requests."""

    def __init__(
        self, lead: Leadership, conn: Connection, clock: Clock, folder: Path, values: ValueSource
    ) -> None:
        self._installation = Installation(lead.database, clock, lead.database.sibling_path("home"))
        self._conn, self._folder, self._values = conn, folder, values
        # With a scope, no tick or dataset starts a run.
        self._supervisor, self._scope = InlineSupervisor(), CommandScope()
        executor = EmbeddedExecutor(self._supervisor, self._installation.home)
        self._engine = Engine(lead, clock, executor, 1, self._scope)
        self._tickets = count(1)
        self._lock = threading.RLock()  # a task's threads may ask too

    def run(
        self,
        dags: LoadedDags,
        dag_id: str,
        logical_date: datetime | None,
        conf: str,
        marked: re.Pattern[str] | None,
        *,
        decode_xcoms: bool = True,
    ) -> RunOutcome:
        """Run one DAG to its end. The other `dags` run only if a task triggers them.

        XComs that are not decoded stay as they are stored: JSON, with tags for what it lacks.
        """
        specs = {name: _for_testing(spec, marked) for name, spec in dags.specs.items()}
        check_conf(specs[dag_id].params, json.loads(conf), find=check_in_command)
        self._store(dags.files, specs)
        self._request(Reload(tuple(specs)))
        with as_local_user():
            number: int = self._request(StartRun(dag_id, logical_date, conf, whoami()))
        self._scope.run_ids.add(number)
        self._request(Reload((dag_id,)))  # which has the engine look at its queued runs again
        while self._supervisor.due or not self._engine.idle():
            if self._supervisor.due:
                token, assignment = self._supervisor.due.popleft()
                result = self._perform(dags, token, assignment)
                self._supervisor.reports.append(Ended(token, result))
            else:
                time.sleep(self._engine.seconds_to_next_pass() or 0)
            self._pass()
        return self._outcome(dag_id, number, decode_xcoms)

    def ask(self, request: TaskRequest[T], token: str | None = None) -> T:
        """Answer a request of the attempt with this token, in a pass if it needs the engine."""
        if isinstance(request, ReadFile):
            return cast(T, read_from_disk(str(self._folder / request.path)))
        with self._lock:
            if isinstance(request, ValueRequest):
                return cast(T, self._values.answer(request))
            code = PinnedCode("", 0, _SOURCE, str(self._folder), "", {})
            ticket, sent = next(self._tickets), cast(AnyTaskRequest, request)
            self._supervisor.reports.append(Requested(ticket, token, code, sent))
            self._pass()
            answer = self._supervisor.answers.pop(ticket)
            if isinstance(answer, Refused):
                raise DefinitionError(answer.message)
            if isinstance(request, ExchangeTriggers) and self._supervisor.due:
                # Deferral triggers are stopped so that a task can run, and start again after it.
                answer = TriggererUpdate({}, list(request.running))
        # Encoding it as for a real task process also gives the answer its stated type.
        return cast(T, msgspec.msgpack.decode(msgspec.msgpack.encode(answer), type=request.answer))

    def _pass(self) -> None:
        with self._lock:
            self._engine.poll()
            self._engine.run_pass(self._conn)

    def _request(self, request: AnyRequest) -> Any:
        database = self._installation.database
        with database.write() as conn:
            number = self._installation.post(conn, request, awaited=True)
        self._pass()
        with database.read() as conn:
            answer = inbox.answer_to(conn, number)
        assert answer
        return answer.result()

    def _store(self, files: Mapping[str, str], specs: Mapping[str, DagSpec]) -> None:
        now, folder = self._installation.clock.now(), str(self._folder)
        added = [
            Definition(spec.head, files[dag_id], msgspec.json.encode(spec), {}, "")
            for dag_id, spec in specs.items()
        ]
        with self._installation.database.write() as conn:
            catalog.save_snapshot(conn, _SOURCE, b"{}")
            catalog.save_source(conn, _SOURCE, folder, _SOURCE, now)
            catalog.save_changes(conn, _SOURCE, folder, CatalogChanges(added=added), None, now)

    def _perform(self, dags: LoadedDags, token: str, assignment: Assignment) -> Result:
        if token in self._supervisor.stopped:
            return Result("interrupted", "it was stopped before it began")
        name = f"{assignment.run.dag_id}.{instance_label(assignment.task_id, assignment.map_index)}"
        is_attempt = not (assignment.callback or assignment.hosts_triggers)
        if is_attempt and not assignment.waited:
            log.write(f"--- {name}, try {assignment.try_number}")
        result = dags.perform(assignment, _TaskChannel(self, token))
        # An attempt reports these as its own failure, but they are meant for the whole process.
        if (result.error or "").startswith(BdbQuit.__name__):
            raise BdbQuit
        if result.state == "interrupted":
            signal.raise_signal(signal.SIGTERM)
        if result.wait and result.wait.prompt:
            log.write(f"--- {name} asks a person. Nobody can answer here, so its time runs out.")
            return replace(result, wait=replace(result.wait, until=assignment.now))
        if result.wait and not assignment.waited:
            log.write(f"--- {name} waits: {result.wait.reason}")
        return result

    def _outcome(self, dag_id: str, number: int, decode_xcoms: bool) -> RunOutcome:
        installation = self._installation
        run = run_actions.reload(installation, number)
        dag = dag_actions.require(installation, dag_id)
        with installation.database.read() as conn:
            xcoms = xcoms_of(conn, number, serialization.decode if decode_xcoms else json.loads)
        tasks = []
        for task in run_actions.progress_of(installation, dag, run):
            key, state = (task.task_id, task.map_index), task.state.value
            tasks.append(TaskOutcome(*key, state, task.try_number, task.error, xcoms.get(key, {})))
        times = *run.dates, run.started_at, run.ended_at
        return RunOutcome(
            dag_id, run.run_id, run.state.value, *times, json.loads(run.conf), run.error, tasks
        )


@dataclass(frozen=True)
class _TaskChannel(Supervisor):
    runner: Runner
    token: str

    def ask(self, request: TaskRequest[T]) -> T:
        return self.runner.ask(request, self.token)


def _for_testing(spec: DagSpec, marked: re.Pattern[str] | None) -> DagSpec:
    """Remove what would only hold a run back: a pause, retry delays, pools and earlier runs."""
    tasks = []
    for task in spec.tasks:
        eager = replace(task, retry_delay=0, pool=None, depends_on_past=False)
        skipped = marked and marked.fullmatch(task.task_id)
        tasks.append(replace(eager, empty=True, mapped=False) if skipped else eager)
    head = replace(spec.head, starts_paused=False, pause_after_failures=None)
    return replace(spec, head=head, tasks=tuple(tasks))
