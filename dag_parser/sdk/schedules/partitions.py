"""Partitions, which label each run. They decide nothing about when it starts."""

from collections.abc import Iterable

from dag_parser.sdk.definition import checks, keywords
from dag_parser.sdk.definition.collector import warn
from dag_parser.spec.dag import PartitionSpec
from dag_parser.spec.errors import DefinitionError


class Partition:
    format: str | None = None
    keys: tuple[str, ...] = ()

    def _warn_of(self, unknown: Iterable[str], known: str) -> None:
        for name in unknown:
            warn(keywords.unknown_keyword(name, type(self).__name__, [known]))

    def spec(self) -> PartitionSpec:
        return PartitionSpec(self.format, self.keys)


class _TimePartition(Partition):
    """Labels a run with its logical date, in the DAG's zone."""

    def __init__(self, *, format: str | None = None, **unknown: object) -> None:
        self._warn_of(unknown, "format")
        if format is not None:
            self.format = checks.identifier("format", format)


class HourlyPartition(_TimePartition):
    format = "%Y-%m-%dT%H"


class DailyPartition(_TimePartition):
    format = "%Y-%m-%d"


class WeeklyPartition(_TimePartition):
    format = "%G-W%V"


class MonthlyPartition(_TimePartition):
    format = "%Y-%m"


class StaticPartition(Partition):
    """Labels a run with the one of `keys` that is its conf's `partition` or `partition_key`."""

    def __init__(self, keys: Iterable[str] = (), **unknown: object) -> None:
        self._warn_of(unknown, "keys")
        self.keys = checks.names("keys", keys)
        if not self.keys:
            raise DefinitionError("StaticPartition needs keys, as in keys=['eu', 'us'].")


def partition_list(name: str, value: object) -> tuple[Partition, ...]:
    listed = () if value is None else value if isinstance(value, list | tuple) else (value,)
    if not all(isinstance(item, Partition) for item in listed):
        raise checks.wrong(name, value, "a partition such as DailyPartition(), or a list of them")
    return tuple(listed)
