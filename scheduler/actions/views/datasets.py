"""Datasets, with the DAGs that write and read them."""

from scheduler.actions.installation import Installation
from scheduler.actions.views.directory import matches
from scheduler.actions.views.kept import Kept
from scheduler.actions.views.overview import View, summaries
from scheduler.errors import Refusal
from scheduler.store import browsing

DATASETS, NAMED, DAGS, EVENTS = 25, 4, 20, 50


def listing(found: Installation, kept: Kept, words: str, number: int) -> View:
    with found.database.read() as conn:
        wiring = kept.wiring(conn)
        uris = list(wiring.uris | dict.fromkeys(browsing.uris_with_events(conn)))
        if words:
            uris = [u for u in uris if matches(words, " ".join((u, *wiring.dags_of(u))))]
        page = browsing.page_of(uris, number, DATASETS)
        rows: list[View] = [
            {
                "uri": uri,
                "last": last,
                "writers": browsing.page_of(wiring.writers.get(uri, ()), 1, NAMED),
                "readers": browsing.page_of(wiring.readers.get(uri, ()), 1, NAMED),
            }
            for uri, last in browsing.last_events(conn, page.rows).items()
        ]
        named = {id_ for row in rows for side in ("writers", "readers") for id_ in row[side].rows}
        return {
            "datasets": page._replace(rows=rows),
            "dags": summaries(conn, named, found.clock.now()),
        }


def one(found: Installation, kept: Kept, uri: str, pages: tuple[int, int, int]) -> View:
    """`pages` are those of the events, of the writers and of the readers."""
    with found.database.read() as conn:
        wiring = kept.wiring(conn)
        events = browsing.events_of(conn, uri, pages[0], EVENTS)
        if not (events.total or wiring.dags_of(uri)):
            raise Refusal(f"There is no dataset {uri!r}.")
        writers = browsing.page_of(wiring.writers.get(uri, ()), pages[1], DAGS)
        readers = browsing.page_of(wiring.readers.get(uri, ()), pages[2], DAGS)
        dags = summaries(conn, {*writers.rows, *readers.rows}, found.clock.now())
    return {"uri": uri, "events": events, "writers": writers, "readers": readers, "dags": dags}
