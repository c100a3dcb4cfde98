"""Answers the requests of task processes, which have no database connection of their own."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import assert_never

from dag_parser.project_paths import TEMPLATE_SUFFIXES, is_in_source
from dag_parser.spec import task_requests
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_URI_BYTES
from dag_parser.spec.task_requests import (
    DagView,
    ExpandedTask,
    RunView,
    TaskView,
    TriggererUpdate,
    XComValue,
)
from scheduler.errors import UserError
from scheduler.executors.protocol import ForwardedRequest
from scheduler.executors.supervisor.protocol import PinnedCode, Refused, Requested, reply_of
from scheduler.loop import budget
from scheduler.loop.containment.failed_passes import as_refusal
from scheduler.loop.passes import Pass
from scheduler.loop.runs import child_runs, lifecycle
from scheduler.loop.state import CallbackJob, Dag, State, TaskInstance, Triggerer
from scheduler.loop.tasks.slots import Slot, Slots
from scheduler.loop.transaction import Transaction
from scheduler.rules.containment import Owner
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.progress import NOTHING_TO_MAP_OVER, UNMAPPED, RunProgress
from scheduler.store import triggers
from scheduler.store.access import connections, variables
from scheduler.store.datasets import deliveries, events
from scheduler.store.ingest import catalog, dags
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import attempt_details, task_xcoms

# In one answer about several runs.
MAX_ROWS = 10_000
MAX_TASKS = 200_000
MAX_CONF_BYTES = 64 * 2**20


def answer_some(p: Pass, asked: Sequence[Requested | ForwardedRequest]) -> dict[int, object]:
    """Return, by ticket, the answers that this pass has room for. Executors keep the rest."""

    def answer(each: Requested | ForwardedRequest) -> tuple[object, int]:
        try:
            if isinstance(each, ForwardedRequest):
                each = Requested(each.ticket, each.token, p.version(each.pin).code, each.question)
            return _sized(_answer(p, each))
        except (UserError, DefinitionError) as refusal:
            return _sized(Refused(str(refusal)))

    def refuse(reason: str) -> tuple[object, int]:
        return _sized(Refused(as_refusal(reason)))

    answers, total = {}, 0
    for each in p.budget.in_time(asked):
        slot = p.slots.get(each.token)
        run = p.state.runs.get(slot.key.run) if slot else None
        names = slot.dag_id if slot else "", run.row.run_id if run else ""
        p.flush()
        owner = Owner("question", *names, each.ticket)
        found = p.step("answering", owner, partial(answer, each), refuse)
        answers[each.ticket], size = found or (None, 0)
        if (total := total + size) >= budget.ANSWER_BYTES:
            break
    return answers


def _sized(value: object) -> tuple[object, int]:
    """Pair an answer with its encoded size. One that cannot be encoded fails in its own step."""
    return value, len(reply_of(value).value)


def _answer(p: Pass, asked: Requested) -> object:
    slot = p.slots.get(asked.token)
    run, workload = (slot.key.run, slot.workload) if slot else (0, None)
    match request := asked.question:
        case task_requests.PullXComs(key, task_ids, map_indexes):
            is_due = isinstance(workload, TaskInstance) and workload.task.teardown_due
            wanted = request.run or run, key, task_ids, map_indexes
            rows, more = task_xcoms.pull_xcoms(
                p.conn, *wanted, with_dormant=is_due, after=request.after
            )
            return [
                XComValue(r.task_id, r.map_index, r.value, more and r is rows[-1]) for r in rows
            ]
        case task_requests.InstancesWithin(task_id, path):
            own = p.state.runs.get(run)  # a callback's run may have ended
            asked_of = [own] if own else lifecycle.load(p, p.state, dag_runs.load(p.conn, [run]))
            return [t.map_index for each in asked_of for t in each.progress.within(task_id, path)]
        case task_requests.FindExpanded():
            return _find_expanded(p.slots, slot, request) if slot else None
        case task_requests.DigestKey():
            return p.encryptor.digest_key(p.conn, run)
        case task_requests.ConsumedEvents():
            return deliveries.consumed_page(p.conn, run, request.beyond)
        case task_requests.TriggerEvents():
            return triggers.events_of(p.conn, run)
        case task_requests.DatasetEvents():
            return events.newest_page(p.conn, request.uri, request.limit, request.beyond)
        case task_requests.FindRuns():
            with _reading(request.dag_id):
                return _find_runs(p, p.state, request)
        case task_requests.GetDag():
            with _reading(request.dag_id):
                return _dag_view(p, p.state, request.dag_id)
        case task_requests.TriggerRun():
            if not isinstance(workload, TaskInstance | CallbackJob):
                raise UserError("Only a running task or a callback can trigger a run.")
            return _view(child_runs.trigger(p, workload, request), request.dag_id, [])
        case task_requests.ExchangeTriggers():
            if not isinstance(workload, Triggerer):
                return TriggererUpdate({}, list(request.running))
            return p.triggerers.exchange(p, workload, request)
        case task_requests.ReportWatched():
            p.triggers.watchers.record(p, slot, request)
            return None
        case task_requests.ReadFile():
            return _read_file(p, p.state, asked.code, request.path)
        case task_requests.FindModule():
            return _find_module(p, asked.code, request.stem)
        case task_requests.NoteWritten():
            _record_written(p, p.state, asked.code, request)
            return None
        case task_requests.FindWritten():
            source = _dag_of(p.state, asked.code).stored.source
            return sorted(catalog.written_files(p.conn, source, request.paths))
        case task_requests.GetVariable():
            return variables.get(p.conn, p.encryptor, request.key)
        case task_requests.SetVariable():
            before, changed = variables.change(p.conn, p.encryptor, request)
            if changed:
                p.changed_values.add(request.name)
            return before
        case task_requests.GetSecret():
            return p.access.secret(p, workload, request.key)
        case task_requests.BeginDelivery() | task_requests.RecordDelivery():
            return p.access.delivery(p, workload, request)
        case task_requests.RecordDetails():
            if slot and slot.attempt and isinstance(workload, TaskInstance):
                attempt_details.save(p.changes, slot.attempt, request.text)
            return None
        case task_requests.GetConnection():
            return connections.get(p.conn, p.encryptor, request.conn_id)
        case _:
            assert_never(request)


def _find_expanded(
    slots: Slots, slot: Slot, request: task_requests.FindExpanded
) -> ExpandedTask | None:
    """Return the items of a named task that has been expanded, or else keep the asker's own."""
    if not isinstance(ti := slot.workload, TaskInstance):
        return None
    progress, own = ti.run.progress, ti.task
    was_expanded = (own.task_id, 0) in progress.dormant
    optional = set(request.unless_cleared if was_expanded else ())
    for task_id in request.task_ids:
        if (task := progress.find(task_id, UNMAPPED)) is None:
            expander = progress.dormant.get((task_id, UNMAPPED))
            instances = sorted(progress.tasks.get(task_id, {}).items())
            items = tuple(each.item for _, each in instances if each.item) or None
        elif task.state == TaskState.SKIPPED and task.error == NOTHING_TO_MAP_OVER:
            expander, items = task, ()
        else:
            other = slots.of(TaskInstance(ti.run, task).key)
            expander, items = None, other.proposal if other and other.workload else None
        # A task's own tries, as against its instances', count how often it has been expanded.
        is_older = expander is not None and expander.try_number < own.try_number
        if items is not None and not (is_older and task_id in optional):
            return ExpandedTask(task_id, items)
    slot.proposal = request.proposal
    return None


@contextmanager
def _reading(dag_id: str) -> Iterator[None]:
    """Refuse a request that meets another DAG's damaged rows, so that the asker is not blamed."""
    try:
        yield
    except (ValueError, LookupError):
        raise UserError(f"What is stored of DAG {dag_id!r} cannot be read.") from None


def _dag_view(tx: Transaction, state: State, dag_id: str) -> DagView | None:
    if (dag := state.dags.get(state.present_id(dag_id))) is None:
        return None
    stored, head, pin = dag.stored, dag.stored.head, state.current_pin(dag)
    code = tx.version(pin).code
    schedule = None if stored.retired_at else stored.schedule
    return DagView(
        dag_id=dag_id,
        paused=dag.paused_at is not None,
        retired=stored.retired_at is not None,
        file=os.path.join(code.folder, code.file),
        description=head.description,
        tags=head.tags,
        schedule=head.schedule,
        max_active_runs=head.max_active_runs,
        next_tick=schedule.next_after(dag.cursor.settled) if schedule else None,
    )


def _find_runs(
    tx: Transaction, state: State, request: task_requests.FindRuns
) -> list[RunView] | None:
    dag_id, limit = state.present_id(request.dag_id), min(request.limit, MAX_ROWS)
    if dag_id not in state.dags:
        return None
    if "\0" in "".join((request.run_id or "", *request.states)):
        return []  # none has such a name, and Postgres would refuse to look
    if request.run_id is None:
        states, dated = request.states, request.dated
        if limit > 1:
            _check_size(
                *dag_runs.size_of_newest(tx.conn, dag_id, states, dated, limit, request.with_tasks)
            )
        rows = dag_runs.newest(tx.conn, dag_id, states=states, dated=dated, limit=limit)
    else:
        rows = list(filter(None, [dag_runs.find(tx.conn, dag_id, request.run_id)]))
    if not request.with_tasks:
        return [_view(row, request.dag_id, []) for row in rows]
    others = lifecycle.load(tx, state, [row for row in rows if row.id not in state.runs])
    loaded = {run.row.id: run for run in others}
    found = (loaded.get(row.id) or state.runs[row.id] for row in rows)
    return [_view(run.row, request.dag_id, _task_views(run.progress)) for run in found]


def _check_size(conf_bytes: int, tasks: int) -> None:
    if conf_bytes > MAX_CONF_BYTES or tasks > MAX_TASKS:
        raise UserError(
            f"The runs asked for have more than {MAX_CONF_BYTES // 2**20} MiB of confs, or "
            f"{MAX_TASKS:,} tasks. Ask for fewer, by date or by run_id."
        )


def _task_views(progress: RunProgress) -> list[TaskView]:
    return [
        TaskView(t.task_id, t.map_index, t.state, t.try_number, t.started_at, t.ended_at, groups)
        for t in progress
        for groups in [progress.graph.tasks[t.task_id].unprefixed_groups]
    ]


def _view(run: RunRow, asked_id: str, tasks: list[TaskView]) -> RunView:
    """Describe a run under the id by which the task knows its DAG, which may be a former one."""
    name = run.id, asked_id, run.run_id, run.run_type, run.state
    return RunView(*name, *run.dates, run.started_at, run.ended_at, run.conf, tasks)


def _dag_of(state: State, code: PinnedCode) -> Dag:
    """Return the DAG of a process's code, which may have been sent to it before a rename."""
    return state.dags[state.present_id(code.dag_id)]


def _record_written(
    tx: Transaction, state: State, code: PinnedCode, request: task_requests.NoteWritten
) -> None:
    """Record that a task writes a file, if ingest has copied that file or would copy it."""
    path, dag = request.path, _dag_of(state, code)
    is_module = path.endswith(".py")
    if is_module and not path.startswith("../"):  # a task that writes DAG files means them to load
        return
    is_code = (is_module or path.lower().endswith(TEMPLATE_SUFFIXES)) and is_in_source(path)
    current = partial(tx.code_cache.snapshot, tx.conn, state.current_pin(dag)[1])
    is_copied = request.is_pinned or is_code or path in current().blobs
    if is_copied and len(path.encode()) <= MAX_URI_BYTES:  # Postgres can index no longer key
        catalog.record_written(tx.conn, dag.stored.source, path)


def _read_file(tx: Transaction, state: State, code: PinnedCode, path: str) -> bytes | None:
    """Return a file of the run's snapshot, or None if the process is to read it from disk."""
    may_be_live = path.startswith("../") or not path.endswith(".py")
    if may_be_live and catalog.written_files(tx.conn, _dag_of(state, code).stored.source, [path]):
        return None
    if path in code.files:
        return code.files[path]
    blob = tx.code_cache.snapshot(tx.conn, code.snapshot).blobs.get(path)
    return dags.load_blobs(tx.conn, [blob])[blob] if blob else None


def _find_module(tx: Transaction, code: PinnedCode, stem: str) -> str | None:
    snapshot = tx.code_cache.snapshot(tx.conn, code.snapshot)
    for files in (code.files, snapshot.blobs):
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in files:
                return path
    is_folder = stem in snapshot.folders or any(f.startswith(f"{stem}/") for f in code.files)
    return stem if is_folder else None
