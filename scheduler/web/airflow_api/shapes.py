"""Spells runs, task instances and versions as Airflow's responses do, masked for the caller."""

import json
from collections.abc import Iterable
from datetime import datetime
from hashlib import sha256
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import msgspec
from fastapi import Response

from dag_parser.spec.masking import redacted
from scheduler.actions.airflow import api_reads
from scheduler.actions.results import masked
from scheduler.rules.access.grants import ADMINISTRATOR
from scheduler.rules.tasks.concurrency import DEFAULT_POOL
from scheduler.store.airflow_api import NO_STATE
from scheduler.store.ingest.dags import Version
from scheduler.web.errors import Json

Shape = dict[str, Any]

_TRIGGERED_BY = {
    "scheduled": "timetable",
    "asset_triggered": "asset",
    "backfill": "backfill",
    "operator_triggered": "operator",
}
_NO_CURSORS = dict.fromkeys(("total_entries_limit", "next_cursor", "previous_cursor"))


def reply(content: Shape, status: int = 200) -> Response:
    """Return a response, with its times in ISO 8601, and null for a NaN, which JSON lacks."""
    text = json.dumps(msgspec.to_builtins(content))
    return Json(json.loads(text, parse_constant=lambda _: None), status)


def collection(name: str, items: Iterable[Shape], total: int | None = None) -> Response:
    """Return a page of a list. Without a `total`, it is the whole list."""
    listed = list(items)
    more = _NO_CURSORS if name in ("dag_runs", "task_instances") else {}
    return reply({name: listed, "total_entries": len(listed) if total is None else total, **more})


def nulls(names: str) -> Shape:
    """Return the fields, named with spaces between, for which dagbeat has no value."""
    return dict.fromkeys(names.split())


def asset_id(uri: str) -> int:
    """Return the number of a dataset. It is a digest, so any password in the URI is left out."""
    return int(sha256(redacted(uri).encode(errors="surrogatepass")).hexdigest()[:12], 16) + 1


def period(start: datetime | None, end: datetime | None) -> Shape:
    """Return when something started and ended, and how many seconds it took."""
    duration = (end - start).total_seconds() if start and end else None
    return {"start_date": start, "end_date": end, "duration": duration}


def of_dag(dag_id: str) -> Shape:
    """Return the two names of a DAG."""
    return {"dag_id": dag_id, "dag_display_name": dag_id}


def version(stored: Version) -> Shape:
    """Describe a version of a DAG."""
    return {
        "id": uuid5(NAMESPACE_URL, f"dagbeat:version/{stored.id}"),
        "version_number": stored.number,
        **of_dag(stored.spec.head.dag_id),
        "created_at": stored.created_at,
        **nulls("bundle_name bundle_version bundle_url"),
    }


def run(found: api_reads.Run) -> Shape:
    """Describe a run."""
    row = found.row
    is_personal = (row.principal or "").startswith((ADMINISTRATOR, "key:"))
    person = row.principal.removeprefix(ADMINISTRATOR) if is_personal else ""
    by_key = "rest_api" if person.startswith("key:") else None
    return {
        "dag_run_id": row.run_id,
        **of_dag(row.dag_id),
        "logical_date": row.logical_date,
        "queued_at": row.created_at,
        **period(row.start_date, row.end_date),
        "data_interval_start": row.data_interval_start,
        "data_interval_end": row.data_interval_end,
        "run_after": row.run_after,
        "run_type": row.run_type,
        "state": row.state,
        "triggered_by": _TRIGGERED_BY.get(row.run_type, by_key),
        "triggering_user_name": person.removeprefix("key:") or None,
        "conf": masked(json.loads(row.conf)),
        "note": masked(found.note),
        "dag_versions": [version(found.version)] if found.version else [],
        **nulls("last_scheduling_decision bundle_version partition_key partition_date"),
    }


def task_try(found: api_reads.TaskInstance) -> Shape:
    """Describe the present try of a task instance."""
    row, spec, process = found.row, found.spec, found.process
    return {
        "task_id": row.task_id,
        "task_display_name": row.task_id,
        **of_dag(row.dag_id),
        "dag_run_id": row.run_id,
        "map_index": row.map_index,
        **period(row.start_date, row.end_date),
        "state": None if row.state == NO_STATE else row.state,
        "try_number": row.try_number,
        "max_tries": spec.retries,
        "hostname": process.host if process else "",
        "pid": process.pid if process else None,
        "pool": spec.pool or DEFAULT_POOL,
        "pool_slots": spec.pool_slots,
        "queue": spec.queue or "default",
        "priority_weight": spec.priority,
        "operator": spec.operator,
        "operator_name": spec.operator,
        "queued_when": row.queued_at or (process.queued_at if process else None),
        "executor_config": "{}",
        "dag_version": found.version and version(found.version),
        **nulls("unixname scheduled_when executor"),
    }


def task_instance(found: api_reads.TaskInstance) -> Shape:
    """Describe a task instance, without its rendered fields."""
    row = found.row
    name = json.dumps([row.run, row.task_id, row.map_index, row.try_number])
    return {
        "id": uuid5(NAMESPACE_URL, f"dagbeat:task/{name}"),
        **task_try(found),
        "logical_date": row.logical_date,
        "run_after": row.run_after,
        "note": masked(found.note),
        "rendered_map_index": str(row.map_index) if row.map_index >= 0 else None,
        "rendered_fields": {},
        **nulls("trigger triggerer_job"),
    }
