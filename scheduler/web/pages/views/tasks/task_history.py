"""How one task has fared in the runs around a given one, and whether it is getting slower."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, takewhile
from statistics import median
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, func, select, tuple_

from dag_parser.spec.sizes import format_size
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow, among
from scheduler.store.runs.dag_runs import RunRow
from scheduler.web.pages.filters import length

RUNS, LATER_RUNS = 50, 10  # in a chart, and how many of them may follow the given one
MAX_INSTANCES = 10_000  # that are read, over all the runs of a mapped task
RECENT = 5  # the successes that are compared with those before them
_FEWEST = 3  # on each side of that comparison
_FACTOR = 1.25  # a smaller change is noise


class Neighbour(NamedTuple):
    """Another run that has the task. `map_index` is None if it lacks the instance."""

    run_id: str
    logical_date: datetime
    map_index: int | None


class Point(NamedTuple):
    """The task's last try in one run. For a mapped task it stands for all the instances."""

    run_id: str
    logical_date: datetime
    state: str
    started_at: datetime
    ended_at: datetime | None
    peak_memory: int | None


class Trend(NamedTuple):
    """The median of the last few successes, and of those before them."""

    recent: float
    earlier: float
    recent_count: int
    direction: int  # 1 for a rise, -1 for a fall, and 0 if the two are about the same


class Chart(NamedTuple):
    """One measure of a task across runs, oldest first."""

    bars: list[tuple[Point, float | None]]
    top: float  # the largest value
    trend: Trend | None
    label: Callable[[float], str]  # formats a value

    def height(self, value: float) -> float:
        """Return a value as a percentage of the chart's height, never too small to see."""
        return round(max(100 * value / (self.top or 1), 1.5), 2)


class History(NamedTuple):
    """The runs before and after one, and the task's tries in the runs around it, oldest first."""

    previous: Neighbour | None
    next: Neighbour | None
    points: list[Point]

    def durations(self, now: datetime) -> Chart:
        """Return the chart of how many seconds the task took."""
        spans = ((each.ended_at or now) - each.started_at for each in self.points)
        seconds = [max(span.total_seconds(), 0) for span in spans]
        return self._chart(seconds, 1, lambda value: length(timedelta(seconds=value)))

    def memory(self) -> Chart:
        """Return the chart of the task's peak memory, in bytes."""
        peaks = [each.peak_memory for each in self.points]
        return self._chart(peaks, 2**23, lambda value: format_size(int(value)))

    def _chart(
        self, values: Sequence[float | None], noise: float, label: Callable[[float], str]
    ) -> Chart:
        bars = list(zip(self.points, values, strict=True))
        good = [v for point, v in bars if point.state == TaskState.SUCCESS and v is not None]
        return Chart(bars, max(filter(None, values), default=0), trend(good, noise), label)


def trend(values: Sequence[float], noise: float) -> Trend | None:
    """Compare the last values with the earlier ones. A difference under `noise` is no change."""
    count = min(RECENT, len(values) // 2)
    if count < _FEWEST:
        return None
    recent, earlier = median(values[-count:]), median(values[:-count])
    low, high = sorted((recent, earlier))
    has_changed = high - low >= noise and high >= low * _FACTOR
    return Trend(recent, earlier, count, (1 if recent > earlier else -1) if has_changed else 0)


def load(conn: Connection, run: RunRow, task_id: str, index: int) -> History:
    """Return the history of a task, or of its instances with this map index."""
    later = _runs(conn, run, task_id, LATER_RUNS, later=True)
    so_far = _runs(conn, run, task_id, RUNS - len(later), later=False)
    own, earlier = so_far[:1], so_far[1:]
    nearest = [*own, *earlier[:LATER_RUNS], *later, *earlier[LATER_RUNS:]]
    sizes = (max(row.last_index or 0, 0) + 1 if index == UNMAPPED else 1 for row in nearest)
    fitting = len(list(takewhile(lambda total: total <= MAX_INSTANCES, accumulate(sizes))))
    points = _points(conn, nearest[:fitting], task_id, index)
    return History(_neighbour(earlier, run, index), _neighbour(later, run, index), points)


def _runs(conn: Connection, run: RunRow, task_id: str, limit: int, *, later: bool) -> list[AnyRow]:
    """Return the runs after one, or that run and those before it, the nearest first."""
    last_index = select(s.tasks.c.map_index).filter_by(task_id=task_id, dormant=False)
    last_index = last_index.where(s.tasks.c.run == s.runs.c.id).order_by(s.tasks.c.map_index.desc())
    order = s.runs.c["logical_date", "id"]
    key, own = tuple_(*order), (run.logical_date, run.id)
    query = select(*s.runs.c["id", "run_id", "logical_date", "version_id"])
    query = query.add_columns(last_index.limit(1).scalar_subquery().label("last_index"))
    query = query.where(s.runs.c.dag_id == run.dag_id, key > own if later else key <= own)
    query = query.order_by(*(each if later else each.desc() for each in order))
    return list(conn.execute(query.limit(limit)))


def _neighbour(rows: Sequence[AnyRow], run: RunRow, index: int) -> Neighbour | None:
    """Return the first of these runs that has the task, which has no row while it is pending."""
    for row in rows:
        if row.last_index is not None or row.version_id == run.version_id:
            has_instance = row.last_index is not None and 0 <= index <= row.last_index
            return Neighbour(row.run_id, row.logical_date, index if has_instance else None)
    return None


def _points(conn: Connection, runs: Sequence[AnyRow], task_id: str, index: int) -> list[Point]:
    own, task = s.attempts.c, s.tasks.c
    same = and_(
        *(own[name] == task[name] for name in ("run", "task_id", "map_index", "try_number"))
    )
    query = select(
        own.run,
        func.min(own.started_at),
        func.max(own.ended_at),
        func.max(own.peak_memory),
        func.count().filter(own.state == TaskState.FAILED),
        func.count() - func.count(own.ended_at),
        func.min(own.state).filter(own.state.not_in((TaskState.SUCCESS, TaskState.SKIPPED))),
        func.max(own.state),  # "success" if any instance succeeded, and otherwise "skipped"
    )
    query = query.join(s.tasks, same).where(own.task_id == task_id, ~task.dormant)
    ids = [row.id for row in runs]  # for both tables, or Postgres may read one of them whole
    query = query.where(among(conn, own.run, ids), among(conn, task.run, ids))
    query = query if index == UNMAPPED else query.where(own.map_index == index)
    found: dict[int, list[Any]] = {
        id_: rest for id_, *rest in conn.execute(query.group_by(own.run))
    }
    points = []
    for row in sorted(runs, key=lambda row: (row.logical_date, row.id)):
        if row.id in found:
            started, ended, peak, failed, unfinished, other, good = found[row.id]
            state = TaskState.FAILED if failed else other or good
            times = started, None if unfinished else ended
            points.append(Point(row.run_id, row.logical_date, state, *times, peak))
    return points
