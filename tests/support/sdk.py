"""Loads DAG source text, and runs attempts in forked processes as the executor does."""

import json
import os
import signal
import sys
import tempfile
import textwrap
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from dag_parser.parsing.importing import import_file
from dag_parser.runtime.dispatch import run_assignment
from dag_parser.sdk.xcom import serialization
from dag_parser.spec.attempt import Assignment, Result, RunInfo
from dag_parser.spec.task_requests import ConsumedEvents, EventPage, PullXComs, ReadFile

IMPORTS = "from datetime import *; from dag_parser.dynamic.operators import *\n"
START, END = datetime(2026, 3, 1, 2, tzinfo=UTC), datetime(2026, 3, 2, 2, tzinfo=UTC)


def load(source, folder=Path("/dags"), file="flow.py"):
    """Line 1 of the file is the imports, and the text starts on line 2."""
    text = IMPORTS + textwrap.dedent(source).lstrip("\n")
    path, modules = list(sys.path), set(sys.modules)
    try:
        return import_file(folder, file, text.encode())
    finally:
        sys.path[:] = path
        for name in set(sys.modules) - modules:
            if str(getattr(sys.modules[name], "__file__", "")).startswith(f"{folder}/"):
                del sys.modules[name]


def dag_of(source):
    return load(source).dags["d"]


@dataclass
class Answers:
    xcoms: dict = field(default_factory=dict)  # key -> [XComValue]
    events: list = field(default_factory=list)
    files: dict = field(default_factory=dict)

    def ask(self, question):
        match question:
            case PullXComs(key, task_ids):
                values = self.xcoms.get(key, [])
                return [x for x in values if task_ids is None or x.task_id in task_ids]
            case ConsumedEvents():
                return EventPage(self.events)
            case ReadFile(path):
                return self.files.get(path)


@dataclass
class Outcome:
    result: Result
    log: str

    @property
    def value(self):
        assert self.result.state == "success", self.log
        return serialization.decode(self.result.xcoms.get("return_value", "null"))


def attempt(task, conf=None, **answers):
    run = RunInfo(task.dag_id, "run_1", "scheduled", END, START, END, END, json.dumps(conf or {}))
    return perform_in_fork(
        task.dag, Assignment(run, task.task_id, try_number=2), Answers(**answers)
    )


def perform_in_fork(dag, assignment, supervisor):
    with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as reply:
        if not (pid := os.fork()):
            os.setpgid(0, 0)
            try:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, "utf-8") for n in (1, 2))
                reply.write(msgspec.json.encode(run_assignment(dag, assignment, supervisor)))
                reply.flush()
            finally:
                os.killpg(os.getpid(), signal.SIGKILL)
        os.waitpid(pid, 0)
        log.seek(0)
        reply.seek(0)
        result = msgspec.json.decode(reply.read(), type=Result)
        return Outcome(result, log.read().decode(errors="replace"))
