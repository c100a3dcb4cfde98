"""Looking at runs, starting them by hand, and editing them."""

import json
import logging
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from dag_parser.spec.dag import partition_label
from dag_parser.spec.errors import Argument, did_you_mean
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.spec.params import check_conf, misspelling_warnings
from dag_parser.timetables import in_zone, parse_instant, zone_named
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader, user_input
from scheduler.actions.access import rights
from scheduler.actions.datasets import event_summary
from scheduler.actions.ingest import stale_code
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import UserError
from scheduler.rules.access.grants import SYSTEM
from scheduler.rules.reasons import command
from scheduler.rules.requests import Cancel, Clear, Mark, StartRun
from scheduler.rules.runs.params import check_in_command
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store import triggers
from scheduler.store.containment import repairs
from scheduler.store.datasets import deliveries
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs import dag_runs, history
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

log = logging.getLogger("dagbeat")

_FIELDS = (
    "dag_id",
    "run_id",
    "run_type",
    "state",
    "logical_date",
    "data_interval_start",
    "data_interval_end",
    "started_at",
    "ended_at",
    "error",
    "backfill_id",
    "trigger_id",
    "freshness",
)


def require(installation: Installation, dag: StoredDag, name: str) -> RunRow:
    """The run with this id, or the only one with this logical date, or the `latest`."""
    dag_id, name, zone = dag.head.dag_id, name.strip(), dag_actions.zone_of(dag)
    with installation.database.read() as conn:
        if name.isprintable() and (stored := repairs.find_run(conn, dag_id, name)):
            for run in dag_runs.load_readable(conn, [stored.id]):
                return run
            removal = command("runs", "delete", dag_id, name)
            raise UserError(f"Run {name} of {dag_id!r} cannot be read. `{removal}` removes it.")
        matches = dag_runs.newest(conn, dag_id, limit=1) if name.lower() == "latest" else []
        if name[:1].isdigit():  # no run's id begins so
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
    installation: Installation, dag_id: str | None, states: Collection[str], limit: int | None
) -> list[dict[str, Any]]:
    with installation.database.read() as conn:
        return [_summary(run) for run in dag_runs.newest(conn, dag_id, states=states, limit=limit)]


def _summary(run: RunRow) -> dict[str, Any]:
    return {name: getattr(run, name) for name in _FIELDS} | {"conf": json.loads(run.conf)}


def reload(installation: Installation, run_id: int) -> RunRow:
    with installation.database.read() as conn:
        for run in dag_runs.load(conn, [run_id]):
            return run
    raise UserError("That run has been pruned.")


def progress_of(installation: Installation, dag: StoredDag, run: RunRow) -> RunProgress:
    version_id = run.version_id or dag.version_id
    with installation.database.read() as conn:
        graph = Graph(dags.load_versions(conn, [version_id])[version_id].spec)
        return RunProgress(graph, task_instances.load_tasks(conn, [run.id])[run.id])


def task_ids(
    installation: Installation, dag: StoredDag, run: RunRow, names: Collection[str]
) -> tuple[str, ...]:
    """The names without stray spaces, unless those are part of a task's id."""
    known = progress_of(installation, dag, run).tasks
    return tuple(name if name in known else name.strip() for name in names)


def details(installation: Installation, dag: StoredDag, run_id: int) -> dict[str, Any]:
    run = reload(installation, run_id)
    with installation.database.read() as conn:
        attempts, marks = (
            task_instances.load_attempts(conn, [run.id]),
            dag_runs.marks_on(conn, run.id),
        )
        consumed, handed = deliveries.consumed_by(conn, run.id), triggers.events_of(conn, run.id)
    attempts.sort(key=lambda attempt: attempt.try_number)
    tries: dict[tuple[str, int], list[dict[str, Any]]] = {}
    for attempt in attempts:
        shown = (
            "try_number",
            "state",
            "started_at",
            "ended_at",
            "error",
            "peak_memory",
            "cpu_seconds",
        )
        key = attempt.task_id, attempt.map_index
        tries.setdefault(key, []).append({name: getattr(attempt, name) for name in shown})
    shown_of_task = (
        "task_id",
        "map_index",
        "state",
        "try_number",
        "started_at",
        "ended_at",
        "due_at",
        "error",
    )
    summary, progress = _summary(run), progress_of(installation, dag, run)
    local_date = in_zone(run.logical_date, zone_named(progress.graph.head.timezone))
    return summary | {
        "version": run.version_id,
        "runs_as": run.principal or SYSTEM,
        "partition_key": partition_label(
            progress.graph.head.partitions, local_date, summary["conf"]
        ),
        "tasks": [
            {name: getattr(task, name) for name in shown_of_task}
            | {"waits_for": json.loads(task.wait).get("reason") if task.wait else None}
            | {"attempts": tries.get((task.task_id, task.map_index), [])}
            for task in progress
        ],
        "dataset_events": [event_summary(event) for event in consumed],
        "trigger_events": [json.loads(event) for event in handed],
        "marks": [mark._asdict() for mark in marks],
    }


def trigger(
    installation: Installation, dag: StoredDag, conf: str | bytes | None, logical_date: str | None
) -> int:
    dag_actions.require_live(dag)
    rights.check_acts_as(dag.head)
    text = user_input.json_object(conf, "The conf", MAX_CONF_BYTES)
    with installation.database.read() as conn:
        version = dags.load_versions(conn, [dag.version_id])[dag.version_id]
    check_conf(version.spec.params, given := json.loads(text), find=check_in_command)
    for remark in misspelling_warnings(version.spec.params, given):
        log.warning("%s", remark)
    zone = dag_actions.zone_of(dag)
    at = (
        None
        if logical_date is None
        else user_input.instant(logical_date, Argument("--logical-date"), zone)
    )
    request = StartRun(dag.head.dag_id, at, text, whoami(), rights.own_identity())
    run_id: int = leader.ask(installation, request)
    return run_id


def edit(
    installation: Installation,
    dag: StoredDag,
    run: RunRow,
    make: Callable[..., Cancel | Clear | Mark],
    tasks: Collection[str] = (),
) -> dict[str, Any]:
    """Cancel, clear or mark, and describe the run. `make` makes the request from (DAG, run, who).

    After a clear, `warnings` says why the code that will run may not be what its author expects.
    """
    if tasks:
        make = partial(make, task_ids=task_ids(installation, dag, run, tasks))
    request, task = make(run.dag_id, run.id, whoami()), Argument("--task", "task_ids")
    if not isinstance(request, Cancel):
        if request.map_indexes and not request.task_ids:
            raise UserError(
                Argument("--map-index"), " needs ", task, ", to say whose instance it is."
            )
        rights.check_rerun(installation, dag.head, run)
    if isinstance(request, Mark) and request.task_ids and not request.teardown:
        flag = Argument("--no-teardown", "teardown: false")
        raise UserError(flag, " has no effect with ", task, ", which does not stop the run.")
    leader.ask(installation, request)
    described = details(installation, dag, run.id)
    if isinstance(request, Clear):
        described["warnings"] = [] if request.same_code else stale_code.warnings(installation, dag)
    return described


def wait(installation: Installation, run_id: int, *, slots: int, local: bool) -> None:
    def finished() -> bool:
        return reload(installation, run_id).ended_at is not None

    leader.wait_or_execute(installation, finished, run=run_id, slots=slots, local=local)


def firings(
    installation: Installation, dag_id: str | None, *, problems: bool, limit: int | None
) -> list[dict[str, Any]]:
    with installation.database.read() as conn:
        return [
            row._asdict() for row in history.recent(conn, dag_id, problems=problems, limit=limit)
        ]
