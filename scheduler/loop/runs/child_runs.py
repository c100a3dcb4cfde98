"""Runs that a task or a callback starts in another DAG."""

import json
import logging
from dataclasses import replace
from hashlib import blake2b

from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import FIRST_DAY, LAST_DAY
from dag_parser.spec.params import check_conf
from dag_parser.spec.task_requests import TriggerRun
from dag_parser.timetables import bounded
from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.runs import edits, starts
from scheduler.loop.state import CallbackJob, TaskInstance
from scheduler.loop.tasks import waits
from scheduler.rules.requests import Clear
from scheduler.rules.runs.gate import Firing, numbered_run_id
from scheduler.rules.runs.params import check_in_leader
from scheduler.rules.schedules.schedule import manual_dates
from scheduler.rules.states import RunType
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow

log = logging.getLogger("dagbeat.runs")

RESERVED = ("scheduled__", "dataset__", "backfill__")


def trigger(p: Pass, ti: TaskInstance | CallbackJob, question: TriggerRun) -> RunRow:
    dag = p.state.dags.get(question.dag_id)
    if dag is None or dag.stored.retired_at:
        hint = did_you_mean(question.dag_id, p.state.dags.keys() - {question.dag_id})
        raise UserError(f"There is no DAG {question.dag_id!r} to trigger.{hint}")
    if (date := question.logical_date) and bounded(date) != date:
        raise UserError(
            f"A run of {dag.dag_id!r} cannot have the logical date {date.isoformat()}. "
            f"Use a year from {FIRST_DAY.year} to {LAST_DAY.year - 1}."
        )
    starts.refuse_if_set_aside(p, dag.dag_id)
    pin = p.state.current_pin(dag)
    params = p.code_cache.pinned(p.conn, [pin])[pin].graph.params
    check_conf(params, json.loads(question.conf), find=check_in_leader)
    origin = _origin(ti, question)
    p.flush()
    run = dag_runs.with_origin(p.conn, dag.dag_id, origin)
    if run is None:
        if dag.paused_at and question.unless_paused:
            raise UserError(
                f"DAG {dag.dag_id!r} is paused, and this task has fail_when_dag_is_paused. "
                f"Run `dagbeat dags unpause {dag.dag_id}`."
            )
        by = _asker(ti)
        dates = manual_dates(dag.stored.schedule, question.logical_date or p.now)
        number = int(origin[:12], 16)
        run_id = question.run_id or numbered_run_id(RunType.TRIGGERED, dates.logical_date, number)
        if taken := dag_runs.find(p.conn, dag.dag_id, run_id):
            run = _reset(p, taken, question, by, origin)
        elif run_id.startswith(RESERVED):
            raise UserError(
                f"The run id {run_id!r} begins as the scheduler's own do. "
                "Put something in front, as in trigger_run_id='for_{{ run_id }}'."
            )
        else:
            firing = Firing(dag.dag_id, "task", RunType.TRIGGERED, run_id, dates)
            run = starts.request_run(
                p, replace(firing, conf=question.conf, reason=by, origin=origin)
            )
            if dag.paused_at:
                log.warning(
                    "%s is paused, so its run %s waits. To start it: dagbeat dags unpause %s",
                    *(dag.dag_id, run_id, dag.dag_id),
                )
    waits.adopt(p, dag, run.id)
    return run


def _asker(ti: TaskInstance | CallbackJob) -> str:
    if isinstance(ti, TaskInstance):
        return f"task {ti.task.task_id} of {ti.run.row.dag_id} {ti.run.row.run_id}"
    run = ti.assignment.run
    return f"a callback of {run.dag_id} {run.run_id}"


def _origin(ti: TaskInstance | CallbackJob, question: TriggerRun) -> str:
    """The same for a try that was cut off and for the one that takes its place."""
    if isinstance(ti, CallbackJob):
        return blake2b(f"{ti.row.id} {question!r}".encode(), digest_size=16).hexdigest()
    task = ti.task
    asker = ti.run.row.id, task.task_id, task.map_index, task.try_number - task.interruptions
    # The operator starts one run, even if its templates render otherwise the second time. Other
    # code may start several, which differ in what is asked.
    asked = None if ti.spec.operator == "TriggerDagRunOperator" else repr(question)
    return blake2b(json.dumps([*asker, asked]).encode(), digest_size=16).hexdigest()


def _reset(p: Pass, taken: RunRow, question: TriggerRun, by: str, origin: str) -> RunRow:
    if not question.reset:
        raise UserError(
            f"DAG {taken.dag_id!r} already has a run {taken.run_id!r}. "
            "Choose another trigger_run_id, or pass reset_dag_run=True."
        )
    run = edits.clear(p, Clear(taken.dag_id, taken.id, by))[0].row
    run.conf, run.origin = question.conf, origin
    p.save_run(run)
    return run
