"""The page that lists the DAGs."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from msgspec import structs
from sqlalchemy import ColumnElement, Connection, any_, func, or_, select

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.triggers import (
    AnyTrigger,
)
from scheduler.actions import dags as dag_actions
from scheduler.actions.dags import set_aside_summary
from scheduler.actions.results import masked
from scheduler.rules.ingest.reconcile import FileProblem
from scheduler.rules.schedules.descriptions import schedule_in_words
from scheduler.store import demand, rewind, triggers
from scheduler.store.containment import set_aside
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, among
from scheduler.store.ingest import dags
from scheduler.store.runs import health
from scheduler.web.api.fields import Text
from scheduler.web.pages.views import staleness
from scheduler.web.pages.views.dags.search import matches
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.visit import AS_TYPED, Context, Visit, VisitDep

router = APIRouter()

StateFilter = Literal["all", "active", "failed", "paused", "broken", "set_aside", "retired"]

DAGS, RECENT_RUNS, LOAD_ERRORS, TAGS = 50, 12, 3, 200  # how many of each a page shows
NEWEST_FIRST = s.runs.c.logical_date.desc(), s.runs.c.id.desc()


@router.get("/")
def all_dags(
    visit: VisitDep,
    q: Text = "",
    tag: Text = "",
    only: Annotated[StateFilter | None, AS_TYPED, Query(alias="state")] = None,
) -> Response:
    """Show the DAGs that match a search, their recent runs, and the files that fail to load."""
    state = only or "all"
    with visit.database.read() as conn:
        index, by_state = visit.cache.search_index(conn), _dags_by_state(conn)
        matching = index.search(q.strip(), tag)
        by_state["all"] = (matched := set(matching)) - by_state["retired"]
        chosen = by_state[state]
        page = page_of([id_ for id_ in matching if id_ in chosen], visit.page(), DAGS)
        recent, rows = _recent_runs(conn, page.rows), listed(visit, conn, page.rows)
        ahead, problems = rewind.future_times(conn, visit.now()), visit.cache.file_problems(conn)
        unloaded = [] if tag else _never_loaded(conn, problems, q)
    counts = {name: len(ids & matched) for name, ids in by_state.items()}
    counts["broken"] += len(unloaded)
    is_wanted = state == "broken" or (state == "all" and q.strip())
    return visit.show(
        "overview",
        state=state,
        dags=page._replace(rows=[rows[id_] | {"runs": recent[id_]} for id_ in page.rows]),
        counts=counts,
        tags=sorted({tag, *dict(index.tags.most_common(TAGS))} - {""}),
        rarer_tags=max(0, len(index.tags) - TAGS),
        ahead=ahead,
        is_new=not index.entries,
        errors=page_of([e for e in problems if not e.dag_id], visit.page("errors"), LOAD_ERRORS),
        duplicates=page_of([e for e in problems if e.dag_id], visit.page("twice"), LOAD_ERRORS),
        unloaded=page_of(unloaded if is_wanted else [], visit.page("files"), DAGS),
    )


def _never_loaded(conn: Connection, problems: list[FileProblem], words: str) -> list[FileProblem]:
    """Return the errors that match a search, of the files that no stored DAG stands for."""
    errors = [e for e in problems if not e.dag_id and matches(words, masked(str(e.problem)))]
    query = select(*s.dags.c["source", "file"]).where(s.dags.c.load_error.is_not(None))
    loaded = set(map(tuple, conn.execute(query))) if errors else set()
    return [each for each in errors if (each.source, each.problem.file) not in loaded]


def _dags_by_state(conn: Connection) -> dict[StateFilter, set[str]]:
    """Return the DAGs that pass each filter but `all`. Those that pass none are not fetched."""
    dag, run = s.dags.c, s.runs.c
    flags = dag.retired_at.is_not(None), dag.paused_at.is_not(None), dag.load_error.is_not(None)
    flagged = conn.execute(select(dag.dag_id, *flags).where(or_(*flags))).all()
    retired, paused, broken = ({row[0] for row in flagged if row[n]} for n in (1, 2, 3))
    active = conn.scalars(select(run.dag_id).distinct().where(run.ended_at.is_(None)))
    failed = conn.scalars(health.failed_dags())
    return {
        "active": set(active) - retired,
        "failed": set(failed),
        "paused": paused - retired,
        "broken": broken - retired,
        "set_aside": set(conn.scalars(select(s.set_aside.c.dag_id).distinct())) - retired,
        "retired": retired,
    }


def _recent_runs(conn: Connection, dag_ids: Collection[str]) -> dict[str, list[AnyRow]]:
    """Return each DAG's last runs, oldest first.

    A subquery for each DAG reads only these rows, where a window function would read all. It
    selects only what the index holds: otherwise Postgres, which plans for a DAG with the average
    number of runs, sorts all the runs of a busy one.
    """
    newest = select(s.runs.c.id).where(s.runs.c.dag_id == s.dags.c.dag_id)
    newest = newest.order_by(*NEWEST_FIRST).limit(RECENT_RUNS).correlate(s.dags)
    run = s.runs.alias()
    if conn.dialect.name == "sqlite":
        is_recent: ColumnElement[bool] = run.c.id.in_(newest)
    else:  # where IN would run the subquery for every run
        is_recent = run.c.id == any_(func.array(newest.scalar_subquery()))
    query = select(
        *run.c["id", "dag_id", "run_id", "state", "logical_date", "started_at", "ended_at"]
    )
    query = query.join_from(s.dags, run, is_recent).where(among(conn, s.dags.c.dag_id, dag_ids))
    by_dag: dict[str, list[AnyRow]] = {dag_id: [] for dag_id in dag_ids}
    query = query.order_by(run.c.logical_date, run.c.id)
    for row in tolerant_reads.rows(conn, query, run.c.id, lambda row: row):
        by_dag[row.dag_id].append(row)
    return by_dag


def _describe_trigger(head: DagSettings, spec: AnyTrigger) -> str:
    if (own := spec.clock_in("")) is None:
        return spec.when_it_fires
    clock, zone = own
    return f"{schedule_in_words(structs.replace(head, clock=clock, datasets=None))} {zone}".strip()


def listed(visit: Visit, conn: Connection, dag_ids: Collection[str]) -> dict[str, Context]:
    """Return the DAGs' `summaries`, each with the ids of its recent runs that are `stale`."""
    stale = staleness.recent_run_ids(visit.intervals(conn), dag_ids, RECENT_RUNS, visit.now())
    by_id = summaries(conn, dag_ids, visit.now())
    return {dag_id: summary | {"stale": stale[dag_id]} for dag_id, summary in by_id.items()}


def summaries(conn: Connection, dag_ids: Collection[str], now: datetime) -> dict[str, Context]:
    """Return what a page says of each DAG wherever it names one: its schedule and its state."""
    rows = dag_actions.triggers_by_dag(triggers.load(conn, dag_ids))
    by_id, stored, states = {}, dags.load(conn, dag_ids), demand.load(conn, dag_ids)
    entries, ended = set_aside.by_dag(conn, stored.values()), health.last_ended(conn, dag_ids)
    for dag_id, dag in stored.items():
        aside = entries.get(dag_id, [])
        own, state = rows.get(dag_id, []), states.get(dag_id)
        idle = dag.retired_at or dag.paused_at
        coming = [] if idle else dag_actions.upcoming(dag, own, now, 1, aside)
        standing = dag_actions.standing_trigger(dag.head, state)
        by_id[dag_id] = {
            "dag_id": dag_id,
            "head": dag.head,
            "zone": dag_actions.zone_of(dag),
            "paused": dag.paused_at is not None,
            "retired": dag.retired_at is not None,
            "last_ended": ended.get(dag_id),
            "load_error": dag.load_error,
            "set_aside": [set_aside_summary(entry) for entry in aside],
            "schedule": schedule_in_words(dag.head),
            "triggers": [
                _describe_trigger(dag.head, row.spec) for row in own if not row.off_reason
            ],
            "standing": standing and dag_actions.describe_standing_trigger(standing),
            "wanted": bool(state and (state.pull or state.targets)),
            "next_at": coming[0].at if coming else None,
            "fresh_at": state.succeeded.at if state and state.succeeded else None,
        }
    return by_id
