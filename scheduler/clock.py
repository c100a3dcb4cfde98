"""The clock that gives the present time to all of the scheduler's code and SQL."""

from datetime import UTC, datetime, timedelta


class Clock:
    """Real time, or real time shifted so that it starts at a chosen instant."""

    def __init__(self, start: datetime | None = None) -> None:
        self.shift = start - datetime.now(UTC) if start else timedelta()

    @staticmethod
    def shifted(shift: timedelta) -> "Clock":
        """Return a clock that agrees with one of that `shift` in another process."""
        clock = Clock()
        clock.shift = shift
        return clock

    def now(self) -> datetime:
        """Return the present time in UTC, with this clock's shift applied."""
        return datetime.now(UTC) + self.shift
