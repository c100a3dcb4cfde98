"""Listing and describing runs, starting them by hand, and cancelling, clearing or marking them."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Any, cast

from msgspec import structs
from sqlalchemy import Connection

from dag_parser.spec.dag import DagSettings, partition_label
from dag_parser.spec.errors import Argument, did_you_mean
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.spec.params import check_conf, misspelling_warnings
from dag_parser.timetables import in_zone, parse_instant, zone_named
from dag_parser.timetables.partitions import partition_at
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader, user_input
from scheduler.actions.access import rights
from scheduler.actions.access.caller import whoami
from scheduler.actions.datasets import Event, event_summary
from scheduler.actions.installation import Installation
from scheduler.actions.results import (
    Doc,
    Masked,
    Remarks,
    Result,
    Unlisted,
    from_attributes,
    with_remarks,
)
from scheduler.actions.run_filter import TypedFilter
from scheduler.errors import Conflict, UserError
from scheduler.explain import StoredState
from scheduler.explain.intervals import Intervals
from scheduler.rules.access.grants import SYSTEM
from scheduler.rules.datasets.partitioning import partitioning_of
from scheduler.rules.fingerprints import digest
from scheduler.rules.intervals.periods import requested_dates
from scheduler.rules.intervals.staleness import PAST, IntervalState, looks_at_past
from scheduler.rules.reasons import command
from scheduler.rules.requests import Cancel, Clear, Edit, Mark, StartRun
from scheduler.rules.runs.gate import RESERVED_PREFIXES
from scheduler.rules.runs.params import check_in_command
from scheduler.rules.states import Outcome, RunState, RunType, TaskState
from scheduler.rules.tasks.clear_and_mark import code_after, to_clear
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store import triggers
from scheduler.store.containment import cleanup
from scheduler.store.datasets import deliveries
from scheduler.store.ingest import dags, versions
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs import dag_runs, history
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

log = logging.getLogger("dagbeat")

MakeEdit = Callable[..., Edit]  # given a DAG's id, the id of a run's row, and who asks


class RunSummary(Result):
    """A run, as lists show it."""

    dag_id: str
    run_id: str
    run_type: RunType
    state: RunState
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    started_at: datetime | None
    ended_at: datetime | None
    error: Masked[str | None]
    backfill_id: int | None
    trigger_id: str | None
    freshness: Unlisted[datetime | None]
    conf: Masked[dict[str, Any]]
    interval_state: Annotated[
        IntervalState | None, Doc("Of the data that it covers. Null if it covers no time.")
    ]


class Attempt(Result):
    """One try of a task instance."""

    try_number: int
    state: str
    started_at: datetime | None
    ended_at: datetime | None
    error: Masked[str | None]
    peak_memory: Annotated[int | None, Doc("In bytes, with its children. Null if not known.")]
    cpu_seconds: Annotated[float | None, Doc("With its children. Null if not known.")]


class Task(Result):
    """A task instance, with its tries."""

    task_id: str
    map_index: int
    state: TaskState
    try_number: int
    started_at: datetime | None
    ended_at: datetime | None
    due_at: Unlisted[datetime | None]
    error: Masked[str | None]
    waits_for: Unlisted[str | None]
    attempts: list[Attempt]


class RunDetails(RunSummary, Remarks):
    """A run with its tasks, the events that started it, and people's edits to it."""

    version: int | None
    version_number: Annotated[int | None, Doc("Among the versions of its DAG, from 1.")]
    runs_as: str
    partition_key: Unlisted[str | None]
    tasks: list[Task]
    dataset_events: list[Event]
    trigger_events: Masked[list[Any]]
    marks: list[dict[str, Any]]  # the rows of `marks_on`


class Cleared(RunDetails):
    """A run that was cleared."""

    warnings: Annotated[
        Masked[list[str]], Doc("Why `version` may not be what the DAG's file says now.")
    ]


class Firing(Result):
    """A line of the history: a trigger's firing, and what became of it."""

    id: Unlisted[int]
    dag_id: str
    trigger_id: str
    at: datetime
    outcome: Outcome
    reason: Masked[str | None]
    run_id: str | None
    count: int
    first_tick: Unlisted[datetime | None]
    last_tick: Unlisted[datetime | None]
    run_state: RunState | None


def require(installation: Installation, dag: StoredDag, name: str) -> RunRow:
    """Return the run with this id, or the only one with this logical date, or the `latest`."""
    dag_id, name, zone = dag.head.dag_id, name.strip(), dag_actions.zone_of(dag)
    with installation.database.read() as conn:
        if name.isprintable() and (stored := cleanup.find_run(conn, dag_id, name)):
            for run in dag_runs.load_readable(conn, [stored.id]):
                return run
            removal = command("runs", "delete", dag_id, name)
            raise UserError(f"Run {name} of {dag_id!r} cannot be read. `{removal}` removes it.")
        matches = dag_runs.newest(conn, dag_id, limit=1) if name.lower() == "latest" else []
        if name[:1].isdigit():  # a date, as no run's id begins with a digit
            span = parse_instant(name, zone), parse_instant(name, zone, end_of_day=True)
            matches = dag_runs.newest(conn, dag_id, dated=span, limit=5)
        if len(matches) == 1:
            return matches[0]
        if matches:
            ids = ", ".join(run.run_id for run in matches)
            raise UserError(
                f"Several runs of {dag_id!r} are dated {name}. Name one, such as: {ids}"
            )
        if name[:1].isdigit():
            raise UserError(
                f"DAG {dag_id!r} has no run {name!r}. "
                f"`{command('why', dag_id, '--at', name)}` says why."
            )
        hint = did_you_mean(name, (run.run_id for run in dag_runs.newest(conn, dag_id, limit=200)))
    raise UserError(
        f"DAG {dag_id!r} has no run {name!r}.{hint} Give a run's id, its date, or `latest`."
    )


def listing(
    installation: Installation,
    dag_id: str | None,
    states: Collection[str],
    limit: int | None,
    **more: Any,
) -> list[RunSummary]:
    """Return the newest runs, oldest first. `more` are the other fields of a `TypedFilter`."""
    chosen = TypedFilter(dag_id, states, **more).parse(installation)
    with installation.database.read() as conn:
        rows = dag_runs.matching(conn, chosen, limit)
    return summaries(installation, rows)


def summaries(installation: Installation, rows: Sequence[RunRow]) -> list[RunSummary]:
    """Describe these runs."""
    states = _interval_states(installation, rows)
    return [
        from_attributes(RunSummary, run, conf=json.loads(run.conf), interval_state=state)
        for run, state in zip(rows, states, strict=True)
    ]


def _interval_states(
    installation: Installation, rows: Sequence[RunRow]
) -> list[IntervalState | None]:
    with installation.database.read() as conn:
        found = Intervals(StoredState(conn, installation.clock.now())).of_runs(rows)
    return [found[run.id].state if run.id in found else None for run in rows]


def _partition_key(installation: Installation, head: DagSettings, run: RunRow) -> str | None:
    if not head.partitioning:
        return None
    with installation.database.read() as conn:
        own = partitioning_of(StoredState(conn, installation.clock.now()).data, head)
    found = partition_at(own, run.data_interval_start, run.data_interval_end)
    return found[0] if found else None


def reload(installation: Installation, run_id: int) -> RunRow:
    """Return a run as it is stored now, by its row's id."""
    with installation.database.read() as conn:
        return _load(conn, run_id)


def _load(conn: Connection, run_id: int) -> RunRow:
    for run in dag_runs.load(conn, [run_id]):
        return run
    raise UserError("That run has been pruned.")


def progress_of(installation: Installation, dag: StoredDag, run: RunRow) -> RunProgress:
    """Return a run's task instances, with the graph of the version that it runs."""
    with installation.database.read() as conn:
        return _progress(conn, dag, run)


def _progress(conn: Connection, dag: StoredDag, run: RunRow) -> RunProgress:
    version_id = run.version_id or dag.version_id
    graph = Graph(dags.load_versions(conn, [version_id])[version_id].spec)
    return RunProgress(graph, task_instances.load_tasks(conn, [run.id])[run.id])


def task_id_in(progress: RunProgress, name: str) -> str:
    """Strip stray spaces from a task's name, unless they are part of a task's id."""
    return name if name in progress.tasks else name.strip()


def details(
    installation: Installation, dag: StoredDag, run_id: int, remarks: Collection[str] = ()
) -> RunDetails:
    """Describe a run with its tasks and their tries, adding any `remarks` from `trigger`."""
    # The run may be going on, and its tasks' states must be those of the tries beside them.
    with installation.database.consistent_read() as conn:
        run = _load(conn, run_id)
        attempts = task_instances.load_attempts(conn, [run.id])
        progress = _progress(conn, dag, run)
        marks, number = dag_runs.marks_on(conn, run.id), versions.number_of(conn, run.version_id)
        consumed, handed = deliveries.consumed_by(conn, run.id), triggers.events_of(conn, run.id)
    tries: defaultdict[tuple[str, int], list[Attempt]] = defaultdict(list)
    for attempt in sorted(attempts, key=lambda attempt: attempt.try_number):
        tries[attempt.task_id, attempt.map_index].append(from_attributes(Attempt, attempt))
    conf, head = json.loads(run.conf), progress.graph.head
    local_date = in_zone(run.logical_date, zone_named(head.timezone))
    label = partition_label(head.partitions, local_date, conf)
    described = from_attributes(
        RunDetails,
        run,
        conf=conf,
        interval_state=_interval_states(installation, [run])[0],
        version=run.version_id,
        version_number=number,
        runs_as=run.principal or SYSTEM,
        partition_key=label or _partition_key(installation, head, run),
        tasks=[
            from_attributes(
                Task,
                task,
                waits_for=json.loads(task.wait).get("reason") if task.wait else None,
                attempts=tries[task.task_id, task.map_index],
            )
            for task in progress
        ],
        dataset_events=[event_summary(event) for event in consumed],
        trigger_events=[json.loads(event) for event in handed],
        marks=[mark._asdict() for mark in marks],
    )
    return {**described, "remarks": list(remarks)} if remarks else described


def checked_conf(
    installation: Installation, dag: StoredDag, conf: str | bytes | None
) -> tuple[str, list[str]]:
    """Return a conf as it is stored, and remarks about misspelt params. Refuse an invalid one."""
    text = user_input.json_object(conf, "The conf", MAX_CONF_BYTES)
    with installation.database.read() as conn:
        version = dags.load_versions(conn, [dag.version_id])[dag.version_id]
    check_conf(version.spec.params, given := json.loads(text), find=check_in_command)
    for remark in (remarks := list(misspelling_warnings(version.spec.params, given))):
        log.warning("%s", remark)
    return text, remarks


def trigger(
    installation: Installation,
    dag: StoredDag,
    conf: str | bytes | None,
    logical_date: str | None,
    key: str | None = None,
    **more: Any,
) -> tuple[int, list[str]]:
    """Start a manual run. Return its row's id, and remarks about misspelt params.

    A caller who repeats an idempotency `key` gets the run that it started before. `more` are
    the last fields of a `StartRun`, from `run_id` on.
    """
    dag_actions.require_live(dag)
    rights.check_acts_as(dag.head)
    text, remarks = checked_conf(installation, dag, conf)
    at = None
    if logical_date is not None:
        at = user_input.instant(logical_date, Argument("--logical-date"), dag_actions.zone_of(dag))
    origin = None if key is None else _origin(key, is_dated=at is not None)
    request = StartRun(dag.head.dag_id, at, text, whoami(), rights.own_identity(), origin, **more)
    if (request.run_id or "").startswith(RESERVED_PREFIXES):
        raise UserError(
            f"The run id {request.run_id!r} begins as the scheduler's own do. Choose another."
        )
    if key is not None:
        _refuse_other_values(installation, dag, request, key)
    run = leader.ask(installation, request)
    if key is not None:  # again, since the first request may have been waiting in the inbox
        _refuse_other_values(installation, dag, request, key)
    return run, remarks


def _origin(key: str, *, is_dated: bool) -> str:
    """Return what a run stores of a key. Its date does not tell whether one was asked for."""
    return f"manual:{digest([whoami(), key, is_dated])}"


def _refuse_other_values(
    installation: Installation, dag: StoredDag, request: StartRun, key: str
) -> None:
    """Refuse a key that has started a run with another conf or logical date."""
    with installation.database.read() as conn:
        origins = (_origin(key, is_dated=is_dated) for is_dated in (False, True))
        earlier = [dag_runs.with_origin(conn, request.dag_id, origin) for origin in origins]
    for run in filter(None, earlier):
        asked = request.logical_date or run.logical_date
        dates = requested_dates(dag.head, dag.schedule, asked, run.created_at)
        is_same_date = not request.logical_date or dates.logical_date == run.logical_date
        is_same_conf = json.loads(run.conf) == json.loads(request.conf)
        if not (run.origin == request.origin and is_same_date and is_same_conf):
            started = f"started run {run.run_id}, with other values."
            raise Conflict(
                f"An earlier request with this key {started} Use a new key for another run.",
                in_form=f"Your earlier press {started} Press again to start another with these.",
            )


def check_options(make: MakeEdit) -> Edit:
    """Refuse options that do not go together. Return the request, for no run in particular."""
    request, task = make("", 0, whoami()), Argument("--task", "task_ids")
    if not isinstance(request, Cancel) and request.map_indexes and not request.task_ids:
        raise UserError(Argument("--map-index"), " needs ", task, ", to say whose instance it is.")
    if isinstance(request, Mark) and request.task_ids and not request.teardown:
        flag = Argument("--no-teardown", "teardown: false")
        raise UserError(flag, " has no effect with ", task, ", which does not stop the run.")
    return request


def request_for(
    installation: Installation,
    dag: StoredDag,
    run: RunRow,
    make: MakeEdit,
    load_progress: Callable[[], RunProgress],
) -> Edit:
    """Return the request that edits this run, if the caller has the right to make it."""
    request = make(run.dag_id, run.id, whoami())
    if isinstance(request, Cancel):
        return request
    rights.check_rerun(installation, dag.head, run)
    if not request.task_ids:
        return request
    names = map(partial(task_id_in, load_progress()), request.task_ids)
    return structs.replace(request, task_ids=tuple(names))


def version_after(dag: StoredDag, run: RunRow, request: Edit) -> int:
    """Return the id of the version that a run has after an edit."""
    return code_after(
        request, current=dag.version_id, own=run.version_id, first=run.first_version_id
    )


def edit(
    installation: Installation, dag: StoredDag, run: RunRow, make: MakeEdit
) -> RunDetails | Cleared:
    """Cancel, clear or mark a run, and describe it."""
    check_options(make)
    load_progress = partial(progress_of, installation, dag, run)
    request = request_for(installation, dag, run, make, load_progress)
    # Before the clear, since the runs that its writes start would look like earlier readers.
    remarks = left_stale(installation, dag, run, request) if isinstance(request, Clear) else []
    leader.ask(installation, request)
    described = details(installation, dag, run.id)
    if isinstance(request, Clear):
        from scheduler.actions.ingest import stale_code

        warnings = [] if request.same_code else stale_code.warnings(installation, dag)
        return with_remarks(Cleared(**described, warnings=warnings), remarks)
    return described


def left_stale(
    installation: Installation, dag: StoredDag, run: RunRow, request: Clear
) -> list[str]:
    """Say what will be stale once the tasks that the request clears have written again."""
    with installation.database.read() as conn:
        stored = StoredState(conn, installation.clock.now())
        graph = stored.graph(version_after(dag, run, request))
        progress = RunProgress(graph, task_instances.load_tasks(conn, [run.id])[run.id])
        try:
            task_ids = {task.task_id for task in to_clear(progress, request).tasks(progress)}
        except UserError:  # the leader decides whether to refuse it
            return []
        cleared = [graph.tasks[name] for name in task_ids if name in graph.tasks]
        uris = {uri for task in cleared for uri in task.outlets}
        uris |= {PAST + run.dag_id} if looks_at_past(cleared) else set()
        writes = [(uri, run.covered) for uri in sorted(uris)]
        own = {run.dag_id: run.covered}
        return Intervals(stored).left_stale_by(writes, is_live=not run.is_backfill, rerun=own)


def wait(installation: Installation, run_id: int, *, slots: int, local: bool) -> None:
    """Wait until a run has ended, executing it here if no scheduler is running."""

    def finished() -> bool:
        return reload(installation, run_id).ended_at is not None

    leader.wait_or_execute(installation, finished, run=run_id, slots=slots, local=local)


def firings(
    installation: Installation, dag_id: str | None, *, problems: bool, limit: int | None
) -> list[Firing]:
    """Return the newest lines of the history, oldest first."""
    with installation.database.read() as conn:
        rows = history.recent(conn, dag_id, problems=problems, limit=limit)
    return [cast(Firing, row._asdict()) for row in rows]
