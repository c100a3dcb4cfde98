"""What every timetable can answer."""

from abc import ABC, abstractmethod
from datetime import datetime


class Timetable(ABC):
    """A set of instants, called its ticks. It takes aware datetimes, and returns them in UTC."""

    @abstractmethod
    def next_after(self, t: datetime) -> datetime | None:
        """Return the first tick strictly after `t`, if there is one that a datetime can hold."""

    @abstractmethod
    def previous_before(self, t: datetime) -> datetime | None:
        """Return the last tick strictly before `t`, if there is one that a datetime can hold."""

    @abstractmethod
    def count_between(self, after: datetime, through: datetime) -> int:
        """Return how many ticks lie in `(after, through]`, without visiting each."""
