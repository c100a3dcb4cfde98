"""Triggers that look at the outside world: files, git and conditions.

Each look is a process of the executor's, so the loop never waits for a disk or for users' code.
"""

import logging
import os
from collections import Counter
from datetime import datetime, timedelta
from functools import partial

from dag_parser.spec.attempt import Assignment, Result, RunInfo
from dag_parser.spec.triggers import (
    AnyPolled,
    ConditionSpec,
    FileWatchSpec,
    PolledSpec,
    PollRequest,
    PollResult,
)
from scheduler.loop.passes import Pass
from scheduler.loop.state import PollJob, Trigger
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.triggers import firings
from scheduler.rules.states import Outcome
from scheduler.rules.triggers import overlap, own_writes
from scheduler.store import triggers
from scheduler.store.db import schema
from scheduler.store.runs import dag_runs

log = logging.getLogger("dagbeat")

AT_ONCE = 16
# So that a DAG whose file hangs on import leaves the others' polls room.
AT_ONCE_FOR_A_DAG = 8
_REASONS = {"git": "the branch moved", "condition": "the condition holds"}


def _spec(trigger: Trigger) -> AnyPolled:
    assert isinstance(trigger.row.spec, PolledSpec)
    return trigger.row.spec


def first_at(p: Pass, trigger: Trigger) -> datetime:
    """At once, unless a restart would then make a condition fire more often than it is polled."""
    spec, last = _spec(trigger), trigger.row.state.polled_at
    if isinstance(spec, ConditionSpec) and spec.every_true and last and last <= p.now:
        return last + timedelta(seconds=spec.poll_interval)
    return p.now


def stir(p: Pass, trigger: Trigger) -> None:
    """Look once the folder has been quiet, or has had its longest wait."""
    if isinstance(spec := trigger.row.spec, FileWatchSpec):
        trigger.debouncing_since = trigger.debouncing_since or p.now
        p.state.wake_trigger(trigger, _within_longest_wait(p, trigger, spec.debounce))


def _within_longest_wait(p: Pass, trigger: Trigger, seconds: float) -> datetime:
    at, spec = p.now + timedelta(seconds=seconds), trigger.row.spec
    if isinstance(spec, FileWatchSpec) and trigger.debouncing_since:
        return min(at, trigger.debouncing_since + timedelta(seconds=spec.max_wait))
    return at


def reserve(p: Pass) -> None:
    due = p.state.due_polls
    if not due:
        return
    polling = Counter(slot.dag_id for slot in p.slots if slot.key.kind == "poll")
    for trigger in list(due):
        if polling.total() >= AT_ONCE:
            break
        if p.slots.of(trigger.key) or polling[trigger.row.dag_id] >= AT_ONCE_FOR_A_DAG:
            continue
        del due[trigger]
        if p.step("starting a poll", trigger, partial(_reserve, p, trigger)):
            polling[trigger.row.dag_id] += 1


def _reserve(p: Pass, trigger: Trigger) -> bool:
    dag, spec = p.state.dags[trigger.row.dag_id], _spec(trigger)
    if dag.paused_at or not p.state.is_active(trigger):
        trigger.debouncing_since = None
        return False  # its cursor stands, so whatever happens meanwhile is found afterwards
    is_full = firings.waiting(p, trigger) >= spec.max_waiting
    if is_full or overlap.outside_dates(dag.stored.head, p.now):
        trigger.debouncing_since = None
        p.state.wake_trigger(trigger, p.now + timedelta(seconds=spec.poll_interval))
        return False
    for _, pinned in p.current_code(p.state, [dag]):
        p.slots.reserve(PollJob(trigger, pinned.code))
    return True


def begin(p: Pass, slot: Slot, look: PollJob) -> None:
    trigger, row, spec = look.trigger, look.trigger.row, _spec(look.trigger)
    overdue = _within_longest_wait(p, trigger, 1) <= p.now
    trigger.debouncing_since = None if overdue else trigger.debouncing_since
    p.flush()
    folder = os.path.dirname(os.path.join(look.code.folder, look.code.file))
    poll = PollRequest(
        row.id, spec, folder, triggers.poll_cursor(p.conn, row.state.id), row.since, overdue
    )
    no_run = RunInfo(row.dag_id, "", "", p.now, p.now, p.now, p.now)
    slot.assignment, slot.timeout = Assignment(no_run, "", now=p.now, poll=poll), spec.timeout


def conclude(p: Pass, trigger: Trigger, result: Result) -> None:
    row, state, finding = trigger.row, trigger.row.state, result.finding
    if not (finding and finding.again_in is not None) and trigger.wake_at is None:
        trigger.debouncing_since = None
    if not p.state.is_active(trigger):
        return
    if result.error and result.error != state.problem:
        log.warning("%s: trigger %s: %s", row.dag_id, row.id, result.error)
        p.record_history(row.dag_id, row.id, Outcome.MISSED, f"its poll failed: {result.error}")
    state.polled_at, state.problem = p.now, result.error
    at = p.now + timedelta(seconds=_spec(trigger).poll_interval)
    if finding and not p.state.dags[row.dag_id].paused_at:
        at = _follow(p, trigger, finding) or at
    p.save_trigger(trigger)
    p.state.wake_trigger(trigger, min(at, trigger.wake_at or at))


def _follow(p: Pass, trigger: Trigger, finding: PollResult) -> datetime | None:
    """Fire, and move the cursor. Returns when to look again, if that is sooner than usual."""
    row, count = trigger.row, len(finding.events)
    if count and (problem := firings.misfit(p, p.state.dags[row.dag_id], trigger)):
        row.state.problem = problem
        return None  # the cursor stands, so these changes fire once the DAG can run again
    if finding.ages and (later := _mind_own_writes(p, trigger, finding)):
        return later
    if finding.cursor is not None:
        p.changes.put(schema.poll_cursors, {"id": row.state.id, "cursor": finding.cursor})
    if count:
        reason = _REASONS.get(row.spec.kind) or f"{count:,} file{'s' * (count != 1)} changed"
        firings.step(p, trigger, "poll", partial(firings.fire, p, trigger, reason, finding.events))
    if finding.again_in is None:
        return None
    trigger.debouncing_since = trigger.debouncing_since or p.now
    return _within_longest_wait(p, trigger, finding.again_in)


def _mind_own_writes(p: Pass, trigger: Trigger, finding: PollResult) -> datetime | None:
    """Returns a time to look again if these changes are not to fire yet."""
    row, state, dag = trigger.row, trigger.row.state, p.state.dags[trigger.row.dag_id]
    p.flush()
    recent = (*dag_runs.newest(p.conn, row.dag_id, limit=own_writes.STREAK), *dag.running.values())
    spans = [(at, run.ended_at or p.now) for run in recent if (at := run.last_started_at)]
    if not own_writes.all_during((p.now - timedelta(seconds=a) for a in finding.ages), spans):
        state.own_writes = 0
    elif state.own_writes < own_writes.STREAK - 1:
        state.own_writes += not firings.waiting(p, trigger)  # a fold starts no further run
    elif (ends := own_writes.hold_back_until(spans)) > p.now or dag.queued:
        return max(ends, p.now + timedelta(seconds=1))
    elif state.own_writes < own_writes.STREAK:
        state.own_writes += 1  # another writer may just have finished. One more run will tell
    else:
        state.off_reason, state.was_active, p.triggers_changed = own_writes.REASON, False, True
        log.warning("%s: trigger %s is turned off: %s", row.dag_id, row.id, own_writes.REASON)
        p.record_history(row.dag_id, row.id, Outcome.REFUSED, f"turned off: {own_writes.REASON}")
        return p.now
    return None
