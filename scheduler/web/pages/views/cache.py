"""What takes a read of every DAG or file to work out, kept until that changes."""

from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

from sqlalchemy import Connection

from scheduler.web.pages.views import queries
from scheduler.web.pages.views.dataset_graph import Wiring
from scheduler.web.pages.views.search import Directory

T = TypeVar("T")


class _Latest(Generic[T]):
    def __init__(self, make: Callable[[Connection], T], *stamps: Callable[[Connection], object]):
        """`stamps` are cheap, and one of them changes whenever `make` would give something else."""
        self._make, self._stamps, self._lock = make, stamps, Lock()
        self._made: tuple[list[object], T] | None = None

    def __call__(self, conn: Connection) -> T:
        with self._lock:
            stamp = [read(conn) for read in self._stamps]
            if self._made is None or self._made[0] != stamp:
                self._made = stamp, self._make(conn)
            return self._made[1]


class Kept:
    def __init__(self) -> None:
        self.directory = _Latest(Directory, queries.fingerprint)
        self.wiring = _Latest(Wiring, queries.fingerprint, queries.watches)
        self.load_errors = _Latest(queries.load_errors, queries.ingests)

    def fill(self, conn: Connection) -> None:
        for latest in (self.directory, self.wiring, self.load_errors):
            latest(conn)
