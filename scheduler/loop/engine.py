"""The leader's passes: every duty in order, and then one commit."""

import logging
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from dag_parser.spec.stored import Name
from scheduler.clock import Clock
from scheduler.execution.logs import log_of
from scheduler.execution.protocol import Asked, Ended, Ready, Report, Supervisor
from scheduler.loop import (
    demand,
    dispatch,
    flow,
    followers,
    questions,
    recovery,
    requests,
    starts,
    timers,
    vigils,
)
from scheduler.loop.library import Library
from scheduler.loop.passes import Culprit, Pass, Poisoned
from scheduler.loop.slots import Slots
from scheduler.loop.state import Scope, State
from scheduler.rules.states import RunState, TaskState
from scheduler.store.database import writing
from scheduler.store.leadership import Leadership

if TYPE_CHECKING:
    from scheduler.loop.remote import Remote

log = logging.getLogger("dagbeat.runs")


def _without_poison(try_pass: Callable[[Mapping[Culprit, str]], None]) -> None:
    poisoned: dict[Culprit, str] = {}
    while True:
        try:
            return try_pass(poisoned)
        except Poisoned as error:
            log.error("Refusing %s %s.", *error.culprit, exc_info=error.__cause__)
            poisoned[error.culprit] = str(error)


def answer_inbox(leadership: Leadership, clock: Clock) -> None:
    """A pass that grants requests and starts nothing, for a command that finds no leader."""

    def try_pass(poisoned: Mapping[Culprit, str]) -> None:
        with leadership.database.write() as conn:
            leadership.fence(conn)
            sealer = leadership.database.sealer
            p = Pass(conn, clock.now(), State(Scope()), Slots(), Library(), sealer, poisoned)
            recovery.rebuild(p)
            if remote := p.slots.remote:
                remote.collect(p)
                flow.settle_runs(p)
            while requests.read_inbox(p):
                pass
            flow.advance_runs(p)
            followers.follow(p)
            demand.save(p)
            if remote:
                remote.instruct(p)
            p.flush()

    _without_poison(try_pass)


class Engine:
    def __init__(
        self,
        leadership: Leadership,
        clock: Clock,
        executor: Supervisor,
        log_folder: Path,
        slots: int,
        scope: Scope | None = None,
        remote: "Remote | None" = None,
    ) -> None:
        self._leadership, self._clock, self._executor = leadership, clock, executor
        self._log_folder, self._scope = log_folder, scope
        self._library = Library()
        self._reports: list[Report] = []  # kept until a pass has committed them
        self._has_mail = False
        self.slots = Slots(slots, executor, remote)
        self.state: State | None = None
        self.draining = False
        self.on_triggers_changed: Callable[[], None] = lambda: None
        self.on_pass: Callable[[float], None] = lambda seconds: None
        self.asked_to_hand_over = False
        # Told of changes to variables and connections, once they are committed.
        self.on_values_changed: Callable[[Collection[Name]], None] | None = None

    def poll(self) -> bool:
        """Collect the executor's reports. Says whether any wait for a pass."""
        self._reports += self._executor.poll()
        return bool(self._reports)

    def seconds_to_next_pass(self) -> float | None:
        """None if only an outside event can give a pass anything to do."""
        state = self.state
        if state is None or self._has_mail or state.dirty_runs:
            return 0
        if not self.draining and (state.dirty_dags or (state.queue and self.slots.free > 0)):
            return 0
        if state.demand.to_visit and not (self.draining or self._scope):
            return 0
        at = state.timers.next_at()
        soon = max(0, (at - self._clock.now()).total_seconds()) if at else None
        if (remote := self.slots.remote) and remote.look_at:
            lapse = max(0.001, remote.look_at - time.monotonic())
            return lapse if soon is None else min(soon, lapse)
        return soon

    def idle(self) -> bool:
        """Nothing is due, running or waiting to go on."""
        state = self.state
        if state is None or self._has_work_out(state) or self.seconds_to_next_pass() == 0:
            return False
        triggers = (trigger for dag in state.dags.values() for trigger in dag.triggers.values())
        if any(t.stirred_at or (t.wake_at and t.row.state.due_at) for t in triggers):  # debouncing
            return False
        unfinished = TaskState.RETRYING, TaskState.WAITING
        runs = (run for run in state.runs.values() if state.covers(run.row))
        return not any(run.progress.count(*unfinished) for run in runs)

    def _has_work_out(self, state: State) -> bool:
        """A command does not wait for what earlier leaders left on workers for other runs."""
        if not (self.slots.remote and self._scope):
            return any(slot.key.kind != "watcher" for slot in self.slots)  # those never end
        others = {number for number, run in state.runs.items() if not state.covers(run.row)}
        return any(not (slot.queue and slot.key.run in others) for slot in self.slots)

    def run_pass(self, conn: Connection) -> None:
        """If this raises, memory is dropped, and the next pass rebuilds it and tries again."""
        began = time.perf_counter()
        _without_poison(partial(self._try_pass, conn))
        self.on_pass(time.perf_counter() - began)

    def _try_pass(self, conn: Connection, poisoned: Mapping[Culprit, str]) -> None:
        state, self.state = self.state, None
        with self.slots.restored_on_failure(), writing(conn):
            has_mail = self._leadership.fence(conn)
            now, sealer = self._clock.now(), self._leadership.database.sealer
            known = state or State(self._scope)
            p = Pass(conn, now, known, self.slots, self._library, sealer, poisoned)
            if state is None:
                recovery.rebuild(p)
            answers = self._decide(p, has_mail)
        self.state = p.state
        self._reports.clear()
        self._act(p, answers)

    def _decide(self, p: Pass, has_mail: bool) -> dict[int, object]:
        # Results come first, so that a task which beat a cancel is recorded as having run.
        for report in self._reports:
            slot = self.slots.get(report.token)
            if slot and isinstance(report, Ready):
                slot.process = report.process
            elif slot and isinstance(report, Ended):
                dispatch.ended(p, slot, report.result)
        if remote := self.slots.remote:
            remote.collect(p)
        if has_mail:
            flow.settle_runs(p)
        self._has_mail = has_mail and requests.read_inbox(p)
        asked = (report for report in self._reports if isinstance(report, Asked))
        answers = {report.ticket: questions.answer(p, report) for report in asked}
        if remote:
            remote.answer(p)
        if p.changed_values:  # before this pass reserves any process
            self._executor.forget(p.changed_values)
        timers.ring(p)
        flow.advance_runs(p)
        followers.follow(p)
        if self.draining:
            dispatch.drain(p)
        else:
            starts.start_runs(p)
            flow.advance_runs(p)
            followers.follow(p)
            dispatch.dispatch(p)
        demand.save(p)
        if p.missed_deadlines:
            vigils.tell(p)
        if remote:
            remote.instruct(p)
        p.flush()
        return answers

    def _act(self, p: Pass, answers: dict[int, object]) -> None:
        """Only what has been committed may reach a process."""
        if self.slots.remote:
            self.slots.remote.send()
        for slot in p.to_start:
            assert slot.assignment
            slot.started = True
            path = log_of(self._log_folder, slot.assignment)
            if slot.assignment.poll:  # only the last poll's log is kept
                with suppress(OSError):
                    path.unlink()
            self._executor.start(slot.token, slot.assignment, path, slot.timeout)
        for ticket, value in answers.items():
            self._executor.answer(ticket, value)
        for slot in p.to_stop:
            self._executor.stop(slot.token)
        for code in p.to_warm.values():
            self._executor.warm(code)
        if p.changed_values and self.on_values_changed:
            self.on_values_changed(p.changed_values)
        if p.triggers_changed:
            self.on_triggers_changed()
        self.asked_to_hand_over |= self._leadership.me.holder in p.asked_to_hand_over
        for run in p.ended_runs:
            level = logging.INFO if run.state == RunState.SUCCESS else logging.WARNING
            log.log(level, "%s %s: %s", run.dag_id, run.run_id, run.state)
