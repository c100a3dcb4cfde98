"""Simplifies DAGs and runs for `simulate`, where one task stands in for all of a run's tasks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from msgspec import structs

from dag_parser.spec.dag import DagSettings, DagSpec
from dag_parser.spec.task import TaskSpec
from dag_parser.spec.triggers import AnyTrigger
from scheduler.rules.datasets.lineage import listeners
from scheduler.rules.reachability import reachable
from scheduler.rules.states import TASK_FINISHED, TASK_PASSED, RunState, TaskState
from scheduler.rules.tasks.progress import Task

STAND_IN_TASK = "run"  # its task id


def with_stand_in_task(spec: DagSpec) -> DagSpec:
    """Return the DAG with one task, and with no timeout or callbacks: simulated runs succeed."""
    looks_back = any(task.depends_on_past for task in spec.tasks)
    whole = TaskSpec(STAND_IN_TASK, "", outlets=outlets_left(spec, ()), depends_on_past=looks_back)
    head = structs.replace(spec.head, run_timeout=None, callbacks=())
    return structs.replace(spec, head=head, tasks=(whole,))


def outlets_left(spec: DagSpec, stored: Collection[Task]) -> tuple[str, ...]:
    """Return a dataset URI for each event that the run has yet to emit."""
    done = _all_in(stored, TASK_FINISHED)
    return tuple(uri for task in spec.tasks if task.task_id not in done for uri in task.outlets)


def stand_in_state(spec: DagSpec, run: RunState, stored: Collection[Task]) -> TaskState:
    """Return the stand-in task's state. In an ended run, it fails if it holds back the next."""
    if not run.finished:
        return TaskState.QUEUED if run == RunState.RUNNING else TaskState.PENDING
    unpassed = {task.task_id for task in stored if not task.dormant} - _all_in(stored, TASK_PASSED)
    awaited = {task.task_id for task in spec.tasks if task.depends_on_past}
    far = {t.task_id for t in spec.tasks if t.depends_on_past and t.wait_for_downstream}
    awaited |= {task.task_id for task in spec.tasks if not far.isdisjoint(task.upstream)}
    return TaskState.FAILED if unpassed & awaited else TaskState.SUCCESS


def _all_in(stored: Collection[Task], states: Collection[TaskState]) -> set[str]:
    tasks = [task for task in stored if not task.dormant]
    return {t.task_id for t in tasks} - {t.task_id for t in tasks if t.state not in states}


def with_related_dags(
    chosen: Iterable[str],
    heads: Mapping[str, DagSettings],
    triggers: Collection[tuple[str, AnyTrigger]],
    backfills: Iterable[Collection[str]],
) -> set[str]:
    """Return the chosen DAGs, and all DAGs that can affect when they run.

    Each of `backfills` is the ids of the DAGs in one backfill's lanes.
    """
    # Datasets are nodes too, so that many producers and many consumers cost their sum.
    depends_on: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for number, lanes in enumerate(backfills):
        for dag_id in lanes:
            depends_on["dag", dag_id].append(("backfill", str(number)))
            depends_on["backfill", str(number)].append(("dag", dag_id))
    for dag_id, spec in triggers:
        if spec.upstream_dag:
            depends_on["dag", dag_id].append(("dag", spec.upstream_dag))
    for dag_id, uri in listeners(heads, triggers):
        depends_on["dag", dag_id].append(("producers", uri))
    for dag_id, head in heads.items():
        dag = "dag", dag_id
        for uri in head.outlets:
            depends_on["producers", uri].append(dag)
            depends_on[dag].append(("readers", uri))  # demand travels upstream
        for uri in head.inlets:
            depends_on[dag].append(("producers", uri))
            depends_on["readers", uri].append(dag)
    found = reachable((("dag", dag_id) for dag_id in chosen), depends_on.__getitem__)
    return {name for kind, name in found if kind == "dag" and name in heads}


def peak_concurrency(spans: Iterable[tuple[datetime, datetime]]) -> tuple[int, datetime | None]:
    """Return the most runs at once, and when that first is. Runs that only touch count as one."""
    steps = []
    for start, end in spans:
        steps += [(start, 1, +1), (end, 0 if end > start else 2, -1)]
    most, at, level = 0, None, 0
    for instant, _, change in sorted(steps):
        level += change
        if level > most:
            most, at = level, instant
    return most, at
