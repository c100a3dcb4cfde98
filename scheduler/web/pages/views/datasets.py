"""Datasets, with the DAGs that write and read them."""

from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.web.pages.views import queries
from scheduler.web.pages.views.cache import Kept
from scheduler.web.pages.views.overview import View, summaries
from scheduler.web.pages.views.search import matches

DATASETS, NAMED, DAGS, EVENTS = 25, 4, 20, 50


def listing(installation: Installation, kept: Kept, words: str, number: int) -> View:
    with installation.database.read() as conn:
        wiring = kept.wiring(conn)
        uris = list(wiring.uris | dict.fromkeys(queries.uris_with_events(conn)))
        if words:
            uris = [u for u in uris if matches(words, " ".join((u, *wiring.dags_of(u))))]
        page = queries.page_of(uris, number, DATASETS)
        rows: list[View] = [
            {
                "uri": uri,
                "last": last,
                "writers": queries.page_of(wiring.writers.get(uri, ()), 1, NAMED),
                "readers": queries.page_of(wiring.readers.get(uri, ()), 1, NAMED),
            }
            for uri, last in queries.last_events(conn, page.rows).items()
        ]
        named = {id_ for row in rows for side in ("writers", "readers") for id_ in row[side].rows}
        return {
            "datasets": page._replace(rows=rows),
            "dags": summaries(conn, named, installation.clock.now()),
        }


def one(installation: Installation, kept: Kept, uri: str, pages: tuple[int, int, int]) -> View:
    """`pages` are those of the events, of the writers and of the readers."""
    with installation.database.read() as conn:
        wiring = kept.wiring(conn)
        events = queries.events_of(conn, uri, pages[0], EVENTS)
        if not (events.total or wiring.dags_of(uri)):
            raise UserError(f"There is no dataset {uri!r}.")
        writers = queries.page_of(wiring.writers.get(uri, ()), pages[1], DAGS)
        readers = queries.page_of(wiring.readers.get(uri, ()), pages[2], DAGS)
        dags = summaries(conn, {*writers.rows, *readers.rows}, installation.clock.now())
    return {"uri": uri, "events": events, "writers": writers, "readers": readers, "dags": dags}
