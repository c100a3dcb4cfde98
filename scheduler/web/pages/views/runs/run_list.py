"""The page that lists the runs of all DAGs, with what made each one fail."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, tzinfo
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Response
from sqlalchemy import Connection, func, select

from scheduler.actions.dags import require as require_dag
from scheduler.actions.dags import zone_of
from scheduler.actions.installation import Installation
from scheduler.actions.run_edits import MAX_RUNS
from scheduler.actions.run_filter import TypedFilter
from scheduler.rules.states import RunState, RunType
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, AnySelect, among
from scheduler.store.ingest import dags
from scheduler.store.runs.dag_runs import RunFilter
from scheduler.web.api.fields import Text
from scheduler.web.pages.views.dags.overview import TAGS
from scheduler.web.pages.views.paging import Page, page_of
from scheduler.web.pages.views.runs.run_failures import Failure, first_failures
from scheduler.web.pages.views.visit import AS_TYPED, VisitDep

router = APIRouter()

RUNS = 50  # to a page
MOST = 5_000  # that are counted in each state, and that the pages reach

_STATES = RunState.FAILED, RunState.RUNNING, RunState.QUEUED, RunState.CANCELLED, RunState.SUCCESS
_AGES = {"1h": "Last hour", "12h": "Last 12 hours", "24h": "Last 24 hours", "7d": "Last 7 days"}
_SHOWN = s.runs.c[
    *("id", "dag_id", "run_id", "run_type", "state", "logical_date", "error"),
    *("created_at", "started_at", "timed_from", "ended_at"),
]


class Listed(NamedTuple):
    """A row of the list."""

    run: AnyRow
    zone: tzinfo
    failure: Failure | None


class Segment(NamedTuple):
    """A link to the runs in one state, or with None in any."""

    state: RunState | None
    total: str
    is_current: bool


class Menu(NamedTuple):
    """A filter's drop-down list."""

    name: str
    label: str
    choices: dict[str, str]  # the text of each value
    chosen: str


@router.get("/runs")
def all_runs(
    visit: VisitDep,
    states: Annotated[tuple[Annotated[RunState | None, AS_TYPED], ...], Query(alias="state")] = (),
    run_type: Annotated[RunType | None, AS_TYPED, Query(alias="type")] = None,
    since: Text = "",
    tag: Text = "",
    dag: Text = "",
) -> Response:
    """Show the runs that pass the filters: the unfinished ones, and then those that ended last."""
    state = tuple(filter(None, states))
    tags, types = [tag] if tag else [], [run_type] if run_type else []
    dag = dag and require_dag(visit.installation, dag, or_renamed=True).head.dag_id
    typed = TypedFilter(dag or None, state, since or None, tags, types)
    chosen = typed.parse(visit.installation, visit.cache.dags_by_tag)
    with visit.database.read() as conn:
        counts = _counts(conn, chosen)
        wanted = {each for each in state or _STATES if counts[each]}
        total = sum(counts[each] for each in wanted)
        page = page_of(range(min(total, MOST)), visit.page(), RUNS)
        ids = _ids_on(conn, chosen, wanted, page)
        page = page._replace(rows=_listed(visit.installation, conn, ids))
        common = dict(visit.cache.search_index(conn).tags.most_common(TAGS))
    # Every state is named, since the API edits no runs without a filter.
    where = {"state": state or _STATES, "tag": tags, "type": types}
    return visit.show(
        "runs",
        runs=page,
        only_dag=dag,
        segments=[_segment(each, counts, state) for each in (None, *_STATES)],
        menus=_menus(since, tag, run_type or "", common),
        kept=[*(("state", each) for each in state), *([("dag", dag)] if dag else [])],
        where=where | {"dag_id": dag or None, "since": since or None},
        selectable=total if total <= MAX_RUNS else 0,
        beyond=_beyond(total),
    )


def _segment(
    state: RunState | None, counts: Mapping[str, int], chosen: Collection[RunState]
) -> Segment:
    total = counts[state] if state else sum(counts.values())
    shown = f"{MOST:,}+" if total > MOST else f"{total:,}"
    return Segment(state, shown, state in chosen if state else not chosen)


def _menus(since: str, tag: str, run_type: str, tags: Collection[str]) -> list[Menu]:
    """Return the lists. Each offers what the address gives, even if that is not among its own."""
    ages = {"": "Any time", **_AGES}
    named = {"": "All tags"} | {name: name for name in sorted({*tags, tag} - {""})}
    types = {"": "All types"} | {each.value: each.capitalize() for each in RunType}
    return [
        Menu("since", "Time", ages | {since: ages.get(since, f"Since {since}")}, since),
        Menu("tag", "Tag", named, tag),
        Menu("type", "Type", types, run_type),
    ]


def _beyond(total: int) -> str | None:
    if total <= MAX_RUNS:
        return None
    listed = f"These are the newest {MOST:,}. " if total > MOST else ""
    return f"{listed}To select all that match, narrow the filters to at most {MAX_RUNS:,} runs."


def _part(conn: Connection, chosen: RunFilter, states: Collection[str], ended: bool) -> AnySelect:
    conditions = chosen._replace(states=states).conditions(conn, ended=ended)
    return select(s.runs.c.id).where(*conditions)


def _counts(conn: Connection, chosen: RunFilter) -> Counter[str]:
    """Count the runs in each state that pass the other filters, and stop soon after `MOST`."""
    state = s.runs.c.state
    unfinished = _part(conn, chosen, (), False).with_only_columns(state, func.count())
    counts = Counter[str](dict(conn.execute(unfinished.group_by(state)).all()))
    for each in (each for each in RunState if each.finished):
        some = _part(conn, chosen, [each], True).limit(MOST + 1).subquery()
        counts[each] += conn.execute(select(func.count()).select_from(some)).scalar_one()
    return counts


def _ids_on(conn: Connection, chosen: RunFilter, states: set[RunState], page: Page) -> list[int]:
    """Return the ids of a page's runs. Each state is read by itself, in its index's order."""
    run, end = s.runs.c, page.offset + page.size
    # To order them by the bare id, SQLite would read every run.
    unfinished = _part(conn, chosen, states, False).order_by((run.id + 0).desc()).limit(end)
    ids = list(conn.scalars(unfinished)) if states else []
    ended: list[Any] = []
    for state in (state for state in states if state.finished and len(ids) < end):
        query = _part(conn, chosen, [state], True).add_columns(run.ended_at)
        query = query.order_by(run.ended_at.desc(), run.id.desc()).limit(end - len(ids))
        ended += tolerant_reads.rows(conn, query, run.id, lambda row: (row.ended_at, row.id))
    ids += [id_ for _, id_ in sorted(ended, reverse=True)]
    return list(dict.fromkeys(ids))[page.offset : end]  # one may have ended between the queries


def _listed(installation: Installation, conn: Connection, ids: Sequence[int]) -> list[Listed]:
    query = select(*_SHOWN).where(among(conn, s.runs.c.id, ids))
    rows = {row.id: row for row in tolerant_reads.rows(conn, query, s.runs.c.id, lambda row: row)}
    stored = dags.load(conn, {row.dag_id for row in rows.values()})
    zones = {dag_id: zone_of(dag) for dag_id, dag in stored.items()}
    failures = first_failures(installation, conn, ids)
    in_order = (rows[id_] for id_ in ids if id_ in rows)
    return [Listed(row, zones.get(row.dag_id, UTC), failures.get(row.id)) for row in in_order]
