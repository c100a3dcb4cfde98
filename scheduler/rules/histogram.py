"""A histogram of durations for the metrics, in a form that can be stored and added up."""

from bisect import bisect_left

from msgspec import Struct, field

BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600)


class Histogram(Struct):
    """How many durations fell into each bucket of `BOUNDS`, and their sum."""

    counts: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS) + 1))  # last: overflow
    seconds: float = 0

    def observe(self, seconds: float) -> None:
        """Count one duration in its bucket, and add it to the sum."""
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.seconds += seconds

    def plus(self, other: "Histogram") -> "Histogram":
        """Return a new histogram that counts the durations of both."""
        counts = [sum(pair) for pair in zip(self.counts, other.counts, strict=True)]
        return Histogram(counts, self.seconds + other.seconds)
