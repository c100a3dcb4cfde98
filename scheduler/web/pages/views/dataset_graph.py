"""Which DAGs write and read each dataset."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from sqlalchemy import Connection

from scheduler.web.pages.views import queries
from scheduler.web.pages.views.queries import Ties, Watch


def _reads(dag: Ties, watches: list[Watch]) -> Iterator[str]:
    yield from dag.inlets
    waits = [dag.datasets, dag.clock.wait if dag.clock else None]
    for watch in watches:
        yield from watch.consumed_datasets()
    yield from (uri for wait in waits if wait for uri in wait.condition.uris())


class Wiring:
    def __init__(self, conn: Connection) -> None:
        self.writers: defaultdict[str, list[str]] = defaultdict(list)
        self.readers: defaultdict[str, list[str]] = defaultdict(list)
        self._touches: dict[str, tuple[str, ...]] = {}
        watches: dict[str, list[Watch]] = {}
        for dag_id, watch in queries.watches(conn):
            watches.setdefault(dag_id, []).append(watch)
        for dag in sorted(queries.ties(conn), key=lambda dag: dag.dag_id.casefold()):
            reads = tuple(_reads(dag, watches.get(dag.dag_id, [])))
            for uris, dags in ((dag.outlets, self.writers), (reads, self.readers)):
                for uri in dict.fromkeys(uris):
                    dags[uri].append(dag.dag_id)
            self._touches[dag.dag_id] = (*reads, *dag.outlets)

    def dags_of(self, uri: str) -> list[str]:
        return [*self.writers.get(uri, ()), *self.readers.get(uri, ())]

    @cached_property
    def uris(self) -> dict[str, None]:
        """Connected datasets come together, so that a page of them makes a graph."""
        found: dict[str, None] = {}
        seen: set[str] = set()
        for first in sorted({*self.writers, *self.readers}):
            queue = [first]
            for uri in queue:
                if uri not in found:
                    found[uri] = None
                    new = [dag_id for dag_id in self.dags_of(uri) if dag_id not in seen]
                    seen.update(new)
                    queue += (other for dag_id in new for other in self._touches[dag_id])
        return found
