"""Hands each timer that is due to its duty: ticks, retries, waits, deadlines, timeouts and SLAs."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import islice

from scheduler.loop import budget
from scheduler.loop.passes import Pass
from scheduler.loop.runs import timeouts_and_slas
from scheduler.loop.schedules import before_tick, rewind
from scheduler.loop.state import (
    Dag,
    DagDeadlineTimer,
    TaskInstance,
    TickTimer,
    TimeLimitTimer,
    Timers,
    TimerSubject,
    Trigger,
    Triggerer,
)
from scheduler.loop.tasks import attempts
from scheduler.rules.containment import DEADLINE, Owner
from scheduler.rules.demand.graph import DemandNode
from scheduler.rules.states import TaskState


def run_timers(p: Pass) -> None:
    """Act on the timers that are due and still hold."""
    rewind.warn_if_clock_went_back(p, p.state)
    for subject in _due(p.state.timers, p.now, p.budget):
        match subject:
            case Dag(wake_at=at) if at and at <= p.now:
                subject.wake_at = None
                p.ticking[subject] = at
                p.state.mark_dag_dirty(subject)
            case TaskInstance(run, task) if task.due_at and task.due_at <= p.now:
                blocked = (
                    task.state == TaskState.RETRYING and subject.key in p.callbacks.before_retry
                )
                if p.state.is_running(run) and not blocked:
                    wake = partial(p.queue.wake, subject, p.now)
                    p.step("waking it", subject, wake, partial(attempts.fail, p, subject))
            case Trigger(wake_at=at) if at and at <= p.now:
                subject.wake_at = None
                kind = p.triggers.kind_of(subject)
                p.step("attending to it", subject, partial(kind.on_timer, p, subject))
            case DagDeadlineTimer():
                owner = Owner.trigger(subject.dag_id, DEADLINE)
                p.step("checking its deadlines", owner, partial(p.deadlines.check, p, subject))
            case TickTimer():
                before_tick.prepare(p, subject)
            case DemandNode():
                p.demand.graph.mark_dirty(subject)
            case Triggerer():
                p.triggerers.mark_dirty(subject)
            case TimeLimitTimer():
                timeouts_and_slas.enforce(p, subject)


def _due(timers: Timers, now: datetime, share: budget.Budget) -> Iterator[TimerSubject]:
    """Yield the ticks that are due, and then as many other timers as the pass has time for."""
    due = list(islice(timers.due(now), budget.TIMERS))
    yield from (subject for subject in due if isinstance(subject, Dag))
    others = (subject for subject in due if not isinstance(subject, Dag))
    yield from share.in_time(others)
    for subject in others:
        timers.set(now, subject)
