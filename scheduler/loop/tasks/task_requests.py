"""Answering task processes, which have no database connection of their own."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from scheduler.loop import access, budget
from scheduler.loop.containment.failed_passes import as_refusal
from scheduler.loop.passes import Pass
from scheduler.loop.runs import child_runs, lifecycle
from scheduler.loop.state import CallbackJob, TaskInstance, Triggerer
from scheduler.loop.tasks import waits
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.triggers import asset_watchers
from scheduler.rules.containment import Owner
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.progress import NOTHING_TO_MAP_OVER, UNMAPPED, RunProgress
from scheduler.store import triggers
from scheduler.store.access import connections, variables
from scheduler.store.datasets import deliveries, events
from scheduler.store.ingest import catalog, dags
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_xcoms

# In one answer about several runs.
MAX_ROWS = 10_000
MAX_TASKS = 200_000
MAX_CONF_BYTES = 64 * 2**20


def answer_some(p: Pass, asked: Sequence[Requested | ForwardedRequest]) -> dict[int, object]:
    """By ticket, the answers that this pass has room for. Executors keep the other questions."""
    answers, size = {}, 0
    for each in p.budget.in_time(asked):
        answers[each.ticket], own_size = answer(p, each)
        if (size := size + own_size) >= budget.ANSWER_BYTES:
            break
    return answers


def _sized(value: object) -> tuple[object, int]:
    """Encoding it here also makes an answer that cannot be sent fail in its own step."""
    return value, len(reply_of(value).value)


def answer(p: Pass, asked: Requested | ForwardedRequest) -> tuple[object, int]:
    """The answer, and its size in bytes."""

    def try_to_answer() -> tuple[object, int]:
        try:
            if isinstance(asked, Requested):
                return _sized(_answer(p, asked))
            code = p.code_cache.pinned(p.conn, [asked.pin])[asked.pin].code
            return _sized(_answer(p, Requested(asked.ticket, asked.token, code, asked.question)))
        except (UserError, DefinitionError) as refusal:
            return _sized(Refused(str(refusal)))

    def refuse(p: Pass, owner: Owner, reason: str) -> tuple[object, int]:
        return _sized(Refused(as_refusal(reason)))

    slot = p.slots.get(asked.token)
    run = p.state.runs.get(slot.key.run) if slot else None
    owner = Owner(
        "question", slot.dag_id if slot else "", run.row.run_id if run else "", asked.ticket
    )
    p.flush()
    return p.step("answering", owner, try_to_answer, refuse) or (None, 0)


def _answer(p: Pass, asked: Requested) -> object:
    slot = p.slots.get(asked.token)
    run, workload = (slot.key.run, slot.workload) if slot else (0, None)
    match question := asked.question:
        case task_requests.PullXComs(key, task_ids, map_indexes):
            is_due = isinstance(workload, TaskInstance) and workload.task.teardown_due
            wanted = question.run or run, key, task_ids, map_indexes
            rows, more = task_xcoms.pull_xcoms(
                p.conn, *wanted, with_dormant=is_due, after=question.after
            )
            return [
                XComValue(r.task_id, r.map_index, r.value, more and r is rows[-1]) for r in rows
            ]
        case task_requests.InstancesWithin(task_id, path):
            own = p.state.runs.get(run)  # a callback's run may have ended
            asked_of = [own] if own else lifecycle.load(p, dag_runs.load(p.conn, [run]))
            return [t.map_index for each in asked_of for t in each.progress.within(task_id, path)]
        case task_requests.FindExpanded():
            return _find_expanded(p, slot, question) if slot else None
        case task_requests.DigestKey():
            return p.encryptor.digest_key(p.conn)
        case task_requests.ConsumedEvents():
            return deliveries.consumed_page(p.conn, run, question.beyond)
        case task_requests.TriggerEvents():
            return triggers.events_of(p.conn, run)
        case task_requests.DatasetEvents():
            return events.newest_page(p.conn, question.uri, question.limit, question.beyond)
        case task_requests.FindRuns():
            with _reading(question.dag_id):
                return _find_runs(p, question)
        case task_requests.GetDag():
            with _reading(question.dag_id):
                return _dag_view(p, question.dag_id)
        case task_requests.TriggerRun():
            if not isinstance(workload, TaskInstance | CallbackJob):
                raise UserError("Only a running task or a callback can trigger a run.")
            return _view(child_runs.trigger(p, workload, question), [])
        case task_requests.ExchangeTriggers():
            if not isinstance(workload, Triggerer):
                return TriggererUpdate({}, list(question.running))
            return waits.exchange(p, workload, question)
        case task_requests.ReportWatched():
            asset_watchers.record(p, slot, question)
            return None
        case task_requests.ReadFile():
            return _read_file(p, asked.code, question.path)
        case task_requests.FindModule():
            return _find_module(p, asked.code, question.stem)
        case task_requests.NoteWritten():
            _note_written(p, asked.code, question)
            return None
        case task_requests.FindWritten():
            return sorted(catalog.written_files(p.conn, _source(p, asked.code), question.paths))
        case task_requests.GetVariable():
            return variables.get(p.conn, p.encryptor, question.key)
        case task_requests.SetVariable():
            before, changed = variables.change(p.conn, p.encryptor, question)
            if changed:
                p.changed_values.add(question.name)
            return before
        case task_requests.GetSecret():
            return access.secret(p, workload, question.key)
        case task_requests.BeginDelivery() | task_requests.RecordDelivery():
            return access.delivery(p, workload, question)
        case task_requests.GetConnection():
            return connections.get(p.conn, p.encryptor, question.conn_id)
        case _:
            assert_never(question)


def _find_expanded(
    p: Pass, slot: Slot, question: task_requests.FindExpanded
) -> ExpandedTask | None:
    if not isinstance(ti := slot.workload, TaskInstance):
        return None
    progress, own = ti.run.progress, ti.task
    was_expanded = (own.task_id, 0) in progress.dormant
    optional = set(question.unless_cleared if was_expanded else ())
    for task_id in question.task_ids:
        if (task := progress.find(task_id, UNMAPPED)) is None:
            expander = progress.dormant.get((task_id, UNMAPPED))
            instances = sorted(progress.tasks.get(task_id, {}).items())
            items = tuple(each.item for _, each in instances if each.item) or None
        elif task.state == TaskState.SKIPPED and task.error == NOTHING_TO_MAP_OVER:
            expander, items = task, ()
        else:
            other = p.slots.of(TaskInstance(ti.run, task).key)
            expander, items = None, other.proposal if other and other.workload else None
        # A task's own tries, as against its instances', count how often it has been expanded.
        is_older = expander is not None and expander.try_number < own.try_number
        if items is not None and not (is_older and task_id in optional):
            return ExpandedTask(task_id, items)
    slot.proposal = question.proposal
    return None


@contextmanager
def _reading(dag_id: str) -> Iterator[None]:
    """Another DAG's damaged rows must not count against the one that asks about it."""
    try:
        yield
    except (ValueError, LookupError):
        raise UserError(f"What is stored of DAG {dag_id!r} cannot be read.") from None


def _dag_view(p: Pass, dag_id: str) -> DagView | None:
    if (dag := p.state.dags.get(dag_id)) is None:
        return None
    stored, head, pin = dag.stored, dag.stored.head, p.state.current_pin(dag)
    code = p.code_cache.pinned(p.conn, [pin])[pin].code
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


def _find_runs(p: Pass, question: task_requests.FindRuns) -> list[RunView] | None:
    dag_id, limit = question.dag_id, min(question.limit, MAX_ROWS)
    if dag_id not in p.state.dags:
        return None
    if "\0" in "".join((question.run_id or "", *question.states)):
        return []  # none has such a name, and Postgres would refuse to look
    if question.run_id is None:
        states, dated = question.states, question.dated
        if limit > 1:
            _check_size(
                *dag_runs.size_of_newest(p.conn, dag_id, states, dated, limit, question.with_tasks)
            )
        rows = dag_runs.newest(p.conn, dag_id, states=states, dated=dated, limit=limit)
    else:
        rows = list(filter(None, [dag_runs.find(p.conn, dag_id, question.run_id)]))
    if not question.with_tasks:
        return [_view(row, []) for row in rows]
    others = lifecycle.load(p, [row for row in rows if row.id not in p.state.runs])
    loaded = {run.row.id: run for run in others}
    found = (loaded.get(row.id) or p.state.runs[row.id] for row in rows)
    return [_view(run.row, _task_views(run.progress)) for run in found]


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


def _view(run: RunRow, tasks: list[TaskView]) -> RunView:
    name = run.id, run.dag_id, run.run_id, run.run_type, run.state
    return RunView(*name, *run.dates, run.started_at, run.ended_at, run.conf, tasks)


def _source(p: Pass, code: PinnedCode) -> str:
    return p.state.dags[code.dag_id].stored.source


def _note_written(p: Pass, code: PinnedCode, question: task_requests.NoteWritten) -> None:
    """Only if ingest has copied the file, or would."""
    path = question.path
    is_module = path.endswith(".py")
    if is_module and not path.startswith("../"):  # a task that writes DAG files means them to load
        return
    is_code = (is_module or path.lower().endswith(TEMPLATE_SUFFIXES)) and is_in_source(path)
    current = p.state.current_pin(p.state.dags[code.dag_id])[1]
    is_copied = (
        question.is_pinned or is_code or path in p.code_cache.snapshot(p.conn, current).blobs
    )
    if is_copied and len(path.encode()) <= MAX_URI_BYTES:  # Postgres can index no longer key
        catalog.record_written(p.conn, _source(p, code), path)


def _read_file(p: Pass, code: PinnedCode, path: str) -> bytes | None:
    may_be_live = path.startswith("../") or not path.endswith(".py")
    if may_be_live and catalog.written_files(p.conn, _source(p, code), [path]):
        return None
    if path in code.files:
        return code.files[path]
    blob = p.code_cache.snapshot(p.conn, code.snapshot).blobs.get(path)
    return dags.load_blobs(p.conn, [blob])[blob] if blob else None


def _find_module(p: Pass, code: PinnedCode, stem: str) -> str | None:
    snapshot = p.code_cache.snapshot(p.conn, code.snapshot)
    for files in (code.files, snapshot.blobs):
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in files:
                return path
    is_folder = stem in snapshot.folders or any(f.startswith(f"{stem}/") for f in code.files)
    return stem if is_folder else None
