"""Datasets, and conditions made of them with `&` and `|`."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from datetime import timedelta
from types import GeneratorType
from typing import TYPE_CHECKING, Any, Literal, Self

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.keywords import refuse
from dag_parser.spec.datasets import ALIAS_PREFIX, DatasetConditionSpec
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_EXTRA_BYTES, MAX_JSON_DEPTH, MAX_URI_BYTES

if TYPE_CHECKING:
    from dag_parser.sdk.deferral.asset_watchers import AssetWatcher


class DatasetTerm:
    """A dataset, or a condition on several. `a & b` needs both, and `a | b` either."""

    depth = 0

    def __and__(self, other: DatasetTerm) -> DatasetCondition:
        return DatasetCondition("all", (self, other))

    def __or__(self, other: DatasetTerm) -> DatasetCondition:
        return DatasetCondition("any", (self, other))


class Dataset(DatasetTerm):
    """Data that tasks produce and DAGs wait for. A task's success emits an event for each outlet.

        sales = Dataset("s3://bucket/sales")
        BashOperator(task_id="load", bash_command="load.sh", outlets=[sales])
        DAG("report", schedule=[sales])

    Args:
        uri: The text that identifies it. dagbeat never reads the data.
        extra: What its events carry by default, as a dict that JSON can hold.
        name: A second name for it. Its events are listed under both.
        group: Only kept as an attribute.
    """

    watchers: Sequence[AssetWatcher] = ()
    lookback_seconds = 0.0

    def __init__(
        self,
        uri: str | os.PathLike[str] | None = None,
        extra: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
        group: str = "asset",
    ) -> None:
        self.uri = _address("A dataset's URI", name if uri is None else uri)
        self.name = self.uri if name is None else _address("A dataset's name", name)
        self.group = group
        self.extra = checks.named_values("extra", extra)
        extra_as_json(self.uri, self.extra)

    @staticmethod
    def ref(*, name: str | None = None, uri: str | None = None) -> Dataset:
        """Refer by name or URI to a dataset that another file defines."""
        return Dataset(uri, name=name)

    def lookback(self, length: timedelta | float | str) -> Self:
        """Return the dataset as a run reads it from this long before its interval's start.

        Use it in `schedule`, `wait_for` or `inlets`. A daily DAG with `sales.lookback("6d")` reads
        seven days, and is stale once any of them has been written again.
        """
        longer = copy(self)
        longer.lookback_seconds = checks.duration("lookback", length).total_seconds()
        return longer

    @property
    def addresses(self) -> tuple[str, ...]:
        """The URI and name that its events go out under. `ref(name=...)` relies on the name."""
        return (self.uri,) if self.name == self.uri else (self.uri, self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and other.uri == self.uri

    def __hash__(self) -> int:
        return hash(self.uri)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.uri!r})"


class Asset(Dataset):
    """A `Dataset` with Airflow 3's arguments: `Asset("sales", uri="s3://bucket/sales")`.

    `uri` defaults to `name`. `watchers` is a list of `AssetWatcher`s, which emit its events.
    """

    def __init__(
        self,
        name: str | None = None,
        uri: str | os.PathLike[str] | None = None,
        *,
        group: str = "asset",
        extra: Mapping[str, Any] | None = None,
        watchers: Iterable[object] | None = None,
        access_control: object = None,
    ) -> None:
        refuse("access_control", access_control)
        super().__init__(uri, extra, name=name, group=group)
        if watchers:
            from dag_parser.sdk.deferral.asset_watchers import watcher_list

            self.watchers = watcher_list(watchers)


class AssetAlias(Dataset):
    """An outlet whose datasets the task chooses as it runs: `outlet_events[alias].add(dataset)`.

    DAGs that are scheduled on the alias get the event, as do those scheduled on that dataset.
    """

    def __init__(self, name: str, *, group: str = "asset") -> None:
        name = _address("An alias's name", name)
        super().__init__(ALIAS_PREFIX + name, name=name, group=group)

    @property
    def addresses(self) -> tuple[str, ...]:
        """Only the alias's prefixed URI, so that it is never taken for a dataset of that name."""
        return (self.uri,)


class Metadata:
    """What a task yields to add data to an outlet's event: `yield Metadata(sales, {"rows": 42})`.

    With `alias`, the event is emitted through that `AssetAlias`.
    """

    def __init__(
        self,
        asset: Dataset | str | None = None,
        extra: Mapping[str, Any] | None = None,
        alias: AssetAlias | str | None = None,
        *,
        target: Dataset | str | None = None,  # Airflow 2's name for `asset`
    ) -> None:
        given = asset or target
        self.asset = given if isinstance(given, Dataset) else Dataset(given)
        self.extra = checks.named_values("extra", extra)
        self.alias = AssetAlias(alias) if isinstance(alias, str) else alias


def run_generator(value: object, context: Mapping[str, Any]) -> Any:
    """Return a task's result. A generator is run first, and its `Metadata` recorded."""
    if not isinstance(value, GeneratorType):
        return value
    others: list[object] = []
    while True:
        try:
            item = next(value)
        except StopIteration as end:
            return others or None if end.value is None else end.value
        if isinstance(item, Metadata):
            context["outlet_events"].take(item)
        else:
            others.append(item)


def _address(what: str, value: object) -> str:
    # An object store's path prints as its URL. It is a `PathLike` only if it is local.
    is_path = isinstance(value, os.PathLike) or hasattr(value, "protocol")
    address = checks.one_line(what, str(value) if is_path else value).strip()
    if (size := len(address.encode())) > MAX_URI_BYTES:
        raise DefinitionError(
            f"{what} has {size:,} bytes, and the limit is {MAX_URI_BYTES:,}. Shorten it."
        )
    return address


class DatasetCondition(DatasetTerm):
    """A condition that needs events from all, or from any, of its datasets and inner conditions."""

    def __init__(self, needs: Literal["all", "any"], terms: Iterable[object]) -> None:
        self.needs = needs
        self.terms: list[Dataset | DatasetCondition] = []
        self.depth = 1
        for term in terms:
            if isinstance(term, DatasetCondition) and term.needs == needs:
                self.terms += term.terms
                self.depth = max(self.depth, term.depth)
            elif isinstance(term, Dataset | DatasetCondition):
                self.terms.append(term)
                self.depth = max(self.depth, term.depth + 1)
            else:
                raise checks.wrong("Each part of a dataset condition", term, "a Dataset(...)")
        if not self.terms:
            raise DefinitionError("This dataset condition is empty. Give it a Dataset(...).")
        if self.depth > MAX_JSON_DEPTH:
            raise DefinitionError(
                f"This dataset condition is nested more than {MAX_JSON_DEPTH} deep. Flatten it."
            )

    def spec(self) -> DatasetConditionSpec:
        """Return the condition as the scheduler stores it, with its terms sorted and unique."""
        terms = {term.uri if isinstance(term, Dataset) else term.spec() for term in self.terms}
        # Sorted, because the user may have built it from a set.
        return DatasetConditionSpec(self.needs, tuple(sorted(terms, key=_uris_first)))


class AssetAll(DatasetCondition):
    """A schedule that waits for all of its terms. `AssetAll(a, b)` is `a & b`."""

    def __init__(self, *terms: DatasetTerm) -> None:
        super().__init__("all", terms)


class AssetAny(DatasetCondition):
    """A schedule that waits for any of its terms. `AssetAny(a, b)` is `a | b`."""

    def __init__(self, *terms: DatasetTerm) -> None:
        super().__init__("any", terms)


def condition_spec(needs: Literal["all", "any"], terms: Collection[object]) -> DatasetConditionSpec:
    """Return the spec for all or any of the terms. A lone condition keeps its own `needs`."""
    if len(terms) == 1 and isinstance(first := next(iter(terms)), DatasetCondition):
        return first.spec()
    return DatasetCondition(needs, terms).spec()


def _uris_first(term: str | DatasetConditionSpec) -> tuple[bool, str]:
    return isinstance(term, DatasetConditionSpec), str(term)


def extra_as_json(uri: str, extra: object) -> str:
    """Return an event's extra as JSON, or raise if it is too large or is no dict."""
    what = f"The extra of dataset {uri!r}"
    return to_json(checks.named_values(what, extra), what, MAX_EXTRA_BYTES)


def dataset_list(name: str, value: object) -> list[Dataset]:
    """Check an argument that takes one dataset or several, each as a `Dataset` or a URI."""
    items = checks.one_or_many(name, value, Dataset | str, "a list of Dataset(...)")
    listed = [item if isinstance(item, Dataset) else Dataset(item) for item in items]
    if name != "inlets" and any(dataset.lookback_seconds for dataset in listed):
        raise DefinitionError(
            f"lookback says how much a run reads, so it has no effect in {name}. "
            "Use it in schedule, wait_for or inlets."
        )
    return listed


def lookbacks_of(read: Iterable[Dataset]) -> tuple[tuple[str, float], ...]:
    """Return the URI and the longest lookback of each dataset that has one."""
    pairs = ((each.uri, each.lookback_seconds) for each in read if each.lookback_seconds)
    return tuple(dict(sorted(pairs)).items())


def datasets_in(terms: Iterable[object]) -> Iterator[Dataset]:
    """Yield the datasets among the terms, and those inside conditions and lists."""
    for term in terms:
        if isinstance(term, DatasetCondition):
            yield from datasets_in(term.terms)
        elif isinstance(term, list | tuple | set | frozenset):
            yield from datasets_in(term)
        elif isinstance(term, Dataset):
            yield term


def uris_of(some: Iterable[Dataset]) -> tuple[str, ...]:
    """Return the sorted URIs and names of the datasets."""
    return tuple(sorted({address for dataset in some for address in dataset.addresses}))
