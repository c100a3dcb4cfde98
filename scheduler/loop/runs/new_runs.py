"""Turns a firing into the row of a run, unless the run's identity lacks a grant."""

from datetime import datetime

from scheduler.loop.passes import Pass
from scheduler.loop.state import State
from scheduler.rules.access.grants import identity_of
from scheduler.rules.runs.gate import Firing
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.store.runs.dag_runs import RunRow


def row_for(state: State, firing: Firing, now: datetime) -> RunRow:
    """Return a queued run for the firing, which has no id until it is stored."""
    kind = firing.run_type, RunState.QUEUED, firing.clock, firing.tick
    run = RunRow(
        firing.dag_id, firing.run_id, *kind, *firing.dates, firing.conf, firing.backfill_id, now
    )
    run.version_id, run.snapshot = firing.pin or (None, None)
    run.origin, run.principal = firing.origin, _identity(state, firing)
    spans, schedule = firing.dates.spans, state.dags[firing.dag_id].stored.schedule
    if firing.spans is not None:
        spans = firing.spans
    elif not spans and schedule and firing.run_type == RunType.MANUAL:
        spans = schedule.spans_by(firing.dates.logical_date)  # as if its intervals had a length
    run.cover(spans)
    if firing.overlap:
        run.trigger_id, run.overlap = firing.trigger_id, firing.overlap
    return run


def refusal(p: Pass, firing: Firing) -> str | None:
    """Return and record why the firing may not have a run, if its identity lacks a grant."""
    dag = p.state.dags[firing.dag_id]
    if problem := p.access.refusal(dag.stored.head, _identity(p.state, firing)):
        p.record_firing(firing, Outcome.REFUSED, problem)
        p.state.mark_dag_dirty(dag)
        if firing.run_type == RunType.DEMAND:
            p.demand.run_refused(dag.dag_id, p.now)
    return problem


def _identity(state: State, firing: Firing) -> str | None:
    head = state.dags[firing.dag_id].stored.head
    if firing.overlap:
        return identity_of(head, firing.principal)
    return identity_of(head, None, firing.principal)
