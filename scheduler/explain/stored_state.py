"""Reads as much of the leader's memory from the database as an explanation needs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection

from scheduler.loop import demand
from scheduler.loop.runs import depends_on_past
from scheduler.loop.state import Dag
from scheduler.rules.demand.propagation import Demand
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.runs.gate import BlockReason
from scheduler.rules.schedules.descriptions import local_time
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store import demand as stored_demand
from scheduler.store import explain, intervals
from scheduler.store.containment import set_aside
from scheduler.store.containment.set_aside import Entry
from scheduler.store.explain import Links
from scheduler.store.ingest import dags
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances


def _by_outlet(producers: Iterable[tuple[str, Links]]) -> dict[str, dict[str, Links]]:
    found: defaultdict[str, dict[str, Links]] = defaultdict(dict)
    for dag_id, links in producers:
        for uri in links.outlets:
            found[uri][dag_id] = links
    return found


class StoredState:
    """The database at one instant, read on first use. `served` says whether a scheduler runs."""

    def __init__(self, conn: Connection, now: datetime, *, served: bool = True) -> None:
        self.conn, self.now, self.served = conn, now, served
        self._dags: dict[str, Dag] = {}
        self._graphs: dict[int, Graph] = {}

    def dag(self, dag_id: str) -> Dag:
        """Return a stored DAG with its unfinished runs, but without its triggers or events."""
        self.load([dag_id])
        return self._dags[dag_id]

    def load(self, dag_ids: Iterable[str]) -> None:
        """Read these DAGs and their unfinished runs in one batch."""
        if not (new := {dag_id for dag_id in dag_ids if dag_id not in self._dags}):
            return
        for dag_id, stored in dags.load(self.conn, new).items():
            self._dags[dag_id] = Dag(stored, stored.cursor, stored.paused_at)
        for run in sorted(dag_runs.unfinished(self.conn, new), key=lambda run: run.id):
            self._dags[run.dag_id].classify(run)

    def graph(self, version_id: int) -> Graph:
        """Return the task graph of a DAG version, which is read only once."""
        if version_id not in self._graphs:
            version = dags.load_versions(self.conn, [version_id])[version_id]
            self._graphs[version_id] = Graph(version.spec)
        return self._graphs[version_id]

    def progress(self, run: RunRow) -> RunProgress:
        """Return the run's tasks in the states that the leader would give them now."""
        graph = self.graph(run.version_id or self.dag(run.dag_id).stored.version_id)
        progress = RunProgress(graph, task_instances.load_tasks(self.conn, [run.id])[run.id])
        if run.version_id and not run.ended_at:
            # The leader checks a queued task's conditions again as it starts.
            queued = [task for task in progress if task.state == TaskState.QUEUED]
            held = depends_on_past.blocked_tasks(
                self.conn, run, progress, [*filter(progress.waits_for_past, queued)]
            )
            for task in queued:
                if task in held or not progress.is_ready(task):
                    progress.send_back(task, self.now)
            list(progress.release(self.now))  # which finds those that await the past
        return progress

    @cached_property
    def _producers(self) -> dict[str, dict[str, Links]]:
        return _by_outlet(explain.producers(self.conn))

    @cached_property
    def _retired_producers(self) -> dict[str, dict[str, Links]]:
        return _by_outlet(explain.retired_producers(self.conn))

    @cached_property
    def data(self) -> DataGraph:
        """Which live DAGs read and write each dataset. The pages assign a cached graph to it."""
        return intervals.data_graph(self.conn)

    @cached_property
    def _set_aside(self) -> dict[str, list[Entry]]:
        return set_aside.by_dag(self.conn, ())

    def set_aside(self, dag_id: str) -> list[Entry]:
        """Return what is set aside of a DAG, counting a definition that cannot be read."""
        if entries := self._set_aside.get(dag_id):
            return entries
        stored = self.dag(dag_id).stored
        return set_aside.by_dag(self.conn, [stored])[dag_id] if stored.unreadable else []

    def is_set_aside(self, dag_id: str, trigger_id: str | None = None) -> bool:
        """Return whether the whole DAG, or this trigger of it, is set aside."""
        return any(entry.owner.covers(trigger_id) for entry in self.set_aside(dag_id))

    def producers(self, uri: str) -> Sequence[str]:
        """Return the DAGs that list the dataset among their outlets."""
        return sorted(self._producers.get(uri, ()))

    def retired_producers(self, uri: str) -> Sequence[str]:
        """Return the retired DAGs that listed the dataset among their outlets."""
        return sorted(self._retired_producers.get(uri, ()))

    def demand(self, dag_ids: Collection[str]) -> Demand:
        """Return the demand graph of these DAGs and of all that are upstream of them."""
        self.load(dag_ids)
        stored = {dag_id: self._dags[dag_id].stored for dag_id in dag_ids}
        uris = [uri for dag in stored.values() if not dag.retired_at for uri in dag.head.inlets]
        above: set[str] = set()
        for uri in uris:
            for dag_id, links in self._producers.get(uri, {}).items():
                if dag_id not in stored and dag_id not in above:
                    above.add(dag_id)
                    uris += links.inlets
        stored |= dags.load(self.conn, above) if above else {}
        made = Demand()
        made.define(demand.definitions(stored), stored_demand.load(self.conn, stored))
        return made

    def demand_block_reason(self, dag_id: str) -> BlockReason | None:
        """Return why demand may not start the DAG now."""
        dag = self.dag(dag_id)
        return demand.block_reason(dag, dag.run_counts())

    def title(self, run: RunRow) -> str:
        """Name a run, with its logical date if that differs from the tick in its id."""
        title = f"{run.run_id} of {run.dag_id}"
        if run.tick and run.tick != run.logical_date:
            return f"{title} (dated {self.when(run.dag_id, run.logical_date)})"
        return title

    def when(self, dag_id: str, at: datetime) -> str:
        """Format a time in the DAG's time zone."""
        return local_time(at, self.dag(dag_id).stored.head.timezone)
