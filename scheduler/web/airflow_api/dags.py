"""Routes that list, show and pause DAGs, and that show their tasks."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Response

from dag_parser.spec.datasets import DatasetConditionSpec
from dag_parser.spec.task import TaskSpec
from scheduler.actions import dags
from scheduler.actions.airflow import api_reads
from scheduler.actions.installation import Installation
from scheduler.actions.results import masked
from scheduler.rules.schedules.descriptions import schedule_in_words
from scheduler.rules.tasks.concurrency import DEFAULT_POOL
from scheduler.rules.tasks.graph import Graph
from scheduler.store.airflow_api import Filter, Search
from scheduler.store.ingest.dags import StoredDag, Version
from scheduler.web.airflow_api import shapes
from scheduler.web.airflow_api.inputs import Body, Match, Paged, Paging, Several, matching
from scheduler.web.airflow_api.runs import RunState
from scheduler.web.airflow_api.shapes import Shape, collection, nulls, reply
from scheduler.web.api.dependencies import OPERATE, READ, Dag, InstallationDep, or_not_found
from scheduler.web.api.fields import PathSegment, Text

router = APIRouter(prefix="/dags")

ById = Annotated[Match, matching("dag_id")]
_ORDERS: dict[str, Callable[[StoredDag], Any]] = dict.fromkeys(
    ("dag_id", "dag_display_name"), lambda dag: dag.head.dag_id
)


class Pause(Body):
    """Whether a DAG is to be paused."""

    is_paused: bool


def _chosen(
    installation: InstallationDep,
    by_id: ById,
    by_name: Annotated[Match, matching("dag_display_name")],
    tags: Several[Text] = None,
    tags_match_mode: Literal["any", "all"] = "any",
    exclude_stale: bool = True,
    paused: bool | None = None,
    has_import_errors: bool | None = None,
    has_asset_schedule: bool | None = None,
    last_dag_run_state: RunState | None = None,
    bundle_name: Text | None = None,
) -> list[StoredDag]:
    states = api_reads.last_run_states(installation) if last_dag_run_state else {}

    def passes(dag: StoredDag) -> bool:
        head, state = dag.head, states.get(dag.head.dag_id)
        wanted_and_found = (
            (paused, dag.paused_at is not None),
            (has_import_errors, dag.load_error is not None),
            (has_asset_schedule, head.datasets is not None),
            (last_dag_run_state, "failed" if state == "cancelled" else state),
            (bundle_name, dag.source),
        )
        has_tags = any if tags_match_mode == "any" else all
        return (
            all(wanted in (None, found) for wanted, found in wanted_and_found)
            and not (exclude_stale and dag.retired_at)
            and (not tags or has_tags(tag in head.tags for tag in tags))
            and by_id(head.dag_id)
            and by_name(head.dag_id)
        )

    return [dag for dag in api_reads.all_dags(installation) if passes(dag)]


Chosen = Annotated[list[StoredDag], Depends(_chosen)]


def _shape(found: api_reads.Dag) -> Shape:
    dag, version, tick = found
    head, names = dag.head, shapes.of_dag(dag.head.dag_id)
    return {
        **names,
        "is_paused": dag.paused_at is not None,
        "is_stale": dag.retired_at is not None,
        "last_parsed_time": version.created_at,
        "bundle_name": dag.source,
        "relative_fileloc": dag.file,
        "fileloc": str(PurePath(version.folder, dag.file)),
        "description": head.description,
        "timetable_summary": head.schedule,
        "timetable_description": schedule_in_words(head),
        "timetable_partitioned": head.partitioning is not None,
        "timetable_periodic": head.clock is not None,
        "is_backfillable": head.clock is not None,
        "tags": [{"name": tag, **names} for tag in sorted(head.tags)],
        "max_active_tasks": head.max_active_tasks or 0,
        "max_active_runs": head.max_active_runs,
        "max_consecutive_failed_dag_runs": head.pause_after_failures or 0,
        "has_task_concurrency_limits": any(
            task.max_active or task.max_active_in_run for task in version.spec.tasks
        ),
        "has_import_errors": dag.load_error is not None,
        "next_dagrun_logical_date": tick and tick.dates.logical_date,
        "next_dagrun_data_interval_start": tick and tick.dates.data_interval_start,
        "next_dagrun_data_interval_end": tick and tick.dates.data_interval_end,
        "next_dagrun_run_after": tick and tick.at,
        "owners": [],
        "file_token": "",
        **nulls("last_parse_duration last_expired bundle_version allowed_run_types"),
    }


def _described(installation: Installation, dag: StoredDag) -> api_reads.Dag:
    return api_reads.describe_dags(installation, [dag])[0]


def _params(version: Version) -> Shape:
    return {
        param["name"]: {
            "value": masked(param["default"], param["name"]),
            "schema": {
                k: v for k, v in param["schema"].items() if k not in ("default", "description")
            },
            "description": param["schema"].get("description"),
            "source": None,
        }
        for param in dags.params_of(version.spec.params)
    }


def _expression(term: DatasetConditionSpec | str) -> Shape:
    if isinstance(term, str):
        uri = masked(term)
        return {"asset": {"uri": uri, "name": uri, "group": "asset", "id": shapes.asset_id(term)}}
    return {term.needs: [_expression(each) for each in term.of]}


@router.get("", dependencies=READ)
def get_dags(installation: InstallationDep, chosen: Chosen, page: Paged) -> Response:
    """List DAGs."""
    shown, total = page.of(chosen, _ORDERS)
    return collection("dags", map(_shape, api_reads.describe_dags(installation, shown)), total)


@router.patch("", dependencies=OPERATE)
def patch_dags(
    installation: InstallationDep,
    chosen: Chosen,
    by_id: ById,
    page: Paged,
    body: Pause,
    update_mask: Several[Text] = None,
) -> Response:
    """Pause or unpause a page of DAGs."""
    body.changes(update_mask)
    if not by_id.is_given:
        raise HTTPException(422, "Give `dag_id_pattern`. `~` matches every DAG.")
    shown, total = page.of(chosen, _ORDERS)
    dags.set_all_paused(installation, ids := [dag.head.dag_id for dag in shown], body.is_paused)
    after = api_reads.describe_dags(installation, [dags.require(installation, id_) for id_ in ids])
    return collection("dags", map(_shape, after), total)


@router.get("/{dag_id}", dependencies=READ)
def get_dag(installation: InstallationDep, dag: Dag) -> Response:
    """Show a DAG."""
    return reply(_shape(_described(installation, dag)))


@router.patch("/{dag_id}", dependencies=OPERATE)
def patch_dag(
    installation: InstallationDep, dag: Dag, body: Pause, update_mask: Several[Text] = None
) -> Response:
    """Pause or unpause a DAG."""
    body.changes(update_mask)
    dags.set_paused(installation, dag, body.is_paused)
    return get_dag(installation, dags.require(installation, dag.head.dag_id))


@router.get("/{dag_id}/details", dependencies=READ)
def get_dag_details(installation: InstallationDep, dag: Dag) -> Response:
    """Show a DAG with its settings and params."""
    found, head = _described(installation, dag), dag.head
    running = [Filter("dag_id", "in", [head.dag_id]), Filter("state", "in", ["running"])]
    details = {
        "catchup": bool(head.clock and head.clock.catchup == "all"),
        "dag_run_timeout": head.run_timeout and timedelta(seconds=head.run_timeout),
        "asset_expression": head.datasets and _expression(head.datasets.condition),
        "doc_md": found.version.spec.doc(),
        "start_date": head.start_date,
        "end_date": head.end_date,
        "is_paused_upon_creation": head.starts_paused,
        "params": _params(found.version),
        "timezone": head.timezone,
        "last_parsed": found.version.created_at,
        "active_runs_count": api_reads.find_runs(installation, Search(running, limit=0))[1],
        "concurrency": head.max_active_tasks or 0,
        "latest_dag_version": shapes.version(found.version),
        "render_template_as_native_obj": False,
        "is_favorite": False,
        **nulls("template_search_path default_args rerun_with_latest_version owner_links"),
    }
    return reply(_shape(found) | details)


def _length(seconds: float | None) -> Shape | None:
    if seconds is None:
        return None
    length = timedelta(seconds=seconds)
    parts = {name: getattr(length, name) for name in ("days", "seconds", "microseconds")}
    return {"__type": "TimeDelta", **parts}


def _tasks(version: Version, chosen: list[TaskSpec]) -> list[Shape]:
    graph, params = Graph(version.spec), _params(version)
    docs = {owner: doc.text for doc in version.spec.docs for owner in doc.owners}
    return [
        {
            "task_id": task.task_id,
            "task_display_name": task.task_id,
            "start_date": graph.head.start_date,
            "end_date": graph.head.end_date,
            "trigger_rule": task.trigger_rule,
            "depends_on_past": task.depends_on_past,
            "wait_for_downstream": task.wait_for_downstream,
            "retries": task.retries,
            "queue": task.queue or "default",
            "pool": task.pool or DEFAULT_POOL,
            "pool_slots": task.pool_slots,
            "execution_timeout": _length(task.timeout),
            "retry_delay": _length(task.retry_delay),
            "retry_exponential_backoff": 0 if task.retry_backoff == 1 else task.retry_backoff,
            "priority_weight": task.priority,
            "weight_rule": "absolute",  # since its own rule has been applied to the weight
            "downstream_task_ids": sorted(graph.downstream[task.task_id]),
            "doc_md": docs.get(task.task_id),
            "operator_name": task.operator,
            "params": params,
            "class_ref": {"module_path": None, "class_name": task.operator},
            "is_mapped": task.mapped,
            "extra_links": [],
            **nulls("owner ui_color ui_fgcolor template_fields"),
        }
        for task in chosen
    ]


@router.get("/{dag_id}/tasks", dependencies=READ)
def get_tasks(installation: InstallationDep, dag: Dag, order_by: Text = "task_id") -> Response:
    """List the tasks of a DAG."""
    version = _described(installation, dag).version
    whole = Paging(len(version.spec.tasks), 0, [order_by])
    ordered, _ = whole.of(version.spec.tasks, {"task_id": lambda task: task.task_id})
    return collection("tasks", _tasks(version, ordered))


@router.get("/{dag_id}/tasks/{task_id}", dependencies=READ)
def get_task(installation: InstallationDep, dag: Dag, task_id: PathSegment) -> Response:
    """Show a task of a DAG."""
    version = _described(installation, dag).version
    with or_not_found():
        return reply(_tasks(version, [api_reads.require_task(version, task_id)])[0])
