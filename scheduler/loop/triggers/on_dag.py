"""The `OnDag` trigger: it fires in the transaction that ends the upstream run."""

import json
import sys
from functools import partial

from dag_parser.spec.limits import MAX_PAYLOAD_BYTES
from dag_parser.spec.triggers import OnDagSpec
from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.state import Trigger
from scheduler.loop.triggers import firings, on_dataset
from scheduler.loop.triggers.firings import FiringResult
from scheduler.rules.states import Outcome, RunState
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_xcoms

_HEARD = {
    "completed": (RunState.SUCCESS,),
    "failed": (RunState.FAILED,),
    "any": (RunState.SUCCESS, RunState.FAILED),
}


def follow(p: Pass) -> None:
    """Fire the triggers that hear of this pass's events and ended runs."""
    if p.state.unheard_events:
        on_dataset.hear(p)
    while p.unfollowed_runs or p.unheard_events:
        on_dataset.hear(p)
        ended, p.unfollowed_runs = p.unfollowed_runs, []
        for run in ended:
            for trigger in p.state.followers[run.dag_id].values():
                if trigger.row.id not in p.state.catching_up:
                    tell(p, trigger, run)


def tell(p: Pass, trigger: Trigger, run: RunRow) -> None:
    spec = trigger.row.spec
    assert isinstance(spec, OnDagSpec)
    if run.state in _HEARD[spec.status] and (spec.backfills or not run.is_backfill):
        cause = p.careful and p.owner_of(run)
        firings.step(p, trigger, cause, partial(_fire, p, trigger, spec, run))


def _fire(p: Pass, trigger: Trigger, spec: OnDagSpec, run: RunRow) -> FiringResult | None:
    reason = f"{run.dag_id} {run.run_id} ended as {run.state}"
    try:
        event = _event(p, run, spec)
    except UserError as refusal:
        p.record_history(trigger.row.dag_id, trigger.row.id, Outcome.FAILED, f"{reason}; {refusal}")
        return None
    return firings.fire(p, trigger, reason, [event], run.dates)


def _event(p: Pass, run: RunRow, spec: OnDagSpec) -> str:
    event = {"type": "dag", "dag_id": run.dag_id, "run_id": run.run_id, "state": run.state}
    if not spec.pass_outputs:
        return json.dumps(event)
    p.flush()
    outputs: dict[str, object] = {}
    mapped: dict[str, list[object]] = {}
    values, left_out = task_xcoms.outputs(p.conn, run.id, MAX_PAYLOAD_BYTES)
    for task_id, index, value in values:
        if index == UNMAPPED:
            outputs[task_id] = _output(task_id, value)
        else:
            mapped.setdefault(task_id, []).append(_output(task_id, value))
    return json.dumps(event | {"outputs": outputs | mapped, "outputs_left_out": left_out})


def _output(task_id: str, value: str) -> object:
    try:
        return json.loads(value)
    except (ValueError, RecursionError):  # a task may have lifted Python's limits for itself
        raise UserError(
            f"the return value of task {task_id!r} cannot be passed on: it holds a number of over "
            f"{sys.get_int_max_str_digits():,} digits, or is nested too deeply. Return it as text."
        ) from None
