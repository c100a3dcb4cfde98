"""A supervisor whose processes do what a history says, and which remembers what it was told."""

import itertools
from dataclasses import dataclass

from dag_parser.spec.attempt import Assignment, Result
from scheduler.executors.supervisor.protocol import Ended, PinnedCode, Process, Ready, Requested
from tests.histories.workload import first_id
from tests.support.rig import NO_SUCH_PID, ScriptedExecutor


@dataclass(eq=False)
class Attempt:
    token: str
    code: PinnedCode
    assignment: Assignment
    beside: list  # the attempts that were running as it started
    is_stopped: bool = False
    result: Result | None = None
    answer: object = None  # to its last request
    ticket: int | None = None  # while it waits for an answer

    @property
    def dag_id(self):
        return first_id(self.code.dag_id)

    @property
    def kind(self):
        about = self.assignment
        if about.poll or about.hosts_triggers:
            return "poll" if about.poll else "triggerer"
        return "callback" if about.callback else "task"

    @property
    def name(self):
        about = self.assignment
        return first_id(about.run.dag_id), about.run.run_id, about.task_id, about.map_index


class ScriptedSupervisor(ScriptedExecutor):
    def __init__(self):
        super().__init__()
        self.attempts = {}  # all that were ever started, by token
        self.is_slow = False  # a reservation gets its process only at the next poll
        self.reserved = {}
        self._numbers = itertools.count(NO_SUCH_PID)

    # What the executor calls

    def reserve(self, token, code):
        self.reserved[token] = code
        process = Process(next(self._numbers), 0.0)
        if not self.is_slow:
            return process
        self.reports.append(Ready(token, process))
        return None

    def release(self, token):
        del self.reserved[token]
        self.reports = [report for report in self.reports if report.token != token]

    def start(self, token, assignment, log, timeout):
        attempt = Attempt(token, self.reserved.pop(token), assignment, [*self.live.values()])
        self.attempts[token] = self.live[token] = attempt

    def stop(self, token, *, at_once=False):
        if token in self.live:
            self.live[token].is_stopped = True

    def answer(self, ticket, value):
        for attempt in self.live.values():
            if attempt.ticket == ticket:
                attempt.ticket, attempt.answer = None, value

    # What a history calls

    def ask(self, attempt, question):
        attempt.ticket = next(self._numbers)
        self.reports.append(Requested(attempt.ticket, attempt.token, attempt.code, question))

    def end(self, attempt, result):
        del self.live[attempt.token]
        attempt.result = result
        self.reports.append(Ended(attempt.token, result))

    def die(self):
        """With its processes, and with whatever it had yet to report."""
        self.live.clear()
        self.reports.clear()
        self.reserved.clear()
