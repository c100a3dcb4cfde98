"""Asking why a DAG, a run or a task did or did not run."""

import re
from pathlib import PurePosixPath
from typing import Any

from dag_parser.spec.errors import Argument
from scheduler.actions import dags, leader, runs, user_input
from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.explain import StoredState, dag_on_date, obstacles, of_dag, runs_and_tasks
from scheduler.rules.containment import Owner
from scheduler.rules.reasons import Code, Reason, as_sentence, counted
from scheduler.store import explain as stored_explain


def explain(
    installation: Installation,
    name: str,
    *,
    at: str | None = None,
    run: str | None = None,
    task: str | None = None,
) -> dict[str, Any]:
    """`task` needs `run`, and `at` goes with neither."""
    try:
        dag = dags.require(installation, name)
    except UserError as unknown:
        return _answer(name.strip(), _never_loaded(installation, name.strip(), unknown))
    dag_id, served, zone = (
        dag.head.dag_id,
        leader.scheduler_is_running(installation),
        dags.zone_of(dag),
    )
    stall = leader.describe_stall(installation)
    row = None if run is None else runs.require(installation, dag, run)
    with installation.database.read() as conn:
        survey = StoredState(conn, installation.clock.now(), served=served or bool(stall))
        aside = list(obstacles.of_set_aside(survey, dag_id))
        owners = [entry.owner for entry in survey.set_aside(dag_id)]
        if dag.unreadable or (row and Owner("run", dag_id, row.run_id) in owners):
            return _answer(dag_id, aside)
        if row and task is not None:
            reasons = runs_and_tasks.of_task(survey, row, task.strip())
        elif row:
            reasons = runs_and_tasks.of_run(survey, row)
        elif at is not None:
            span = (
                user_input.instant(at, Argument("--at"), zone, end_of_day=end)
                for end in (False, True)
            )
            reasons = dag_on_date.of_date(survey, dag_id, *span)
        else:
            reasons = of_dag(survey, dag_id)
    reasons = list(dict.fromkeys([*aside, *reasons]))
    if stall:
        reasons = [Reason(Code.STALLED, dag_id, stall), *reasons]
    return _answer(dag_id, reasons)


def _answer(dag_id: str, reasons: list[Reason]) -> dict[str, Any]:
    return {"dag_id": dag_id, "reasons": [reason._asdict() for reason in reasons]}


def _never_loaded(installation: Installation, name: str, unknown: UserError) -> list[Reason]:
    """A DAG whose file has always failed is known only by its name standing in that file."""
    word, reasons = re.compile(rf"""(["']|def ){re.escape(name)}["'(]"""), []
    with installation.database.read() as conn:
        survey, failing = (
            StoredState(conn, installation.clock.now()),
            list(stored_explain.failing_files(conn)),
        )
        for source, error, content in failing:
            named = PurePosixPath(error.file).stem == name
            if name and (named or word.search(content.decode(errors="replace"))):
                message = as_sentence(f"{name} is not stored, and its file fails to load: {error}")
                remedy = obstacles.ingest_command(survey, source)
                reasons.append(Reason(Code.LOAD_ERROR, name, message, remedy))
    if reasons:
        return reasons
    if failing:
        raise UserError(
            f"{unknown} `dagbeat ingest` shows {counted(len(failing), 'failing file')}."
        )
    raise unknown
