"""The graph of DAGs and their sources, with the freshness and the demand that each DAG holds."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.demand import DemandSpec, StandingDemand, WindowSpec
from scheduler.rules.reachability import reachable

_UNDECLARED = DemandSpec()

REFUSED = "(refused)"  # stands for the id of a run that the gate would not create


class Freshness(NamedTuple):
    """The moment of the outside world that a run's output reflects."""

    at: datetime
    window: float = 0  # if `at` is the close of a window, that window's length in seconds


class DemandState(Struct, omit_defaults=True):
    """A DAG's freshness and demand. It is stored as JSON, so no field may be renamed."""

    started: Freshness | None = None
    succeeded: Freshness | None = None
    pull: bool = False
    targets: list[datetime] = []  # in order
    standing: StandingDemand | None = None
    declared: StandingDemand | None = None  # the file's; a command's holds until this changes
    slept: StandingDemand | None = None
    windows: list[WindowSpec] = []  # those added by command
    pulled_at: datetime | None = None
    input_changed: bool = True  # since the start of the last run, unless that failed
    version: int | None = None  # of that run: new code is a change too
    failed_run: str | None = None
    failures: int = 0
    retry_at: datetime | None = None
    sources: tuple[str, ...] | None = ()  # those its demand was passed to; None on a cycle

    @property
    def latest(self) -> Freshness | None:
        """The freshness that the DAG has or is about to have. A failed run does not count."""
        return self.succeeded if self.failed_run else self.started


@dataclass(slots=True, eq=False)
class DemandNode:
    """A DAG in the graph. Its sources are the DAGs whose outlets are among its inlets."""

    dag_id: str
    state: DemandState
    head: DagSettings
    version: int = 0
    links: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())  # its inlets and outlets
    sources: tuple["DemandNode", ...] = ()
    consumers: tuple["DemandNode", ...] = ()
    depth: int = 0
    cycle: bool = False  # it is on one, or below one
    is_dirty: bool = False

    @property
    def spec(self) -> DemandSpec:
        """The demand settings in the DAG's file, or the defaults if it has none."""
        return self.head.demand or _UNDECLARED

    @property
    def windows(self) -> tuple[WindowSpec, ...]:
        """The windows that the DAG's file declares, and then those that commands added."""
        return *self.spec.windows, *self.state.windows

    @property
    def is_wave(self) -> bool:
        """Whether the DAG has a Wave that is not asleep."""
        return self.state.standing is not None and self.state.standing.kind == "wave"

    @property
    def wants(self) -> bool:
        """Whether the DAG holds any demand, or has a Wave or a Tide."""
        return bool(self.state.pull or self.state.targets or self.state.standing)

    def with_upstream(self) -> list["DemandNode"]:
        """Return this node, its sources, their sources and so on, the nearest first."""
        return reachable([self], lambda node: node.sources)

    def with_downstream(self) -> list["DemandNode"]:
        """Return this node, its consumers, their consumers and so on, the nearest first."""
        return reachable([self], lambda node: node.consumers)

    def cycle_in_words(self) -> str:
        """Describe the cycle that this node is on or below."""
        trail: dict[DemandNode, int] = {}
        node = self
        while node not in trail:
            trail[node] = len(trail)
            node = next(source for source in node.sources if source.cycle)
        cycle = [each.dag_id for each in (*list(trail)[trail[node] :], node)]
        return (
            f"Demand on {self.dag_id!r} would go round a cycle of sources, "
            f"{' -> '.join(reversed(cycle))}. Remove one of those inlets."
        )


@dataclass
class DemandGraph:
    """All DAGs as nodes, and a queue of those whose demand has to be looked at again."""

    nodes: dict[str, DemandNode] = field(default_factory=dict)
    readers: dict[str, list[DemandNode]] = field(default_factory=dict)  # by inlet
    # The caller empties these two: the states to store, and when to visit each DAG again.
    changed: dict[DemandNode, None] = field(default_factory=dict)
    wake_at: dict[DemandNode, datetime | None] = field(default_factory=dict)
    to_visit: list[tuple[int, str]] = field(default_factory=list)

    def define(
        self, heads: Mapping[str, tuple[DagSettings, int, bool]], stored: Mapping[str, DemandState]
    ) -> None:
        """Add or update DAGs, each given with its version id and whether it is retired."""
        relinked = False
        for dag_id, (head, version, retired) in heads.items():
            if dag_id not in self.nodes:
                self.nodes[dag_id] = DemandNode(dag_id, stored.get(dag_id) or DemandState(), head)
            node, links = self.nodes[dag_id], ((), ()) if retired else (head.inlets, head.outlets)
            relinked |= links != node.links
            node.head, node.version, node.links = head, version, links
            if node.spec.standing != node.state.declared:
                node.state.standing = node.state.declared = node.spec.standing
                node.state.slept = None
                self.changed[node] = None
        if relinked:
            self._link()
        self.mark_dirty(*(self.nodes.values() if relinked else map(self.nodes.__getitem__, heads)))

    def _link(self) -> None:
        self.readers = {}
        for node in self.nodes.values():
            for uri in node.links[0]:
                self.readers.setdefault(uri, []).append(node)
        sources: dict[DemandNode, list[DemandNode]] = {node: [] for node in self.nodes.values()}
        for node in sources:
            readers = (reader for uri in node.links[1] for reader in self.readers.get(uri, ()))
            node.consumers = tuple(
                reader for reader in dict.fromkeys(readers) if reader is not node
            )
            for consumer in node.consumers:
                sources[consumer].append(node)
        for node, above in sources.items():
            node.sources, node.depth, node.cycle = tuple(above), 0, True
        unranked = {node: len(above) for node, above in sources.items()}
        ranked = [node for node, count in unranked.items() if not count]
        for node in ranked:
            node.cycle = False
            for consumer in node.consumers:
                consumer.depth = max(consumer.depth, node.depth + 1)
                unranked[consumer] -= 1
                if not unranked[consumer]:
                    ranked.append(consumer)

    def mark_dirty(self, *nodes: DemandNode) -> None:
        """Queue those of the nodes that hold demand for a visit, consumers before sources."""
        for node in nodes:
            if node.wants and not node.is_dirty:
                node.is_dirty = True
                heapq.heappush(self.to_visit, (-node.depth, node.dag_id))

    def change(self, node: DemandNode) -> None:
        """Mark a node's state as needing to be stored, and queue the node for a visit."""
        self.changed[node] = None
        self.mark_dirty(node)

    def record_event(self, uri: str) -> None:
        """Record that a dataset's readers have new input, unless a reader alone writes it."""
        for node in self.readers.get(uri, ()):
            is_own = uri in node.links[1] and not any(uri in s.links[1] for s in node.sources)
            if not (node.state.input_changed or is_own):
                node.state.input_changed = True
                self.changed[node] = None
