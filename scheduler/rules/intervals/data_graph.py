"""Indexes which datasets each DAG reads and writes, and puts DAGs in the order of their data."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import ALIAS_PREFIX
from scheduler.rules.datasets.lineage import scheduled_on

_NO_LOOKBACK = timedelta()


def reads_of(head: DagSettings) -> dict[str, timedelta]:
    """Return the datasets in a DAG's schedule, `wait_for` and inlets, each with its lookback."""
    uris = [*head.inlets, *scheduled_on(head)]
    uris += head.clock.awaited_datasets if head.clock else ()
    for own in filter(None, (trigger.clock_in(head.timezone) for trigger in head.triggers)):
        uris += own[0].awaited_datasets
    longer = {uri: timedelta(seconds=seconds) for uri, seconds in head.lookbacks}
    return dict.fromkeys(uris, _NO_LOOKBACK) | longer


class DataGraph:
    """The DAGs that read or write datasets. Unlike `Lineage`, it counts every way of reading.

    `aliased` has pairs of a DAG and a dataset that it has written through an alias.
    """

    def __init__(
        self, heads: Iterable[DagSettings] = (), aliased: Iterable[tuple[str, str]] = ()
    ) -> None:
        self._aliased: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._outlets: dict[str, tuple[str, ...]] = {}
        self.heads: dict[str, DagSettings] = {}
        self._reads: dict[str, dict[str, timedelta]] = {}
        self._readers: defaultdict[str, dict[str, timedelta]] = defaultdict(dict)
        self._writers: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for dag_id, uri in aliased:
            self._aliased[dag_id][uri] = None
        for head in heads:
            self.define(head)

    def define(self, head: DagSettings) -> None:
        """Add a DAG, or follow its edit."""
        name, reads = head.dag_id, reads_of(head)
        if self.heads.pop(name, None):
            for uri in self._reads.pop(name):
                del self._readers[uri][name]
            for uri in self._outlets.pop(name):
                self._writers[uri].pop(name, None)
        if reads or head.outlets:
            self.heads[name], self._reads[name] = head, reads
            for uri, lookback in reads.items():
                self._readers[uri][name] = lookback
            aliased = self._aliased.get(name, ()) if self.has_alias(name) else ()
            self._outlets[name] = tuple(dict.fromkeys([*head.outlets, *aliased]))
            for uri in self._outlets[name]:
                self._writers[uri][name] = None

    def has_alias(self, dag_id: str) -> bool:
        """Return whether the DAG has an outlet whose datasets its tasks choose as they run."""
        head = self.heads.get(dag_id)
        return head is not None and any(uri.startswith(ALIAS_PREFIX) for uri in head.outlets)

    def add_aliased(self, dag_id: str, uri: str) -> None:
        """Count a dataset among a DAG's outlets, for as long as the DAG has an alias."""
        self._aliased[dag_id][uri] = None
        if head := self.heads.get(dag_id):
            self.define(head)

    def only(self, dag_ids: Iterable[str]) -> "DataGraph":
        """Return the graph of just these DAGs."""
        names = [name for name in dag_ids if name in self.heads]
        aliased = ((name, uri) for name in names for uri in self._aliased.get(name, ()))
        return DataGraph((self.heads[name] for name in names), aliased)

    def reads(self, dag_id: str) -> dict[str, timedelta]:
        """Return the datasets that a DAG reads, each with its lookback."""
        return self._reads.get(dag_id, {})

    def outlets(self, dag_id: str) -> tuple[str, ...]:
        """Return the datasets that a DAG writes, including those written through an alias."""
        return self._outlets.get(dag_id, ())

    def readers(self, uri: str) -> dict[str, timedelta]:
        """Return the DAGs that read a dataset, each with its lookback."""
        return self._readers.get(uri, {})

    def writers(self, uri: str) -> Iterable[str]:
        """Return the ids of the DAGs that write a dataset, whether or not through an alias."""
        return self._writers.get(uri, ())

    def producers(self, dag_id: str) -> dict[str, timedelta]:
        """Return the DAGs that write what this one reads, each with the longest lookback."""
        reads = self.reads(dag_id).items()
        return _longest((name, back) for uri, back in reads for name in self.writers(uri))

    def consumers(self, dag_id: str) -> dict[str, timedelta]:
        """Return the DAGs that read what this one writes, each with its longest lookback."""
        return _longest(pair for uri in self.outlets(dag_id) for pair in self.readers(uri).items())


def _longest(pairs: Iterable[tuple[str, timedelta]]) -> dict[str, timedelta]:
    return dict(sorted(pairs))


def in_order(starts: Iterable[str], above: Callable[[str], Iterable[str]]) -> list[list[str]]:
    """Return these DAGs and all above them in groups, each after the groups above it.

    A group is one DAG, or DAGs that are above each other. This is Tarjan's algorithm.
    """
    groups: list[list[str]] = []
    low: dict[str, int] = {}  # by DAG that is in `unplaced`, the lowest position that it reaches
    unplaced: list[str] = []
    seen: set[str] = set()
    path: list[tuple[str, int, Iterator[str]]] = []

    def enter(name: str) -> None:
        seen.add(name)
        low[name] = len(unplaced)
        path.append((name, len(unplaced), iter(above(name))))
        unplaced.append(name)

    for start in starts:
        if start not in seen:
            enter(start)
        while path:
            name, position, rest = path[-1]
            if (other := next(rest, None)) is None:
                path.pop()
                if low[name] < position:
                    low[path[-1][0]] = min(low[path[-1][0]], low[name])
                    continue
                groups.append(unplaced[position:][::-1])
                del unplaced[position:]
                for member in groups[-1]:
                    del low[member]
            elif other not in seen:
                enter(other)
            elif other in low:
                low[name] = min(low[name], low[other])
    return groups
