"""Keeping a process running for each asset watcher whose dataset an unpaused DAG awaits.

In a watcher's stored state, `problem` is its last failure, `polled_at` the time of that, and
`gathering_since` the time of the first failure in a row.
"""

import logging
from collections.abc import Iterable
from functools import partial

from dag_parser.spec.attempt import Assignment, EmittedEvent, Result, RunInfo
from dag_parser.spec.task_requests import ReportWatched
from dag_parser.spec.triggers import AssetWatcherSpec, PollRequest
from scheduler.errors import UserError
from scheduler.loop.datasets import publishing
from scheduler.loop.passes import Pass
from scheduler.loop.schedules import dataset_waits
from scheduler.loop.state import Trigger, WatcherJob
from scheduler.loop.tasks.slots import Slot
from scheduler.rules.schedules.schedule import RunDates
from scheduler.rules.states import Outcome
from scheduler.rules.triggers import asset_watchers as rules
from scheduler.store.datasets import events

log = logging.getLogger("dagbeat")


def _spec(trigger: Trigger) -> AssetWatcherSpec:
    assert isinstance(trigger.row.spec, AssetWatcherSpec)
    return trigger.row.spec


def _groups(p: Pass) -> dict[str, list[Trigger]]:
    """Each has the watcher whose code runs first. The oldest keeps that place."""
    active = filter(p.state.is_active, p.state.asset_watchers.values())
    in_order = sorted(active, key=lambda trigger: (trigger.row.created_at, trigger.row.dag_id))
    return rules.group_by_trigger((_spec(trigger), trigger) for trigger in in_order)


def _is_awaited(p: Pass, group: list[Trigger]) -> bool:
    state = p.state
    uris = {uri for trigger in group for uri in _spec(trigger).uris}
    dags = {dag for uri in uris for dag in p.consumers.by_uri.get(uri, ())}
    heard_by = (trigger for uri in uris for trigger in state.watches.get(uri, {}).values())
    dags |= {state.dags[trigger.row.dag_id] for trigger in heard_by if state.is_active(trigger)}
    for dag in state.awaiting_data:
        if any(uris & {*wait.condition.uris()} for _, wait, _ in dataset_waits.waits_of(dag)):
            dags.add(dag)
    return any(not (dag.paused_at or dag.stored.retired_at) for dag in dags)


def reconcile(p: Pass) -> None:
    """Stop the watchers that are no longer wanted or have been edited, and start the others."""
    if not p.state.dirty_watchers or p.state.scope:
        return
    p.state.dirty_watchers = False
    wanted = {digest: group for digest, group in _groups(p).items() if _is_awaited(p, group)}
    is_stopping = False
    for slot in (slot for slot in p.slots if slot.key.kind == "watcher"):
        group = wanted.get(slot.key.name)
        if (
            isinstance(slot.workload, WatcherJob)
            and group
            and _is_current(p, slot.workload, group[0])
        ):
            note = partial(_note_if_recovered, p, slot, wanted.pop(slot.key.name))
            p.step("noting that it works", group[0], note)
        elif not slot.started:
            p.queue.release_slot(slot)
        else:
            p.to_stop += [slot] if slot.workload else []
            slot.workload, is_stopping = None, True
    # An edited watcher must not run beside its old self. The end of that one brings us back here.
    for digest, (trigger, *_) in () if is_stopping else wanted.items():
        p.step("starting a watcher", trigger, partial(_reserve, p, digest, trigger))


def _reserve(p: Pass, digest: str, trigger: Trigger) -> None:
    state = trigger.row.state
    if (at := rules.retry_at(state.gathering_since, state.polled_at)) and at > p.now:
        p.state.wake_trigger(trigger, at)
        return
    for _, pinned in p.current_code(p.state, [p.state.dags[trigger.row.dag_id]]):
        p.slots.reserve(WatcherJob(digest, trigger, pinned.code))


def _is_current(p: Pass, watcher: WatcherJob, first: Trigger) -> bool:
    version_id = p.state.dags[first.row.dag_id].stored.version_id
    return watcher.trigger.row.id == first.row.id and watcher.code.version_id == version_id


def _note_if_recovered(p: Pass, slot: Slot, group: list[Trigger]) -> None:
    began = slot.assignment and slot.assignment.now
    if began and p.now - began >= rules.RECOVERED:
        forget_failures(p, group)


def forget_failures(p: Pass, triggers: Iterable[Trigger]) -> None:
    for trigger in triggers:
        if (state := trigger.row.state).problem:
            state.problem = state.gathering_since = None
            p.save_trigger(trigger)


def begin(p: Pass, slot: Slot, watcher: WatcherJob) -> None:
    row = watcher.trigger.row
    poll = PollRequest(row.id, _spec(watcher.trigger), watcher.code.folder, None, row.since)
    no_run = RunInfo(row.dag_id, "", "", p.now, p.now, p.now, p.now)
    slot.assignment = Assignment(no_run, "", now=p.now, poll=poll)
    if row.state.problem:
        p.state.wake_trigger(watcher.trigger, p.now + rules.RECOVERED)


def record(p: Pass, slot: Slot | None, report: ReportWatched) -> None:
    """Also from a watcher that is being stopped: its trigger cannot take the event back."""
    if slot and slot.key.kind != "watcher":
        raise UserError("Only an asset watcher can report such an event.")
    group = _groups(p).get(slot.key.name, []) if slot else []
    forget_failures(p, group)
    uris = sorted({*report.uris, *(uri for trigger in group for uri in _spec(trigger).uris)})
    dates = RunDates(p.now, p.now, p.now)
    emissions = (EmittedEvent(uri, report.extra) for uri in uris)
    publishing.deliver(
        p, [events.new_row(each, p.now, dates, key=report.key) for each in emissions]
    )


def conclude(p: Pass, watcher: WatcherJob, result: Result) -> None:
    """Its process has ended without being told to."""
    trigger = p.state.asset_watchers.get(watcher.trigger.row.id)
    if trigger is None:
        return
    row, state, problem = trigger.row, trigger.row.state, result.error or "it was stopped"
    if problem != state.problem:
        log.warning("%s: watcher %s: %s", row.dag_id, row.spec.subject, problem)
        p.record_history(
            row.dag_id, row.id, Outcome.MISSED, f"watcher {row.spec.subject} failed: {problem}"
        )
    state.problem, state.polled_at = problem, p.now
    state.gathering_since = state.gathering_since or p.now
    p.save_trigger(trigger)
