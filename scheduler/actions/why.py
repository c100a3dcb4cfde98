"""Asking why a DAG, a run or a task did or did not run."""

import re
from pathlib import PurePosixPath

from dag_parser.spec.errors import Argument
from scheduler.actions import dags, leader, runs, user_input
from scheduler.actions.installation import Installation
from scheduler.actions.results import Masked, Result, from_attributes
from scheduler.errors import UserError
from scheduler.explain import StoredState, dag_on_date, obstacles, of_dag, runs_and_tasks
from scheduler.explain.intervals import Intervals
from scheduler.rules import reasons as rules
from scheduler.rules.containment import Owner
from scheduler.rules.reasons import Code, as_sentence, counted
from scheduler.store import explain as stored_explain


class Reason(Result):
    """One reason why something runs or does not, with a command that mends it, if any."""

    code: str
    dag_id: str
    message: Masked[str]
    remedy: str | None


class Why(Result):
    """The reasons why a DAG, a run or a task did or did not run."""

    dag_id: str
    reasons: list[Reason]


def explain(
    installation: Installation,
    name: str,
    *,
    at: str | None = None,
    run: str | None = None,
    task: str | None = None,
    with_intervals: bool = True,
) -> Why:
    """Explain a DAG, its logical date `at`, its `run`, or that run's `task`.

    Without `with_intervals`, a DAG's stale and failed intervals are left to the caller.
    """
    try:
        dag = dags.require(installation, name)
    except UserError as unknown:
        return _answer(name.strip(), _never_loaded(installation, name.strip(), unknown))
    dag_id, zone = dag.head.dag_id, dags.zone_of(dag)
    served, stall = leader.scheduler_is_running(installation), leader.describe_stall(installation)
    row = None if run is None else runs.require(installation, dag, run)
    with installation.database.read() as conn:
        stored = StoredState(conn, installation.clock.now(), served=served or bool(stall))
        intervals = Intervals(stored)
        aside = list(obstacles.of_set_aside(stored, dag_id))
        owners = [entry.owner for entry in stored.set_aside(dag_id)]
        if dag.unreadable or (row and Owner("run", dag_id, row.run_id) in owners):
            return _answer(dag_id, aside)
        if row and task is not None:
            reasons = runs_and_tasks.of_task(stored, row, task.strip())
        elif row:
            stale = intervals.stale_reasons(intervals.of_runs([row]).values())
            reasons = [*runs_and_tasks.of_run(stored, row), *stale]
        elif at is not None:
            first = user_input.instant(at, Argument("--at"), zone)
            last = user_input.instant(at, Argument("--at"), zone, end_of_day=True)
            reasons = dag_on_date.of_date(stored, dag_id, first, last)
        else:
            reasons = of_dag(stored, dag_id)
            found = intervals.recent_unfresh(dag_id) if with_intervals else []
            reasons += [*intervals.stale_reasons(found), *intervals.failure_reasons(found)]
    reasons = list(dict.fromkeys([*aside, *reasons]))
    if stall:
        reasons = [rules.Reason(Code.STALLED, dag_id, stall), *reasons]
    return _answer(dag_id, reasons)


def _answer(dag_id: str, reasons: list[rules.Reason]) -> Why:
    return {"dag_id": dag_id, "reasons": [from_attributes(Reason, reason) for reason in reasons]}


def _never_loaded(installation: Installation, name: str, unknown: UserError) -> list[rules.Reason]:
    """Explain a DAG that is not stored by the failing files that name it, or raise `unknown`."""
    word, reasons = re.compile(rf"""(["']|def ){re.escape(name)}["'(]"""), []
    with installation.database.read() as conn:
        stored = StoredState(conn, installation.clock.now())
        failing = list(stored_explain.failing_files(conn))
        for source, error, content in failing:
            named = PurePosixPath(error.file).stem == name
            if name and (named or word.search(content.decode(errors="replace"))):
                message = as_sentence(f"{name} is not stored, and its file fails to load: {error}")
                remedy = obstacles.ingest_command(stored, source)
                reasons.append(rules.Reason(Code.LOAD_ERROR, name, message, remedy))
    if reasons:
        return reasons
    if failing:
        raise UserError(
            f"{unknown} `dagbeat ingest` shows {counted(len(failing), 'failing file')}."
        )
    raise unknown
