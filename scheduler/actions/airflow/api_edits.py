"""Clears and marks task instances that are chosen as Airflow's API chooses them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import partial
from typing import Literal, NamedTuple

from msgspec import structs

from scheduler.actions import leader, run_edits
from scheduler.actions.access.caller import whoami
from scheduler.actions.airflow import api_reads
from scheduler.actions.installation import Installation
from scheduler.actions.run_edits import MAX_RUNS, Proposal
from scheduler.errors import UserError
from scheduler.rules.reachability import reachable
from scheduler.rules.requests import Clear, Mark, SetNote
from scheduler.rules.runs.edit_plans import Effect
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store import airflow_api
from scheduler.store.airflow_api import Filter, Search
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow

Instance = tuple[int, str, int]  # a run's row, a task and a map index

_CLEARED = {Effect.RUN, Effect.REPEAT, Effect.RESTART, Effect.ADD}
_MARKED = {Effect.MARK, Effect.STOP, Effect.END}


class Choice(NamedTuple):
    """Tasks of a DAG, or with no ids all of them, in one run or in those of a range of dates."""

    dag_id: str
    run: RunRow | None = None
    first: datetime | None = None
    last: datetime | None = None
    task_ids: tuple[str, ...] = ()
    map_indexes: tuple[int, ...] = ()

    def across(self, *, past: bool, future: bool) -> "Choice":
        """Return it with the earlier runs, the later ones, both or neither."""
        if not (past or future):
            return self
        first, last = (self.run.logical_date,) * 2 if self.run else (self.first, self.last)
        return self._replace(run=None, first=None if past else first, last=None if future else last)

    def with_relatives(self, graph: Graph, *, upstream: bool, downstream: bool) -> "Choice":
        """Return it with the tasks above its own, those below, both or neither."""
        graph.require(self.task_ids)
        if self.map_indexes and (upstream or downstream):
            raise UserError("That option does not go with a map index. Name the whole task.")
        above = reachable(
            self.task_ids, lambda name: graph.tasks[name].upstream if upstream else ()
        )
        below = reachable(self.task_ids, lambda name: graph.downstream[name] if downstream else ())
        return self._replace(task_ids=tuple(dict.fromkeys([*above, *below])))


def _runs(installation: Installation, choice: Choice, *, failed: bool = False) -> list[RunRow]:
    """Return the chosen runs, oldest first. With `failed`, a chosen task has failed in each."""
    filters = [
        Filter("dag_id", "in", [choice.dag_id]),
        Filter("id", "in", choice.run and [choice.run.id]),
        Filter("logical_date", "gte", choice.first),
        Filter("logical_date", "lte", choice.last),
    ]
    search = Search([each for each in filters if each.value], limit=MAX_RUNS + 1)
    tasks = choice.task_ids or None, choice.map_indexes or None
    with installation.database.read() as conn:
        ids = airflow_api.run_ids(conn, search, tasks if failed else None)
        if len(ids) > MAX_RUNS:
            raise UserError(
                f"More than {MAX_RUNS:,} runs match, which one edit cannot take. Narrow the dates."
            )
        return sorted(dag_runs.load(conn, ids), key=lambda run: (run.logical_date, run.id))


def plan_clear(
    installation: Installation, choice: Choice, *, failed: bool, downstream: bool, same_code: bool
) -> Proposal:
    """Plan to clear what is chosen, or only what has failed of it. Refuse if any run would be."""
    make = partial(
        Clear,
        task_ids=choice.task_ids,
        map_indexes=choice.map_indexes,
        only=not downstream,
        failed=failed,
        same_code=same_code,
    )
    proposal = run_edits.propose(installation, _runs(installation, choice, failed=failed), make)
    for _, refusal in proposal.left_alone:
        raise refusal
    return proposal


def plan_mark(
    installation: Installation, choice: Choice, state: Literal["success", "failed", "skipped"]
) -> Proposal:
    """Plan to give a state to what is chosen. As in Airflow, a success emits no events."""
    make = partial(
        Mark, state=state, task_ids=choice.task_ids, map_indexes=choice.map_indexes, events=False
    )
    proposal = run_edits.propose(installation, _runs(installation, choice), make)
    for _, reason in proposal.left_alone:
        if not isinstance(reason, run_edits.Needless):
            raise reason
    return proposal


def touched(proposal: Proposal) -> set[Instance]:
    """Return the task instances that a plan clears or marks."""
    return {
        (step.run.id, *key)
        for step in proposal.steps
        for key, effect in step.plan.effects.items()
        if effect in (_CLEARED if isinstance(step.request, Clear) else _MARKED)
    }


def apply(installation: Installation, proposal: Proposal) -> None:
    """Make the edits, even if a run has gone on since: nobody has been shown this plan."""
    steps = [
        step._replace(request=structs.replace(step.request, fingerprint=None))
        for step in proposal.steps
    ]
    for lot in run_edits.lots(steps):
        for refusal in run_edits.apply_lot(installation, lot).values():
            raise refusal


def instances(
    installation: Installation, keys: Collection[Instance]
) -> list[api_reads.TaskInstance]:
    """Describe these task instances. A mapped task that was cleared whole stands for its own."""
    tasks = {key[:2] for key in keys}
    ids, names = ({key[part] for key in tasks} for part in (0, 1))
    search = Search([Filter("run", "in", ids), Filter("task_id", "in", names)])
    return [
        each
        for each in api_reads.find_task_instances(installation, search)[0]
        if (task := (each.row.run, each.row.task_id)) in tasks
        if each.row.map_index == UNMAPPED or (*task, each.row.map_index) in keys
    ]


def set_notes(
    installation: Installation,
    dag_id: str,
    subjects: Sequence[tuple[int, str | None, int | None]],
    note: str,
) -> None:
    """Put a note on runs or tasks, each given as a run's row, a task and a map index."""
    by = whoami()
    requests = [SetNote(dag_id, run, by, note, task_id, index) for run, task_id, index in subjects]
    for answer in leader.ask_all(installation, requests) if requests else ():
        answer.result()
