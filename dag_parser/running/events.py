"""Dataset events, as a task sees them: those that started its run, and those it will emit."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any

from dag_parser.dynamic import BaseOperator, Dataset
from dag_parser.dynamic.dataset import extra_as_json
from dag_parser.running.dag_run import as_pendulum
from dag_parser.spec.attempt import Emission
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.questions import ConsumedEvents, EventInfo, Supervisor


def _uri(key: object) -> str:
    return key.uri if isinstance(key, Dataset) else str(key)


@dataclass(slots=True)
class OutletEvent:
    extra: dict[str, Any]
    withheld: bool = False

    def withhold(self) -> None:
        """Emit nothing for this outlet, as when its data did not change."""
        self.withheld = True


class OutletEvents(Mapping[Dataset | str, OutletEvent]):
    def __init__(self, task: BaseOperator) -> None:
        self._events = {outlet.uri: OutletEvent(dict(outlet.extra)) for outlet in task.outlets}

    def __getitem__(self, key: Dataset | str) -> OutletEvent:
        uri = _uri(key)
        if uri not in self._events:
            hint = did_you_mean(uri, self._events)
            raise KeyError(f"{uri} is not an outlet of this task.{hint} Add it to outlets=.")
        return self._events[uri]

    def __iter__(self) -> Iterator[str]:
        return iter(self._events)

    def __len__(self) -> int:
        return len(self._events)

    def emissions(self) -> tuple[Emission, ...]:
        return tuple(
            Emission(uri) if event.extra == {} else Emission(uri, extra_as_json(uri, event.extra))
            for uri, event in self._events.items()
            if not event.withheld
        )


@dataclass(frozen=True, slots=True)
class DatasetEvent:
    uri: str
    extra: dict[str, Any]
    timestamp: datetime
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    source_dag_id: str | None
    source_run_id: str | None
    source_task_id: str | None


class TriggeringEvents(Mapping[Dataset | str, list[DatasetEvent]]):
    """Events by URI, oldest first. A dataset that has none in this run gives an empty list.

    The supervisor is asked on first use, so `**kwargs` costs no round trip.
    """

    def __init__(self, supervisor: Supervisor, zone: tzinfo) -> None:
        self._supervisor = supervisor
        self._zone = zone

    @cached_property
    def _events(self) -> dict[str, list[DatasetEvent]]:
        by_uri: dict[str, list[DatasetEvent]] = {}
        for event in self._supervisor.ask(ConsumedEvents()):
            by_uri.setdefault(event.uri, []).append(self._decoded(event))
        return by_uri

    def _decoded(self, event: EventInfo) -> DatasetEvent:
        return DatasetEvent(
            uri=event.uri,
            extra=json.loads(event.extra),
            timestamp=as_pendulum(event.at, self._zone),
            logical_date=as_pendulum(event.logical_date, self._zone),
            data_interval_start=as_pendulum(event.data_interval_start, self._zone),
            data_interval_end=as_pendulum(event.data_interval_end, self._zone),
            source_dag_id=event.dag_id,
            source_run_id=event.run_id,
            source_task_id=event.task_id,
        )

    def __getitem__(self, key: Dataset | str) -> list[DatasetEvent]:
        return self._events.get(_uri(key), [])

    def __contains__(self, key: object) -> bool:
        return _uri(key) in self._events

    def __iter__(self) -> Iterator[str]:
        return iter(self._events)

    def __len__(self) -> int:
        return len(self._events)

    def __repr__(self) -> str:
        return repr(self._events)
