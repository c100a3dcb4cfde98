"""Explains the state of a run or of one of its tasks, for `dagbeat why --run`."""

import json
from collections import deque
from collections.abc import Iterator
from functools import cached_property

import msgspec

from dag_parser.spec.attempt import Wait
from scheduler.explain import obstacles, queued_tasks
from scheduler.explain.stored_state import StoredState
from scheduler.loop.runs import depends_on_past
from scheduler.loop.runs.starts import block_reason
from scheduler.rules.reasons import (
    Code,
    Reason,
    as_sentence,
    command,
    counted,
    instance_label,
    short_list,
)
from scheduler.rules.requests import NOTE
from scheduler.rules.runs.gate import BlockReason
from scheduler.rules.states import TASK_FAILED, TASK_FINISHED, RunState, TaskState
from scheduler.rules.tasks import approvals
from scheduler.rules.tasks.progress import UNMAPPED, Task
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow

_MAX_SHOWN = 20
_ENDS = {
    TaskState.SUCCESS: (Code.SUCCEEDED, "succeeded"),
    TaskState.FAILED: (Code.FAILED, "failed"),
    TaskState.CANCELLED: (Code.CANCELLED, "was cancelled"),
    TaskState.SKIPPED: (Code.SKIPPED, "was skipped"),
}


def of_run(s: StoredState, run: RunRow) -> list[Reason]:
    """Explain a run, with the tasks that hold it up or that made it fail."""
    name, explainer = run.dag_id, _RunExplainer(s, run)
    found = _of_ended(s, run, explainer) if run.state.finished else []
    if run.ended_at:
        return found
    found += _of_unfinished(s, run)
    if run.holds_run_slot:
        doing = "ends once its teardowns have" if run.is_tearing_down else "is running"
        doing = "ends once its other tasks have been stopped" if run.remainder else doing
        found.append(Reason(Code.RUNNING, name, f"Run {s.title(run)} {doing}."))
    if run.version_id:
        idle = TaskState.PENDING, *TASK_FINISHED
        found += explainer.follow(
            [t for t in explainer.progress if t.state not in idle or t in explainer.blocked]
        )
    return found


def _of_ended(s: StoredState, run: RunRow, explainer: "_RunExplainer") -> list[Reason]:
    name, title = run.dag_id, f"Run {s.title(run)}"
    if run.state == RunState.SUCCESS:
        return [Reason(Code.SUCCEEDED, name, f"{title} succeeded.")]
    if run.state == RunState.CANCELLED:
        message = as_sentence(f"{title} was cancelled{explainer.marked_by(None)}")
        return [Reason(Code.CANCELLED, name, message, command("runs", "clear", name, run.run_id))]
    failed = [task for task in explainer.progress if task.state == TaskState.FAILED]
    return [obstacles.failure(s, run), *explainer.follow(failed)]


def of_task(s: StoredState, run: RunRow, task_id: str) -> list[Reason]:
    """Explain a task, with the tasks that it waits for or whose failure it shares."""
    explainer = _RunExplainer(s, run)
    explainer.progress.graph.require([task_id])
    tasks = list(explainer.progress.tasks[task_id].values())
    unended = [task for task in tasks if task.state not in TASK_FINISHED]
    chosen = unended or [task for task in tasks if task.state != TaskState.SUCCESS] or tasks
    found = list(_of_unfinished(s, run)) if unended and not run.ended_at else []
    return found + explainer.follow(chosen)


def _of_unfinished(s: StoredState, run: RunRow) -> Iterator[Reason]:
    name, dag = run.dag_id, s.dag(run.dag_id)
    yield from obstacles.of_no_scheduler(s, name)
    yield from obstacles.of_wrong_clock(s, name)
    if run.state == RunState.QUEUED and run.id not in dag.blocked:
        # A trigger's runs start in order, so whatever holds the first holds the others.
        line = dag.queued_by_trigger.get(run.trigger_id or "")
        first = next(iter(line.values())) if line and run.id in line else run
        hold, own = block_reason(first, dag.run_counts()), block_reason(run, dag.run_counts())
        held = own or (hold and f"it starts after {first.run_id}, for which {hold}")
        held = held or "it starts when its turn comes"
        drop = command("runs", "cancel", name, run.run_id) if held == BlockReason.RETIRED else None
        yield Reason(Code.RUN_QUEUED, name, f"Run {s.title(run)} is queued: {held}.", drop)
        if hold or own:
            yield from obstacles.of_pause(s, dag)
            busy = Code.AT_LIMIT, Code.RUNNING, Code.PARKED
            yield from (reason for reason in obstacles.of_runs(s, dag) if reason.code in busy)


def _name(task: Task) -> str:
    return instance_label(task.task_id, task.map_index)


def _index_option(task: Task) -> tuple[str | int, ...]:
    return () if task.map_index == UNMAPPED else ("--map-index", task.map_index)


class _RunExplainer:
    def __init__(self, s: StoredState, run: RunRow) -> None:
        self.s, self.run, self.progress = s, run, s.progress(run)
        awaiting = self.progress.awaiting_past
        self.blocked = depends_on_past.blocked_tasks(s.conn, run, self.progress, awaiting)
        self.queued = queued_tasks.QueuedTasks(s, run, self.progress)

    def follow(self, tasks: list[Task]) -> list[Reason]:
        """Explain these tasks and their root causes, leaving out the tasks in between."""
        found: list[Reason] = []
        queue, seen = deque(tasks[:_MAX_SHOWN]), set(tasks)
        asked = set(queue)
        while queue and len(found) < 2 * _MAX_SHOWN:
            above = self._causes(task := queue.popleft())
            if task in asked or not above:
                found.append(self._reason(task))
            queue += (new := [other for other in above if other not in seen])
            seen.update(new)
        return found

    def _parents(self, task: Task) -> list[Task]:
        spec = self.progress.graph.tasks[task.task_id]
        names = dict.fromkeys((*spec.upstream, *spec.needs_setups, *spec.outlasts))
        return [parent for name in names for parent in self.progress.related(task, name)]

    def _causes(self, task: Task) -> list[Task]:
        if task.state == TaskState.PENDING and self._by_rule(task) and self.run.version_id:
            return [each for each in self._parents(task) if each.state not in TASK_FINISHED]
        if task.was_stopped:
            return [t for t in self.progress if t.state == TaskState.FAILED and not t.was_stopped]
        if task.state == TaskState.UPSTREAM_FAILED:
            return [each for each in self._parents(task) if each.state in TASK_FAILED]
        if task.state == TaskState.SKIPPED and self._by_rule(task) and not self._branch(task):
            return [each for each in self._parents(task) if each.state == TaskState.SKIPPED]
        return []

    def _by_rule(self, task: Task) -> bool:
        """Return whether the task's state is the one that its trigger rule gives it."""
        return self.progress.verdict(task.task_id, task.map_index) == task.state

    @cached_property
    def _skippers(self) -> dict[str, list[Task]]:
        found: dict[str, list[Task]] = {}
        for task in self.progress:
            for task_id in json.loads(task.skips or "[]"):
                found.setdefault(task_id, []).append(task)
        return found

    def _branch(self, task: Task) -> Task | None:
        by = self._skippers.get(task.task_id, ())
        names = dict.fromkeys(each.task_id for each in by)
        related = {each for name in names for each in self.progress.related(task, name)}
        return next((each for each in by if each in related), None)

    def _reason(self, task: Task) -> Reason:
        code, text, remedy = (
            self._ended(task) if task.state in TASK_FINISHED else self._unfinished(task)
        )
        return Reason(code, self.run.dag_id, as_sentence(f"Task {_name(task)} {text}"), remedy)

    def _edit_command(self, verb: str, task: Task, *words: str) -> str:
        named = "--task", task.task_id, *_index_option(task)
        return command("runs", verb, self.run.dag_id, self.run.run_id, *words, *named)

    def _logs_command(self, task: Task) -> str:
        return command("logs", self.run.dag_id, self.run.run_id, task.task_id, *_index_option(task))

    def _describe_rule(self, task: Task) -> str:
        telling = sorted(self._parents(task), key=lambda each: each.state == TaskState.SUCCESS)
        states = short_list([f"{_name(each)} ({each.state})" for each in telling])
        rule = self.progress.graph.tasks[task.task_id].trigger_rule
        return f"its trigger rule is {rule}, over {states}"

    def marked_by(self, task_id: str | None, map_index: int | None = None) -> str:
        marks = [
            mark
            for mark in dag_runs.marks_on(self.s.conn, self.run.id)
            if mark.task_id == task_id and mark.map_index in (None, map_index)
            if mark.action != NOTE
        ]
        if not marks or not marks[-1].action.startswith(("mark", "cancel")):
            return ""
        last = marks[-1]
        return f", on the word of {last.by}" + (f" ({last.note})" if last.note else "")

    def _ended(self, task: Task) -> queued_tasks.Answer:
        if task.was_stopped:
            code, text = _ENDS[task.state]
            again = command("runs", "clear", self.run.dag_id, self.run.run_id, "--failed")
            return code, f"{text}: {task.error}", again
        if task.state == TaskState.UPSTREAM_FAILED:
            return Code.UPSTREAM_FAILED, f"did not run: {self._describe_rule(task)}", None
        if task.state == TaskState.SKIPPED and (branch := self._branch(task)):
            text = f"was skipped: {_name(branch)} ruled it out"
            return Code.BRANCH, text, self._logs_command(branch)
        if task.state == TaskState.SKIPPED and self._by_rule(task):
            return Code.TRIGGER_RULE, f"was skipped: {self._describe_rule(task)}", None
        code, text = _ENDS[task.state]
        text += f" at {self.s.when(self.run.dag_id, task.ended_at)}" if task.ended_at else ""
        text += self.marked_by(task.task_id, task.map_index)
        if task.state == TaskState.SUCCESS:
            return code, text, None
        text += f": {task.error}" if task.error else ""
        return code, text, self._edit_command("clear", task)

    def _unfinished(self, task: Task) -> queued_tasks.Answer:
        s, name = self.s, self.run.dag_id
        due = task.due_at and s.when(name, task.due_at)
        if task.state == TaskState.RUNNING:
            return Code.RUNNING, f"is running, on try {task.try_number}", self._logs_command(task)
        if task.state == TaskState.RETRYING:
            text = f"has failed {counted(task.failures, 'time')}, and tries again at {due}"
            text += f": {task.error}" if task.error else ""
            return Code.RETRY_DELAY, text, self._edit_command("clear", task)
        if task.state == TaskState.WAITING:
            wait = msgspec.json.decode(task.wait or "{}", type=Wait)
            if prompt := wait.prompt:
                text = f"waits for a person to choose among {short_list(prompt.options)}"
                text += f", until {due}" if due else ""
                key = name, self.run.run_id, task.task_id, task.map_index
                remedy = approvals.how_to_answer(*key, prompt)
                return Code.APPROVAL, f"{text}: {prompt.subject[:300]}", remedy
            text = "waits without a slot" + (f", and wakes by {due}" if due else "")
            text += f": {wait.reason}" if wait.reason else ""
            if wait.lacked_run:
                other, dated = wait.lacked_run
                return Code.SENSOR, text, command("why", other, "--at", dated.isoformat())
            return Code.SENSOR, text, self._edit_command("mark", task, "success")
        if earlier := self.blocked.get(task):
            before = obstacles.previous_run(s, self.run)
            text = f"depends on the past, and {short_list(earlier)} has not passed in "
            text += f"{before.run_id} ({before.state})"
            if self.progress.verdict(task.task_id, task.map_index) == TaskState.SKIPPED:
                text += ". It is skipped once that has (wait_for_past_depends_before_skipping)"
            return Code.DEPENDS_ON_PAST, text, obstacles.remedy_for(before)
        if self.run.ended_at:
            text = "never started before its run ended"
            return Code.CANCELLED, text, self._edit_command("clear", task)
        if task.state == TaskState.PENDING and self._by_rule(task):
            return Code.UPSTREAM, f"waits for upstream tasks: {self._describe_rule(task)}", None
        if self.run.state == RunState.QUEUED:
            return Code.RUN_QUEUED, "waits for its run to start", None
        return self.queued.explain(task)
