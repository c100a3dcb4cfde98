"""Routes that preview, start, list and cancel backfills."""

import json
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Response

from dag_parser.spec.errors import DefinitionError
from scheduler.actions import backfills, dags
from scheduler.actions.installation import Installation
from scheduler.actions.results import masked
from scheduler.errors import UserError
from scheduler.rules.backfills import Options, Plan, Reprocess
from scheduler.store.backfills import BackfillRow
from scheduler.web.airflow_api.inputs import Body, Instant, Paged
from scheduler.web.airflow_api.shapes import Shape, collection, nulls, of_dag, reply
from scheduler.web.api.dependencies import OPERATE, READ, InstallationDep, or_not_found
from scheduler.web.api.fields import Count, RowId, Text
from scheduler.web.api.paging import MAX_OFFSET
from scheduler.web.errors import message_of

router = APIRouter(prefix="/backfills")

_REPROCESS: dict[str, Reprocess] = {"none": "none", "failed": "failed", "completed": "all"}
_BEHAVIOURS = {"none": "none", "failed": "failed", "failed-only": "failed", "all": "completed"}


class NewBackfill(Body):
    """The range and options of a backfill."""

    dag_id: Text
    from_date: Instant
    to_date: Instant
    run_backwards: bool = False
    reprocess_behavior: Literal["none", "failed", "completed"] = "none"
    max_active_runs: Count = 10
    run_on_latest_version: Literal[True] | None = None
    dag_run_conf: dict[str, Any] | None = None

    def plan(self, installation: Installation) -> Plan:
        """Plan the backfill, or answer 422 if it cannot work."""
        with or_not_found():
            dag = dags.require(installation, self.dag_id)
        if self.to_date < self.from_date:
            raise HTTPException(422, "`to_date` is before `from_date`.")
        if self.from_date > installation.clock.now():
            raise HTTPException(422, "`from_date` is in the future, which no backfill covers.")
        conf = None if self.dag_run_conf is None else json.dumps(self.dag_run_conf)
        how = self.run_backwards, _REPROCESS[self.reprocess_behavior], self.max_active_runs
        options = Options(dag.head.dag_id, self.from_date, self.to_date, *how)
        try:
            return backfills.propose(installation, dag, options, conf).plan
        except (UserError, DefinitionError) as error:
            message = message_of(error).replace("`reverse`", "`run_backwards`")
            raise HTTPException(422, message) from None


def _shape(installation: Installation, row: BackfillRow) -> Shape:
    backfill = backfills.summary(row)
    dag_id, limit = backfill["dag_id"], backfill["max_active_runs"]
    return {
        "id": backfill["id"],
        **of_dag(dag_id),
        "from_date": backfill["from"],
        "to_date": backfill["to"],
        "dag_run_conf": masked(json.loads(row.plan.conf or "null")),
        "is_paused": backfill["state"] == "cancelled",
        "reprocess_behavior": _BEHAVIOURS[backfill["reprocess"]],
        "max_active_runs": limit or dags.require(installation, dag_id).head.max_active_runs,
        "created_at": backfill["created_at"],
        "completed_at": backfill["ended_at"],
        "updated_at": backfill["ended_at"] or backfill["created_at"],
    }


def _require(installation: Installation, backfill_id: int) -> BackfillRow:
    with or_not_found():
        return backfills.require(installation, backfill_id)


@router.get("", dependencies=READ)
def list_backfills(installation: InstallationDep, dag_id: Text, page: Paged) -> Response:
    """List the backfills and repairs of a DAG."""
    with or_not_found():
        dag_id = dags.require(installation, dag_id).head.dag_id
    shown, total = page.of(backfills.listing(installation, dag_id), {"id": lambda row: row["id"]})
    rows = (_require(installation, each["id"]) for each in shown)
    return collection("backfills", (_shape(installation, row) for row in rows), total)


@router.post("", dependencies=OPERATE)
def create_backfill(installation: InstallationDep, body: NewBackfill) -> Response:
    """Start a backfill. If the DAG has one under way, the answer is 409."""
    plan = body.plan(installation)
    return get_backfill(installation, backfills.start(installation, plan, alone=True)[0])


@router.post("/dry_run", dependencies=READ)
def create_backfill_dry_run(installation: InstallationDep, body: NewBackfill) -> Response:
    """List the logical dates that a backfill would run."""
    if (plan := body.plan(installation)).total > MAX_OFFSET:
        raise HTTPException(422, f"A dry run lists up to {MAX_OFFSET:,} ticks. Narrow the dates.")
    ticks = (each.tick for each in backfills.preview(installation, plan) if each.step.runs)
    unset = nulls("partition_key partition_date")
    return collection("backfills", ({"logical_date": t.dates.logical_date, **unset} for t in ticks))


@router.get("/{backfill_id:integer}", dependencies=READ)
def get_backfill(installation: InstallationDep, backfill_id: RowId) -> Response:
    """Show a backfill."""
    return reply(_shape(installation, _require(installation, backfill_id)))


@router.put("/{backfill_id:integer}/cancel", dependencies=OPERATE)
def cancel_backfill(installation: InstallationDep, backfill_id: RowId) -> Response:
    """Cancel a backfill and its unfinished runs."""
    if _require(installation, backfill_id).state.finished:
        raise HTTPException(409, f"Backfill {backfill_id} has already ended.")
    backfills.cancel(installation, backfill_id)
    return get_backfill(installation, backfill_id)
