"""The pages that list a DAG's backfills, preview a new one, and list the runs of one."""

from collections import Counter
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import select

from dag_parser.spec.errors import DefinitionError
from scheduler.actions import backfills as backfill_actions
from scheduler.actions import dags as dag_actions
from scheduler.actions.backfills import PREVIEWED
from scheduler.errors import UserError
from scheduler.rules.backfills import Options, Plan, Reprocess
from scheduler.rules.reasons import counted
from scheduler.rules.states import RunState
from scheduler.store import backfills
from scheduler.store.db import schema as s
from scheduler.store.runs import dag_runs
from scheduler.web.api.backfills import remarks_on
from scheduler.web.api.dependencies import or_not_found
from scheduler.web.api.fields import Count, RowId, Text
from scheduler.web.errors import form_message_of
from scheduler.web.pages.forms import labelled
from scheduler.web.pages.views.dags.dag import heading
from scheduler.web.pages.views.paging import query_page
from scheduler.web.pages.views.visit import AS_TYPED, Context, Dag, VisitDep

router = APIRouter()

BACKFILLS, LISTED, RUNS = 10, 10, 50  # how many of each a page shows

# The words of the form, for the API's fields and for the values of `reprocess`.
LABELS = {
    "from": "From",
    "to": "Through",
    "reprocess": "Run again",
    "max_active_runs": "Runs at once",
    "resume": "Keep tasks that succeeded",
    "reverse": "Newest first",
    "downstream": "Downstream DAGs too",
}
REPROCESS = {
    "none": "None",
    "failed-only": "Failed only",
    "failed": "All unsuccessful",
    "all": "All",
}
_FORM = {"labels": LABELS, "reprocess_labels": REPROCESS}


def options_in_words(plan: Plan) -> list[str]:
    """List the options of a backfill or a repair that are not the default, as its form has them."""
    if plan.repair:
        chosen = {"Missing intervals too": plan.repair.missing, "All DAGs": not plan.repair.dag_ids}
        return [label for label, is_on in chosen.items() if is_on]
    options = plan.options
    words = [LABELS[name] for name in ("resume", "reverse", "downstream") if getattr(options, name)]
    if options.max_active_runs:
        words.append(f"{counted(options.max_active_runs, 'run')} at once")
    if options.reprocess != "none":
        words.insert(0, f"{LABELS['reprocess']}: {REPROCESS[options.reprocess].lower()}")
    return words


def _described(row: backfills.BackfillRow) -> Context:
    return {**backfill_actions.summary(row), "options": options_in_words(row.plan)}


@router.get("/dag/backfills")
def past_backfills(visit: VisitDep, stored: Dag) -> Response:
    """Show the backfills and repairs that the DAG is part of, newest first."""
    top, id_column = heading(visit, stored), s.lanes.c.backfill_id
    query = select(id_column).filter_by(dag_id=stored.head.dag_id).order_by(id_column.desc())
    with visit.database.read() as conn:
        page = query_page(conn, query, visit.page(), BACKFILLS)
        rows = [row for (id_,) in page.rows for row in backfills.load(conn, id_=id_)]
    shown = page._replace(rows=[_described(row) for row in rows])
    return visit.show("dag_backfills", **top, **_FORM, backfills=shown)


@router.get("/dag/backfills/preview")
def preview(
    visit: VisitDep,
    stored: Dag,
    first: Annotated[Text, Query(alias="from")],
    last: Annotated[Text, Query(alias="to")],
    reprocess: Reprocess = "none",
    resume: bool = False,
    reverse: bool = False,
    downstream: bool = False,
    at_once: Count | None = None,
) -> Response:
    """Show what a backfill would run, or why it would be refused."""
    top, dag_id = heading(visit, stored) | _FORM, stored.head.dag_id
    try:
        span = backfill_actions.parse_range(stored, first, last)
        options = Options(dag_id, *span, reverse, reprocess, at_once, downstream, resume)
        plan, left_out = backfill_actions.propose(visit.installation, stored, options)
        steps = list(islice(backfill_actions.preview(visit.installation, plan), PREVIEWED))
    except (UserError, DefinitionError) as error:
        return visit.show("dag_preview", **top, refusal=labelled(form_message_of(error), LABELS))
    totals = backfill_actions.Totals.of(steps)
    own_noun = "period" if stored.head.period else "tick"
    listed = [each._asdict() | {"step": _step(each)} for each in steps[:LISTED]]
    body = {name: getattr(options, name) for name in LABELS if name not in ("from", "to")}
    body |= {"from": first, "to": last, "fingerprint": backfill_actions.fingerprint_of(plan, steps)}
    return visit.show(
        "dag_preview",
        **top,
        options=options,
        total=plan.total,
        noun="interval" if any(lane.own_ticks for lane in plan.lanes) else own_noun,
        examined=len(steps),
        counts=Counter(map(_step, steps)),
        totals=totals,
        steps=listed,
        zones=dag_actions.zones(visit.installation, listed),
        remarks=remarks_on(visit.installation, plan, totals, PREVIEWED),
        left_out=left_out,
        unfinished=backfill_actions.unfinished_like(visit.installation, plan),
        body=body,
    )


def _step(planned: backfill_actions.Planned) -> str:
    return "uncovered" if planned.is_uncovered else planned.step.name.lower()


@router.get("/backfill")
def runs_of(
    visit: VisitDep,
    number: Annotated[RowId, Query(alias="id")],
    state: Annotated[RunState | None, AS_TYPED] = None,
) -> Response:
    """Show the runs that a backfill or a repair has made or run again, oldest first."""
    with or_not_found():
        row = backfill_actions.require(visit.installation, number)
    query = select(s.runs.c.id).filter_by(backfill_id=number)
    query = query.filter_by(state=state) if state else query
    with visit.database.read() as conn:
        page = query_page(conn, query.order_by(*s.runs.c["logical_date", "id"]), visit.page(), RUNS)
        runs = dag_runs.load_readable(conn, [each.id for each in page.rows])
    runs.sort(key=lambda run: (run.logical_date, run.id))
    dag_id = row.plan.lanes[0].dag_id
    named = [{"dag_id": dag_id}, *({"dag_id": run.dag_id} for run in runs)]
    return visit.show(
        "backfill_runs",
        backfill=_described(row),
        dag_id=dag_id,
        has_several_dags=len(row.lanes) > 1,
        state=state,
        runs=page._replace(rows=runs),
        zones=dag_actions.zones(visit.installation, named),
    )
