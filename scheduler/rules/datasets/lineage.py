"""Finds which DAGs feed which, through the datasets that they write and are scheduled on."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.errors import Argument
from dag_parser.spec.triggers import AnyTrigger
from scheduler.errors import UserError
from scheduler.rules.reachability import reachable


def scheduled_on(head: DagSettings) -> Iterable[str]:
    """Return the datasets in the DAG's `schedule`."""
    return head.datasets.condition.uris() if head.datasets else ()


def listeners(
    heads: Mapping[str, DagSettings], triggers: Iterable[tuple[str, AnyTrigger]]
) -> Iterator[tuple[str, str]]:
    """Yield each DAG id with each dataset whose events its schedule or a trigger acts on."""
    for dag_id, head in heads.items():
        awaited = head.clock.wait.condition.uris() if head.clock and head.clock.wait else ()
        yield from ((dag_id, uri) for uri in (*scheduled_on(head), *awaited))
    for dag_id, spec in triggers:
        yield from ((dag_id, uri) for uri in spec.consumed_datasets(heads[dag_id].inlets))


class Lineage:
    """An index of the DAGs that write each dataset, and of those that are scheduled on it."""

    def __init__(self, heads: Mapping[str, DagSettings]) -> None:
        self._heads = heads
        self._writers: dict[str, list[str]] = {}
        self._readers: dict[str, list[str]] = {}
        for head in heads.values():
            for uri in head.outlets:
                self._writers.setdefault(uri, []).append(head.dag_id)
            for uri in scheduled_on(head):
                self._readers.setdefault(uri, []).append(head.dag_id)

    def uris(self) -> set[str]:
        """Return every dataset that some DAG writes or is scheduled on."""
        return {*self._writers, *self._readers}

    def writers(self, uri: str) -> list[str]:
        """Return the sorted ids of the DAGs that have the dataset as an outlet."""
        return sorted(set(self._writers.get(uri, ())))

    def readers(self, uri: str) -> list[str]:
        """Return the sorted ids of the DAGs that are scheduled on the dataset."""
        return sorted(set(self._readers.get(uri, ())))

    def _producers(self, dag_id: str) -> list[str]:
        """Return the other DAGs that write the datasets which this DAG is scheduled on."""
        uris = scheduled_on(self._heads[dag_id])
        return sorted({writer for uri in uris for writer in self.writers(uri)} - {dag_id})

    def below(self, dag_id: str) -> list[str]:
        """Return the DAG's consumers, their consumers, and so on."""
        return reachable([dag_id], self._consumers)[1:]

    def _consumers(self, dag_id: str) -> list[str]:
        return sorted({name for uri in self._heads[dag_id].outlets for name in self.readers(uri)})

    def clocks_above(self, dag_id: str) -> list[str]:
        """Return the DAG if it has a clock or periods, or else the nearest upstream that do."""

        def has_ticks(name: str) -> bool:
            return bool(self._heads[name].clock or self._heads[name].period)

        above = reachable([dag_id], lambda name: () if has_ticks(name) else self._producers(name))
        return list(filter(has_ticks, above))

    def lanes(self, dag_id: str) -> dict[str, tuple[str, ...]]:
        """Map the DAG and all below it to their producers among them, producers first."""
        below = self.below(dag_id)
        covered = {dag_id, *below}
        needs = {name: tuple(p for p in self._producers(name) if p in covered) for name in below}
        needs[dag_id] = ()
        try:
            return {name: needs[name] for name in TopologicalSorter(needs).static_order()}
        except CycleError as error:
            raise UserError(
                f"The DAGs below {dag_id!r} feed each other ({' -> '.join(error.args[1])}), so "
                "there is no order to run them in. Backfill them one by one, without ",
                Argument("--downstream"),
                ".",
            ) from None
