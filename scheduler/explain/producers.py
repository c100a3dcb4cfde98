"""Explains why a DAG has not written the datasets that another waits for."""

from collections.abc import Collection, Iterator
from itertools import takewhile

from scheduler.explain import obstacles
from scheduler.explain.stored_state import StoredState
from scheduler.rules.reasons import Code, Reason, as_sentence, command, counted, short_list
from scheduler.rules.states import RunState, TaskState
from scheduler.store import explain
from scheduler.store.runs import health
from scheduler.store.runs.dag_runs import RunRow

GOT_NO_RUN = (Code.MISSED, Code.SKIPPED, Code.REFUSED)
_FATES: dict[str, tuple[Code, str]] = {
    TaskState.SKIPPED: (Code.SKIPPED, "was skipped"),
    TaskState.FAILED: (Code.FAILED, "failed"),
    TaskState.UPSTREAM_FAILED: (Code.UPSTREAM_FAILED, "came after a task that failed"),
}


def of_dataset(s: StoredState, uri: str, producers: Collection[str]) -> list[Reason]:
    """Return what keeps these DAGs from writing a dataset or, with none, which used to write it."""
    names, found = producers or s.retired_producers(uri), list[Reason]()
    s.load(names)
    for name in names:
        found += obstacles.of_set_aside(s, name)
        if not s.is_set_aside(name):
            found += (*obstacles.of_file(s, s.dag(name)), *obstacles.of_pause(s, s.dag(name)))
            found += () if s.dag(name).stored.retired_at else of_last_firings(s, name, [uri])
    return found


def of_last_firings(s: StoredState, name: str, uris: Collection[str] | None) -> Iterator[Reason]:
    """Yield how a DAG's last run failed, and for a producer of `uris` what else cost it events."""
    for run in health.last_ended(s.conn, [name]).values():
        if run.state == RunState.FAILED:
            yield obstacles.failure(s, run)
        elif uris:
            yield from of_unwritten(s, run, uris)
    if uris is not None:
        yield from _of_lost_ticks(s, name)


def of_unwritten(s: StoredState, run: RunRow, uris: Collection[str]) -> Iterator[Reason]:
    """Yield a reason for each of the datasets whose tasks did not succeed in a run."""
    if not (run.version_id and (states := explain.tasks_without_success(s.conn, run.id))):
        return
    tasks = s.graph(run.version_id).tasks
    for uri in uris:
        writers = [task_id for task_id, task in tasks.items() if uri in task.outlets]
        if not writers or any(task_id not in states for task_id in writers):
            continue
        code, fate = _FATES.get(states[writers[0]], (Code.CANCELLED, "was cancelled"))
        named = short_list([each for each in writers if states[each] == states[writers[0]]])
        message = f"Run {s.title(run)} wrote no {uri}, since task {named} {fate}."
        closer = command("why", run.dag_id, "--run", run.run_id, "--task", writers[0])
        yield Reason(code, run.dag_id, message, closer)


def _of_lost_ticks(s: StoredState, name: str) -> Iterator[Reason]:
    """Yield a reason if the DAG's latest ticks got no run, and nothing has started it since."""
    recent = explain.ticks_and_starts(s.conn, name)
    if not recent or (row := recent[0]).outcome not in GOT_NO_RUN:
        return
    cause = row.trigger_id, row.outcome, row.reason
    alike = [*takewhile(lambda each: (each.trigger_id, each.outcome, each.reason) == cause, recent)]
    count = sum(each._mapping["count"] for each in alike)
    first, last = alike[-1].first_tick, row.last_tick
    times = f"at {s.when(name, last)}"
    if first != last:
        times = f"from {s.when(name, first)} through {s.when(name, last)}"
    ticks = f"{counted(count, 'tick')} of {name} ({row.trigger_id}), {times},"
    message = f"{ticks} {'was' if count == 1 else 'were'} {row.outcome}: {row.reason}"
    yield Reason(Code(row.outcome), name, as_sentence(message), command("dags", "trigger", name))
