"""Answering task processes, which have no database connection of their own."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import assert_never

from dag_parser.loading.live_files import TEMPLATE_SUFFIXES
from dag_parser.loading.places import is_in_source
from dag_parser.spec import questions
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_URI_BYTES
from dag_parser.spec.questions import (
    DagView,
    Expanded,
    RunView,
    TaskView,
    TriggerOrders,
    XComValue,
)
from scheduler.errors import Refusal
from scheduler.execution.errands import reply_of
from scheduler.execution.protocol import Asked, Code, Refused
from scheduler.executors.protocol import Forwarded
from scheduler.loop import access, asset_watchers, budget, children, lifecycle, waits
from scheduler.loop.containment import as_refusal
from scheduler.loop.passes import Pass
from scheduler.loop.slots import Slot
from scheduler.loop.state import Host, Job, Work
from scheduler.rules.owners import Owner
from scheduler.rules.progress import NOTHING_TO_MAP_OVER, UNMAPPED, Progress
from scheduler.rules.states import TaskState
from scheduler.store import catalog, connections, dags, events, runs, triggers, variables
from scheduler.store.runs import RunRow

# In one answer about several runs.
MAX_ROWS = 10_000
MAX_TASKS = 200_000
MAX_CONF_BYTES = 64 * 2**20


def answer_some(p: Pass, asked: Sequence[Asked | Forwarded]) -> dict[int, object]:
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


def answer(p: Pass, asked: Asked | Forwarded) -> tuple[object, int]:
    """The answer, and its size in bytes."""

    def try_to_answer() -> tuple[object, int]:
        try:
            if isinstance(asked, Asked):
                return _sized(_answer(p, asked))
            code = p.library.pinned(p.conn, [asked.pin])[asked.pin].code
            return _sized(_answer(p, Asked(asked.ticket, asked.token, code, asked.question)))
        except (Refusal, DefinitionError) as refusal:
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


def _answer(p: Pass, asked: Asked) -> object:
    slot = p.slots.get(asked.token)
    run, duty = (slot.key.run, slot.duty) if slot else (0, None)
    match question := asked.question:
        case questions.PullXComs(key, task_ids, map_indexes):
            is_due = isinstance(duty, Work) and duty.task.teardown_due
            wanted = question.run or run, key, task_ids, map_indexes
            rows, more = runs.pull_xcoms(p.conn, *wanted, with_dormant=is_due, after=question.after)
            return [
                XComValue(r.task_id, r.map_index, r.value, more and r is rows[-1]) for r in rows
            ]
        case questions.InstancesWithin(task_id, path):
            own = p.state.runs.get(run)  # a callback's run may have ended
            asked_of = [own] if own else lifecycle.load(p, runs.load(p.conn, [run]))
            return [t.map_index for each in asked_of for t in each.progress.within(task_id, path)]
        case questions.FindExpanded():
            return _find_expanded(p, slot, question) if slot else None
        case questions.DigestKey():
            return p.sealer.digest_key(p.conn)
        case questions.ConsumedEvents():
            return events.consumed_page(p.conn, run, question.beyond)
        case questions.TriggerEvents():
            return triggers.events_of(p.conn, run)
        case questions.DatasetEvents():
            return events.newest_page(p.conn, question.uri, question.limit, question.beyond)
        case questions.FindRuns():
            with _reading(question.dag_id):
                return _find_runs(p, question)
        case questions.GetDag():
            with _reading(question.dag_id):
                return _dag_view(p, question.dag_id)
        case questions.TriggerRun():
            if not isinstance(duty, Work | Job):
                raise Refusal("Only a running task or a callback can trigger a run.")
            return _view(children.trigger(p, duty, question), [])
        case questions.ExchangeTriggers():
            if not isinstance(duty, Host):
                return TriggerOrders({}, list(question.running))
            return waits.exchange(p, duty, question)
        case questions.ReportWatched():
            asset_watchers.record(p, slot, question)
            return None
        case questions.ReadFile():
            return _read_file(p, asked.code, question.path)
        case questions.FindModule():
            return _find_module(p, asked.code, question.stem)
        case questions.NoteWritten():
            _note_written(p, asked.code, question)
            return None
        case questions.FindWritten():
            return sorted(catalog.written_files(p.conn, _source(p, asked.code), question.paths))
        case questions.GetVariable():
            return variables.get(p.conn, p.sealer, question.key)
        case questions.SetVariable():
            before, changed = variables.change(p.conn, p.sealer, question)
            if changed:
                p.changed_values.add(question.name)
            return before
        case questions.GetSecret():
            return access.secret(p, duty, question.key)
        case questions.BeginDelivery() | questions.RecordDelivery():
            return access.delivery(p, duty, question)
        case questions.GetConnection():
            return connections.get(p.conn, p.sealer, question.conn_id)
        case _:
            assert_never(question)


def _find_expanded(p: Pass, slot: Slot, question: questions.FindExpanded) -> Expanded | None:
    if not isinstance(work := slot.duty, Work):
        return None
    progress, own = work.run.progress, work.task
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
            other = p.slots.of(Work(work.run, task).key)
            expander, items = None, other.proposal if other and other.duty else None
        # A task's own tries, as against its instances', count how often it has been expanded.
        is_older = expander is not None and expander.try_number < own.try_number
        if items is not None and not (is_older and task_id in optional):
            return Expanded(task_id, items)
    slot.proposal = question.proposal
    return None


@contextmanager
def _reading(dag_id: str) -> Iterator[None]:
    """Another DAG's damaged rows must not count against the one that asks about it."""
    try:
        yield
    except (ValueError, LookupError):
        raise Refusal(f"What is stored of DAG {dag_id!r} cannot be read.") from None


def _dag_view(p: Pass, dag_id: str) -> DagView | None:
    if (dag := p.state.dags.get(dag_id)) is None:
        return None
    stored, head, pin = dag.stored, dag.stored.head, p.state.current_pin(dag)
    code = p.library.pinned(p.conn, [pin])[pin].code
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


def _find_runs(p: Pass, question: questions.FindRuns) -> list[RunView] | None:
    dag_id, limit = question.dag_id, min(question.limit, MAX_ROWS)
    if dag_id not in p.state.dags:
        return None
    if "\0" in "".join((question.run_id or "", *question.states)):
        return []  # none has such a name, and Postgres would refuse to look
    if question.run_id is None:
        states, dated = question.states, question.dated
        if limit > 1:
            _check_size(
                *runs.size_of_newest(p.conn, dag_id, states, dated, limit, question.with_tasks)
            )
        rows = runs.newest(p.conn, dag_id, states=states, dated=dated, limit=limit)
    else:
        rows = list(filter(None, [runs.find(p.conn, dag_id, question.run_id)]))
    if not question.with_tasks:
        return [_view(row, []) for row in rows]
    others = lifecycle.load(p, [row for row in rows if row.id not in p.state.runs])
    loaded = {run.row.id: run for run in others}
    found = (loaded.get(row.id) or p.state.runs[row.id] for row in rows)
    return [_view(run.row, _task_views(run.progress)) for run in found]


def _check_size(conf_bytes: int, tasks: int) -> None:
    if conf_bytes > MAX_CONF_BYTES or tasks > MAX_TASKS:
        raise Refusal(
            f"The runs asked for have more than {MAX_CONF_BYTES // 2**20} MiB of confs, or "
            f"{MAX_TASKS:,} tasks. Ask for fewer, by date or by run_id."
        )


def _task_views(progress: Progress) -> list[TaskView]:
    return [
        TaskView(t.task_id, t.map_index, t.state, t.try_number, t.started_at, t.ended_at, groups)
        for t in progress
        for groups in [progress.graph.tasks[t.task_id].unprefixed_groups]
    ]


def _view(run: RunRow, tasks: list[TaskView]) -> RunView:
    name = run.id, run.dag_id, run.run_id, run.run_type, run.state
    return RunView(*name, *run.dates, run.started_at, run.ended_at, run.conf, tasks)


def _source(p: Pass, code: Code) -> str:
    return p.state.dags[code.dag_id].stored.source


def _note_written(p: Pass, code: Code, question: questions.NoteWritten) -> None:
    """Only if ingest has copied the file, or would."""
    path = question.path
    is_module = path.endswith(".py")
    if is_module and not path.startswith("../"):  # a task that writes DAG files means them to load
        return
    is_code = (is_module or path.lower().endswith(TEMPLATE_SUFFIXES)) and is_in_source(path)
    current = p.state.current_pin(p.state.dags[code.dag_id])[1]
    is_copied = question.is_pinned or is_code or path in p.library.snapshot(p.conn, current).blobs
    if is_copied and len(path.encode()) <= MAX_URI_BYTES:  # Postgres can index no longer key
        catalog.note_written(p.conn, _source(p, code), path)


def _read_file(p: Pass, code: Code, path: str) -> bytes | None:
    may_be_live = path.startswith("../") or not path.endswith(".py")
    if may_be_live and catalog.written_files(p.conn, _source(p, code), [path]):
        return None
    if path in code.files:
        return code.files[path]
    blob = p.library.snapshot(p.conn, code.snapshot).blobs.get(path)
    return dags.load_blobs(p.conn, [blob])[blob] if blob else None


def _find_module(p: Pass, code: Code, stem: str) -> str | None:
    snapshot = p.library.snapshot(p.conn, code.snapshot)
    for files in (code.files, snapshot.blobs):
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in files:
                return path
    is_folder = stem in snapshot.folders or any(f.startswith(f"{stem}/") for f in code.files)
    return stem if is_folder else None
