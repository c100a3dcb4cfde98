"""Whatever has come due: ticks, retries, the ends of waits, timeouts and SLAs."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from scheduler.loop import budget
from scheduler.loop.passes import Pass
from scheduler.loop.runs import advancing, deadlines
from scheduler.loop.schedules import rewind
from scheduler.loop.state import (
    Dag,
    DagDeadlineTimer,
    Run,
    RunDeadlineTimer,
    TaskInstance,
    TimerSubject,
    Trigger,
    Triggerer,
)
from scheduler.loop.tasks import attempts, callbacks, waits
from scheduler.loop.triggers import registry
from scheduler.rules.containment import DEADLINE, Owner
from scheduler.rules.demand.graph import DemandNode
from scheduler.rules.runs.timeouts_and_slas import TimeLimit, time_limits
from scheduler.rules.states import TASK_FINISHED, Outcome, TaskState
from scheduler.store.runs import dag_runs

SLA_MISSED = "sla missed"


def run_timers(p: Pass) -> None:
    rewind.watch_clock(p)
    for subject in _due(p):
        match subject:
            case Dag(wake_at=at) if at and at <= p.now:
                subject.wake_at = None
                p.ticking[subject] = at
                p.mark_dag_dirty(subject)
            case TaskInstance(run, task) if (
                p.state.is_running(run) and task.due_at and task.due_at <= p.now
            ):
                if task.state != TaskState.RETRYING or subject.key not in p.state.retry_callbacks:
                    p.step("waking it", subject, partial(waits.wake, p, subject), attempts.fail)
            case Trigger(wake_at=at) if at and at <= p.now:
                subject.wake_at = None
                p.step("attending to it", subject, partial(registry.attend, p, subject))
            case DagDeadlineTimer():
                owner = Owner.trigger(subject.dag_id, DEADLINE)
                p.step("checking its deadlines", owner, partial(deadlines.keep, p, subject))
            case DemandNode():
                p.state.demand.touch(subject)
            case Triggerer():
                p.state.dirty_hosts[subject] = None
            case RunDeadlineTimer(number, timed_from, deadline):
                live = p.state.runs.get(number)
                is_timed = live and live.row.timed_from == timed_from
                if live and is_timed and _still_has(live, deadline):
                    _meet(p, live, deadline)


def _still_has(run: Run, deadline: TimeLimit) -> bool:
    """Not if it has been stopped, or cleared onto code that has other deadlines."""
    row = run.row
    if run.progress.result() or row.is_tearing_down or row.timed_from is None:
        return False
    has_moved = row.first_version_id is not None
    return not has_moved or deadline in time_limits(run.progress.graph, row.timed_from, row.tick)


def _due(p: Pass) -> Iterator[TimerSubject]:
    """The ticks that are due, and as many other timers as the pass has time for."""
    due = list(islice(p.state.timers.due(p.now), budget.TIMERS))
    yield from (subject for subject in due if isinstance(subject, Dag))
    others = (subject for subject in due if not isinstance(subject, Dag))
    yield from p.budget.in_time(others)
    for subject in others:
        p.state.timers.set(p.now, subject)


def _meet(p: Pass, run: Run, deadline: TimeLimit) -> None:
    if deadline.fatal:
        reason = f"The run timed out after {run.progress.graph.head.run_timeout:g} s."
        p.step("timing it out", run, partial(advancing.fail_run, p, run, reason))
    else:  # a run does not fail for want of a notice
        notice = Owner(
            "callback", run.row.dag_id, unstored=(run.row.logical_date, deadline.task_id)
        )
        p.step(
            "telling of a missed SLA",
            notice,
            partial(_note_lateness, p, run, deadline),
            lambda *_: None,
        )


def _note_lateness(p: Pass, run: Run, deadline: TimeLimit) -> None:
    row, task_id, ti = run.row, deadline.task_id, None
    if task_id is not None:
        late = [
            t for t in run.progress.tasks.get(task_id, {}).values() if t.state not in TASK_FINISHED
        ]
        if not late:
            return
        ti = TaskInstance(run, late[0])
    p.flush()
    if dag_runs.has_mark(p.conn, row.id, task_id, SLA_MISSED):
        return
    what = "The run" if task_id is None else f"Task {task_id!r}"
    message = f"{what} had not finished by {deadline.at.isoformat(timespec='seconds')}."
    p.audit(row.id, task_id, SLA_MISSED, note=message)
    p.record_history(row.dag_id, "sla", Outcome.LATE, message, run_id=row.run_id)
    callbacks.after_sla_miss(p, run, ti, message)
