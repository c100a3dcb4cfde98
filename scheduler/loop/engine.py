"""The leader's passes: every duty in order, and then one commit."""

import logging
import time
from collections.abc import Callable, Collection
from functools import partial

from sqlalchemy import Connection

from dag_parser.spec.variables import StoredName
from scheduler.clock import Clock
from scheduler.executors.protocol import Executor, ForwardedRequest, Orders
from scheduler.executors.supervisor.protocol import Requested
from scheduler.loop import demand, inbox_requests, recovery, timers
from scheduler.loop.budget import BusyPeriod
from scheduler.loop.code_cache import CodeCache
from scheduler.loop.containment import repairs
from scheduler.loop.containment.failed_passes import Containment, Faults
from scheduler.loop.passes import Pass
from scheduler.loop.runs import advancing, deadlines, starts
from scheduler.loop.state import CommandScope, State
from scheduler.loop.tasks import dispatch, task_requests
from scheduler.loop.tasks.slots import Slots
from scheduler.loop.triggers import on_dag, replay
from scheduler.rules.states import RunState, TaskState
from scheduler.store.db.database import writing
from scheduler.store.leadership.election import Leadership

log = logging.getLogger("dagbeat.runs")


class Engine:
    def __init__(
        self,
        leadership: Leadership,
        clock: Clock,
        executor: Executor,
        slots: int,
        scope: CommandScope | None = None,
    ) -> None:
        self._leadership, self._clock, self._executor = leadership, clock, executor
        self._scope = scope
        self._code_cache = CodeCache()
        self._containment = Containment()
        self._has_mail = self._has_questions = False
        self._busy = BusyPeriod()
        self._keeps_time = True
        self.slots = Slots(slots, executor)
        self.state: State | None = None
        self.draining = False
        self.on_triggers_changed: Callable[[], None] = lambda: None
        self.on_pass: Callable[[float], None] = lambda seconds: None
        self.asked_to_hand_over = False
        # Told of changes to variables and connections, once they are committed.
        self.on_values_changed: Callable[[Collection[StoredName]], None] | None = None

    def poll(self) -> bool:
        """Collect the executor's reports. Says whether any wait for a pass."""
        return self._executor.poll()

    def seconds_to_next_pass(self) -> float | None:
        """None if only an outside event can give a pass anything to do."""
        state = self.state
        if state is None or self._has_work_left() or self._has_questions:
            return 0
        if not self.draining and (state.dirty_dags or (state.queue and self.slots.free > 0)):
            return 0
        if state.demand.to_visit and not (self.draining or self._scope):
            return 0
        at = state.timers.next_at()
        return max(0, (at - self._clock.now()).total_seconds()) if at else None

    def _has_work_left(self) -> bool:
        """Whether the last pass left a part of what requests and results have set off."""
        state = self.state
        left = state and (state.dirty_runs or state.unheard_events or state.catching_up)
        return self._has_mail or bool(left)

    def idle(self) -> bool:
        """Nothing is due, running or waiting to go on."""
        state = self.state
        if state is None or self._has_work_out(state) or self.seconds_to_next_pass() == 0:
            return False
        triggers = (trigger for dag in state.dags.values() for trigger in dag.triggers.values())
        if any(
            t.debouncing_since or (t.wake_at and t.row.state.due_at) for t in triggers
        ):  # debouncing
            return False
        unfinished = [TaskState.RETRYING, TaskState.WAITING]
        if any(slot.key.takes_slot for slot in self.slots):  # adopted, they may hold a pool or slot
            unfinished.append(TaskState.QUEUED)
        runs = (run for run in state.runs.values() if state.covers(run.row))
        return not any(run.progress.count(*unfinished) for run in runs)

    def _has_work_out(self, state: State) -> bool:
        """A command does not wait for what earlier leaders have left running for other runs."""
        others = {number for number, run in state.runs.items() if not state.covers(run.row)}
        return any(  # a watcher never ends
            slot.key.kind != "watcher" and not (slot.key.takes_slot and slot.key.run in others)
            for slot in self.slots
        )

    def answer_inbox(self, conn: Connection) -> None:
        """Grant every request and start nothing, for a command that finds no leader."""
        self.draining, self._keeps_time = True, False
        self.run_pass(conn)
        while self._has_work_left():
            self.run_pass(conn)

    def run_pass(self, conn: Connection) -> None:
        """If this raises, memory is dropped, and the next pass rebuilds it and tries again."""
        began = time.perf_counter()
        with self._busy.in_pass(self._clock.now):
            self._containment.run(self._clock.now, partial(self._try_pass, conn))
        self.on_pass(time.perf_counter() - began)

    def _try_pass(self, conn: Connection, faults: Faults) -> None:
        state, self.state = None if self._executor.must_adopt else self.state, None
        with self.slots.restored_on_failure(), writing(conn):
            has_mail = self._leadership.fence(conn)
            now, encryptor = faults.now, self._leadership.database.encryptor
            known = state or State(self._scope)
            p = Pass(conn, now, known, self.slots, self._code_cache, encryptor, faults)
            p.budget.now = self._clock.now
            p.busy_since = self._busy.since(now)
            with faults.trying(conn, p.changes, known.set_aside) as p.careful:
                if state is None:
                    recovery.rebuild(p)
                orders = self._decide(p, has_mail)
        self.state = p.state
        self._act(p, orders)

    def _decide(self, p: Pass, has_mail: bool) -> Orders:
        # Results come first, so that a task which beat a cancel is recorded as having run.
        asked = []
        for report in self._executor.collect(p.conn):
            if isinstance(report, Requested | ForwardedRequest):
                asked.append(report)
            else:
                dispatch.handle_report(p, report)
        if has_mail:
            advancing.settle_runs(p)
        self._has_mail = has_mail and inbox_requests.read_inbox(p)
        answers = task_requests.answer_some(p, asked)
        self._has_questions = len(answers) < len(asked)
        if p.changed_values:  # before this pass reserves any process
            self._executor.forget(p.changed_values)
        if self._keeps_time:
            timers.run_timers(p)
        advancing.advance_runs(p)
        on_dag.follow(p)
        if p.state.catching_up:
            replay.catch_up(p)
        if self.draining:
            dispatch.drain(p)
        else:
            starts.start_runs(p)
            advancing.advance_runs(p)
            on_dag.follow(p)
            dispatch.dispatch(p)
        demand.save(p)
        for run in p.state.dirty_runs:  # the next pass goes on with these, and may never come
            p.step("saving its tasks", run, partial(p.save_tasks, run))
        if p.missed_deadlines:
            deadlines.tell(p)
        if p.careful:
            repairs.record(p)
        p.flush()
        p.state.dirty_runs.update((r, None) for r in p.unfinished_runs if p.state.is_running(r))
        starting = [(slot.as_running(), slot.timeout) for slot in p.to_start]
        stopping = [slot.token for slot in p.to_stop]
        orders = Orders(starting, stopping, answers, list(p.to_warm.values()))
        if p.careful:
            p.careful.end_if_failed()
        self._executor.save(p.conn, orders)
        return orders

    def _act(self, p: Pass, orders: Orders) -> None:
        """Only what has been committed may reach a process."""
        for slot in p.to_start:
            slot.started = True
        self._executor.send(orders)
        if p.changed_values and self.on_values_changed:
            self.on_values_changed(p.changed_values)
        if p.triggers_changed:
            self.on_triggers_changed()
        self.asked_to_hand_over |= self._leadership.me.holder in p.asked_to_hand_over
        if p.careful:
            repairs.announce(p)
        for run in p.ended_runs:
            level = logging.INFO if run.state == RunState.SUCCESS else logging.WARNING
            log.log(level, "%s %s: %s", run.dag_id, run.run_id, run.state)
