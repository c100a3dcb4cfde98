"""The dataset events in a task's context: those that it is given, and those that it will emit."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from itertools import islice
from typing import Any, Generic, TypeVar

from dag_parser.runtime.context.dag_run import DagRun, as_pendulum
from dag_parser.sdk.context import running_context
from dag_parser.sdk.datasets import Asset, AssetAlias, Dataset, Metadata, extra_as_json
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec import task_requests
from dag_parser.spec.attempt import EmittedEvent
from dag_parser.spec.datasets import ALIAS_PREFIX
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.limits import MAX_EVENT_BYTES_PER_ATTEMPT, MAX_EVENTS_PER_ATTEMPT
from dag_parser.spec.sizes import format_size

T = TypeVar("T")

# In the extra of an event that goes out under a name or an alias: the dataset that it is about.
_ABOUT = "_dataset"


def _uri_among(key: object, known: Iterable[Dataset]) -> str | None:
    """Return the URI of the known dataset that is asked for as an object, by URI or by name."""
    wanted = key.addresses if isinstance(key, Dataset) else (str(key), f"{ALIAS_PREFIX}{key}")
    return next((d.uri for d in known if any(name in wanted for name in d.addresses)), None)


class _ByDataset(Mapping[Dataset | str, T], Generic[T]):
    def for_asset(self, *, name: str | None = None, uri: str | None = None) -> T:
        return self[Dataset(uri, name=name)]

    def for_asset_alias(self, *, name: str) -> T:
        return self[AssetAlias(name)]


class _Declared(_ByDataset[T]):
    """A mapping whose keys are the task's outlets, or its inlets."""

    def __init__(self, argument: str, declared: Iterable[Dataset]) -> None:
        self._argument = argument
        self._declared = {dataset.uri: dataset for dataset in declared}

    def _uri(self, key: object) -> str:
        asked = key.uri if isinstance(key, Dataset) else str(key)
        uri = asked if asked in self._declared else _uri_among(key, self._declared.values())
        if uri is None:
            hint, argument = did_you_mean(asked, self._declared), self._argument
            raise KeyError(
                f"{asked} is not an {argument} of this task.{hint} Add it to {argument}s=."
            )
        return uri

    def __iter__(self) -> Iterator[str]:
        return iter(self._declared)

    def __len__(self) -> int:
        return len(self._declared)

    def __repr__(self) -> str:
        return f"<{self._argument} events of {list(self)}>"


@dataclass(slots=True)
class OutletEvent:
    """The event that a task will emit for one outlet if it succeeds. Set `extra` to attach data."""

    outlet: Dataset
    extra: dict[str, Any]
    withheld: bool = False
    added: list[tuple[Dataset, Mapping[str, Any]]] = field(default_factory=list)

    def withhold(self) -> None:
        """Emit nothing for this outlet, as when its data did not change."""
        self.withheld = True

    def attach_statistics(
        self,
        table: object = None,
        *,
        row_count: int | None = None,
        columns: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        """Measure a pandas, Polars or Arrow table, or rows; or give the figures by hand."""
        from dag_parser.runtime.context.table_statistics import statistics

        self.extra.update(statistics(table, row_count, columns))

    def add(self, asset: Dataset | str, extra: Mapping[str, Any] | None = None) -> None:
        """Emit an event of a dataset through this alias, so that the alias's consumers get it."""
        if not isinstance(self.outlet, AssetAlias):
            raise DefinitionError(f"{self.outlet!r} is no alias. To attach data, set its .extra.")
        dataset = asset if isinstance(asset, Dataset) else Dataset(asset)
        self.added.append((dataset, dataset.extra if extra is None else extra))

    def add_partitions(self, keys: object) -> None:
        """Raise: unlike in Airflow, a task cannot choose the partitions that it writes."""
        raise DefinitionError(
            "add_partitions is not supported by this version of dagbeat. A task writes the "
            "partition of its run, so schedule the DAG with CronPartitionTimetable."
        )

    def emissions(self) -> Iterator[EmittedEvent]:
        """Yield an event for each URI, name and alias under which consumers may await it."""
        is_alias = isinstance(self.outlet, AssetAlias)
        for dataset, extra in self.added if is_alias else [(self.outlet, self.extra)]:
            uri, *others = *dataset.addresses, *([self.outlet.uri] if is_alias else [])
            yield EmittedEvent(uri) if extra == {} else EmittedEvent(uri, extra_as_json(uri, extra))
            about = {_ABOUT: {"name": dataset.name, "uri": uri}}
            yield from (
                EmittedEvent(other, extra_as_json(uri, {**extra, **about})) for other in others
            )


class OutletEvents(_Declared[OutletEvent]):
    """The context's `outlet_events`: an `OutletEvent` for each of the task's outlets."""

    def __init__(self, task: BaseOperator) -> None:
        super().__init__("outlet", task.outlets)
        self._events = {o.uri: OutletEvent(o, dict(o.extra)) for o in task.outlets}

    def __getitem__(self, key: Dataset | str) -> OutletEvent:
        return self._events[self._uri(key)]

    def take(self, metadata: Metadata) -> None:
        """Add a `Metadata` that the task has yielded to its events."""
        if metadata.alias is None or metadata.asset in self:
            self[metadata.asset].extra.update(metadata.extra)
        if metadata.alias is not None:
            self[metadata.alias].add(metadata.asset, metadata.extra)

    def emissions(self) -> tuple[EmittedEvent, ...]:
        """Return the events of all outlets that are not withheld. Raise if they pass the limits."""
        # An outlet that is also added to an alias is still one event.
        kept = (event for event in self._events.values() if not event.withheld)
        found = tuple(dict.fromkeys(emission for event in kept for emission in event.emissions()))
        size = sum(len(emission.uri) + len(emission.extra) for emission in found)
        if len(found) > MAX_EVENTS_PER_ATTEMPT or size > MAX_EVENT_BYTES_PER_ATTEMPT:
            raise DefinitionError(
                f"The task would emit {len(found):,} events of {format_size(size)} together, and "
                f"the limits for one attempt are {MAX_EVENTS_PER_ATTEMPT:,} and "
                f"{format_size(MAX_EVENT_BYTES_PER_ATTEMPT)}. Emit fewer, or with smaller extras."
            )
        return found


@dataclass(frozen=True)  # without slots, so that one in an older XCom gets the defaults
class DatasetEvent:
    """A stored update of a dataset, as a consuming task sees it."""

    asset: Dataset
    extra: dict[str, Any]
    timestamp: datetime
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    source_dag_id: str | None
    source_run_id: str | None
    source_task_id: str | None
    source_map_index: int | None = None  # None if it was stored before map indexes were
    id: int | None = None

    @property
    def uri(self) -> str:
        """The URI of the dataset that was updated."""
        return self.asset.uri

    @property
    def dataset(self) -> Dataset:
        """The same as `asset`, under Airflow 2's name."""
        return self.asset

    @property
    def source_dag_run(self) -> "SourceRun | None":
        """The run that emitted it, or None if it came from outside any run."""
        dates = self.logical_date, self.data_interval_start, self.data_interval_end
        if self.source_dag_id is None or self.source_run_id is None:
            return None
        return SourceRun(self.source_dag_id, self.source_run_id, self.logical_date, *dates)

    @property
    def source_task_instance(self) -> "SourceTask | None":
        """The task instance that emitted it, or None if none did or the event does not say."""
        run, task_id, map_index = self.source_dag_run, self.source_task_id, self.source_map_index
        if run is None or task_id is None or map_index is None:
            return None
        return SourceTask(run, run.dag_id, run.run_id, task_id, map_index)


@dataclass(frozen=True, slots=True)
class SourceRun:
    """The run that emitted an event. Whatever else a `dag_run` has is looked up when it is read."""

    dag_id: str
    run_id: str
    execution_date: datetime
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        for run in DagRun.find(self.dag_id, self.run_id):
            return getattr(run, name)
        raise AttributeError(f"Run {self.run_id!r} has been pruned, so its {name} is gone.")


@dataclass(frozen=True, slots=True)
class SourceTask:
    """The task instance that emitted an event. Its state and times are looked up when read."""

    dag_run: SourceRun
    dag_id: str
    run_id: str
    task_id: str
    map_index: int

    def xcom_pull(self, task_ids: str | Iterable[str] | None = None, **options: Any) -> Any:
        """Pull an XCom from the event's run. Without `task_ids`, pull this instance's own value."""
        where: dict[str, Any] = {"dag_id": self.dag_id, "run_id": self.run_id}
        if task_ids is None:
            task_ids, where["map_indexes"] = self.task_id, self.map_index
        return running_context("xcom_pull")["ti"].xcom_pull(task_ids, **where | options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        record = self.dag_run.get_task_instance(self.task_id, map_index=self.map_index)
        if record is None:
            raise AttributeError(f"Its run no longer has this instance, so its {name} is gone.")
        return getattr(record, name)


def _decoded(event: task_requests.EventInfo, zone: tzinfo) -> DatasetEvent:
    extra = json.loads(event.extra)
    match extra.get(_ABOUT):
        case {"name": str(name), "uri": str(uri)}:
            del extra[_ABOUT]
        case _:
            name = uri = event.uri
    return DatasetEvent(
        asset=Asset(name, uri),
        extra=extra,
        timestamp=as_pendulum(event.at, zone),
        logical_date=as_pendulum(event.logical_date, zone),
        data_interval_start=as_pendulum(event.data_interval_start, zone),
        data_interval_end=as_pendulum(event.data_interval_end, zone),
        source_dag_id=event.dag_id,
        source_run_id=event.run_id,
        source_task_id=event.task_id,
        source_map_index=-1 if event.task_id is None else event.map_index,
        id=event.id,
    )


class InletEvents(_Declared[list[DatasetEvent]]):
    """The context's `inlet_events`: the newest events of each inlet, oldest first."""

    def __init__(
        self, task: BaseOperator, supervisor: task_requests.Supervisor, zone: tzinfo
    ) -> None:
        super().__init__("inlet", task.inlets)
        self._supervisor = supervisor
        self._zone = zone

    def __getitem__(self, key: Dataset | str | int) -> list[DatasetEvent]:
        uri = list(self._declared)[key] if isinstance(key, int) else self._uri(key)
        request = task_requests.DatasetEvents(uri)
        newest = list(islice(task_requests.all_events(self._supervisor, request), request.limit))
        return [_decoded(event, self._zone) for event in reversed(newest)]


class TriggeringEvents(_ByDataset[list[DatasetEvent]]):
    """The events that started the run, by dataset and oldest first. Others give an empty list.

    The scheduler is asked on first use, so `**kwargs` costs no round trip.
    """

    def __init__(
        self, supervisor: task_requests.Supervisor, zone: tzinfo, *, keys_are_assets: bool
    ) -> None:
        self._supervisor = supervisor
        self._zone = zone
        self._keys_are_assets = keys_are_assets

    @cached_property
    def _routed(self) -> list[tuple[str, DatasetEvent]]:
        """Each event, with the address (a URI, name or alias) that it was delivered to."""
        events = task_requests.all_events(self._supervisor, task_requests.ConsumedEvents())
        return [(event.uri, _decoded(event, self._zone)) for event in events]

    @cached_property
    def _events(self) -> dict[str, list[DatasetEvent]]:
        by_address: dict[str, list[DatasetEvent]] = {}
        for address, event in self._routed:
            for name in {address, *event.asset.addresses}:
                by_address.setdefault(name, []).append(event)
        return by_address

    def __getitem__(self, key: Dataset | str) -> list[DatasetEvent]:
        names = key.addresses if isinstance(key, Dataset) else (key, f"{ALIAS_PREFIX}{key}")
        return next((self._events[name] for name in names if name in self._events), [])

    def __contains__(self, key: object) -> bool:
        return isinstance(key, Dataset | str) and bool(self[key])

    def __iter__(self) -> Iterator[Dataset | str]:
        assets = dict.fromkeys(event.asset for _, event in self._routed)
        return (asset if self._keys_are_assets else asset.uri for asset in assets)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))
