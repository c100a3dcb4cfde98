"""Driving an executor as the scheduler's loop would, against a snapshot held in memory."""

import json
import select
import textwrap
import time
from datetime import UTC, datetime
from itertools import count

from dag_parser.spec.attempt import Assignment, RunInfo
from dag_parser.spec.task_requests import FindModule, FindWritten, ReadFile, XComValue
from scheduler.executors.supervisor.protocol import PinnedCode, Ready, Requested

_NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
_DAG_FILE = """\
import os, signal, sys, time
from dag_parser.dynamic.dag_context import DAG
from dag_parser.dynamic.operators import PythonOperator
{top}
def work(ti):
{body}
with DAG("d", schedule=None):
    PythonOperator(task_id="t", python_callable=work)
"""


class Driver:
    def __init__(self, executor, root):
        self.executor = executor
        self.folder = root / "dags"
        self.logs = root / "logs"
        self.snapshot = {}
        self.xcom = "null"
        self.asked = []
        self.ready = {}
        self.ended = {}
        self._numbers = count(1)

    def code(self, body="pass", top="", files=None, dag_id="d", libraries=()):
        """A new version of a DAG whose one task runs `body`."""
        body = textwrap.indent(textwrap.dedent(body), "    ")
        source = _DAG_FILE.format(top=textwrap.dedent(top), body=body).encode()
        files = {"dag.py": source, **(files or {})}
        version = dag_id, next(self._numbers), "s"
        return PinnedCode(*version, str(self.folder), "dag.py", files, libraries=tuple(libraries))

    def reserve(self, code):
        token = f"attempt-{next(self._numbers)}"
        if process := self.executor.reserve(token, code):
            self.ready[token] = process
        return token

    def process(self, token):
        self.until(lambda: token in self.ready)
        return self.ready[token]

    def start(self, token, timeout=None, log=None, max_memory=None, callback=None):
        self.process(token)
        run = RunInfo("d", "r", "manual", _NOON, _NOON, _NOON, _NOON)
        assignment = Assignment(run, "t", max_memory=max_memory, callback=callback)
        self.executor.start(token, assignment, log or self.logs / token, timeout)
        return token

    def result(self, token):
        self.until(lambda: token in self.ended)
        return self.ended[token]

    def run(self, code, **options):
        return self.result(self.start(self.reserve(code), **options))

    def value(self, code):
        result = self.run(code)
        assert result.state == "success", result.error
        return json.loads(result.xcoms["return_value"])

    def log(self, token):
        path = self.logs / token
        return path.read_text() if path.exists() else ""

    def until(self, condition):
        """Polls only when the executor asks to be, so a wake-up that it forgets fails the test."""
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            duty = self.executor.seconds_to_next_poll()
            due = duty is not None and duty <= 0.01
            if select.select([self.executor], [], [], duty if due else 0.01)[0] or due:
                for report in self.executor.poll():
                    self._note(report)

    def idle_until(self, condition):
        """Leaves the executor alone meanwhile."""
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.01)

    def _note(self, report):
        if isinstance(report, Ready):
            self.ready[report.token] = report.process
        elif isinstance(report, Requested):
            self.asked.append(report)
            self.executor.answer(report.ticket, self._answer(report.question))
        else:
            assert report.token not in self.ended
            self.ended[report.token] = report.result

    def _answer(self, question):
        if isinstance(question, ReadFile):
            return self.snapshot.get(question.path)
        if isinstance(question, FindWritten):
            return []
        if isinstance(question, FindModule):
            stem = question.stem
            for file in (f"{stem}/__init__.py", f"{stem}.py"):
                if file in self.snapshot:
                    return file
            return stem if any(file.startswith(f"{stem}/") for file in self.snapshot) else None
        return [XComValue(task, -1, self.xcom or f'"{task}"') for task in question.task_ids]
