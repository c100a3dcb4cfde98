"""Shims for asking about other DAGs and starting their runs, through the scheduler."""

import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Self

from dag_parser.airflow_compat.shims.database import Table
from dag_parser.airflow_compat.shims.exceptions import DagNotFound, DagRunAlreadyExists
from dag_parser.runtime.context.dag_run import DagRun
from dag_parser.sdk.context import running_context
from dag_parser.sdk.definition import checks
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.spec.task_requests import DagView, GetDag, TriggerRun
from dag_parser.timetables import parse_instant

DagRunTriggeredByType = StrEnum(
    "DagRunTriggeredByType", "CLI OPERATOR REST_API UI TEST TIMETABLE ASSET BACKFILL"
)


class DagModel(Table):
    """A DAG's settings and state, as the scheduler has them."""

    def __init__(self, view: DagView) -> None:
        self.dag_id, self.fileloc, self.description = view.dag_id, view.file, view.description
        self.is_paused, self.is_active, self.is_stale = view.paused, not view.retired, view.retired
        self.schedule_interval = self.timetable_summary = view.schedule
        self.max_active_runs, self.tags = view.max_active_runs, list(view.tags)
        self.next_dagrun_create_after = view.next_tick

    @classmethod
    def get_dagmodel(cls, dag_id: str, session: object = None) -> Self | None:
        """Ask the scheduler for a DAG, from inside a task. Return None if it is unknown."""
        view = running_context("DagModel.get_dagmodel").supervisor.ask(GetDag(dag_id))
        return None if view is None else cls(view)

    get_current = get_dagmodel

    @staticmethod
    def get_team_name(dag_id: str, session: object = None) -> None:
        """Return None, since dagbeat has no teams."""

    def get_is_paused(self, session: object = None) -> bool:
        """Return whether the DAG was paused when this object was looked up."""
        return self.is_paused

    def get_last_dagrun(
        self, session: object = None, include_externally_triggered: bool = False
    ) -> DagRun | None:
        """Return the run with the latest logical date. Manual runs count only if asked for."""
        return get_last_dagrun(self.dag_id, session, include_externally_triggered)


def get_last_dagrun(
    dag_id: str, session: object = None, include_externally_triggered: bool = False
) -> DagRun | None:
    """Return the run with the latest logical date. Manual runs count only if asked for."""
    context = running_context("get_last_dagrun")
    run: DagRun | None = context.last_run(dag_id, include_externally_triggered)
    return run


def trigger_dag(
    dag_id: str,
    run_id: str | None = None,
    conf: dict[str, Any] | str | None = None,
    execution_date: datetime | None = None,
    replace_microseconds: bool = True,
    *,
    logical_date: datetime | None = None,
    triggered_by: object = None,  # the history names the task that calls
    session: object = None,
) -> DagRun:
    """Start a run of a DAG. If an interrupted try has already started it, return that run."""
    context = running_context("trigger_dag")
    model = DagModel.get_dagmodel(dag_id)
    if model is None or not model.is_active:
        raise DagNotFound(f"There is no DAG {dag_id!r} to trigger.")
    values = checks.named_values("conf", json.loads(conf) if isinstance(conf, str) else conf)
    date = (given := execution_date or logical_date) and parse_instant(given, UTC)
    request = TriggerRun(
        dag_id=dag_id,
        conf=to_json(values, "The run's conf", MAX_CONF_BYTES),
        logical_date=date.replace(microsecond=0) if date and replace_microseconds else date,
        run_id=run_id,
    )
    try:
        view = context.supervisor.ask(request)
    except ValueError as error:
        if run_id and DagRun.find(dag_id, run_id):
            raise DagRunAlreadyExists(f"DAG {dag_id!r} already has a run {run_id!r}.") from error
        raise
    return DagRun(view, json.loads(view.conf), context)


class Client:
    """The part of `airflow.api.client.local_client.Client` that starts runs."""

    def __init__(self, api_base_url: None = None, auth: None = None) -> None:
        pass

    def trigger_dag(self, dag_id: str, *arguments: Any, **options: Any) -> dict[str, Any]:
        """Start a run as the function `trigger_dag` does, and return its fields as a dict."""
        run = trigger_dag(dag_id, *arguments, **options)
        return {**run, "dag_run_id": run.run_id, "state": run.state}


def get_current_api_client() -> Client:
    """Return a `Client`."""
    return Client()
