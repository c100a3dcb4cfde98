"""How much one pass takes on. What is left waits for the next, which follows at once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

T = TypeVar("T")

SHARE = timedelta(seconds=0.2)  # of time, for each kind of work

EVENTS = 1_000  # put to the triggers that watch them
TIMERS = 5_000
CRON_TICKS = 100  # of one trigger
QUEUED_TASKS = 2_500  # considered for a slot
ANSWER_BYTES = 16 * 2**20
RUNS, RUNS_OF_ONE_DAG, TASKS_OF_NEW_RUNS = 500, 250, 10_000  # started
TASKS, TASKS_OF_ANY_RUN = 5_000, 50  # released or cancelled


@dataclass(slots=True)
class Budget:
    """Time is read from the injected clock, so with a test's clock only the counts apply."""

    now: Callable[[], datetime] | None = None
    tasks: int = TASKS
    has_heard_backlog: bool = False

    def in_time(self, items: Iterable[T]) -> Iterator[T]:
        """The first item, and then others until they have taken a share of time."""
        until = self.now and self.now() + SHARE
        for item in items:
            yield item
            if self.now and until and self.now() >= until:
                return

    def tasks_for_run(self) -> int:
        """A run always gets a few, so that a large one holds up no small one."""
        return max(self.tasks, TASKS_OF_ANY_RUN)
