"""Limits how much one pass takes on. What is left waits for the next, which follows at once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypeVar

T = TypeVar("T")

SHARE = timedelta(seconds=0.2)  # of time, for each kind of work

EVENTS = 1_000  # given to the triggers that watch their datasets
TIMERS = 5_000
CRON_TICKS = 100  # of one trigger
DIRTY_DAGS = 10_000  # checked for runs to start, besides those whose ticks are due
QUEUED_TASKS = 2_500  # considered for a slot
RUNS_CHECKED_FOR_REPAIR = 10_000  # of the DAGs that set `repair_within`
ANSWER_BYTES = 16 * 2**20
RUNS, RUNS_OF_ONE_DAG, TASKS_OF_NEW_RUNS = 500, 250, 10_000  # started
TASKS, TASKS_OF_ANY_RUN = 5_000, 50  # released or cancelled


@dataclass(slots=True)
class Budget:
    """What is left of one pass's limits. With a test's frozen clock, only the counts apply."""

    now: Callable[[], datetime] | None = None
    tasks: int = field(default_factory=lambda: TASKS)

    def in_time(self, items: Iterable[T]) -> Iterator[T]:
        """Yield the first item, and then others until they have taken one share of time."""
        until = self.now and self.now() + SHARE
        for item in items:
            yield item
            if self.now and until and self.now() >= until:
                return

    def tasks_for_run(self) -> int:
        """Return how many tasks a run may move: always a few, so that no large run blocks it."""
        return max(self.tasks, TASKS_OF_ANY_RUN)


class BusyPeriod:
    """Tracks since when the leader has been making passes with no long rest between two."""

    _REST = timedelta(seconds=1)

    def __init__(self) -> None:
        self._span: tuple[datetime, datetime] | None = None

    @contextmanager
    def in_pass(self, now: Callable[[], datetime]) -> Iterator[None]:
        """Wrap one pass, which begins a new period if the leader has rested before it."""
        first = began = now()
        if self._span and self._span[0] < self._span[1] <= began < self._span[1] + self._REST:
            first = self._span[0]
        self._span = first, began
        try:
            yield
        finally:
            self._span = first, now()

    def since(self, now: datetime) -> datetime | None:
        """Return when the period began, allowing for the time that waking for a timer takes."""
        return self._span[0] - self._REST if self._span and self._span[0] < now else None
