"""Explains unmet demand, by following it upstream to the DAG that holds it back."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from scheduler.rules.demand.graph import REFUSED, DemandNode
from scheduler.rules.demand.propagation import Start, Wait, WaitReason, verdict
from scheduler.rules.reasons import Code, command
from scheduler.rules.runs.gate import BlockReason
from scheduler.rules.triggers.overlap import outside_dates


class Blocker(NamedTuple):
    """The root cause of unmet demand."""

    code: Code
    dag_id: str  # the DAG that has the cause
    message: str
    remedy: str | None = None
    until: datetime | None = None


def blocker(
    node: DemandNode, now: datetime, gate: Callable[[str], BlockReason | None]
) -> Blocker | None:
    """Return what holds back the node's demand, or None if it has none or is about to run.

    `gate` gives the gate's reason against a run of a DAG, by its id.
    """
    asked_about, state = node, node.state
    if node.cycle:
        return Blocker(Code.CYCLE, node.dag_id, node.cycle_in_words()) if node.wants else None
    if node.wants and (stopped := _stopped(node, now, gate(node.dag_id))):
        return stopped
    if not (state.pull or state.targets or node.is_wave):
        failures = (_failed(each, asked_about) for each in node.with_upstream())
        return next(filter(None, failures), None)
    while True:
        name, decision = node.dag_id, verdict(node, now)
        if blocked := _stopped(node, now, gate(name)) or _busy(name, gate(name)):
            return blocked
        if isinstance(decision, Start):
            starting = Blocker(Code.STARTING, name, f"{name} is about to run")
            return None if node is asked_about else starting
        if root := _own_cause(node, decision, asked_about):
            return root
        if not node.sources:
            return None
        # Of those that are furthest behind, one that has failed will not catch up by itself.
        node = min(node.sources, key=_lag)


def _lag(node: DemandNode) -> tuple[object, ...]:
    state = node.state
    return state.succeeded is not None, state.succeeded, not state.failed_run, node.dag_id


def _stopped(node: DemandNode, now: datetime, blocked: BlockReason | None) -> Blocker | None:
    name, start = node.dag_id, node.head.start_date
    if blocked == BlockReason.RETIRED:
        return Blocker(Code.RETIRED, name, f"{name} has left its folder")
    if blocked == BlockReason.PAUSED:
        return Blocker(Code.PAUSED, name, f"{name} is paused", command("dags", "unpause", name))
    if not (outside := outside_dates(node.head, now)):
        return None
    if start and now < start:
        return Blocker(Code.BEFORE_START, name, f"{name} cannot run: {outside}", until=start)
    return Blocker(Code.AFTER_END, name, f"{name} cannot run: {outside}")


def _busy(name: str, blocked: BlockReason | None) -> Blocker | None:
    message = f"{name} has a run that has not ended"
    return Blocker(Code.RUNNING, name, message, command("why", name)) if blocked else None


def _own_cause(node: DemandNode, decision: Wait, asked_about: DemandNode) -> Blocker | None:
    name = node.dag_id
    if failure := _failed(node, asked_about):
        return failure._replace(until=decision.until)
    if decision.reason == WaitReason.WINDOW:
        return Blocker(Code.WINDOW, name, f"{name} waits for its next window", until=decision.until)
    if decision.until:
        return Blocker(Code.INTERVAL, name, f"{name} has nothing newer yet", until=decision.until)
    if decision.reason == WaitReason.DEMAND and node is not asked_about:
        message = f"{name} holds no demand, as after a sleep"
        return Blocker(Code.NO_DEMAND, name, message, command("demand", "wake", asked_about.dag_id))
    return None


def _failed(node: DemandNode, asked_about: DemandNode) -> Blocker | None:
    if not node.state.failed_run:
        return None
    if node.state.failed_run == REFUSED:
        message = f"the run that demand asked of {node.dag_id} was refused"
        remedy = command("history", node.dag_id, "--problems")
        return Blocker(Code.FAILED, node.dag_id, message, remedy)
    message = f"run {node.state.failed_run} of {node.dag_id} did not succeed"
    return Blocker(Code.FAILED, node.dag_id, message, command("demand", "wake", asked_about.dag_id))
