"""Airflow 3's mappers and windows for partitions of time, each read as a period to run for."""

from datetime import tzinfo
from enum import StrEnum
from typing import ClassVar, NamedTuple

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.keywords import unsupported
from dag_parser.sdk.schedules.timetables import zone_name
from dag_parser.spec.datasets import Period
from dag_parser.timetables import canonical_zone

DEFAULT_KEY_FORMAT = "%Y-%m-%dT%H:%M:%S"


class PeriodMapping(NamedTuple):
    """What a mapper means: the periods that it gives, and the partitions that it takes."""

    period: Period
    zone: str
    key_format: str
    input_period: Period | None
    input_format: str


class IdentityMapper:
    """Gives a run for each partition of the dataset, with the same key."""

    def __init__(self, *, max_downstream_keys: int | None = None) -> None:
        _check_key_limit(max_downstream_keys)


class _StartOfMapper:
    period: ClassVar[Period]
    default_output_format: ClassVar[str]

    def __init__(
        self,
        *,
        timezone: str | tzinfo = "UTC",
        input_format: str = DEFAULT_KEY_FORMAT,
        output_format: str | None = None,
        max_downstream_keys: int | None = None,
    ) -> None:
        self.input_format = checks.one_line("input_format", input_format)
        self.output_format = checks.one_line(
            "output_format", output_format or self.default_output_format
        )
        _check_key_limit(max_downstream_keys)
        zone = canonical_zone(zone_name(timezone))
        self.mapping = PeriodMapping(
            self.period, zone, self.output_format, self.period, self.input_format
        )


class StartOfHourMapper(_StartOfMapper):
    """Gives a run for each hour, with a key such as "2026-03-11T21"."""

    period, default_output_format = "hour", "%Y-%m-%dT%H"


class StartOfDayMapper(_StartOfMapper):
    """Gives a run for each day, with a key such as "2026-03-11"."""

    period, default_output_format = "day", "%Y-%m-%d"


class StartOfWeekMapper(_StartOfMapper):
    """Gives a run for each week, with a key such as "2026-03-09 (W11)"."""

    period, default_output_format = "week", "%Y-%m-%d (W%V)"


class StartOfMonthMapper(_StartOfMapper):
    """Gives a run for each month, with a key such as "2026-03"."""

    period, default_output_format = "month", "%Y-%m"


class Window:
    """A period, as the shorter partitions that it is made of."""

    class Direction(StrEnum):
        """Whether the window begins or ends at a partition's date."""

        BACKWARD = "backward"
        FORWARD = "forward"

    period: ClassVar[Period]
    members: ClassVar[type[_StartOfMapper] | None] = None
    most_members: ClassVar[int]

    def __init__(self, *, direction: str = Direction.FORWARD) -> None:
        self.direction = checks.choice("direction", str(direction), ("forward", "backward"))


class HourWindow(Window):
    """The minutes of an hour."""

    period, most_members = "hour", 60


class DayWindow(Window):
    """The hours of a day."""

    period, members, most_members = "day", StartOfHourMapper, 24


class WeekWindow(Window):
    """The days of a week."""

    period, members, most_members = "week", StartOfDayMapper, 7


class MonthWindow(Window):
    """The days of a month."""

    period, members, most_members = "month", StartOfDayMapper, 31


class WaitForAll:
    """Makes a rollup wait for all of its window, as it does by default."""


class RollupMapper:
    """Gives one run for each period of `upstream_mapper`, once all of the `window` is there."""

    def __init__(
        self,
        *,
        upstream_mapper: object,
        window: Window,
        wait_policy: WaitForAll | None = None,
        max_downstream_keys: int | None = None,
    ) -> None:
        whole = _whole_period(upstream_mapper, window)
        _check_key_limit(max_downstream_keys)
        if wait_policy is not None and type(wait_policy) is not WaitForAll:
            raise unsupported(f"The wait_policy {type(wait_policy).__name__}", "Use WaitForAll().")
        self.mapping = whole._replace(
            input_period=window.members.period if window.members else None
        )


class FanOutMapper:
    """Gives a run for each part of the `window` that a longer partition stands for."""

    def __init__(
        self,
        *,
        upstream_mapper: object,
        window: Window,
        downstream_mapper: object = None,
        max_downstream_keys: int | None = None,
    ) -> None:
        whole = _whole_period(upstream_mapper, window)
        if window.members is None:
            raise unsupported("FanOutMapper with HourWindow", "The shortest period is an hour.")
        parts = _temporal(downstream_mapper or window.members(timezone=whole.zone))
        if (parts.period, parts.zone) != (window.members.period, whole.zone):
            raise unsupported(
                f"This downstream_mapper with {type(window).__name__}",
                f"Use {window.members.__name__}(timezone={whole.zone!r}).",
            )
        _check_key_limit(max_downstream_keys, window.most_members)
        self.mapping = whole._replace(period=parts.period, key_format=parts.key_format)


def mapping_of(mapper: object) -> PeriodMapping | None:
    """Return the periods that a mapper gives and takes, or None if it keeps each key as it is."""
    refuse_subclass(mapper, __name__)
    if isinstance(mapper, IdentityMapper):
        return None
    return mapper.mapping if isinstance(mapper, RollupMapper | FanOutMapper) else _temporal(mapper)


def refuse_subclass(value: object, module: str) -> None:
    """Raise unless the value's class is from the module, since a user's own would never be run."""
    if type(value).__module__ != module:
        raise unsupported(
            f"Partitioning by {type(value).__name__}",
            "The scheduler runs no code of yours, so use one of Airflow's own classes for hours, "
            "days, weeks or months.",
        )


def _check_key_limit(limit: int | None, keys: int = 1) -> None:
    """Raise if `max_downstream_keys` is below `keys`, the most keys that the mapper gives."""
    if limit is not None and checks.positive_count("max_downstream_keys", limit) < keys:
        raise unsupported(f"A max_downstream_keys below {keys}", "Remove it.")


def _temporal(mapper: object) -> PeriodMapping:
    refuse_subclass(mapper, __name__)
    if not isinstance(mapper, _StartOfMapper):
        raise unsupported(f"{type(mapper).__name__} here", "Use one such as StartOfDayMapper().")
    return mapper.mapping


def _whole_period(mapper: object, window: Window) -> PeriodMapping:
    """Return the mapper's `PeriodMapping`, after checking that the window is one of its periods."""
    mapping = _temporal(mapper)
    refuse_subclass(window, __name__)
    if getattr(window, "period", None) != mapping.period:
        raise unsupported(
            f"{type(window).__name__} with {type(mapper).__name__}",
            f"Use {mapping.period.title()}Window().",
        )
    if window.direction != Window.Direction.FORWARD:
        raise unsupported(
            "Window.Direction.BACKWARD", "To read a trailing window, use the asset's lookback()."
        )
    return mapping
