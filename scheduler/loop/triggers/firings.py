"""Applies a trigger's overlap policy to a firing, and queues its run.

A firing that has to wait is a queued run with its events, so it is as durable as any run.
"""

import json
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from dag_parser.spec.trigger_base import Overlap
from scheduler.loop.passes import Pass
from scheduler.loop.runs import edits, starts
from scheduler.loop.state import State, Trigger
from scheduler.loop.transaction import Transaction
from scheduler.rules.access.grants import identity_of
from scheduler.rules.containment import Owner
from scheduler.rules.intervals.periods import requested_dates
from scheduler.rules.runs.gate import Firing, numbered_run_id, tick_run_id
from scheduler.rules.schedules.schedule import RunDates, Tick
from scheduler.rules.states import Outcome, RunType
from scheduler.rules.triggers import admission, overlap
from scheduler.rules.triggers.admission import FiringContext
from scheduler.rules.triggers.overlap import FiringAction
from scheduler.rules.triggers.predicates import PredicateResult
from scheduler.store import triggers
from scheduler.store.db import schema
from scheduler.store.runs.dag_runs import RunRow


class FiringResult(NamedTuple):
    """What became of a firing. The webhook listener gets this as the answer to a call."""

    outcome: Outcome
    run_id: str | None = None
    reason: str | None = None
    full: bool = False  # it was refused only for now


def step(
    p: Pass, trigger: Trigger, cause: Hashable, do: Callable[[], FiringResult | None]
) -> FiringResult:
    """Make one firing, which fails alone. `cause` must not depend on an id made in this pass."""
    owner = Owner("firing", trigger.row.dag_id, trigger.row.id, cause)
    fired = p.step("firing", owner, do, lambda reason: FiringResult(Outcome.FAILED, reason=reason))
    return fired or FiringResult(Outcome.SKIPPED)


def waiting(state: State, trigger: Trigger) -> int:
    """Return how many of the trigger's runs have yet to begin."""
    return len(state.dags[trigger.row.dag_id].queued_by_trigger.get(trigger.row.id, ()))


def _decide(
    p: Pass,
    trigger: Trigger,
    now: datetime | None,
    match: PredicateResult | None = None,
    policy: Overlap | None = None,
) -> FiringResult | FiringAction:
    """Return what to do with a firing, or its result if it gets no run."""
    dag, spec = p.state.dags[trigger.row.dag_id], trigger.row.spec
    head = dag.stored.head
    review = p.access.review(
        head, identity_of(head, spec.runs_as), spec.watched_datasets(head.inlets)
    )
    problem = incompatibility(p, p.state, trigger, match.inputs if match else None)
    queues = p.slots.run_counts(dag), dag.queued, waiting(p.state, trigger)
    action, reason = admission.admit(
        spec, FiringContext(head, *queues, problem, review, now), match, policy
    )
    if action.runs:
        return action
    outcome = Outcome.SKIPPED if action == FiringAction.SKIP else Outcome.REFUSED
    return FiringResult(outcome, reason=reason, full=action == FiringAction.FULL)


def incompatibility(
    tx: Transaction, state: State, trigger: Trigger, mapped: dict[str, Any] | None = None
) -> str | None:
    """Return why the trigger may never start its DAG's current version, with these added inputs."""
    dag, spec = state.dags[trigger.row.dag_id], trigger.row.spec
    if mapped or trigger.fits_version != dag.stored.version_id:
        [(_, version)] = tx.current_code(state, [dag])
        conf = json.loads(spec.inputs) | (mapped or {})
        if problem := admission.incompatibility(spec, dag.stored.head, version.graph.params, conf):
            return problem
        trigger.fits_version = dag.stored.version_id
    return None


def fire(
    p: Pass,
    trigger: Trigger,
    reason: str,
    events: Sequence[str],
    dates: RunDates | None = None,
    match: PredicateResult | None = None,
) -> FiringResult:
    """Fire with these events, which are JSON objects, and record the outcome in the history."""
    row, dag = trigger.row, p.state.dags[trigger.row.dag_id]
    action = _decide(p, trigger, p.now, match)
    if isinstance(action, FiringResult):
        p.record_history(row.dag_id, row.id, action.outcome, f"{reason}; {action.reason}")
        return action
    dates = dates or requested_dates(dag.stored.head, dag.stored.schedule, None, p.now)
    conf = row.spec.inputs
    if match and match.inputs:
        conf = json.dumps(json.loads(conf) | match.inputs)
    firing = Firing(row.dag_id, row.id, RunType.TRIGGERED, "", dates, conf=conf, reason=reason)
    stamp = json.dumps({"trigger_id": row.id, "received_at": p.now.isoformat()})[1:]
    return _carry_out(p, trigger, action, firing, [f"{event[:-1]}, {stamp}" for event in events])


def fire_tick(p: Pass, trigger: Trigger, tick: Tick, *, catching_up: bool) -> FiringResult:
    """Fire a tick. If it gets no run the caller records that, as it may be one of a long range."""
    row, policy = trigger.row, "wait" if catching_up else trigger.row.spec.overlap
    action = _decide(p, trigger, None, policy=policy)
    if isinstance(action, FiringResult):
        return action
    run_id, reason = tick_run_id(row.id, tick.at), "catchup" if catching_up else None
    firing = Firing(row.dag_id, row.id, RunType.SCHEDULED, run_id, tick.dates, row.id, tick.at)
    firing = replace(firing, conf=row.spec.inputs, reason=reason, overlap=policy, spans=tick.spans)
    return _carry_out(p, trigger, action, firing, [])


def _carry_out(
    p: Pass, trigger: Trigger, action: FiringAction, firing: Firing, events: list[str]
) -> FiringResult:
    row, dag = trigger.row, p.state.dags[trigger.row.dag_id]
    firing = replace(firing, principal=row.spec.runs_as, overlap=firing.overlap or row.spec.overlap)
    if action == FiringAction.REPLACE:
        edits.cancel_all(p, row.dag_id, dag.running, f"trigger {row.id}")
    queued = dag.queued_by_trigger.get(row.id) if action != FiringAction.JOIN else None
    last = next(reversed(queued.values())) if queued else None
    count, size = _event_totals(p, last) if last and events else (0, 0)
    results = []
    for batch in overlap.split_events(events, count, size):
        if last is None:
            number = int.from_bytes(os.urandom(5))
            run_id = firing.run_id or numbered_run_id(RunType.TRIGGERED, p.now, number)
            last, outcome = starts.queue_run(
                p, replace(firing, run_id=run_id), is_new=not firing.run_id
            )
            results.append(FiringResult(outcome, run_id))
        elif batch or not events:
            p.record_firing(firing, Outcome.FOLDED, firing.reason, last.run_id)
            results.append(FiringResult(Outcome.FOLDED, last.run_id))
        for number, body in enumerate(batch, count):
            event = {"run": last.id, "number": number, "body": body}
            p.changes.append(schema.trigger_events, event)
        if events:
            p.triggers.event_totals[last.id] = count + len(batch), size + sum(map(len, batch))
        last, count, size = None, 0, 0
    return results[0]


def _event_totals(p: Pass, run: RunRow) -> tuple[int, int]:
    if run.id not in p.triggers.event_totals:
        p.triggers.event_totals[run.id] = triggers.event_totals(p.conn, run.id)
    return p.triggers.event_totals[run.id]
