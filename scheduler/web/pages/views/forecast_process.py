"""The process that simulates the next day for `upcoming`, and boils it down to what is drawn."""

import pickle
import sys
from collections import defaultdict
from datetime import datetime

from scheduler.actions.installation import Installation
from scheduler.actions.simulate import Record, simulate
from scheduler.clock import Clock
from scheduler.errors import UserError
from scheduler.store.db.database import Database
from scheduler.store.ingest import dags
from scheduler.web.pages.views.upcoming import AHEAD, MAX_RUNS, Lane, Outlook

_FINEST = 1 / 200  # of the day: runs closer together than this are drawn as one


class _Stopped(Clock):
    def __init__(self, instant: datetime) -> None:
        self._instant = instant

    def now(self) -> datetime:
        return self._instant


def _outlook(installation: Installation) -> Outlook:
    made = simulate(installation, installation.clock.now() + AHEAD, max_runs=MAX_RUNS)
    by_dag: defaultdict[str, list[Record]] = defaultdict(list)
    for run in made.runs:
        by_dag[run["dag_id"]].append(run)
    with installation.database.read() as conn:
        zones = {dag_id: dag.head.timezone for dag_id, dag in dags.load(conn).items()}
    lanes = [
        Lane(dag_id, zones[dag_id], len(runs), runs[0]["started_at"], _busy(runs, made.start))
        for dag_id, runs in by_dag.items()
    ]
    setbacks = [each | {"timezone": zones[each["dag_id"]]} for each in made.setbacks]
    totals = made.cut_off, len(made.runs), made.peak, made.peak_at
    return Outlook(made.start, made.end, *totals, lanes, setbacks, made.unforeseen)


def _busy(runs: list[Record], start: datetime) -> list[tuple[float, float]]:
    spans: list[tuple[float, float]] = []
    for run in runs:
        ends = run["started_at"], run["ended_at"]
        left, right = (min(max((at - start) / AHEAD, 0), 1) for at in ends)
        if spans and left - spans[-1][1] < _FINEST:
            spans[-1] = spans[-1][0], max(right, spans[-1][1])
        else:
            spans.append((left, right))
    return spans


def main() -> None:
    url, home, now = pickle.load(sys.stdin.buffer)
    database = Database(url, home)
    result: Outlook | str
    try:
        result = _outlook(Installation(database, _Stopped(now), home))
    except UserError as refusal:
        result = str(refusal)
    finally:
        database.close()
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    main()
