"""Watching over DAGs' deadlines, and telling of each miss once."""

import logging
from datetime import datetime
from functools import partial

from dag_parser.spec.dag import DeadlineSpec
from dag_parser.timetables import zone_named
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, DagDeadlineTimer
from scheduler.loop.tasks import callbacks
from scheduler.rules.containment import DEADLINE, Owner
from scheduler.rules.runs import deadlines as deadlines_rules
from scheduler.rules.states import Outcome, RunState
from scheduler.store.db import schema
from scheduler.store.db.write_buffer import as_row
from scheduler.store.runs import dag_runs, deadlines
from scheduler.store.runs.deadlines import DeadlineRow

log = logging.getLogger("dagbeat")

_RECENT_SUCCESSES = 200


def begin(p: Pass, dag: Dag) -> None:
    """Look soon: the DAG is new or edited, or has become fresher."""
    if dag.stored.head.deadlines and not dag.stored.retired_at and p.state.scope is None:
        _set(p, dag, p.now)


def _set(p: Pass, dag: Dag, at: datetime | None) -> None:
    if at and at != dag.vigil_at:
        p.state.timers.set(at, DagDeadlineTimer(dag.dag_id, at))
    dag.vigil_at = at


def keep(p: Pass, vigil: DagDeadlineTimer) -> None:
    dag = p.state.dags[vigil.dag_id]
    if vigil.at != dag.vigil_at or dag.stored.retired_at:
        return
    if Owner.trigger(dag.dag_id, DEADLINE) in p.state.set_aside:
        return
    p.flush()
    stored, coming = deadlines.load(p.conn, dag.dag_id), []
    for spec in dag.stored.head.deadlines:
        row = stored.pop(spec.name, None) or DeadlineRow(dag.dag_id, spec.name, p.now)
        look = _look(p, dag, spec, row)
        # A success that leaves the DAG too old does not end the miss.
        is_told = look.miss == row.missed if spec.by else row.missed is not None
        if not (spec.by or look.miss):
            row.missed = None
        elif look.miss and look.due and not is_told:
            row.missed = look.miss
            p.missed_deadlines.append((dag, spec, look.due))
        row.checked_at = p.now if spec.by else row.checked_at
        p.changes.put(schema.deadlines, as_row(row))
        coming.append(look.next_at)
    for name in stored:
        p.changes.delete(schema.deadlines, dag_id=dag.dag_id, deadline=name)
    dag.vigil_at = None
    _set(p, dag, min(filter(None, coming), default=None))


def _look(p: Pass, dag: Dag, spec: DeadlineSpec, row: DeadlineRow) -> deadlines_rules.DeadlineCheck:
    head = dag.stored.head
    if spec.by is None:
        fresh = p.state.demand.nodes[dag.dag_id].state.succeeded
        return deadlines_rules.check_by_age(
            spec, head, fresh.at if fresh else None, row.checked_at, p.now
        )
    found = dag_runs.newest(p.conn, dag.dag_id, states=[RunState.SUCCESS], limit=_RECENT_SUCCESSES)
    successes = [
        deadlines_rules.SuccessfulRun(r.ended_at, r.data_interval_end, r.tick)
        for r in found
        if r.ended_at
    ]
    return deadlines_rules.check_by_time(
        spec, head, dag.stored.schedule, successes, row.checked_at, p.now
    )


def tell(p: Pass) -> None:
    """After the pass's starts, so that the reasons are those that still stand."""
    from scheduler import (
        explain as scheduler_explain,  # which reads most of the loop, and is seldom needed
    )

    p.flush()
    survey = scheduler_explain.StoredState(p.conn, p.now)

    def explain(dag: Dag, spec: DeadlineSpec, due: datetime) -> None:
        causes = scheduler_explain.of_dag(survey, dag.dag_id)
        said = (f"{c.message} {f'({c.remedy})' if c.remedy else ''}".strip() for c in causes)
        _tell(p, dag, spec, due, " ".join(said))

    def unexplained(
        miss: tuple[Dag, DeadlineSpec, datetime], p: Pass, _: Owner, reason: str
    ) -> None:
        _tell(p, *miss, reason)

    for miss in p.missed_deadlines:
        owner = Owner("firing", miss[0].dag_id, DEADLINE, miss[1].name)
        p.step("telling of a miss", owner, partial(explain, *miss), partial(unexplained, miss))


def _tell(p: Pass, dag: Dag, spec: DeadlineSpec, due: datetime, causes: str) -> None:
    at = due.astimezone(zone_named(dag.stored.head.timezone))
    message = f"{dag.dag_id} missed its deadline, {spec.name}, at {at:%Y-%m-%d %H:%M %Z}. {causes}"
    log.warning("%s", message)
    p.record_history(dag.dag_id, DEADLINE, Outcome.LATE, message)
    if spec.notifies:
        callbacks.after_deadline(p, dag, spec.name, message)
