"""Partitions, which give each run a label, `partition_key`. They start no run."""

from collections.abc import Iterable

from dag_parser.sdk.definition import checks, keywords
from dag_parser.sdk.definition.collector import warn
from dag_parser.spec.dag import PartitionSpec
from dag_parser.spec.errors import DefinitionError


class Partition:
    """The base class of what `DAG(partitions=...)` takes."""

    format: str | None = None
    keys: tuple[str, ...] = ()

    def _warn_of(self, unknown: Iterable[str], known: str) -> None:
        for name in unknown:
            warn(keywords.unknown_keyword(name, type(self).__name__, [known]))

    def spec(self) -> PartitionSpec:
        """Return what the scheduler needs to label a run: the date pattern, or the allowed keys."""
        return PartitionSpec(self.format, self.keys)


class _TimePartition(Partition):
    """Labels a run with its logical date in the DAG's zone. `format` is a `strftime` pattern."""

    def __init__(self, *, format: str | None = None, **unknown: object) -> None:
        self._warn_of(unknown, "format")
        if format is not None:
            self.format = checks.identifier("format", format)


class HourlyPartition(_TimePartition):
    """Labels a run with its logical hour, such as "2026-03-01T21", or by the pattern `format`."""

    format = "%Y-%m-%dT%H"


class DailyPartition(_TimePartition):
    """Labels a run with its logical day, such as "2026-03-01", or by the pattern `format`."""

    format = "%Y-%m-%d"


class WeeklyPartition(_TimePartition):
    """Labels a run with its logical ISO week, such as "2026-W09", or by the pattern `format`."""

    format = "%G-W%V"


class MonthlyPartition(_TimePartition):
    """Labels a run with its logical month, such as "2026-03", or by the pattern `format`."""

    format = "%Y-%m"


class StaticPartition(Partition):
    """Labels a run with one of `keys`, which its conf gives as `partition` or `partition_key`."""

    def __init__(self, keys: Iterable[str] = (), **unknown: object) -> None:
        self._warn_of(unknown, "keys")
        self.keys = checks.names("keys", keys)
        if not self.keys:
            raise DefinitionError("StaticPartition needs keys, as in keys=['eu', 'us'].")


def partition_list(name: str, value: object) -> tuple[Partition, ...]:
    """Check the `partitions` argument, and return it as a tuple."""
    listed = () if value is None else value if isinstance(value, list | tuple) else (value,)
    if not all(isinstance(item, Partition) for item in listed):
        raise checks.wrong(name, value, "a partition such as DailyPartition(), or a list of them")
    return tuple(listed)
