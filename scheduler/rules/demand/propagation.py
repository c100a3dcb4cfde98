"""Passes demand upstream, and decides which runs it starts.

A pull asks for anything newer, and a target for at least a given freshness. Only the DAGs that
are marked dirty are looked at. The docs on demand state the rules.
"""

import heapq
from bisect import insort
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from enum import Enum, auto
from functools import partial
from itertools import product
from typing import NamedTuple

from dag_parser.spec.demand import StandingDemand
from dag_parser.timetables.demand_windows import first_opening
from scheduler.rules.demand.graph import DemandGraph, DemandNode, Freshness
from scheduler.rules.runs.gate import BlockReason
from scheduler.rules.schedules.schedule import MICROSECOND
from scheduler.rules.triggers.overlap import outside_dates

MAX_TARGETS = 64  # held by one DAG, as when a Tide keeps asking a source that has failed
FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=2), timedelta(minutes=15)


class WaitReason(Enum):
    """Why demand starts no run of a DAG that is free to run."""

    DEMAND = auto()
    WINDOW = auto()
    INPUT = auto()  # nothing fresh enough
    RETRY_DELAY = auto()
    PULL_INTERVAL = auto()


class Wait(NamedTuple):
    """The decision to start no run, with the time at which that may change by itself."""

    reason: WaitReason
    until: datetime | None = None


class Start(NamedTuple):
    """The decision to start a run. One that `passes` has unchanged input, so no task runs."""

    node: DemandNode
    freshness: Freshness
    reason: str
    passes: bool


def available_freshness(node: DemandNode, now: datetime) -> Freshness | None:
    """Return the freshness that a run started now would have, whether or not it is demanded."""
    if node.sources:
        known = [source.state.succeeded for source in node.sources if source.state.succeeded]
        return min(known) if len(known) == len(node.sources) else None
    if (window := first_opening(node.windows, now)) and window.opens <= now:
        # The length is such that a Tide of the window's period is due by the next opening.
        length = window.closes - window.opens + window.shortfall
        return Freshness(window.closes, length.total_seconds())
    return Freshness(now)


def verdict(node: DemandNode, now: datetime) -> Start | Wait:
    """Decide whether demand starts a run of a DAG that the gate would let run."""
    state = node.state
    if not (state.pull or state.targets):
        return Wait(WaitReason.DEMAND)
    window = first_opening(node.windows, now)
    if window and window.opens > now:
        return Wait(WaitReason.WINDOW, window.opens)
    fresh = available_freshness(node, now)
    if fresh is None or not _is_fresher(fresh, state.latest):
        if window and not node.sources:
            return Wait(WaitReason.WINDOW, window.closes)
        return Wait(
            WaitReason.INPUT,
            state.latest.at + MICROSECOND if state.latest and not node.sources else None,
        )
    passes = bool(node.sources) and not state.input_changed and state.version == node.version
    if state.targets and state.targets[0] <= fresh.at:
        return Start(node, fresh, "a target", passes)
    if not state.pull:
        return Wait(WaitReason.INPUT, None if node.sources else state.targets[0])
    if state.retry_at and state.retry_at > now:
        return Wait(WaitReason.RETRY_DELAY, state.retry_at)
    if state.pulled_at and not node.sources:
        allowed = state.pulled_at + timedelta(seconds=node.spec.min_pull_interval)
        if state.pulled_at <= now < allowed:
            return Wait(WaitReason.PULL_INTERVAL, allowed)
    return Start(node, fresh, "a pull", passes)


def tide_due(node: DemandNode, now: datetime) -> datetime | None:
    """Return when the DAG's Tide next sets a target, or None if it has no Tide."""
    state = node.state
    if not (state.standing and state.standing.kind == "tide"):
        return None
    limit = timedelta(seconds=state.standing.limit)
    if state.targets:
        return state.targets[-1] + limit
    if state.started is None:
        return now
    due = state.started.at - timedelta(seconds=state.started.window) + limit
    return max(due, state.started.at + MICROSECOND)  # any earlier target is met already


def meets(node: DemandNode, target: datetime) -> bool:
    """Return whether a DAG has this freshness, or will have once its run has ended."""
    return node.state.latest is not None and node.state.latest.at >= target


def _is_fresher(one: Freshness | None, other: Freshness | None) -> bool:
    return one is not None and (other is None or one.at > other.at)


class Demand(DemandGraph):
    """The demand graph, with the operations that commands and runs perform on it."""

    def _link(self) -> None:
        """Also pass held demand to any new source, or that demand would wait for ever."""
        super()._link()
        for node in self.nodes.values():
            names = None if node.cycle else tuple(sorted(source.dag_id for source in node.sources))
            if names != node.state.sources:
                node.state.sources, self.changed[node] = names, None
                self._repeat(node)

    def _repeat(self, node: DemandNode) -> None:
        """Pass the demand that a node holds to its sources again."""
        if node.cycle:
            return
        if node.state.pull:
            self.pull(node)
        for source, at in product(node.sources, node.state.targets):
            self.target(source, at)

    def pull(self, node: DemandNode) -> None:
        """Ask for anything newer, of the node and of each source that is not ahead already."""
        reached = {node: None}
        queue = [node]
        for each in queue:
            if not each.state.pull:
                each.state.pull = True
                self.change(each)
            ahead = each.state.latest
            new = [s for s in each.sources if not _is_fresher(s.state.latest, ahead)]
            queue += [source for source in new if source not in reached]
            reached.update(dict.fromkeys(new))

    def target(self, node: DemandNode, at: datetime) -> None:
        """Ask for this freshness, of the node and of each source that does not meet it."""
        queue = [node]
        for each in queue:
            state = each.state
            if at not in state.targets and not meets(each, at):
                insort(state.targets, at)
                if len(state.targets) > MAX_TARGETS:
                    del state.targets[1]
                self.change(each)
                queue += each.sources

    def set_standing(self, node: DemandNode, trigger: StandingDemand | None) -> None:
        """Set the node's Wave or Tide, or with None remove it."""
        node.state.standing, node.state.slept = trigger, None
        self.change(node)

    def sleep(self, node: DemandNode) -> None:
        """Drop the demand that the node holds, and suspend its Wave or Tide."""
        state = node.state
        state.standing, state.slept = None, state.standing or state.slept
        state.pull, state.targets = False, []
        self.change(node)

    def wake(self, node: DemandNode) -> None:
        """Undo `sleep`, and try whatever has failed upstream again at once."""
        self.set_standing(node, node.state.standing or node.state.slept)
        for consumer in node.consumers:
            self._repeat(consumer)
        for each in node.with_upstream():
            self._repeat(each)
            if each.state.failed_run:
                self.retry(each)

    def retry(self, failed: DemandNode) -> None:
        """Ask at once for what the node's failed run should have made."""
        failed.state.retry_at = None
        wanted = failed.state.started
        if wanted and _is_fresher(wanted, failed.state.latest):
            self.target(failed, wanted.at)
        else:
            self.pull(failed)
        self.change(failed)

    def began(self, node: DemandNode, fresh: Freshness | None, now: datetime) -> None:
        """Record the start of any run but a backfill's, and drop the demand that it meets."""
        state = node.state
        is_pulled = state.pull and _is_fresher(fresh, state.latest)
        state.started = fresh if _is_fresher(fresh, state.latest) else state.latest
        state.targets = [at for at in state.targets if not (fresh and fresh.at >= at)]
        state.failed_run = None
        # An old run that was cleared has not seen the latest input.
        if not _is_fresher(available_freshness(node, now), fresh):
            state.input_changed, state.version = False, node.version
        if is_pulled:
            state.pull, state.pulled_at = False, now
            for source in node.sources if not node.cycle else ():
                self.pull(source)
        self.change(node)

    def succeeded(self, node: DemandNode, fresh: Freshness | None) -> None:
        """Record a run's success. If its output is fresher, the consumers are looked at again."""
        state = node.state
        if _is_fresher(fresh, state.succeeded):
            state.succeeded = fresh
            self.mark_dirty(*node.consumers)
        if not _is_fresher(state.started, fresh):
            state.failed_run, state.failures, state.retry_at = None, 0, None
        self.change(node)

    def failed(self, node: DemandNode, fresh: Freshness | None, run_id: str, now: datetime) -> None:
        """Record a run's failure, and delay the next pull's run by a time that doubles."""
        state = node.state
        state.input_changed = True
        if not _is_fresher(state.started, fresh):  # or else a later run decides the DAG's state
            state.failed_run, state.failures = run_id, state.failures + 1
            state.retry_at = now + min(
                FIRST_RETRY * 2 ** min(state.failures - 1, 20), LONGEST_RETRY
            )
            if any(below.is_wave and not below.cycle for below in node.with_downstream()):
                self.pull(node)
        self.change(node)

    def settle(
        self, now: datetime, gate: Callable[[DemandNode], BlockReason | None]
    ) -> Iterator[tuple[DemandNode, Callable[[], Start | None]]]:
        """Yield each dirty node with a function that visits it, until none is left.

        `gate` gives the gate's reason against a run that has to be its DAG's only one.
        """
        while self.to_visit:
            node = self.nodes[heapq.heappop(self.to_visit)[1]]
            node.is_dirty = False
            if not node.cycle:
                yield node, partial(self._visit, node, now, gate(node))

    def _visit(self, node: DemandNode, now: datetime, blocked: BlockReason | None) -> Start | None:
        """Begin the run that the node's demand calls for, or else set its `wake_at`."""
        if blocked in (BlockReason.PAUSED, BlockReason.RETIRED) or outside_dates(node.head, now):
            # Its Tide sets no targets either, or its sources would run for nothing.
            start = node.head.start_date
            self.wake_at[node] = start if start and start > now else None
            return None
        free = blocked is None
        if (due := tide_due(node, now)) and due <= now:
            self.target(node, now)
        if free and node.is_wave and not node.state.pull:
            self.pull(node)
        decision = verdict(node, now) if free else Wait(WaitReason.DEMAND)
        if isinstance(decision, Wait):
            times = filter(None, (decision.until, tide_due(node, now)))
            self.wake_at[node] = min(times, default=None)
            return None
        self.began(node, decision.freshness, now)
        if decision.passes:
            self.succeeded(node, decision.freshness)
        return decision
