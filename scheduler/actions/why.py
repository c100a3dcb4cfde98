"""Asking why a DAG, a run or a task did or did not run."""

import re
from pathlib import PurePosixPath
from typing import Any

from scheduler.actions import dags, leader, runs, typed
from scheduler.actions.installation import Installation
from scheduler.errors import Refusal
from scheduler.loop.why import Survey, moment, obstacles, of_dag, tasks
from scheduler.rules.owners import Owner
from scheduler.rules.reasons import Code, Reason, counted, sentence
from scheduler.store import evidence


def explain(
    found: Installation,
    name: str,
    *,
    at: str | None = None,
    run: str | None = None,
    task: str | None = None,
) -> dict[str, Any]:
    """`task` needs `run`, and `at` goes with neither."""
    try:
        dag = dags.require(found, name)
    except Refusal as unknown:
        return _answer(name.strip(), _never_loaded(found, name.strip(), unknown))
    dag_id, served, zone = dag.head.dag_id, leader.is_served(found), dags.zone_of(dag)
    stall = leader.stall(found)
    row = None if run is None else runs.require(found, dag, run)
    with found.database.read() as conn:
        survey = Survey(conn, found.clock.now(), served=served or bool(stall))
        aside = list(obstacles.of_set_aside(survey, dag_id))
        owners = [entry.owner for entry in survey.set_aside(dag_id)]
        if dag.unreadable or (row and Owner("run", dag_id, row.run_id) in owners):
            return _answer(dag_id, aside)
        if row and task is not None:
            reasons = tasks.of_task(survey, row, task.strip())
        elif row:
            reasons = tasks.of_run(survey, row)
        elif at is not None:
            span = (typed.instant(at, "--at", zone, end_of_day=end) for end in (False, True))
            reasons = moment.of_moment(survey, dag_id, *span)
        else:
            reasons = of_dag(survey, dag_id)
    reasons = list(dict.fromkeys([*aside, *reasons]))
    if stall:
        reasons = [Reason(Code.STALLED, dag_id, stall), *reasons]
    return _answer(dag_id, reasons)


def _answer(dag_id: str, reasons: list[Reason]) -> dict[str, Any]:
    return {"dag_id": dag_id, "reasons": [reason._asdict() for reason in reasons]}


def _never_loaded(found: Installation, name: str, unknown: Refusal) -> list[Reason]:
    """A DAG whose file has always failed is known only by its name standing in that file."""
    word, reasons = re.compile(rf"""(["']|def ){re.escape(name)}["'(]"""), []
    with found.database.read() as conn:
        survey, failing = Survey(conn, found.clock.now()), list(evidence.failing_files(conn))
        for source, error, content in failing:
            named = PurePosixPath(error.file).stem == name
            if name and (named or word.search(content.decode(errors="replace"))):
                message = sentence(f"{name} is not stored, and its file fails to load: {error}")
                remedy = obstacles.ingest_command(survey, source)
                reasons.append(Reason(Code.LOAD_ERROR, name, message, remedy))
    if reasons:
        return reasons
    if failing:
        raise Refusal(f"{unknown} `dagbeat ingest` shows {counted(len(failing), 'failing file')}.")
    raise unknown
