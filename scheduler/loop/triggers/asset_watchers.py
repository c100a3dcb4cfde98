"""Keeps a process running for each asset watcher whose dataset an unpaused DAG awaits.

In a watcher's stored state, `problem` is its last failure, `polled_at` the time of that, and
`gathering_since` the time of the first failure in a row.
"""

import logging
from collections.abc import Iterable
from functools import partial

from dag_parser.spec.attempt import EmittedEvent, Result
from dag_parser.spec.task_requests import ReportWatched
from dag_parser.spec.triggers import AssetWatcherSpec, PollRequest
from scheduler.errors import UserError
from scheduler.loop.datasets import publishing
from scheduler.loop.passes import Pass
from scheduler.loop.state import State, Trigger, WatcherJob
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.transaction import Transaction
from scheduler.loop.triggers.base import TriggerKind
from scheduler.loop.triggers.polled import poll_assignment
from scheduler.rules.schedules.schedule import RunDates
from scheduler.rules.states import Outcome
from scheduler.rules.triggers import asset_watchers as rules
from scheduler.store.datasets import events

log = logging.getLogger("dagbeat")


class AssetWatchers(TriggerKind[AssetWatcherSpec]):
    """Starts and stops the watchers' processes, and stores the events that they report."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._by_id: dict[str, Trigger] = {}
        self.dirty = True  # which watchers should run may have changed

    def load(self, p: Pass, trigger: Trigger) -> None:
        self._by_id[trigger.row.id] = trigger

    def unload(self, trigger: Trigger) -> None:
        self._by_id.pop(trigger.row.id, None)

    def on_edit(self, p: Pass, trigger: Trigger) -> None:
        _forget_failures(p, [trigger])  # the edit may have cured it

    def on_timer(self, p: Pass, trigger: Trigger) -> None:
        self.dirty |= self.state.is_active(trigger)

    def reconcile(self, p: Pass) -> None:
        """Stop the watchers that are no longer wanted or have been edited, and start the others."""
        if not self.dirty or self.state.scope:
            return
        self.dirty = is_stopping = False
        wanted = {key: group for key, group in self._groups().items() if self._is_awaited(p, group)}
        for slot in (slot for slot in p.slots if slot.key.kind == "watcher"):
            group, job = wanted.get(slot.key.name), slot.workload
            if group and isinstance(job, WatcherJob) and self._is_current(job, group[0]):
                note = partial(_note_if_recovered, p, slot, wanted.pop(slot.key.name))
                p.step("noting that it works", group[0], note)
            elif not slot.started:
                p.queue.release_slot(slot)
            else:
                p.to_stop += [slot] if job else []
                slot.workload, is_stopping = None, True
        # An edited watcher must not run beside its old self, whose end makes this dirty again.
        for digest, (trigger, *_) in () if is_stopping else wanted.items():
            p.step("starting a watcher", trigger, partial(self._reserve, p, digest, trigger))

    def _groups(self) -> dict[str, list[Trigger]]:
        """Group the watchers that share a process, which runs the code of the oldest."""
        active = filter(self.state.is_active, self._by_id.values())
        in_order = sorted(active, key=lambda trigger: (trigger.row.created_at, trigger.row.dag_id))
        return rules.group_by_trigger((self.spec_of(trigger), trigger) for trigger in in_order)

    def _is_awaited(self, p: Pass, group: list[Trigger]) -> bool:
        uris = {uri for trigger in group for uri in self.spec_of(trigger).uris}
        dags = {dag for uri in uris for dag in p.consumers.by_uri.get(uri, ())}
        watching = (t for uri in uris for t in p.triggers.on_dataset.by_uri.get(uri, {}).values())
        dags.update(map(self.dag_of, filter(self.state.is_active, watching)))
        for dag in (waits := p.triggers.dataset_waits).dags:
            if any(uris & {*c.schedule.clock.awaited_datasets} for c in waits.clocks_of(dag)):
                dags.add(dag)
        return any(not (dag.paused_at or dag.stored.retired_at) for dag in dags)

    def _is_current(self, job: WatcherJob, oldest: Trigger) -> bool:
        version_id = self.dag_of(oldest).stored.version_id
        return job.trigger.row.id == oldest.row.id and job.code.version_id == version_id

    def _reserve(self, p: Pass, digest: str, trigger: Trigger) -> None:
        stored = trigger.row.state
        if (at := rules.retry_at(stored.gathering_since, stored.polled_at)) and at > p.now:
            self.state.wake_trigger(trigger, at)
            return
        for _, version in p.current_code(self.state, [self.dag_of(trigger)]):
            p.slots.reserve(WatcherJob(digest, trigger, version.code))

    def begin(self, tx: Transaction, slot: Slot, job: WatcherJob) -> None:
        """Give a reserved process its assignment."""
        row = job.trigger.row
        poll = PollRequest(row.id, self.spec_of(job.trigger), job.code.folder, None, row.since)
        slot.assignment = poll_assignment(row.dag_id, tx.now, poll)
        if row.state.problem:
            self.state.wake_trigger(job.trigger, tx.now + rules.RECOVERED)

    def record(self, p: Pass, slot: Slot | None, report: ReportWatched) -> None:
        """Store an event, even from a watcher that is being stopped: it cannot be taken back."""
        if slot and slot.key.kind != "watcher":
            raise UserError("Only an asset watcher can report such an event.")
        group = self._groups().get(slot.key.name, []) if slot else []
        _forget_failures(p, group)
        uris = {*report.uris, *(uri for trigger in group for uri in self.spec_of(trigger).uris)}
        dates = RunDates(p.now, p.now, p.now)
        emitted = (EmittedEvent(uri, report.extra) for uri in sorted(uris))
        publishing.deliver(p, [events.new_row(e, p.now, dates, key=report.key) for e in emitted])

    def conclude(self, tx: Transaction, job: WatcherJob, result: Result) -> None:
        """Record the failure of a watcher whose process has ended without being told to."""
        if (trigger := self._by_id.get(job.trigger.row.id)) is None:
            return
        row, stored, problem = trigger.row, trigger.row.state, result.error or "it was stopped"
        if problem != stored.problem:
            log.warning("%s: watcher %s: %s", row.dag_id, row.spec.subject, problem)
            reason = f"watcher {row.spec.subject} failed: {problem}"
            tx.record_history(row.dag_id, row.id, Outcome.MISSED, reason)
        stored.problem, stored.polled_at = problem, tx.now
        stored.gathering_since = stored.gathering_since or tx.now
        tx.save_trigger(trigger)


def _note_if_recovered(tx: Transaction, slot: Slot, group: list[Trigger]) -> None:
    began = slot.assignment and slot.assignment.now
    if began and tx.now - began >= rules.RECOVERED:
        _forget_failures(tx, group)


def _forget_failures(tx: Transaction, triggers: Iterable[Trigger]) -> None:
    for trigger in triggers:
        if (stored := trigger.row.state).problem:
            stored.problem = stored.gathering_since = None
            tx.save_trigger(trigger)
