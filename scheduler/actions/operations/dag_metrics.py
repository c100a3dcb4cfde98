"""Reads the metrics that name a DAG."""

from datetime import datetime
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import Connection

from scheduler.actions.installation import Installation
from scheduler.rules.runs.dag_health import Chosen, DagHealth, LastRuns, choose
from scheduler.rules.schedules.continuous import is_continuous
from scheduler.rules.schedules.schedule import Schedule
from scheduler.store import metrics
from scheduler.store.db.database import Database
from scheduler.store.ingest import dags
from scheduler.store.metrics import LiveDag
from scheduler.store.runs import last_runs


class _Due(NamedTuple):
    version_id: int
    settled: datetime | None
    schedule: Schedule | None
    at: datetime | None


# Building 10,000 schedules would be most of a scrape, and few change between two.
_known: WeakKeyDictionary[Database, dict[str, _Due]] = WeakKeyDictionary()


def measure(installation: Installation) -> Chosen:
    """Return the metrics of the DAGs that a scrape names."""
    database, none = installation.database, LastRuns()
    with database.consistent_read() as conn:  # or a run that is being pruned could be missed
        live = metrics.live_dag_states(conn)
        due = _known[database] = _due_times(conn, live, _known.get(database, {}))
        ends, pruned = last_runs.ends(conn), last_runs.pruned(conn)
        unfinished = last_runs.unfinished_since(conn)
        every = []
        for dag in live:
            name, last = dag.dag_id, LastRuns(end=ends.get(dag.dag_id))
            last = pruned[name].plus(last) if name in pruned else last
            times = due[name].at, unfinished.get(name)
            every.append(DagHealth(name, dag.is_paused, dag.is_broken, last, *times))
        chosen = choose(every, installation.clock.now())
        more = last_runs.successes_and_starts(conn, [dag.dag_id for dag in chosen.kept])
    kept = [dag._replace(last=dag.last.plus(more.get(dag.dag_id, none))) for dag in chosen.kept]
    return chosen._replace(kept=kept)


def _due_times(conn: Connection, live: list[LiveDag], known: dict[str, _Due]) -> dict[str, _Due]:
    """Work out when each DAG's next tick is due, unless its version and cursor are as they were."""
    edited = [d.dag_id for d in live if d.dag_id not in known or known[d.dag_id][0] != d.version_id]
    loaded = dags.load(conn, edited) if edited else {}
    found = {}
    for dag in live:
        old, stored = known.get(dag.dag_id), loaded.get(dag.dag_id)
        if old and not stored and old.settled == dag.settled:
            found[dag.dag_id] = old
            continue
        schedule = stored.schedule if stored else old and old.schedule
        # Until the leader has seen an edit, only `stored` has the cursor that follows from it.
        at = _due_at(schedule, stored.cursor.settled if stored else dag.settled)
        found[dag.dag_id] = _Due(dag.version_id, dag.settled, schedule, at)
    return found


def _due_at(schedule: Schedule | None, settled: datetime | None) -> datetime | None:
    if schedule is None or is_continuous(schedule):
        return None
    if tick := schedule.next_after(settled):
        return schedule.decided_by(tick)
    lost = schedule.runs_out_at  # the first tick of a user's timetable that is not stored
    return None if lost and schedule.closes and schedule.closes < lost else lost
