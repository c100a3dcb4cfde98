"""The classes with which a DAG file asks to be scheduled from demand."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any

from msgspec.structs import replace

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.schedules.timetables import zone_name
from dag_parser.sdk.schedules.weekdays import WeekDay
from dag_parser.spec.demand import WEEKDAYS, DemandSpec, StandingDemand, WindowSpec
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import FIRST_DAY, LAST_DAY
from dag_parser.timetables import bounded, canonical_zone, parse_instant, zone_named
from dag_parser.timetables.demand_windows import check_windows

_SHORTEST_SECONDS = 0.1
_A_MONDAY = date(2024, 1, 1)


class Wave:
    """Standing demand that keeps a DAG as fresh as its sources allow: `DAG(demand=Wave())`."""

    spec = StandingDemand("wave")


class Tide:
    """Standing demand that keeps a DAG's data no older than `limit`: `DAG(demand=Tide("1h"))`."""

    def __init__(self, limit: Duration) -> None:
        self.spec = StandingDemand("tide", _seconds("A Tide's limit", limit))


class Window:
    """A repeating period in which the outside world has new data. A DAG runs once in each, at most.

    It opens at `start` and again after each `every`, and stays open for `duration`, by default
    until it next opens. `on` limits it to days such as "MON-FRI". `timezone` overrides the DAG's.

    Example: `DAG("load", windows=[Window("nightly", every="1d", start="02:00", duration="1h")])`
    """

    def __init__(
        self,
        name: str,
        *,
        every: Duration,
        start: str | time | datetime = "00:00",
        duration: Duration | None = None,
        on: str | Iterable[str] = (),
        timezone: str | tzinfo | None = None,
    ) -> None:
        period = _seconds("every", every)
        length = period if duration is None else _seconds("duration", duration)
        if length > period:
            raise DefinitionError(
                f"Window {name!r} lasts longer than its period, so it would overlap itself. "
                "Shorten its duration."
            )
        self._start, self._zone = start, timezone and canonical_zone(zone_name(timezone))
        name = checks.identifier("A window's name", name).strip()
        self._spec = WindowSpec(name, period, _start(start, UTC), length, _weekdays(on))

    def spec(self, dags_zone: str) -> WindowSpec:
        """Return the window as it is stored, in its own zone or else in `dags_zone`."""
        zone = str(self._zone or dags_zone)
        return replace(self._spec, timezone=zone, start=_start(self._start, zone_named(zone)))


def read_demand(
    demand: object, windows: object, min_pull_interval: object, zone: str
) -> DemandSpec | None:
    """Check a DAG's arguments about demand, and return their spec, or None for the defaults."""
    if (demand, windows, min_pull_interval) == (None, (), 1):
        return None
    if not isinstance(demand, Tide | Wave | None):
        raise checks.wrong("demand", demand, "Wave() or Tide(limit)")
    listed: list[Any] = list(windows) if isinstance(windows, Iterable) else [windows]
    if not all(isinstance(window, Window) for window in listed):
        raise checks.wrong("windows", windows, "a list of Window(...)")
    gap = _seconds("min_pull_interval", min_pull_interval)
    standing = demand.spec if demand else None
    spec = DemandSpec(standing, tuple(window.spec(zone) for window in listed), gap)
    check_windows(spec.windows)
    return None if spec == DemandSpec() else spec


def _seconds(name: str, value: object) -> float:
    if (seconds := checks.seconds(name, value)) < _SHORTEST_SECONDS:
        raise checks.wrong(name, value, f"above zero ({_SHORTEST_SECONDS} seconds at least)")
    return seconds


def _start(value: str | time | datetime, zone: tzinfo) -> datetime:
    if isinstance(value, str) and checks.TIME_OF_DAY.fullmatch(value):
        value = checks.time_text("start", value, "a time of day, such as '02:00'")
    if isinstance(value, time):
        return datetime.combine(_A_MONDAY, value, None)
    if bounded(at := parse_instant(value, zone)) != at:
        raise checks.wrong("start", value, f"in the years {FIRST_DAY.year} to {LAST_DAY.year - 1}")
    return at.astimezone(zone).replace(tzinfo=None)


def _weekdays(on: str | Iterable[str]) -> tuple[int, ...]:
    def number(word: str) -> int:
        for day, names in enumerate(zip(WEEKDAYS, WeekDay.__members__, strict=True)):
            if word.upper() in names:
                return day
        raise checks.wrong("on", word, "weekdays, such as 'MON,TUE' or 'MON-FRI'")

    days = set()
    for part in re.findall(r"[^,\s]+", on if isinstance(on, str) else ",".join(map(str, on))):
        first, _, last = part.partition("-")
        days |= {
            (number(first) + n) % 7 for n in range((number(last or first) - number(first)) % 7 + 1)
        }
    return tuple(sorted(days))
