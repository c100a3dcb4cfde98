"""The `Cron` trigger: a clock of its own, whose ticks go through its overlap policy."""

import logging
from datetime import datetime
from functools import partial

from dag_parser.spec.triggers import CronSpec
from scheduler.loop import budget
from scheduler.loop.passes import Pass
from scheduler.loop.schedules import before_tick
from scheduler.loop.schedules.clocks import Clock, record_dropped
from scheduler.loop.state import Dag, State, Trigger
from scheduler.loop.transaction import Transaction
from scheduler.loop.triggers import firings
from scheduler.loop.triggers.base import TriggerKind
from scheduler.rules.schedules.schedule import Schedule, Tick
from scheduler.rules.schedules.ticks import RAN_OUT, Cursor, CursorAdvance, DroppedTicks
from scheduler.rules.states import Outcome
from scheduler.rules.triggers import cron_ticks

log = logging.getLogger("dagbeat")


class CronClock(Clock):
    """The clock of a `Cron` trigger, whose cursor is part of the trigger's stored state."""

    def __init__(self, dag: Dag, schedule: Schedule, trigger: Trigger) -> None:
        super().__init__(dag, schedule, trigger.row.id, trigger.row.state.id)
        self.trigger = trigger

    @property
    def cursor(self) -> Cursor:
        return Cursor(self.trigger.row.state.settled, self.trigger.row.state.last_tick)

    def save_cursor(self, tx: Transaction, cursor: Cursor) -> None:
        stored = self.trigger.row.state
        stored.settled, stored.last_tick = cursor.settled, cursor.last_tick
        tx.save_trigger(self.trigger)

    def wake(self, tx: Transaction, state: State) -> None:
        if state.scope is None:
            state.wake_trigger(self.trigger, tx.now)

    def is_on(self, state: State) -> bool:
        return state.is_active(self.trigger)


class CronTriggers(TriggerKind[CronSpec]):
    """Keeps each `Cron` trigger's clock, and fires its ticks."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.clocks: dict[str, CronClock] = {}  # by trigger id

    def load(self, p: Pass, trigger: Trigger) -> None:
        row, dag = trigger.row, self.dag_of(trigger)
        schedule = cron_ticks.schedule_of(row.spec, dag.stored.head, row.created_at)
        assert schedule
        self.clocks[row.id] = CronClock(dag, schedule, trigger)
        if (
            problem := cron_ticks.timetable_problem(row.spec, dag.stored.head)
        ) != row.state.problem:
            row.state.problem = problem
            p.save_trigger(trigger)
            if problem:
                p.record_history(row.dag_id, row.id, Outcome.MISSED, problem)

    def unload(self, trigger: Trigger) -> None:
        self.clocks.pop(trigger.row.id, None)

    def set_timer(self, trigger: Trigger, now: datetime) -> None:
        self.state.wake_trigger(trigger, now)

    def on_timer(self, p: Pass, trigger: Trigger) -> None:
        if self.state.is_active(trigger):
            self._advance(p, trigger, p.now)

    def on_unpause(self, p: Pass, trigger: Trigger, at: datetime) -> None:
        self._advance(p, trigger, at)

    def rewind(self, p: Pass, trigger: Trigger) -> None:
        if clock := self.clocks.get(trigger.row.id):
            clock.rewind(p)

    def _advance(self, p: Pass, trigger: Trigger, now: datetime) -> None:
        if (clock := self.clocks.get(trigger.row.id)) is None:
            return  # its loading has failed, so this try of the pass will be rolled back
        row, spec = trigger.row, self.spec_of(trigger)
        given = spec, clock.schedule, clock.cursor, now, clock.dag.paused_at
        step = clock.decide(p, partial(cron_ticks.advance, *given, most=budget.CRON_TICKS))
        catching_up = cron_ticks.catches_up(spec, step, now, firings.waiting(self.state, trigger))
        record_dropped(p, clock.move(p, step))
        if spec.clock.catchup == "all":  # so whoever wrote it expects no tick to be lost
            for lost in step.dropped:
                if lost.outcome == Outcome.MISSED and lost.reason != RAN_OUT:
                    log.warning("%s: %s missed %d: %s", row.dag_id, row.id, lost.ticks, lost.reason)
        for tick in step.fire:
            _fire(p, clock, step, tick, catching_up=catching_up)
        if self.state.scope is None:
            has_more = len(step.fire) >= budget.CRON_TICKS
            self.state.wake_trigger(trigger, p.now if has_more else step.wake_at)
            before_tick.expect_tick(self.state, clock.dag, step.wake_at, p.now)


def _fire(p: Pass, clock: CronClock, step: CursorAdvance, tick: Tick, *, catching_up: bool) -> None:
    fire = partial(firings.fire_tick, p, clock.trigger, tick, catching_up=catching_up)
    if (fired := firings.step(p, clock.trigger, tick.at, fire)).outcome == Outcome.FAILED:
        return
    if fired.run_id is None:
        follows = clock.schedule.timetable.previous_before(tick.at)
        lost = DroppedTicks(fired.outcome, fired.reason or "", tick.at, tick.at, 1, follows)
        p.flush()
        record_dropped(p, [(clock.dag.dag_id, clock.trigger_id, lost)])
    elif event_ids := clock.take_events(p, step, tick.at, fired.run_id):
        for run in reversed(clock.dag.queued_by_trigger.get(clock.trigger_id, {}).values()):
            if run.run_id == fired.run_id:
                p.consume_events(run, event_ids)
                p.flush()
                break
