"""Starts the runs that tasks and callbacks ask for, as `TriggerDagRunOperator` does."""

import json
import logging
from hashlib import blake2b

from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import FIRST_DAY, LAST_DAY
from dag_parser.spec.params import check_conf
from dag_parser.spec.task_requests import TriggerRun
from dag_parser.timetables import bounded
from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.runs import edits, starts
from scheduler.loop.state import CallbackJob, Dag, TaskInstance
from scheduler.loop.tasks.queue import Queued
from scheduler.rules.intervals.periods import requested_dates
from scheduler.rules.requests import Clear
from scheduler.rules.runs.gate import RESERVED_PREFIXES, Firing, numbered_run_id
from scheduler.rules.runs.params import check_in_leader
from scheduler.rules.states import RunType
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow

log = logging.getLogger("dagbeat.runs")


def trigger(p: Pass, asker: Queued, request: TriggerRun) -> RunRow:
    """Queue the requested run, or return the one that an interrupted try has asked for already."""
    dag = p.state.dags.get(p.state.present_id(request.dag_id))
    if dag is None or dag.stored.retired_at:
        hint = did_you_mean(request.dag_id, p.state.dags.keys() - {request.dag_id})
        raise UserError(f"There is no DAG {request.dag_id!r} to trigger.{hint}")
    if (date := request.logical_date) and bounded(date) != date:
        raise UserError(
            f"A run of {dag.dag_id!r} cannot have the logical date {date.isoformat()}. "
            f"Use a year from {FIRST_DAY.year} to {LAST_DAY.year - 1}."
        )
    p.state.refuse_if_set_aside(dag.dag_id)
    params = p.version(p.state.current_pin(dag)).graph.params
    check_conf(params, json.loads(request.conf), find=check_in_leader)
    origin = _origin(asker, request)
    p.flush()
    run = dag_runs.with_origin(p.conn, dag.dag_id, origin)
    run = run or _start(p, dag, request, _describe(asker), origin)
    p.waits.add_to_scope(p, dag, run.id)
    return run


def _start(p: Pass, dag: Dag, request: TriggerRun, by: str, origin: str) -> RunRow:
    if dag.paused_at and request.unless_paused:
        raise UserError(
            f"DAG {dag.dag_id!r} is paused, and this task has fail_when_dag_is_paused. "
            f"Run `dagbeat dags unpause {dag.dag_id}`."
        )
    dates = requested_dates(dag.stored.head, dag.stored.schedule, request.logical_date, p.now)
    number = int(origin[:12], 16)
    run_id = request.run_id or numbered_run_id(RunType.TRIGGERED, dates.logical_date, number)
    if taken := dag_runs.find(p.conn, dag.dag_id, run_id):
        if not request.reset:
            raise UserError(
                f"DAG {dag.dag_id!r} already has a run {run_id!r}. "
                "Choose another trigger_run_id, or pass reset_dag_run=True."
            )
        run = edits.clear(p, Clear(dag.dag_id, taken.id, by))[0].row
        run.conf, run.origin = request.conf, origin
        p.save_run(run)
        return run
    if run_id.startswith(RESERVED_PREFIXES):
        raise UserError(
            f"The run id {run_id!r} begins as the scheduler's own do. "
            "Put something in front, as in trigger_run_id='for_{{ run_id }}'."
        )
    name = dag.dag_id, "task", RunType.TRIGGERED, run_id
    run = starts.request_run(p, Firing(*name, dates, conf=request.conf, reason=by, origin=origin))
    if dag.paused_at:
        message = "%s is paused, so its run %s waits. To start it: dagbeat dags unpause %s"
        log.warning(message, dag.dag_id, run_id, dag.dag_id)
    return run


def _describe(asker: Queued) -> str:
    if isinstance(asker, TaskInstance):
        return f"task {asker.task.task_id} of {asker.run.row.dag_id} {asker.run.row.run_id}"
    run = asker.assignment.run
    return f"a callback of {run.dag_id} {run.run_id}"


def _origin(asker: Queued, request: TriggerRun) -> str:
    """Return a digest that an interrupted try shares with the try that takes its place."""
    if isinstance(asker, CallbackJob):
        return blake2b(f"{asker.row.id} {request!r}".encode(), digest_size=16).hexdigest()
    task = asker.task
    name = asker.run.row.id, task.task_id, task.map_index, task.try_number - task.interruptions
    # The operator starts one run, even if its templates render otherwise the second time. Other
    # code may start several, which differ in what is asked.
    asked = None if asker.spec.operator == "TriggerDagRunOperator" else repr(request)
    return blake2b(json.dumps([*name, asked]).encode(), digest_size=16).hexdigest()
