"""The clock that gives the present time to all of the scheduler's code and SQL."""

from datetime import UTC, datetime, timedelta


class Clock:
    """Real time, or real time shifted so that it starts at a chosen instant."""

    def __init__(self, start: datetime | None = None) -> None:
        self._shift = start - datetime.now(UTC) if start else timedelta()

    def now(self) -> datetime:
        """Return the present time in UTC, with this clock's shift applied."""
        return datetime.now(UTC) + self._shift
