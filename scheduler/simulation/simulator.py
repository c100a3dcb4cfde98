"""Runs the leader's own passes on a copy of the database, with a clock that jumps ahead."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import cast

from sqlalchemy import Connection

from dag_parser.spec.attempt import EmittedEvent
from dag_parser.timetables import Timetable
from scheduler.clock import Clock
from scheduler.executors.embedded import EmbeddedExecutor
from scheduler.executors.protocol import Orders
from scheduler.executors.supervisor.protocol import Supervisor
from scheduler.loop.containment.failed_passes import Faults
from scheduler.loop.datasets import publishing
from scheduler.loop.engine import Engine
from scheduler.loop.leadership.candidacy import candidate
from scheduler.loop.passes import Pass
from scheduler.loop.runs.deadlines import Explainer
from scheduler.loop.state import State, TaskInstance
from scheduler.rules.states import RunType, TaskState
from scheduler.simulation.standalone import StandaloneDags
from scheduler.store import triggers
from scheduler.store.db.database import Database
from scheduler.store.db.write_buffer import WriteBuffer
from scheduler.store.runs.dag_runs import RunRow, unfinished
from scheduler.store.simulation import Copied


class VirtualClock(Clock):
    """A clock that shows whatever instant it is set to."""

    def __init__(self, instant: datetime) -> None:
        self.instant = instant

    def now(self) -> datetime:
        return self.instant


class _CachedTimetable(Timetable):
    """Remembers the last few ticks, since the loop asks for each one about seven times."""

    def __init__(self, timetable: Timetable) -> None:
        self._timetable, self._next_after = timetable, lru_cache(4)(timetable.next_after)

    def next_after(self, t: datetime) -> datetime | None:
        return self._next_after(t)

    def previous_before(self, t: datetime) -> datetime | None:
        return self._timetable.previous_before(t)

    def count_between(self, after: datetime, through: datetime) -> int:
        return self._timetable.count_between(after, through)


class _NoProcesses:
    """Stands in for a supervisor. With no slots and no polls, a pass calls only `forget`."""

    def forget(self, names: object) -> None:
        pass


@dataclass(slots=True)
class SimulatedRun:
    """A run that the simulation has started."""

    row: RunRow
    started_at: datetime
    ends_at: datetime  # unless it is cancelled


class Simulator(Engine):
    """An engine with no slots. It takes each task off the queue, and later calls it a success."""

    def __init__(
        self,
        copy: Database,
        start: datetime,
        duration_of: Callable[[str], timedelta],
        copied: Copied,
        explain: Explainer,
    ) -> None:
        self.clock = VirtualClock(start)
        executor = EmbeddedExecutor(cast(Supervisor, _NoProcesses()), Path())
        super().__init__(candidate(copy, "command"), self.clock, executor, 0, explain=explain)
        self._duration_of, self._outlets_left = duration_of, dict(copied.outlets_left)
        self._under_way: dict[int, datetime | None] = {}
        self._ends: list[tuple[datetime, int, TaskInstance]] = []
        self._numbers = count()
        self.begun: list[SimulatedRun] = []
        self.standalone = StandaloneDags(duration_of, copied.needing_runs)

    def take_over(self) -> State:
        """Recover as a new leader does, and answer the requests that wait."""
        with self._leadership.database.write() as conn:
            rows = (row for row in triggers.load(conn) if not row.spec.takes_calls)
            triggers.remove(conn, [row.id for row in rows if not row.spec.can_simulate])
            running = (row for row in unfinished(conn) if row.holds_run_slot)
            self._under_way = {row.id: row.last_started_at for row in running}
        with self._leadership.database.read() as conn:
            while self.memory is None or self._inbox_has_more:
                self.run_pass(conn)
        state = self.memory.state
        for schedule in filter(None, (dag.stored.schedule for dag in state.dags.values())):
            schedule.timetable = _CachedTimetable(schedule.timetable)
        self.standalone.begin(state)
        self.standalone.take(state, state.dags.values(), self.memory.demand.graph)
        return state

    def passes(self, conn: Connection, changes: WriteBuffer, to: datetime) -> Iterator[datetime]:
        """Yield the instant of each pass before making it, so that the caller can stop there."""
        memory, encryptor = self.memory, self._leadership.database.encryptor
        assert memory
        faults = Faults(self.clock.now, self._containment)
        while (at := self._next_at(memory.state)) and at <= to:
            yield at
            is_due = self.seconds_to_next_pass() == 0
            self.clock.instant = at
            if not is_due and at == self.standalone.next_at():
                started = self.standalone.start_runs(memory.state, at)
                self.begun += (SimulatedRun(row, at, ends_at) for row, ends_at in started)
                continue
            p = Pass(conn, at, encryptor, self._code_cache, memory, faults)
            p.changes = changes
            self._end_tasks(p)
            self._act(p, self._decide(p, False))
            p.flush()
            self.standalone.take(p.state, map(p.state.dag_of, p.ended_runs), p.demand.graph)

    def due_at(self, run: RunRow) -> datetime | None:
        """Return when a scheduled run should have started. Its jitter is no lateness."""
        if run.tick is None or run.run_type != RunType.SCHEDULED or run.is_backfill:
            return None
        assert self.memory
        clock = self.memory.triggers.cron.clocks.get(run.trigger_id or "")
        schedule = clock.schedule if clock else self.memory.state.dag_of(run).stored.schedule
        return schedule.starts_at(run.tick) if schedule else run.tick

    def _next_at(self, state: State) -> datetime | None:
        if self.seconds_to_next_pass() == 0:
            return self.clock.instant
        ends = self._ends[0][0] if self._ends else None
        return min(
            filter(None, (state.timers.next_at(), ends, self.standalone.next_at())), default=None
        )

    def _end_tasks(self, p: Pass) -> None:
        while self._ends and self._ends[0][0] <= p.now:
            ti = heapq.heappop(self._ends)[2]
            if _is_live(p.state, ti):
                ti.run.progress.move(ti.task, TaskState.SUCCESS, p.now)
                outlets = self._outlets_left.pop(ti.run.row.id, ti.spec.outlets)
                publishing.task_succeeded(p, ti, map(EmittedEvent, outlets))
                p.state.mark_run_dirty(ti.run)

    def _act(self, p: Pass, orders: Orders) -> None:
        """Schedule the end of each queued task. Nothing reaches a process, or the log."""
        while p.queue.ready:
            ti = p.queue.ready.pop()
            if isinstance(ti, TaskInstance) and _is_live(p.state, ti):
                row = ti.run.row
                ti.task.started_at, ti.task.last_write = p.now, p.state.last_write
                started_at = self._under_way.pop(row.id, None) or p.now
                ends_at = max(p.now, started_at + self._duration_of(row.dag_id))
                heapq.heappush(self._ends, (ends_at, next(self._numbers), ti))
                self.begun.append(SimulatedRun(row, started_at, ends_at))


def _is_live(state: State, ti: TaskInstance) -> bool:
    return ti.task.state == TaskState.QUEUED and state.is_running(ti.run)
