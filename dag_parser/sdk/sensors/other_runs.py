"""Finds the runs of other DAGs and compares their states, for the tasks that wait for them."""

from collections.abc import Collection, Iterable
from datetime import date, datetime

from msgspec.structs import replace

from dag_parser.sdk import current
from dag_parser.sdk.definition import checks
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import FindRuns, RunView, Supervisor, TaskView

States = Iterable[str] | str | None
When = datetime | date | str | None

RUN_STATES = ("queued", "running", "success", "failed", "cancelled")
TASK_STATES = (*RUN_STATES, "pending", "retrying", "waiting", "skipped", "upstream_failed")
_FROM_AIRFLOW = {
    "none": "pending",
    "scheduled": "queued",
    "up_for_retry": "retrying",
    "restarting": "retrying",
    "up_for_reschedule": "waiting",
    "deferred": "waiting",
    "removed": "cancelled",
    "shutdown": "cancelled",
}
AIRFLOW_STATES = {
    "pending": None,
    "retrying": "up_for_retry",
    "waiting": "deferred",
    "cancelled": "failed",
}
EARLIEST = datetime.fromisoformat("0001-01-02T00:00Z")
LATEST = datetime.fromisoformat("9999-12-30T00:00Z")
RUNS_PER_PAGE = 1_000
_MAX_PAGE = 10_000  # the most that the scheduler gives in one answer


def airflow_state(state: str) -> str | None:
    """Return Airflow's name for one of the scheduler's states."""
    return AIRFLOW_STATES.get(state, state)


def find(
    dag_id: str,
    run_ids: Collection[str] | None,
    dates: Collection[datetime] | None,
    with_tasks: bool = False,
) -> list[RunView]:
    """Return the DAG's runs with one of these ids and one of these dates. None matches any."""
    if current.supervisor is None:
        raise DefinitionError("Only a task or a trigger can ask the scheduler about runs.")
    requests = [
        FindRuns(dag_id=dag_id, run_id=each, with_tasks=with_tasks) for each in run_ids or ()
    ] or [FindRuns(dag_id=dag_id, dated=(d, d), with_tasks=with_tasks) for d in dates or ()]
    if not requests:
        return all_runs(current.supervisor, FindRuns(dag_id=dag_id, with_tasks=with_tasks))
    runs = (run for request in requests for run in current.supervisor.ask(request) or ())
    return [run for run in runs if not dates or run.logical_date in dates]


def all_runs(supervisor: Supervisor, request: FindRuns) -> list[RunView]:
    """Return all the matching runs, oldest first. They are fetched in pages, newest first."""
    (first, last), found = request.dated or (EARLIEST, LATEST), dict[int, RunView]()
    limit = RUNS_PER_PAGE
    while True:
        page = supervisor.ask(replace(request, dated=(first, last), limit=limit)) or []
        found |= {view.number: view for view in page}
        if len(page) < limit:
            return sorted(found.values(), key=lambda view: (view.logical_date, view.number))
        if page[0].logical_date != last:
            # Pages overlap, since runs may share a date.
            last, limit = page[0].logical_date, RUNS_PER_PAGE
        elif limit == RUNS_PER_PAGE:
            limit = _MAX_PAGE
        else:
            raise DefinitionError(f"{limit:,} runs or more have the date {last}. Give a run_id.")


def tasks_of(run: RunView, task_ids: Collection[str] | None, group: str | None) -> list[TaskView]:
    """Return the run's tasks with one of these ids or in this group; with neither, all."""
    return [
        task
        for task in run.tasks
        if not (task_ids or group)
        or task.task_id in (task_ids or ())
        or (group and task.is_in(group))
    ]


def states(name: str, given: States, known: tuple[str, ...]) -> list[str]:
    """Check the argument `name`, and return its states under the scheduler's names."""
    listed = checks.one_or_many(name, given, str, "a list of states")
    words = (str(getattr(state, "value", state)).strip().lower() for state in listed)
    return [checks.choice(name, _FROM_AIRFLOW.get(word, word), known) for word in words]


def is_among(state: str, wanted: list[str]) -> bool:
    """Return whether the state is wanted. "cancelled" counts as "failed", as it is in Airflow."""
    return state in wanted or (state == "cancelled" and "failed" in wanted)
