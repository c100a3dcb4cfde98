"""What every timetable can answer."""

from abc import ABC, abstractmethod
from datetime import datetime


class Timetable(ABC):
    """A set of instants, its ticks. Datetimes go in aware, and come out in UTC."""

    @abstractmethod
    def next_after(self, t: datetime) -> datetime | None:
        """The first tick strictly after `t`, if there is one that a datetime can hold."""

    @abstractmethod
    def previous_before(self, t: datetime) -> datetime | None:
        """The last tick strictly before `t`, if there is one that a datetime can hold."""

    @abstractmethod
    def count_between(self, after: datetime, through: datetime) -> int:
        """How many ticks lie in `(after, through]`, found without visiting each."""
