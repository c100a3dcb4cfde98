"""The pages of all datasets and of one, with the DAGs that write and read them."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from fastapi import APIRouter, HTTPException, Response
from sqlalchemy import Connection, func, select

from dag_parser.spec.masking import MASK, redacted
from scheduler.actions import user_input
from scheduler.actions.results import masked
from scheduler.explain import StoredState, producers
from scheduler.store.db import schema as s
from scheduler.web.api.fields import Text
from scheduler.web.pages.views import strips
from scheduler.web.pages.views.dags.dag import REASONS
from scheduler.web.pages.views.dags.overview import listed
from scheduler.web.pages.views.dags.search import matches
from scheduler.web.pages.views.dataset_graph import DatasetGraph
from scheduler.web.pages.views.paging import page_of, query_page
from scheduler.web.pages.views.visit import Context, VisitDep

router = APIRouter()

DATASETS, NAMED, DAGS, EVENTS, STRIPS = 25, 4, 20, 50, 4  # how many of each a page shows


@router.get("/datasets")
def all_datasets(visit: VisitDep, q: Text = "") -> Response:
    """Show a page of datasets, as a graph and as a table."""
    with visit.database.read() as conn:
        graph = visit.cache.dataset_graph(conn)
        uris = list(graph.uris | dict.fromkeys(_uris_with_events(conn)))
        if q:
            shown = ((uri, masked(uri) if "@" in uri else uri) for uri in uris)
            uris = [uri for uri, text in shown if matches(q, " ".join((text, *graph.dags_of(uri))))]
        page = page_of(uris, visit.page(), DATASETS)
        rows: list[Context] = [
            {
                "uri": uri,
                "last": last,
                "writers": page_of(graph.writers.get(uri, ()), 1, NAMED),
                "readers": page_of(graph.readers.get(uri, ()), 1, NAMED),
            }
            for uri, last in _last_event_times(conn, page.rows).items()
        ]
        named = {id_ for row in rows for side in ("writers", "readers") for id_ in row[side].rows}
        dags = listed(visit, conn, named)
    return visit.show("datasets", datasets=page._replace(rows=rows), dags=dags)


@router.get("/dataset")
def one_dataset(visit: VisitDep, uri: Text, until: Text = "") -> Response:
    """Show a dataset's intervals up to a time, and its events, writers and readers."""
    end = user_input.instant(until, "until", UTC) if until else None
    with visit.database.read() as conn:
        graph = visit.cache.dataset_graph(conn)
        alike = page_of(_masked_as(conn, graph, uri) or [uri], visit.page("alike"), 1)
        [uri] = alike.rows
        query = select(s.events).filter_by(uri=uri).order_by(s.events.c.id.desc())
        events = query_page(conn, query, visit.page(), EVENTS)
        if not (events.total or graph.dags_of(uri)):
            raise HTTPException(404, f"There is no dataset {uri!r}.")
        writers = page_of(graph.writers.get(uri, ()), visit.page("writers"), DAGS)
        readers = page_of(graph.readers.get(uri, ()), visit.page("readers"), DAGS)
        intervals = visit.intervals(conn)
        # What no DAG writes has no states of its own, so those of its readers are shown.
        shown = graph.writers.get(uri) or sorted(intervals.assessment.graph.readers(uri))
        page = page_of(shown, visit.page("strips"), STRIPS)
        rows = [strips.of_dag(conn, intervals, dag_id, end, visit.now()) for dag_id in page.rows]
        dags = listed(visit, conn, {*writers.rows, *readers.rows, *page.rows})
        reasons = producers.of_dataset(StoredState(conn, visit.now()), uri, writers.rows)
    return visit.show(
        "dataset",
        uri=uri,
        alike=alike,
        reasons=page_of(reasons, visit.page("reasons"), REASONS),
        events=events,
        writers=writers,
        readers=readers,
        dags=dags,
        strips=page._replace(rows=rows),
        writes=[] if writers.total else strips.of_writes(events.rows),
    )


def _masked_as(conn: Connection, graph: DatasetGraph, shown: str) -> list[str]:
    """Return the datasets that a link may mean, if a password is masked in its URI."""
    if f":{MASK}@" not in shown:
        return []
    start, uris = (
        shown.partition(MASK)[0],
        {*graph.writers, *graph.readers, *_uris_with_events(conn)},
    )
    return sorted(uri for uri in uris if uri.startswith(start) and redacted(uri) == shown)


def _last_event_times(conn: Connection, uris: Collection[str]) -> dict[str, datetime | None]:
    newest = select(s.events.c.at).order_by(s.events.c.id.desc()).limit(1)
    times = [newest.where(s.events.c.uri == uri).scalar_subquery() for uri in uris]
    return dict(zip(uris, conn.execute(select(*times)).one(), strict=True)) if uris else {}


def _uris_with_events(conn: Connection) -> Sequence[str]:
    """Hop along the index from one URI to the next, since DISTINCT would read every event."""
    uri = s.events.c.uri
    hops = select(func.min(uri).label("uri")).cte(recursive=True)
    following = select(func.min(uri)).where(uri > hops.c.uri).scalar_subquery()
    hops = hops.union_all(select(following).where(hops.c.uri.is_not(None)))
    return conn.scalars(select(hops.c.uri).where(hops.c.uri.is_not(None))).all()
