"""Makes the leader's passes. `Engine._decide` lists the duties of a pass in their order."""

import logging
import time
from collections.abc import Callable, Collection
from functools import partial

from sqlalchemy import Connection

from dag_parser.spec.variables import StoredName
from scheduler.clock import Clock
from scheduler.executors.protocol import Executor, ForwardedRequest, Orders
from scheduler.executors.supervisor.protocol import Requested
from scheduler.loop import inbox_requests, recovery, timers
from scheduler.loop.budget import BusyPeriod
from scheduler.loop.code_cache import CodeCache
from scheduler.loop.containment import cleanup
from scheduler.loop.containment.failed_passes import Containment, Faults
from scheduler.loop.passes import Memory, Pass
from scheduler.loop.runs import advancing, starts
from scheduler.loop.runs.deadlines import Explainer
from scheduler.loop.state import CommandScope, State
from scheduler.loop.tasks import dispatch, task_requests
from scheduler.loop.tasks.slots import Slots
from scheduler.loop.triggers.registry import Triggers
from scheduler.rules.states import RunState, TaskState
from scheduler.store.db.database import writing
from scheduler.store.leadership.election import Leadership
from scheduler.store.leadership.late_fence import Fence, LateFence

log = logging.getLogger("dagbeat.runs")

_RECHECK_SECONDS = 0.1  # between passes, while reservations may be about to yield their slots


class Engine:
    """Owns the leader's memory, and makes one pass at a time. The caller does the sleeping.

    `slots` is how many tasks may run at once. With a `scope`, only a command's own runs are
    executed. `explain` gives the causes that the report of a missed deadline names.
    """

    def __init__(
        self,
        leadership: Leadership,
        clock: Clock,
        executor: Executor,
        slots: int,
        scope: CommandScope | None = None,
        explain: Explainer | None = None,
    ) -> None:
        self._leadership, self._clock, self._executor = leadership, clock, executor
        self._scope, self._explain = scope, explain
        self._code_cache = CodeCache()
        self._last_rename = 0  # that the memory and the cached code reflect
        self._containment = Containment()
        self._inbox_has_more = self._has_task_requests = False
        self._busy = BusyPeriod()
        self._runs_timers = True
        self.slots = Slots(slots, executor)
        self.memory: Memory | None = None  # None until a pass has rebuilt it
        self.draining = False  # start nothing more
        self.asked_to_hand_over = False
        # These are called after a commit.
        self.on_pass: Callable[[float], None] = lambda seconds: None
        self.on_triggers_changed: Callable[[], None] = lambda: None
        self.on_values_changed: Callable[[Collection[StoredName]], None] = lambda names: None

    def poll(self) -> bool:
        """Collect the executor's reports, and return whether any wait for a pass."""
        return self._executor.poll()

    def seconds_to_next_pass(self) -> float | None:
        """Return how long the leader may sleep, or None if only an outside event can wake it."""
        memory = self.memory
        if memory is None or self._has_work_left() or self._has_task_requests:
            return 0
        can_start = memory.state.dirty_dags or (memory.queue.ready and self.slots.free > 0)
        if not self.draining and (can_start or (memory.demand.graph.to_visit and not self._scope)):
            return 0
        at = memory.state.timers.next_at()
        seconds = max(0, (at - self._clock.now()).total_seconds()) if at else None
        if memory.queue.needs_another_pass and not self.draining:
            return _RECHECK_SECONDS if seconds is None else min(seconds, _RECHECK_SECONDS)
        return seconds

    def _has_work_left(self) -> bool:
        """Return whether the last pass ran out of budget for what requests and results set off."""
        memory = self.memory
        left = memory and (memory.state.dirty_runs or memory.triggers.has_work_left())
        return self._inbox_has_more or bool(left)

    def idle(self) -> bool:
        """Return whether nothing is due, running or waiting to go on."""
        if self.memory is None or self.seconds_to_next_pass() == 0:
            return False
        state = self.memory.state
        if self._has_own_processes(state) or self.memory.triggers.is_debouncing():
            return False
        if self.memory.unattended.is_debouncing(self._clock.now()):
            return False
        unfinished = [TaskState.RETRYING, TaskState.WAITING]
        if any(slot.key.takes_slot for slot in self.slots):  # adopted, they may hold a pool or slot
            unfinished.append(TaskState.QUEUED)
        runs = (run for run in state.runs.values() if state.covers(run.row))
        return not any(run.progress.count(*unfinished) for run in runs)

    def _has_own_processes(self, state: State) -> bool:
        """Return whether a process must be waited for: not a watcher, nor one outside the scope."""
        others = {number for number, run in state.runs.items() if not state.covers(run.row)}
        return any(  # a watcher never ends
            slot.key.kind != "watcher" and not (slot.key.takes_slot and slot.key.run in others)
            for slot in self.slots
        )

    def answer_inbox(self, conn: Connection) -> None:
        """Grant every request and start nothing, for a command that finds no leader."""
        self.draining, self._runs_timers = True, False
        self.run_pass(conn)
        while self._has_work_left():
            self.run_pass(conn)

    def run_pass(self, conn: Connection, late: LateFence | None = None) -> None:
        """Make one pass. If this raises, memory is dropped, and the next pass rebuilds it.

        Give `late` if no request is expected. One that waits after all is left to the next pass.
        """
        began = time.perf_counter()
        with self._busy.in_pass(self._clock.now):
            self._containment.run(self._clock.now, partial(self._try_pass, conn, late))
        self.on_pass(time.perf_counter() - began)

    def _try_pass(self, conn: Connection, late: LateFence | None, faults: Faults) -> None:
        kept, self.memory = None if self._executor.must_adopt else self.memory, None
        is_routine = kept is not None and not (self._inbox_has_more or faults.needs_care)
        fence = late if is_routine and late and late.is_connected else Fence(self._leadership, conn)
        with self.slots.restored_on_failure():
            with writing(conn), fence.around(self._last_rename) as (has_requests, renamed):
                if renamed != self._last_rename:  # memory and cached code have ids that are gone
                    faults.was_renamed |= kept is not None
                    self._last_rename, self._code_cache, kept = renamed, CodeCache(), None
                memory = kept or self._empty_memory()
                encryptor = self._leadership.database.encryptor
                p = Pass(conn, faults.now, encryptor, self._code_cache, memory, faults)
                p.budget.now, p.busy_since = self._clock.now, self._busy.since(p.now)
                with faults.trying(conn, p.changes, p.state.set_aside) as p.careful:
                    if kept is None:
                        recovery.rebuild(p)
                    orders = self._decide(p, has_requests)
                    committing_since = time.monotonic()
                    self._inbox_has_more |= fence.finish(p.changes)
            if orders.starts:
                self._leadership.confirm(conn, committing_since)
        self.memory = memory
        self._act(p, orders)

    def _empty_memory(self) -> Memory:
        state = State(self._scope)
        return Memory(state, self.slots, Triggers(state), self._explain)

    def _decide(self, p: Pass, has_requests: bool) -> Orders:
        """Do every duty once, and return what to tell the processes after the commit."""
        # Results come first, so that a task which beat a cancel is recorded as having run.
        asked = []
        for report in self._executor.collect(p.conn):
            if isinstance(report, Requested | ForwardedRequest):
                asked.append(report)
            else:
                dispatch.handle_report(p, report)
        if has_requests:
            advancing.advance_dirty_runs(p)
        self._inbox_has_more = has_requests and inbox_requests.read_inbox(p)
        answers = task_requests.answer_some(p, asked)
        self._has_task_requests = len(answers) < len(asked)
        if p.changed_values:  # before this pass reserves any process
            self._executor.forget(p.changed_values)
        if self._runs_timers:
            timers.run_timers(p)
        advancing.advance_and_publish(p)
        p.triggers.fire_downstream(p)
        p.triggers.replay.catch_up(p)
        if self.draining:
            dispatch.drain(p.queue, p.to_stop)
        else:
            starts.start_runs(p)
            advancing.advance_and_publish(p)
            p.triggers.fire_downstream(p)
            p.unattended.start_due(p, p.access)
            dispatch.dispatch(p)
        p.demand.save(p)
        for run in p.state.dirty_runs:  # the next pass goes on with these, and may never come
            p.step("saving its tasks", run, partial(p.save_tasks, run))
        p.deadlines.report_misses(p)
        if p.careful:
            cleanup.record_failures(p, p.faults)
            p.flush()
        p.state.dirty_runs.update((r, None) for r in p.unfinished_runs if p.state.is_running(r))
        starting = [(slot.as_running(), slot.timeout) for slot in p.to_start]
        stopping = [slot.token for slot in p.to_stop]
        orders = Orders(starting, stopping, answers, list(p.to_warm.values()), p.near_ticks)
        if p.careful:
            p.careful.end_if_failed()
        self._executor.save(p.conn, orders)
        return orders

    def _act(self, p: Pass, orders: Orders) -> None:
        """Send the orders and log the outcome. Only what is committed may reach a process."""
        for slot in p.to_start:
            slot.started = True
        self._executor.send(orders)
        if p.changed_values:
            self.on_values_changed(p.changed_values)
        if p.triggers_changed:
            self.on_triggers_changed()
        self.asked_to_hand_over |= self._leadership.me.holder in p.asked_to_hand_over
        if p.careful:
            cleanup.log_failures(p, p.faults)
        for run in p.ended_runs:
            level = logging.INFO if run.state == RunState.SUCCESS else logging.WARNING
            log.log(level, "%s %s: %s", run.dag_id, run.run_id, run.state)
