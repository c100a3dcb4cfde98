"""Works out when a DAG's demand windows are open."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time, timedelta
from itertools import combinations, islice
from typing import NamedTuple

from msgspec.structs import replace

from dag_parser.spec.demand import WindowSpec
from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables.zones import zone_named

_DAY, _HOUR = timedelta(days=1), timedelta(hours=1)
_SEARCHED = 800  # openings, in a search for an overlap or for an allowed weekday
MAX_WINDOWS = 24


class Opening(NamedTuple):
    """One period in which a window is open."""

    opens: datetime
    closes: datetime  # the first instant at which it is shut
    shortfall: timedelta  # how much sooner the next opening comes, when clocks go forward


def opening(window: WindowSpec, at: datetime) -> Opening | None:
    """Return the window's opening that holds this instant, or else the next."""
    zone, every = zone_named(window.timezone), timedelta(seconds=window.every)
    duration = timedelta(seconds=window.duration)
    # Such periods keep their place in the day when the clocks change.
    by_wall_clock = every > _HOUR and not (every % _DAY and _DAY % every)
    origin = window.start.replace(tzinfo=zone)
    origin = origin if by_wall_clock else origin.astimezone(UTC)

    def before(instant: datetime) -> int:
        return (instant.astimezone(origin.tzinfo) - origin) // every - 1

    number = before(at)
    for _ in range(_SEARCHED):
        start = origin + number * every
        opens, closes, again = (t.astimezone(UTC) for t in (start, start + duration, start + every))
        if closes <= opens:  # the clocks jump over it, but the data still comes
            closes = min(opens + duration, again)
        found = Opening(opens, closes, max(every - (again - opens), timedelta()))
        day = found.opens.astimezone(zone).date()
        number += 1
        if window.on and day.weekday() not in window.on:
            number = max(number, before(datetime.combine(day + _DAY, time(), zone)))
        elif found.closes > max(at, found.opens):
            return found
    return None


def first_opening(windows: Sequence[WindowSpec], at: datetime) -> Opening | None:
    """Return the earliest `opening` of any of the windows."""
    return min(filter(None, (opening(window, at) for window in windows)), default=None)


def check_windows(windows: Sequence[WindowSpec]) -> None:
    """Raise `DefinitionError` if the windows are too many, never open, share a name or overlap."""
    if len(windows) > MAX_WINDOWS:
        raise DefinitionError(f"A DAG may have {MAX_WINDOWS} windows. Remove some.")
    for window in windows:
        if opening(window, window.start.replace(tzinfo=UTC)) is None:
            raise DefinitionError(f"Window {window.name!r} never opens on the weekdays given.")
    for pair in combinations(windows, 2):
        dense, sparse = sorted(pair, key=lambda window: window.every)
        if dense.name == sparse.name:
            raise DefinitionError(f"There is already a window {dense.name!r}. Choose another name.")
        if _overlap(sparse, dense):
            raise DefinitionError(
                f"The windows {pair[0].name!r} and {pair[1].name!r} overlap, so a run in both "
                "would have two freshnesses. Move or shorten one."
            )


def _overlap(sparse: WindowSpec, dense: WindowSpec) -> bool:
    if sparse.timezone == dense.timezone:  # what meets only as the clocks change does no harm
        sparse, dense = replace(sparse, timezone="UTC"), replace(dense, timezone="UTC")
    # From each day of a week, since weekdays may keep the first openings apart.
    first = max(sparse.start, dense.start).replace(tzinfo=UTC)
    short = sparse.every * _SEARCHED < 7 * _DAY.total_seconds()
    for start in (first + day * _DAY for day in range(7 if short else 1)):
        for own in islice(_openings(sparse, start), _SEARCHED):
            if (other := opening(dense, own.opens)) and other.opens < own.closes:
                return True
    return False


def _openings(window: WindowSpec, at: datetime) -> Iterator[Opening]:
    while at.year < 9000 and (found := opening(window, at)):
        yield found
        at = found.closes
