"""Comparing the leader's memory with what a new leader would rebuild from the database."""

import copy
from collections import Counter
from dataclasses import fields
from operator import attrgetter

from dag_parser.spec.triggers import PolledSpec
from scheduler.executors.embedded import EmbeddedExecutor
from scheduler.loop.engine import Engine
from scheduler.loop.state import Dag, DagDeadlineTimer, TaskInstance, TimeLimitTimer, Trigger
from scheduler.rules.demand.graph import DemandNode
from scheduler.rules.tasks.progress import Task
from scheduler.store.runs.dag_runs import RunRow
from tests.histories.evidence import Breach
from tests.histories.supervisor import ScriptedSupervisor

_ROW = attrgetter(*(each.name for each in fields(RunRow)))
_TASK = attrgetter(*(each.name for each in fields(Task)))


class _RollBack(BaseException):
    pass


class _Successor(Engine):
    """Rebuilds and decides as a new leader does, in a transaction that is then rolled back."""

    def __init__(self, leader, executor, slots):
        own = EmbeddedExecutor(ScriptedSupervisor(), None)
        own.adopt = executor.adopt
        super().__init__(
            leader._leadership,
            leader._clock,
            own,
            slots,
            copy.deepcopy(leader._scope),
            leader._explain,
        )
        self._code_cache = leader._code_cache  # DAG versions, which never change
        self._last_rename = leader._last_rename
        self.goes_on = False
        self.rebuilt = self.decided = None

    def _decide(self, p, *more):
        self.rebuilt = describe(p.memory)
        if self.goes_on:
            orders = super()._decide(p, *more)
            self.decided = describe(p.memory) | describe_future(p.state, p.now)
            starts = (attempt.key for attempt, _ in orders.starts)
            self.decided["starts"] = [key for key in starts if key.takes_slot]
        raise _RollBack


def compare(leader, executor, slots, conn, *, is_idle):
    """If the leader is idle, its successor's first pass must also find nothing to do."""
    successor = _Successor(leader, executor, slots)
    successor.goes_on = is_idle
    try:
        successor.run_pass(conn)
    except _RollBack:
        own = describe(leader.memory)
    _require_equal("memory_equals_a_rebuild", own, successor.rebuilt)
    if is_idle:
        # The leader may have timers besides, which it ignores when they come.
        future = describe_future(leader.memory.state, leader._clock.now())
        future = {key: value for key, value in future.items() if key in successor.decided}
        own |= future | {"starts": []}
        # A task that waits under a limit is looked at again only when its turn comes, but a new
        # leader looks at once. So an edit or a change of pools may reach it later.
        for key, task in successor.decided.items():
            is_queued = key[0] == "task" and key in own and own[key][2] == "queued"
            if is_queued and task[2] in ("pending", "failed"):
                own[key] = task
        # So too for a tick that waits for data, if another run has taken its place meanwhile.
        for dag in (dag for dag in leader.memory.triggers.dataset_waits.dags if dag.running):
            for key, value in successor.decided.items():
                if key[:2] in ((dag.dag_id, "cursor"), ("timer", dag.dag_id)):
                    own[key] = value
        _require_equal("a_new_leader_finds_nothing_to_do", own, successor.decided)


def _require_equal(check, own, rebuilt):
    for key in sorted(own.keys() | rebuilt.keys(), key=str) if own != rebuilt else ():
        if own.get(key) != rebuilt.get(key):
            said = f"{own.get(key)!r:.2000} in memory, and {rebuilt.get(key)!r:.2000} anew"
            raise Breach(check, f"{key} is {said}")


def describe(memory):
    """The memory as plain values, by what each is of. What is only a cache is left out."""
    state = memory.state
    found = {"pools": dict(memory.queue.pools), "snapshots": dict(state.snapshots)}
    for name, dag in state.dags.items():
        stored = dag.stored
        found[name, "definition"] = stored.version_id, stored.head, stored.retired_at
        found[name, "cursor"] = dag.cursor, dag.paused_at
        found[name, "runs"] = {
            "running": sorted(dag.running),
            "waiting": list(dag.waiting),
            "blocked": sorted(dag.blocked),
            "by trigger": {trigger: list(line) for trigger, line in dag.queued_by_trigger.items()},
            "by events": sorted(dag.dataset_runs),
        }
        for place in (dag.running, dag.waiting, dag.blocked, *dag.queued_by_trigger.values()):
            found |= {(name, "run", number): _ROW(row) for number, row in place.items()}
        if mailbox := dag.event_queue:
            due = mailbox.due()
            found[name, "events"] = sorted(mailbox), due and sorted(due.events)
        found[name, "pending periods"] = sorted(dag.pending_periods)
        for id_, trigger in dag.triggers.items():
            found[name, "trigger", id_] = copy.copy(trigger.row.state), trigger.row.spec
        found[name, "backfills"] = sorted(lane.backfill.row.id for lane in dag.lanes)
    for name, node in memory.demand.graph.nodes.items():
        found[name, "demand"] = copy.copy(node.state), [each.dag_id for each in node.sources]
    for number, run in state.runs.items():
        found["run", number] = _ROW(run.row), run.code.key, sorted(run.event_ids)
        for task in (*run.progress, *run.progress.dormant.values()):
            found["task", number, task.task_id, task.map_index] = _TASK(task)
    for number, backfill in memory.backfills.by_id.items():
        for name, lane in backfill.lanes.items():
            found["backfill", number, name] = copy.copy(lane.row), sorted(lane.active), lane.decided
    found["consumers"] = {
        (uri, d.dag_id) for uri, dags in memory.consumers.by_uri.items() for d in dags
    }
    on_dag, on_dataset = memory.triggers.on_dag, memory.triggers.on_dataset
    for name, index in (("followers", on_dag.by_upstream), ("watches", on_dataset.by_uri)):
        found[name] = {(key, id_) for key, ids in index.items() for id_ in ids}
    found["news for triggers"] = [run.id for run in on_dag.ended_runs], list(on_dataset.new_events)
    before_retry = memory.callbacks.before_retry
    found["retry callbacks"] = {(key, id_) for key, ids in before_retry.items() for id_ in ids}
    found["present ids"] = dict(state.present_ids)
    found["last write"] = state.last_write
    found["set aside"] = set(state.set_aside)
    found["unheard events"] = list(on_dataset.backlog)
    found["awaiting data"] = {dag.dag_id for dag in memory.triggers.dataset_waits.dags}
    return found | _describe_slots(memory.queue)


def _describe_slots(queue):
    """A reservation that has yet to start is on no record, and a new leader makes its own."""
    found, used, held = {}, Counter(queue.capacity._used), Counter(queue.ready.held)
    for slot in queue.slots:
        if slot.key.takes_slot and slot.started:
            found["slot", slot.token] = slot.key, slot.workload and slot.workload.key
        elif slot.key.takes_slot:
            used.subtract({claim.resource: claim.amount for claim in slot.claims})
            held[slot.dag_id] -= 1
    return found | {"in use": _nonzero(used), "slots by DAG": _nonzero(held)}


def _nonzero(counts):
    return {key: count for key, count in counts.items() if count}


def describe_future(state, now):
    """The timers. A new leader polls at once, so those of polls are left out."""
    found = {}
    for at, _, subject in state.timers._heap:
        match subject:
            case TaskInstance(run, task) if state.is_running(run) and task.due_at == at:
                name = subject.key
            case Trigger() if subject.wake_at == at:
                name = None if isinstance(subject.row.spec, PolledSpec) else subject.row.id
            case Dag() if subject.wake_at == at:
                name = subject.dag_id
            case DemandNode():
                name = "demand", subject.dag_id
            case TimeLimitTimer() | DagDeadlineTimer():
                name = subject
            case _:
                name = None
        if name and at > now:
            found["timer", name, at] = True
    return found
