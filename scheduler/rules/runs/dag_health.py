"""What the metrics say of each DAG, and which DAGs they keep when there are too many."""

from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import Struct

MAX_DAGS = 2_000
OVERDUE, UNFINISHED = timedelta(minutes=15), timedelta(hours=1)  # after which a DAG is in trouble


class RunEnd(Struct, frozen=True):
    """How and when a run has ended, and the seconds that it took, if it ever started."""

    at: datetime
    has_failed: bool
    seconds: float | None

    @classmethod
    def of(cls, started_at: datetime | None, ended_at: datetime, has_failed: bool) -> "RunEnd":
        """Return the end of a run that has these times."""
        seconds = max(0.0, (ended_at - started_at).total_seconds()) if started_at else None
        return cls(ended_at, has_failed, seconds)


class TickStart(Struct, frozen=True):
    """When the run of a tick has started."""

    tick: datetime
    at: datetime

    @property
    def lateness(self) -> float:
        """The seconds from the tick to the start."""
        return max(0.0, (self.at - self.tick).total_seconds())


class LastRuns(Struct, frozen=True, omit_defaults=True):
    """Among some of a DAG's runs, the last to succeed, to end uncancelled, and to have a tick."""

    succeeded_at: datetime | None = None
    end: RunEnd | None = None
    start: TickStart | None = None

    def plus(self, other: "LastRuns") -> "LastRuns":
        """Return the last among both sets of runs. In a tie, `other` wins."""
        return LastRuns(
            max(filter(None, (other.succeeded_at, self.succeeded_at)), default=None),
            max(filter(None, (other.end, self.end)), key=lambda end: end.at, default=None),
            max(filter(None, (other.start, self.start)), key=lambda s: s.tick, default=None),
        )


class DagHealth(NamedTuple):
    """One DAG's metrics."""

    dag_id: str
    is_paused: bool
    is_broken: bool  # its file fails to load, or a part of it is set aside
    last: LastRuns
    due_at: datetime | None  # of its first undecided tick
    unfinished_since: datetime | None

    def is_in_trouble(self, now: datetime) -> bool:
        """Return whether an alert may need it."""
        has_failed = self.last.end and self.last.end.has_failed
        is_overdue = self.due_at and now - self.due_at >= OVERDUE
        is_slow = self.unfinished_since and now - self.unfinished_since >= UNFINISHED
        # A paused DAG is expected to fall behind.
        return bool(
            self.is_broken or has_failed or ((is_overdue or is_slow) and not self.is_paused)
        )


class Chosen(NamedTuple):
    """The DAGs that a scrape names, and how many it leaves out."""

    kept: list[DagHealth]
    left_out: int
    left_out_in_trouble: int


def choose(dags: list[DagHealth], now: datetime) -> Chosen:
    """Keep up to `MAX_DAGS`, in trouble first, and by id so that the same ones stay."""
    ranked = sorted(dags, key=lambda dag: (not dag.is_in_trouble(now), dag.is_paused, dag.dag_id))
    rest = ranked[MAX_DAGS:]
    return Chosen(ranked[:MAX_DAGS], len(rest), sum(dag.is_in_trouble(now) for dag in rest))
