"""How fresh a DAG is to be kept, and when the outside world has something new for it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")


class StandingDemand(Struct, frozen=True, omit_defaults=True):
    """Demand that a DAG always has: a `Wave` or a `Tide`."""

    kind: Literal["wave", "tide"]
    limit: float = 0  # of a tide, in seconds


class WindowSpec(Struct, frozen=True, omit_defaults=True):
    """A repeating period in which the outside world has new data for a DAG."""

    name: str
    every: float
    start: datetime  # one opening, on the wall clock
    duration: float
    on: tuple[int, ...] = ()  # weekdays, from 0 for Monday; none: all
    timezone: str = "UTC"


class DemandSpec(Struct, frozen=True, omit_defaults=True):
    """A DAG's settings for scheduling from demand."""

    standing: StandingDemand | None = None
    windows: tuple[WindowSpec, ...] = ()
    min_pull_interval: float = 1  # between the pulled runs of a DAG without sources
