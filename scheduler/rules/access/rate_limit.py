"""Limits how often a webhook or the API may be called."""

from dataclasses import dataclass


@dataclass(slots=True)
class RateLimiter:
    """A token bucket that allows a minute's worth of calls at once, and refills evenly."""

    used: float = 0
    at: float = 0

    def take(self, per_minute: int, now: float) -> float:
        """Count a call and return 0, or return the seconds until one will be allowed."""
        self.used, self.at = max(0, self.used - (now - self.at) * per_minute / 60), now
        if (excess := self.used + 1 - per_minute) > 0:
            return excess * 60 / per_minute
        self.used += 1
        return 0
