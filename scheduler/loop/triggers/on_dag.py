"""The `OnDag` trigger, which fires in the transaction that ends a run of its upstream DAG."""

import json
import sys
from collections import defaultdict
from functools import partial

from dag_parser.spec.limits import MAX_PAYLOAD_BYTES
from dag_parser.spec.triggers import OnDagSpec
from scheduler.errors import UserError
from scheduler.loop import budget
from scheduler.loop.passes import Pass
from scheduler.loop.state import State, Trigger
from scheduler.loop.transaction import Transaction
from scheduler.loop.triggers import firings
from scheduler.loop.triggers.base import TriggerKind
from scheduler.loop.triggers.firings import FiringResult
from scheduler.rules.states import Outcome, RunState
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.rules.triggers import cycles
from scheduler.store.containment import trigger_positions
from scheduler.store.containment.trigger_positions import TriggerPosition
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_xcoms

_RUN_STATES = {
    "completed": (RunState.SUCCESS,),
    "failed": (RunState.FAILED,),
    "any": (RunState.SUCCESS, RunState.FAILED),
}


class OnDagTriggers(TriggerKind[OnDagSpec]):
    """Knows which triggers follow each DAG, and which runs they have yet to be told of."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.by_upstream: defaultdict[str, dict[str, Trigger]] = defaultdict(dict)
        self.ended_runs: list[RunRow] = []

    def check_added(self, trigger: Trigger) -> None:
        upstreams = {}
        for name, dag in self.state.dags.items():
            if not dag.stored.retired_at:
                own = dag.triggers | (
                    {trigger.row.id: trigger} if name == trigger.row.dag_id else {}
                )
                upstreams[name] = cycles.upstreams_of(each.row.spec for each in own.values())
        if cycle := cycles.find_cycle(upstreams):
            raise UserError(cycles.cycle_message(cycle))

    def load(self, p: Pass, trigger: Trigger) -> None:
        if self.state.is_active(trigger):
            self.by_upstream[self.spec_of(trigger).upstream][trigger.row.id] = trigger

    def unload(self, trigger: Trigger) -> None:
        self.by_upstream[self.spec_of(trigger).upstream].pop(trigger.row.id, None)

    def run_ended(self, run: RunRow) -> None:
        """Keep a run for `fire_on_ended_runs`, if any trigger follows its DAG."""
        if self.by_upstream.get(run.dag_id):
            self.ended_runs.append(run)

    def fire_on_ended_runs(self, p: Pass) -> None:
        """Offer each run that was kept to its DAG's followers, except those in a replay."""
        ended, self.ended_runs = self.ended_runs, []
        for run in ended:
            for trigger in self.by_upstream[run.dag_id].values():
                if trigger.row.id not in p.triggers.replay.pending:
                    self._offer(p, trigger, run)

    def can_replay(self, trigger: Trigger) -> bool:
        return True

    def replay(self, p: Pass, trigger: Trigger, position: TriggerPosition) -> bool:
        upstream, most = self.spec_of(trigger).upstream, budget.RUNS_OF_ONE_DAG
        ended = trigger_positions.ended_runs(p.conn, upstream, position, most)
        for run in p.budget.in_time(ended):
            assert run.ended_at
            self._offer(p, trigger, run)
            position.last_run = run.ended_at, run.id
            if run is ended[-1]:
                return len(ended) == most
        return bool(ended)

    def _offer(self, p: Pass, trigger: Trigger, run: RunRow) -> None:
        spec = self.spec_of(trigger)
        counts = not run.is_backfill or (spec.backfills and not p.backfills.repair_of(p, run))
        if run.state in _RUN_STATES[spec.status] and counts:
            cause = p.careful and p.owner_of(run)
            firings.step(p, trigger, cause, partial(_fire, p, trigger, spec, run))


def _fire(p: Pass, trigger: Trigger, spec: OnDagSpec, run: RunRow) -> FiringResult | None:
    reason = f"{run.dag_id} {run.run_id} ended as {run.state}"
    event = {"type": "dag", "dag_id": run.dag_id, "run_id": run.run_id, "state": run.state}
    try:
        outputs = _outputs(p, run) if spec.pass_outputs else {}
    except UserError as error:
        p.record_history(trigger.row.dag_id, trigger.row.id, Outcome.FAILED, f"{reason}; {error}")
        return None
    return firings.fire(p, trigger, reason, [json.dumps(event | outputs)], run.dates)


def _outputs(tx: Transaction, run: RunRow) -> dict[str, object]:
    tx.flush()
    outputs: dict[str, object] = {}
    mapped: dict[str, list[object]] = {}
    values, left_out = task_xcoms.outputs(tx.conn, run.id, MAX_PAYLOAD_BYTES)
    for task_id, index, value in values:
        if index == UNMAPPED:
            outputs[task_id] = _decoded(task_id, value)
        else:
            mapped.setdefault(task_id, []).append(_decoded(task_id, value))
    return {"outputs": outputs | mapped, "outputs_left_out": left_out}


def _decoded(task_id: str, value: str) -> object:
    try:
        return json.loads(value)
    except (ValueError, RecursionError):  # a task may have lifted Python's limits for itself
        raise UserError(
            f"the return value of task {task_id!r} cannot be passed on: it holds a number of over "
            f"{sys.get_int_max_str_digits():,} digits, or is nested too deeply. Return it as text."
        ) from None
