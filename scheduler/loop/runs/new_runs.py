"""Turning a firing into the row of a run, unless the run may not act."""

from scheduler.loop import access, demand
from scheduler.loop.passes import Pass
from scheduler.rules.access.grants import identity_of
from scheduler.rules.runs.gate import Firing
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.store.runs.dag_runs import RunRow


def row_for(p: Pass, firing: Firing) -> RunRow:
    run = RunRow(
        firing.dag_id,
        firing.run_id,
        firing.run_type,
        RunState.QUEUED,
        firing.clock,
        firing.tick,
        *firing.dates,
        firing.conf,
        firing.backfill_id,
        p.now,
    )
    run.version_id, run.snapshot = firing.pin or (None, None)
    run.origin, run.principal = firing.origin, _identity(p, firing)
    if firing.overlap:
        run.trigger_id, run.overlap = firing.trigger_id, firing.overlap
    return run


def refusal(p: Pass, firing: Firing) -> str | None:
    """Why the run may not act, which is then on record."""
    dag = p.state.dags[firing.dag_id]
    if not (problem := access.refusal(p, dag.stored.head, _identity(p, firing))):
        return None
    ticks = firing.tick, firing.tick
    p.record_history(dag.dag_id, firing.trigger_id, Outcome.REFUSED, problem, ticks=ticks)
    p.mark_dag_dirty(dag)
    if firing.run_type == RunType.DEMAND:
        demand.refused(p, dag)
    return problem


def _identity(p: Pass, firing: Firing) -> str | None:
    head = p.state.dags[firing.dag_id].stored.head
    if firing.overlap:
        return identity_of(head, firing.principal)
    return identity_of(head, None, firing.principal)
