"""Explains what a queued task waits for: a pool, a concurrency limit, a worker or a slot."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property

from dag_parser.spec.task import DEFAULT_QUEUE
from scheduler.explain.stored_state import StoredState
from scheduler.rules.reasons import Code, command, counted, short_list
from scheduler.rules.tasks import concurrency
from scheduler.rules.tasks.concurrency import Capacity
from scheduler.rules.tasks.progress import UNMAPPED, RunProgress, Task
from scheduler.store import explain
from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.executors import remote_jobs, workers
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import pools

Answer = tuple[Code, str, str | None]  # a code, the words that follow the task's name, and a remedy

_LIMITS = {
    "dag": (Code.DAG_CONCURRENCY, "its DAG's max_active_tasks"),
    "task": (Code.TASK_CONCURRENCY, "its max_active_tis_per_dag"),
    "task in run": (Code.TASK_CONCURRENCY, "its max_active_tis_per_dagrun"),
}


class QueuedTasks:
    """Explains the queued tasks of one run, from the tasks that are running now."""

    def __init__(self, s: StoredState, run: RunRow, progress: RunProgress) -> None:
        self._s, self._run, self._progress = s, run, progress

    @cached_property
    def _pools(self) -> dict[str, int]:
        return pools.sizes(self._s.conn)

    @cached_property
    def _slots(self) -> int:
        return int(stored_settings.read(self._s.conn, StoredSetting.SLOTS) or 0)

    @cached_property
    def _use(self) -> tuple[Capacity[Task], dict[Hashable, list[str]], int]:
        """What running tasks have taken, who has each resource, and how many they are."""
        used, holders = Capacity[Task](), defaultdict(list)
        rows = explain.running_tasks(self._s.conn)
        for row in rows:
            if self._pools or row.dag_id == self._run.dag_id:  # other DAGs share only pools
                graph = self._s.graph(row.version_id)
                spec = graph.tasks.get(row.task_id)
                if spec and not (spec.mapped and row.map_index == UNMAPPED):
                    used.take(claims := concurrency.claims(graph.head, row.run, spec, self._pools))
                    for claim in claims:
                        holders[claim.resource].append(f"{row.dag_id}.{row.task_id}")
        return used, holders, len(rows)

    def explain(self, task: Task) -> Answer:
        """Name the first limit that holds the task back, or else say that it is about to start."""
        graph, (used, holders, running) = self._progress.graph, self._use
        spec = graph.tasks[task.task_id]
        claims = concurrency.claims(graph.head, self._run.id, spec, self._pools)
        for claim in filter(used.exceeds, () if self._progress.expands(task) else claims):
            by = f", held by {short_list(held)}" if (held := holders.get(claim.resource)) else ""
            match claim.resource:
                case ("pool", name):
                    size = counted(claim.limit, "slot")
                    remedy = command("pools", "set", name, claim.limit + claim.amount)
                    return Code.POOL, f"waits for the pool {name}, which has {size}{by}", remedy
                case (str(kind), *_):
                    code, limit = _LIMITS[kind]
                    text = f"waits under {limit} of {claim.limit:,}{by}. Raise that in the DAG"
                    return code, text, None
        queue = spec.queue or DEFAULT_QUEUE
        if remote_jobs.any_on(self._s.conn, queue) and (answer := self._explain_workers(queue)):
            return answer
        if not (self._s.served and running):
            return Code.STARTING, "is queued, and nothing of its own holds it back", None
        if running < self._slots:
            text = (
                f"is queued, though tasks hold only {running:,} of the {self._slots:,} slots. "
                "If this lasts, a DAG file is slow to import, or callbacks hold the rest"
            )
            return Code.SLOTS, text, None
        text = f"is queued for one of the scheduler's slots, of which tasks hold {running:,}"
        return Code.SLOTS, text, command("serve", "--slots", 2 * running)

    def _explain_workers(self, queue: str) -> Answer | None:
        """Return None if only the scheduler's own limit keeps the workers from taking more."""
        roster, load = workers.load(self._s.conn), remote_jobs.per_worker(self._s.conn)
        able = [w for w, left in roster.items() if left > 0 and w.serves(queue) and not w.draining]
        text = f"waits for a worker on the queue {queue}"
        remedy = command("worker", "--queues", queue)
        if not able:
            return Code.WORKER, f"{text}, and none is running", remedy
        if all(load.get(worker.id, 0) >= worker.slots for worker in able):
            slots = counted(sum(worker.slots for worker in able), "slot")
            return Code.WORKER, f"{text}, whose workers have {slots} and none free", remedy
        if remote_jobs.any_on(self._s.conn, queue, unclaimed=True):
            return Code.WORKER, f"{text}. One has room: if this lasts, check the broker", None
        return None
