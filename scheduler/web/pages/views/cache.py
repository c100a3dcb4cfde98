"""Caches what takes a read of every DAG or file to work out, until the DAGs or files change."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Generic, TypeVar

from sqlalchemy import Connection, func, select

from scheduler.store import intervals
from scheduler.store.db import schema as s
from scheduler.store.ingest import catalog
from scheduler.store.ingest.tags import dags_by_tag
from scheduler.web.pages.views.dags.search import SearchIndex
from scheduler.web.pages.views.dataset_graph import DatasetGraph, dataset_triggers
from scheduler.web.pages.views.recent import Recent

T = TypeVar("T")


class _Cached(Generic[T]):
    """Keeps the result of `make` until one of the `stamps`, which are cheap to read, changes."""

    def __init__(self, make: Callable[[Connection], T], *stamps: Callable[[Connection], object]):
        self._make, self._stamps, self._lock = make, stamps, Lock()
        self._made: tuple[list[object], T] | None = None

    def __call__(self, conn: Connection) -> T:
        with self._lock:
            stamp = [read(conn) for read in self._stamps]
            if self._made is None or self._made[0] != stamp:
                self._made = stamp, self._make(conn)
            return self._made[1]


class PageCache:
    """The cached values. Call one with a connection to get it up to date."""

    def __init__(self) -> None:
        self.search_index = _Cached(SearchIndex, dags_stamp)
        self.dags_by_tag = _Cached(dags_by_tag, dags_stamp)
        self.dataset_graph = _Cached(DatasetGraph, dags_stamp, dataset_triggers)
        self.data_graph = _Cached(intervals.data_graph, dags_stamp, intervals.aliased_outlets)
        self.file_problems = _Cached(catalog.file_problems, _ingests_stamp)
        self.graphs = Recent(150_000)  # outlines and graphs of versions, sized in tasks and lines

    def fill(self, conn: Connection) -> None:
        """Work out every value now, so that the first request need not."""
        of_dags = self.search_index, self.dags_by_tag, self.dataset_graph, self.data_graph
        for cached in (*of_dags, self.file_problems):
            cached(conn)


def dags_stamp(conn: Connection) -> Sequence[object]:
    """Return a value that changes when a DAG is added, edited, retired or restored."""
    live = func.sum(s.dags.c.version_id).filter(s.dags.c.retired_at.is_(None))
    return conn.execute(select(func.count(), live)).one()


def _ingests_stamp(conn: Connection) -> Sequence[object]:
    return conn.execute(select(s.sources).order_by(s.sources.c.name)).all()
