"""Every polled kind of trigger, such as `FileWatch`, `GitChange` and `Condition`.

Each poll is a process of the executor's, so the loop never waits for a disk or for users' code.
What a poll does there is in `dag_parser.runtime.polling`.
"""

import logging
import os
from collections import Counter
from datetime import datetime, timedelta
from functools import partial

from dag_parser.spec.attempt import Assignment, Result, RunInfo
from dag_parser.spec.triggers import AnyPolled, PollRequest, PollResult
from scheduler.loop.passes import Pass
from scheduler.loop.state import PollJob, State, Trigger
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.transaction import Transaction
from scheduler.loop.triggers import firings
from scheduler.loop.triggers.base import TriggerKind
from scheduler.rules.states import Outcome
from scheduler.rules.triggers import overlap, own_writes
from scheduler.store import triggers
from scheduler.store.db import schema
from scheduler.store.runs import dag_runs

log = logging.getLogger("dagbeat")

AT_ONCE = 16
AT_ONCE_FOR_A_DAG = 8  # so that a DAG whose file hangs on import leaves room for the others


class PolledTriggers(TriggerKind[AnyPolled]):
    """Starts the polls that are due, and fires on what they find."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._due: dict[Trigger, None] = {}
        self._debouncing_since: dict[Trigger, datetime] = {}

    def set_timer(self, trigger: Trigger, now: datetime) -> None:
        """Poll at once, unless restarts would then make it fire more often than its interval."""
        spec, last = self.spec_of(trigger), trigger.row.state.polled_at
        if spec.fires_on_every_poll and last and last <= now:
            now = last + timedelta(seconds=spec.poll_interval)
        self.state.wake_trigger(trigger, now)

    def on_timer(self, p: Pass, trigger: Trigger) -> None:
        if self.state.is_active(trigger):
            self._due[trigger] = None
        else:
            self._debouncing_since.pop(trigger, None)

    def rewind(self, p: Pass, trigger: Trigger) -> None:
        self._debouncing_since.pop(trigger, None)

    def is_debouncing(self) -> bool:
        """Return whether a trigger that still exists has seen a change, and waits for quiet."""
        return any(self.dag_of(t).triggers.get(t.row.id) is t for t in self._debouncing_since)

    def folder_changed(self, trigger: Trigger, now: datetime) -> None:
        """Poll once the watched folder has been quiet, or has had its `max_wait`."""
        if limits := self.spec_of(trigger).debounce_limits:
            self._debouncing_since.setdefault(trigger, now)
            self.state.wake_trigger(trigger, self._within_max_wait(trigger, now, limits[0]))

    def _within_max_wait(self, trigger: Trigger, now: datetime, seconds: float) -> datetime:
        at, limits = now + timedelta(seconds=seconds), self.spec_of(trigger).debounce_limits
        since = self._debouncing_since.get(trigger)
        return min(at, since + timedelta(seconds=limits[1])) if limits and since else at

    def reserve(self, p: Pass) -> None:
        """Reserve a process for each due poll that the limits leave room for."""
        if not self._due:
            return
        polling = Counter(slot.dag_id for slot in p.slots if slot.key.kind == "poll")
        for trigger in list(self._due):
            if polling.total() >= AT_ONCE:
                break
            if p.slots.of(trigger.key) or polling[trigger.row.dag_id] >= AT_ONCE_FOR_A_DAG:
                continue
            del self._due[trigger]
            if p.step("starting a poll", trigger, partial(self._reserve, p, trigger)):
                polling[trigger.row.dag_id] += 1

    def _reserve(self, p: Pass, trigger: Trigger) -> bool:
        dag, spec = self.dag_of(trigger), self.spec_of(trigger)
        if not dag.paused_at and self.state.is_active(trigger):
            is_full = firings.waiting(self.state, trigger) >= spec.max_waiting
            if not (is_full or overlap.outside_dates(dag.stored.head, p.now)):
                for _, version in p.current_code(self.state, [dag]):
                    p.slots.reserve(PollJob(trigger, version.code))
                return True
            self.state.wake_trigger(trigger, p.now + timedelta(seconds=spec.poll_interval))
        self._debouncing_since.pop(trigger, None)
        return False  # its cursor stands, so a later poll finds whatever happens meanwhile

    def begin(self, tx: Transaction, slot: Slot, job: PollJob) -> None:
        """Give a reserved process its assignment."""
        trigger, row, spec = job.trigger, job.trigger.row, self.spec_of(job.trigger)
        if overdue := self._within_max_wait(trigger, tx.now, 1) <= tx.now:
            del self._debouncing_since[trigger]
        tx.flush()
        folder = os.path.dirname(os.path.join(job.code.folder, job.code.file))
        cursor = triggers.poll_cursor(tx.conn, row.state.id)
        poll = PollRequest(row.id, spec, folder, cursor, row.since, overdue)
        slot.assignment, slot.timeout = poll_assignment(row.dag_id, tx.now, poll), spec.timeout

    def conclude(self, p: Pass, job: PollJob, result: Result) -> None:
        """Record how a poll ended, act on what it found, and set the time of the next."""
        trigger, found = job.trigger, result.finding
        row, stored = trigger.row, trigger.row.state
        is_active, has_more = self.state.is_active(trigger), found and found.again_in is not None
        if trigger.wake_at is None and not (has_more and is_active):
            self._debouncing_since.pop(trigger, None)
        if not is_active:
            return
        if result.error and result.error != stored.problem:
            log.warning("%s: trigger %s: %s", row.dag_id, row.id, result.error)
            p.record_history(row.dag_id, row.id, Outcome.MISSED, f"its poll failed: {result.error}")
        stored.polled_at, stored.problem = p.now, result.error
        at = p.now + timedelta(seconds=self.spec_of(trigger).poll_interval)
        if found and not self.dag_of(trigger).paused_at:
            at = self._fire(p, trigger, found) or at
        p.save_trigger(trigger)
        self.state.wake_trigger(trigger, min(at, trigger.wake_at or at))

    def _fire(self, p: Pass, trigger: Trigger, found: PollResult) -> datetime | None:
        """Fire, and move the cursor. Return when to poll again, if that is sooner than usual."""
        stored = trigger.row.state
        if found.events and (problem := firings.incompatibility(p, self.state, trigger)):
            stored.problem = problem
            return None  # the cursor stands, so these changes fire once the DAG can run again
        if found.ages and (later := self._hold_back_own_writes(p, trigger, found)):
            return later
        if found.cursor is not None:
            p.changes.put(schema.poll_cursors, {"id": stored.id, "cursor": found.cursor})
        if found.events:
            reason = self.spec_of(trigger).firing_reason(len(found.events))
            firings.step(
                p, trigger, "poll", partial(firings.fire, p, trigger, reason, found.events)
            )
        if found.again_in is None:
            return None
        self._debouncing_since.setdefault(trigger, p.now)
        return self._within_max_wait(trigger, p.now, found.again_in)

    def _hold_back_own_writes(
        self, p: Pass, trigger: Trigger, found: PollResult
    ) -> datetime | None:
        """Return when to poll again, if the DAG may have made these changes itself."""
        row, stored, dag = trigger.row, trigger.row.state, self.dag_of(trigger)
        p.flush()
        recent = (
            *dag_runs.newest(p.conn, row.dag_id, limit=own_writes.STREAK),
            *dag.running.values(),
        )
        spans = [(at, run.ended_at or p.now) for run in recent if (at := run.last_started_at)]
        if not own_writes.all_during((p.now - timedelta(seconds=a) for a in found.ages), spans):
            stored.own_writes = 0
        elif stored.own_writes < own_writes.STREAK - 1:
            stored.own_writes += not firings.waiting(self.state, trigger)  # a fold starts no run
        elif (ends := own_writes.hold_back_until(spans)) > p.now or dag.queued:
            return max(ends, p.now + timedelta(seconds=1))
        elif stored.own_writes < own_writes.STREAK:
            stored.own_writes += 1  # another writer may just have finished. One more run will tell
        else:
            reason = own_writes.REASON
            stored.off_reason, stored.was_active, p.triggers_changed = reason, False, True
            log.warning("%s: trigger %s is turned off: %s", row.dag_id, row.id, reason)
            p.record_history(row.dag_id, row.id, Outcome.REFUSED, f"turned off: {reason}")
            return p.now
        return None


def poll_assignment(dag_id: str, now: datetime, poll: PollRequest) -> Assignment:
    """Return the assignment of a poll or a watcher, which belongs to no run and no task."""
    return Assignment(RunInfo(dag_id, "", "", now, now, now, now), "", now=now, poll=poll)
