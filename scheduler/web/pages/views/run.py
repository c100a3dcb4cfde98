"""One run, and one task of it."""

from collections import Counter, defaultdict
from collections.abc import Callable

from sqlalchemy import Connection

from dag_parser.spec.errors import did_you_mean
from scheduler.actions import approvals, why
from scheduler.actions.ingest import stale_code
from scheduler.actions.installation import Installation
from scheduler.actions.logs import LogReader
from scheduler.errors import UserError
from scheduler.executors.log_paths import CALLBACKS, TRIGGERS
from scheduler.rules.reasons import command
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.approvals import open_prompt
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances
from scheduler.web.pages.views import log_window, queries
from scheduler.web.pages.views.dag import REASONS
from scheduler.web.pages.views.overview import View
from scheduler.web.pages.views.tasks import Tally, tallied, task_page

Pages = Callable[[str], int]  # which page of the list with that name is wanted

EVENTS, FAILURES, INSTANCES, XCOMS, ATTEMPTS, ATTEMPTS_DRAWN = 10, 5, 100, 20, 10, 10
# `why` loads every task of a run, so for a larger one the page offers the command instead.
EXPLAINED = 2_000


def _version(conn: Connection, dag: StoredDag, run: RunRow) -> dags.Version:
    version_id = run.version_id or dag.version_id
    return dags.load_versions(conn, [version_id])[version_id]


def _reasons(
    installation: Installation, run: RunRow, task_id: str | None, size: int, page: int
) -> queries.Page:
    if size <= EXPLAINED:
        reasons = why.explain(installation, run.dag_id, run=run.run_id, task=task_id)["reasons"]
    else:
        narrower = ("--task", task_id) if task_id else ()
        remedy = command("why", run.dag_id, "--run", run.run_id, *narrower)
        message = f"With {size:,} tasks, this run is too large to explain here."
        reasons = [{"code": None, "dag_id": run.dag_id, "message": message, "remedy": remedy}]
    return queries.page_of(reasons, page, REASONS)


def _tallies(conn: Connection, run: RunRow, version: dags.Version) -> dict[str, Tally]:
    stored = tallied(queries.tallies(conn, [run.id]))
    return {t.task_id: stored.get((run.id, t.task_id)) or Tally() for t in version.spec.tasks}


def run_view(
    installation: Installation, dag: StoredDag, run: RunRow, words: str, pages: Pages
) -> View:
    with installation.database.read() as conn:
        version = _version(conn, dag, run)
        tasks, tallies = task_page(version.spec, words, pages("page")), _tallies(conn, run, version)
        attempts = defaultdict(list)
        plain = [task.task_id for task in tasks.rows if not tallies[task.task_id].instances]
        for attempt in queries.last_attempts(conn, run.id, plain, ATTEMPTS_DRAWN):
            attempts[attempt.task_id].append(attempt)
        view: View = {
            "version": version,
            "code_warnings": stale_code.known_at_ingest(conn, dag),
            "tasks": tasks,
            "tallies": tallies,
            "attempts": attempts,
            "firing": queries.firing_of(conn, run.dag_id, run.run_id),
            "failures": queries.failed_tasks(conn, run.id, pages("failures"), FAILURES),
            "consumed": queries.consumed(conn, run.id, pages("consumed"), EVENTS),
            "emitted": queries.emitted(conn, run.dag_id, run.run_id, pages("emitted"), EVENTS),
            "handed": queries.handed(conn, run.id, pages("handed"), EVENTS),
            "marks": queries.marks(conn, run.id, pages("marks"), EVENTS),
        }
    counts: Counter[str] = Counter()
    for tally in tallies.values():
        counts.update(tally.states or {TaskState.PENDING: 1})
    if not run.ended_at:
        view["reasons"] = _reasons(installation, run, None, counts.total(), pages("reasons"))
    own_logs = [
        name
        for name in (CALLBACKS, TRIGGERS)
        if LogReader(installation, run, name, UNMAPPED, 1).exists
    ]
    return view | {"counts": counts, "own_logs": own_logs}


def task_view(
    installation: Installation,
    dag: StoredDag,
    run: RunRow,
    key: tuple[str, int],
    *,
    try_number: int | None,
    offset: int | None,
    state: str | None,
    pages: Pages,
) -> View:
    """`offset` is a place in the log, and `state` narrows a mapped task's instances."""
    task_id, index = key
    with installation.database.read() as conn:
        version = _version(conn, dag, run)
        specs = {task.task_id: task for task in version.spec.tasks}
        if task_id not in specs:
            raise UserError(f"This run has no task {task_id!r}.{did_you_mean(task_id, specs)}")
        row, tallies = queries.task(conn, run.id, *key), _tallies(conn, run, version)
        if row is None and index != UNMAPPED:
            raise UserError(f"Task {task_id!r} has no instance {index} in this run.")
        tries = task_instances.attempts_of(conn, run.id, *key)
        if try_number and try_number not in tries:
            raise UserError(f"Task {task_id!r} has no try {try_number}.")
        tally = tallies[task_id]
        is_whole = index == UNMAPPED
        newest_first = [tries[number] for number in sorted(tries, reverse=True)]
        view: View = {
            "spec": specs[task_id],
            "code_warnings": stale_code.known_at_ingest(conn, dag),
            "row": row,
            "tally": tally,
            "state": tally.state if is_whole or row is None else row.state,
            "attempts": queries.page_of(newest_first, pages("attempts"), ATTEMPTS),
            "attempt": tries.get(try_number or max(tries, default=0)),
            "xcoms": queries.xcoms(conn, run.id, *key, pages("xcoms"), XCOMS),
        }
        if is_whole and tally.instances:
            number = pages("page")
            view["instances"] = queries.instances(conn, run.id, task_id, state, number, INSTANCES)
    if row and (prompt := open_prompt(row.state, row.wait)):
        view["asks"] = approvals.described(run.dag_id, run.run_id, *key, prompt)
    if is_whole and view["state"] not in (TaskState.SUCCESS, TaskState.FAILED, TaskState.RUNNING):
        size = sum(each.instances or 1 for each in tallies.values())
        view["reasons"] = _reasons(installation, run, task_id, size, pages("reasons"))
    if attempt := view["attempt"]:
        view["log"] = log_window.read(
            LogReader(installation, run, *key, attempt.try_number), offset
        )
    return view


def xcom(installation: Installation, run: RunRow, task_id: str, index: int, key: str) -> str:
    with installation.database.read() as conn:
        value = queries.xcom(conn, run.id, task_id, index, key)
    if value is None:
        raise UserError(f"Task {task_id!r} has no XCom {key!r} in this run.")
    return value
