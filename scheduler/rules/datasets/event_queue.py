"""Decides when the dataset events that wait for a consumer DAG amount to a run."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from dag_parser.spec.datasets import DatasetScheduleSpec
from scheduler.rules.schedules.schedule import RunDates
from scheduler.rules.spans import Spans, merged


class Event(NamedTuple):
    """What scheduling needs to know of a dataset event."""

    id: int
    uri: str
    dates: RunDates
    own_spans: Spans | None = None  # if what it has written is not its data interval

    @property
    def spans(self) -> Spans:
        """The time whose data was written, which is by default the event's data interval."""
        return self.dates.spans if self.own_spans is None else self.own_spans


class Delivery(IntEnum):
    """How often runs have been given a waiting event."""

    NEVER = 0
    ONCE = 1
    AGAIN = 2


@dataclass(slots=True)
class Batch:
    """Events that would go to the same run."""

    events: dict[int, Event] = field(default_factory=dict)
    updated: Counter[str] = field(default_factory=Counter)
    fresh: set[int] = field(default_factory=set)  # not yet delivered to any run
    carried: set[int] = field(default_factory=set)  # delivered to more than one

    def dates(self) -> RunDates:
        """Return the run's dates: the newest logical date, and a span of all the intervals."""
        logical, starts, ends = zip(*(event.dates for event in self.events.values()), strict=True)
        return RunDates(max(logical), min(starts), max(ends))

    def spans(self) -> Spans:
        """Return what the run reads and writes: its events' spans, and no time between them."""
        return merged(span for event in self.events.values() for span in event.spans)


class EventQueue:
    """The events that wait for one consumer, in batches according to its `group_by`."""

    def __init__(self, spec: DatasetScheduleSpec) -> None:
        self.spec = spec
        self.uris = frozenset(spec.condition.uris())
        self._batches: dict[Hashable, Batch] = {}
        self._ready: dict[Hashable, None] = {}  # batch keys, in the order they became ready

    @property
    def keeps_delivered(self) -> bool:
        """Whether a delivered event stays queued until a run that has it succeeds."""
        return self.spec.group_by is None

    def __iter__(self) -> Iterator[tuple[Event, Delivery]]:
        for batch in self._batches.values():
            for id_, event in batch.events.items():
                yield event, Delivery((id_ not in batch.fresh) + (id_ in batch.carried))

    def add(self, event: Event, *, delivered: Delivery = Delivery.NEVER) -> None:
        """Put an event in its batch, which may make that due. A rebuild passes `delivered`."""
        by = self.spec.group_by
        key = event.id if by == "event" else event.dates[1:] if by else None
        batch = self._batches.setdefault(key, Batch())
        is_news = not (batch.fresh and event.uri in batch.updated)
        batch.events[event.id] = event
        batch.updated[event.uri] += 1
        if not delivered:
            batch.fresh.add(event.id)
        elif delivered == Delivery.AGAIN:
            batch.carried.add(event.id)
        if is_news:  # only then, since the condition may name thousands of datasets
            self._review(key)

    def has_use_for(self, event: Event, delivered: Delivery) -> bool:
        """Return whether a stored event belongs in the queue, whose condition may be new."""
        return event.uri in self.uris and (self.keeps_delivered or not delivered)

    def due(self) -> Batch | None:
        """Return the batch that should go to a run next, if any meets the condition."""
        return self._batches[next(iter(self._ready))] if self._ready else None

    def deliver(self) -> None:
        """Record that the batch which is `due` has gone to a run."""
        key = next(iter(self._ready))
        del self._ready[key]
        if self.keeps_delivered:
            self._batches[key].fresh.clear()
        else:
            del self._batches[key]

    def carry(self, event_ids: Iterable[int]) -> list[int]:
        """Record that another run has these events. Return those for which it is the second."""
        carried = self._batches[None].carried
        new = [id_ for id_ in event_ids if id_ not in carried]
        carried.update(new)
        return new

    def settle(self, event_ids: Iterable[int]) -> tuple[list[int], list[int]]:
        """Remove the events of a run that has succeeded.

        Returns those that were still queued, and those among them that several runs have had.
        """
        batch = self._batches.get(None)
        if batch is None:
            return [], []
        settled = [id_ for id_ in event_ids if id_ in batch.events]
        batch.updated -= Counter(batch.events.pop(id_).uri for id_ in settled)
        batch.fresh.difference_update(settled)
        carried = [id_ for id_ in settled if id_ in batch.carried]
        batch.carried.difference_update(carried)
        self._review(None)
        return settled, carried

    def _review(self, key: Hashable) -> None:
        batch = self._batches[key]
        alone = self.spec.group_by == "event"
        if batch.fresh and (alone or self.spec.condition.met_by(batch.updated)):
            self._ready[key] = None
        else:
            self._ready.pop(key, None)
