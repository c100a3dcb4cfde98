"""What keeps demand from being met, followed upstream to its root."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from scheduler.rules.demand import Lack, Start, verdict
from scheduler.rules.gate import Hold
from scheduler.rules.supply import Node


class Blocker(NamedTuple):
    code: str
    dag_id: str  # at the root
    message: str
    remedy: str | None = None
    until: datetime | None = None


def blocker(node: Node, now: datetime, hold: Callable[[str], Hold | None]) -> Blocker | None:
    """None if it holds no demand, or is about to run. `hold` is the gate's word on a DAG."""
    if node.cycle and node.wants:
        return Blocker("cycle", node.dag_id, node.cycle_in_words())
    asker, pulls = node.dag_id, node.is_wave
    while True:
        name, state = node.dag_id, node.state
        wants = state.pull or state.targets or pulls
        found = verdict(node, now)
        if (held := hold(name)) in (Hold.BUSY, Hold.LIMIT):
            return (
                Blocker("running", name, f"{name} is running") if wants or name != asker else None
            )
        if held and (wants or name != asker):
            remedy = f"dagbeat dags unpause {name}" if held == Hold.PAUSED else None
            return Blocker(held.name.lower(), name, f"{name} cannot run: {held}", remedy)
        if isinstance(found, Start):
            return None if name == asker else Blocker("starting", name, f"{name} is about to run")
        if failure := _failed(node, asker):
            return failure._replace(until=found.until if found.lack == Lack.RETRY_DELAY else None)
        if found.lack == Lack.WINDOW:
            return Blocker("window", name, f"{name} waits for its next window", until=found.until)
        if found.lack == Lack.DEMAND and name == asker and not pulls:
            return next(filter(None, (_failed(up, asker) for up in node.with_upstream())), None)
        if not node.sources or (found.lack == Lack.DEMAND and name != asker):
            if found.until or name == asker:
                message = f"{name} has only just run"
                return (
                    Blocker("interval", name, message, until=found.until) if found.until else None
                )
            message = f"{name} holds no demand, as after a sleep"
            return Blocker("no_demand", name, message, f"dagbeat demand pulse {asker}")
        node = min(node.sources, key=lambda s: (s.state.succeeded is not None, s.state.succeeded))
        pulls = False


def _failed(node: Node, asker: str) -> Blocker | None:
    if not node.state.failed_run:
        return None
    message = f"run {node.state.failed_run} of {node.dag_id} did not succeed"
    return Blocker("failed", node.dag_id, message, f"dagbeat demand wake {asker}")
