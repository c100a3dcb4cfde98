"""Works out what a pulse would run, without changing any demand."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple

from dag_parser.timetables.demand_windows import first_opening
from scheduler.rules.demand.graph import DemandNode
from scheduler.rules.demand.propagation import meets
from scheduler.rules.reachability import reachable
from scheduler.rules.runs.gate import BlockReason
from scheduler.rules.triggers.overlap import outside_dates

Outcome = Literal["runs", "may_run", "waits", "refused"]


class PulseStep(NamedTuple):
    """What a pulse would do about one DAG."""

    dag_id: str
    outcome: Outcome
    reason: str | None = None


def plan_pulse(
    node: DemandNode,
    now: datetime,
    gate: Callable[[str], BlockReason | None],
    refusal: Callable[[DemandNode], str | None],
) -> list[PulseStep]:
    """Return a step for each DAG that is not fresh enough, with sources before their consumers.

    `gate` gives the gate's reason against a run of a DAG, and `refusal` why it may not run at all.
    """
    if node.cycle:
        return [PulseStep(node.dag_id, "refused", node.cycle_in_words())]
    behind = reachable(
        [] if meets(node, now) else [node],
        lambda each: [source for source in each.sources if not meets(source, now)],
    )
    steps: dict[DemandNode, PulseStep] = {}
    for each in sorted(behind, key=lambda each: (each.depth, each.dag_id)):
        above = [steps[source] for source in each.sources if source in steps]
        if refused := refusal(each):
            steps[each] = PulseStep(each.dag_id, "refused", refused)
        elif delay := _delay(each, now, gate(each.dag_id), above):
            steps[each] = PulseStep(each.dag_id, "waits", delay)
        elif each.sources and not each.state.input_changed and each.state.version == each.version:
            steps[each] = PulseStep(each.dag_id, "may_run", "only if a source emits an event")
        else:
            steps[each] = PulseStep(each.dag_id, "runs")
    return list(steps.values())


def _delay(
    node: DemandNode, now: datetime, blocked: BlockReason | None, above: list[PulseStep]
) -> str | None:
    """Return what keeps the DAG from running in its turn, if anything does."""
    if blocked == BlockReason.PAUSED:
        return "it is paused"
    if outside := outside_dates(node.head, now):
        return outside
    if held := [step.dag_id for step in above if step.outcome in ("waits", "refused")]:
        return f"it needs {held[0]} first"
    if (window := first_opening(node.windows, now)) and window.opens > now:
        return "its window is closed"
    return "it has a run that has not ended" if blocked else None
