"""A rate limit: a minute's worth of calls at once, refilled evenly."""

from dataclasses import dataclass


@dataclass(slots=True)
class RateLimiter:
    used: float = 0
    at: float = 0

    def take(self, per_minute: int, now: float) -> float:
        """Returns 0 if one more is allowed, and otherwise the seconds until it will be."""
        self.used, self.at = max(0, self.used - (now - self.at) * per_minute / 60), now
        if (excess := self.used + 1 - per_minute) > 0:
            return excess * 60 / per_minute
        self.used += 1
        return 0
