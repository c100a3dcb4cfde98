"""Looking at runs, starting them by hand, and editing them."""

import json
import logging
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.spec.params import check_conf, misspelt
from dag_parser.spec.partitions import label
from dag_parser.timetables import in_zone, parse_instant, zone_named
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader, rights, stale_code, typed
from scheduler.actions.datasets import event_summary
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import Refusal
from scheduler.rules.access import SYSTEM
from scheduler.rules.graph import Graph
from scheduler.rules.params import for_person
from scheduler.rules.progress import Progress
from scheduler.rules.reasons import command
from scheduler.rules.requests import Cancel, Clear, Mark, StartRun
from scheduler.store import dags, events, history, runs, set_aside, triggers
from scheduler.store.dags import StoredDag
from scheduler.store.runs import RunRow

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


def require(found: Installation, dag: StoredDag, name: str) -> RunRow:
    """The run with this id, or the only one with this logical date, or the `latest`."""
    dag_id, name, zone = dag.head.dag_id, name.strip(), dag_actions.zone_of(dag)
    with found.database.read() as conn:
        if name.isprintable() and (stored := set_aside.find_run(conn, dag_id, name)):
            for run in runs.readable_ones(conn, [stored.id]):
                return run
            removal = command("runs", "delete", dag_id, name)
            raise Refusal(f"Run {name} of {dag_id!r} cannot be read. `{removal}` removes it.")
        matches = runs.newest(conn, dag_id, limit=1) if name.lower() == "latest" else []
        if name[:1].isdigit():  # no run's id begins so
            span = parse_instant(name, zone), parse_instant(name, zone, end_of_day=True)
            matches = runs.newest(conn, dag_id, dated=span, limit=5)
        if len(matches) == 1:
            return matches[0]
        if matches:
            ids = ", ".join(run.run_id for run in matches)
            raise Refusal(f"Several runs of {dag_id!r} are dated {name}. Name one, such as: {ids}")
        if name[:1].isdigit():
            raise Refusal(
                f"DAG {dag_id!r} has no run {name!r}. "
                f"`{command('why', dag_id, '--at', name)}` says why."
            )
        hint = did_you_mean(name, (run.run_id for run in runs.newest(conn, dag_id, limit=200)))
    raise Refusal(
        f"DAG {dag_id!r} has no run {name!r}.{hint} Give a run's id, its date, or `latest`."
    )


def listing(
    found: Installation, dag_id: str | None, states: Collection[str], limit: int | None
) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        return [_summary(run) for run in runs.newest(conn, dag_id, states=states, limit=limit)]


def _summary(run: RunRow) -> dict[str, Any]:
    return {name: getattr(run, name) for name in _FIELDS} | {"conf": json.loads(run.conf)}


def reload(found: Installation, run_id: int) -> RunRow:
    with found.database.read() as conn:
        for run in runs.load(conn, [run_id]):
            return run
    raise Refusal("That run has been pruned.")


def progress_of(found: Installation, dag: StoredDag, run: RunRow) -> Progress:
    version_id = run.version_id or dag.version_id
    with found.database.read() as conn:
        graph = Graph(dags.load_versions(conn, [version_id])[version_id].spec)
        return Progress(graph, runs.load_tasks(conn, [run.id])[run.id])


def task_ids(
    found: Installation, dag: StoredDag, run: RunRow, names: Collection[str]
) -> tuple[str, ...]:
    """The names without stray spaces, unless those are part of a task's id."""
    known = progress_of(found, dag, run).tasks
    return tuple(name if name in known else name.strip() for name in names)


def details(found: Installation, dag: StoredDag, run_id: int) -> dict[str, Any]:
    run = reload(found, run_id)
    with found.database.read() as conn:
        attempts, marks = runs.load_attempts(conn, [run.id]), runs.marks_on(conn, run.id)
        consumed, handed = events.consumed_by(conn, run.id), triggers.events_of(conn, run.id)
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
    summary, progress = _summary(run), progress_of(found, dag, run)
    local_date = in_zone(run.logical_date, zone_named(progress.graph.head.timezone))
    return summary | {
        "version": run.version_id,
        "runs_as": run.principal or SYSTEM,
        "partition_key": label(progress.graph.head.partitions, local_date, summary["conf"]),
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
    found: Installation, dag: StoredDag, conf: str | bytes | None, logical_date: str | None
) -> int:
    dag_actions.require_live(dag)
    rights.check_acts_as(dag.head)
    text = typed.json_object(conf, "The conf", MAX_CONF_BYTES)
    with found.database.read() as conn:
        version = dags.load_versions(conn, [dag.version_id])[dag.version_id]
    check_conf(version.spec.params, given := json.loads(text), find=for_person)
    for remark in misspelt(version.spec.params, given):
        log.warning("%s", remark)
    zone = dag_actions.zone_of(dag)
    at = None if logical_date is None else typed.instant(logical_date, "--logical-date", zone)
    request = StartRun(dag.head.dag_id, at, text, whoami(), rights.own_identity())
    run_id: int = leader.ask(found, request)
    return run_id


def edit(
    found: Installation,
    dag: StoredDag,
    run: RunRow,
    make: Callable[..., Cancel | Clear | Mark],
    tasks: Collection[str] = (),
) -> dict[str, Any]:
    """Cancel, clear or mark, and describe the run. `make` makes the request from (DAG, run, who).

    After a clear, `warnings` says why the code that will run may not be what its author expects.
    """
    if tasks:
        make = partial(make, task_ids=task_ids(found, dag, run, tasks))
    request = make(run.dag_id, run.id, whoami())
    if not isinstance(request, Cancel):
        if request.map_indexes and not request.task_ids:
            raise Refusal("--map-index needs --task, to say whose instance it is.")
        rights.check_rerun(found, dag.head, run)
    if isinstance(request, Mark) and request.task_ids and not request.teardown:
        raise Refusal("--no-teardown has no effect with --task, which does not stop the run.")
    leader.ask(found, request)
    described = details(found, dag, run.id)
    if isinstance(request, Clear):
        described["warnings"] = [] if request.same_code else stale_code.warnings(found, dag)
    return described


def wait(found: Installation, run_id: int, *, slots: int, local: bool) -> None:
    def finished() -> bool:
        return reload(found, run_id).ended_at is not None

    leader.see_through(found, finished, run=run_id, slots=slots, local=local)


def firings(
    found: Installation, dag_id: str | None, *, problems: bool, limit: int | None
) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        return [
            row._asdict() for row in history.recent(conn, dag_id, problems=problems, limit=limit)
        ]
