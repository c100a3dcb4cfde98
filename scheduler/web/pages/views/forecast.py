"""Simulates the next day in a process of its own, and reduces the result to what is drawn."""

import pickle
import sys
from collections import defaultdict
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.simulation.simulator import VirtualClock
from scheduler.store.db.database import Database
from scheduler.store.ingest import dags

# Not by -m, under which the classes below would be pickled as those of `__main__`.
COMMAND = sys.executable, "-P", "-c", f"from {__name__} import main; main()"
AHEAD = timedelta(days=1)
MAX_RUNS = 50_000
_FINEST = 1 / 200  # of the day: runs closer together than this are drawn as one


class Lane(NamedTuple):
    """The simulated runs of one DAG."""

    dag_id: str
    timezone: str
    runs: int
    first_at: datetime
    busy: list[tuple[float, float]]  # as fractions of the day


class DayForecast(NamedTuple):
    """What the page of upcoming runs draws."""

    start: datetime
    end: datetime
    cut_off: bool
    runs: int
    peak: int
    peak_at: datetime | None
    lanes: list[Lane]  # soonest first
    setbacks: list[Any]
    unforeseen: list[Any]

    @property
    def horizon(self) -> datetime:
        """Where the chart ends: a day after `start`, even if the simulation was cut off."""
        return self.start + AHEAD


def _forecast(installation: Installation) -> DayForecast:
    from scheduler.actions.simulate import simulate

    made = simulate(installation, installation.clock.now() + AHEAD, max_runs=MAX_RUNS)
    times = defaultdict(list)
    for run in made["runs"]:
        times[run["dag_id"]].append((run["started_at"], run["ended_at"]))
    with installation.database.read() as conn:
        zones = {dag_id: dag.head.timezone for dag_id, dag in dags.load(conn).items()}
    lanes = [
        Lane(id_, zones[id_], len(t), t[0][0], _busy(t, made["start"])) for id_, t in times.items()
    ]
    setbacks = [{**each, "timezone": zones[each["dag_id"]]} for each in made["setbacks"]]
    totals = made["cut_off"], len(made["runs"]), made["peak"], made["peak_at"]
    return DayForecast(made["start"], made["end"], *totals, lanes, setbacks, made["unforeseen"])


def _busy(times: list[tuple[Any, Any]], start: datetime) -> list[tuple[float, float]]:
    spans: list[tuple[float, float]] = []
    for ends in times:
        left, right = (min(max((at - start) / AHEAD, 0), 1) for at in ends)
        if spans and left - spans[-1][1] < _FINEST:
            spans[-1] = spans[-1][0], max(right, spans[-1][1])
        else:
            spans.append((left, right))
    return spans


def main() -> None:
    """Read a pickle of (database URL, home, now), and write one of the forecast or of an error."""
    url, home, now = pickle.load(sys.stdin.buffer)
    result: DayForecast | str
    with closing(Database(url, home)) as database:
        try:
            result = _forecast(Installation(database, VirtualClock(now), home))
        except UserError as error:
            result = str(error)
    pickle.dump(result, sys.stdout.buffer)
