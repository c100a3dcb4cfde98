"""Finds DAGs that would start each other for ever, through `OnDag`, demand or datasets."""

from collections import Counter
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.demand import StandingDemand
from dag_parser.spec.triggers import AnyTrigger
from scheduler.rules.datasets.lineage import Lineage, scheduled_on
from scheduler.rules.demand.graph import DemandGraph
from scheduler.rules.intervals.data_graph import DataGraph, in_order, reads_of
from scheduler.rules.reasons import short_list

Upstreams = Mapping[str, Iterable[str]]
Heads = Mapping[str, DagSettings]


def upstreams_of(triggers: Iterable[AnyTrigger]) -> list[str]:
    """Return the ids of the DAGs that these triggers follow."""
    return [spec.upstream_dag for spec in triggers if spec.upstream_dag]


def find_cycle(upstreams: Upstreams) -> list[str] | None:
    """Return one cycle, with its first member repeated at the end, or None."""
    try:
        TopologicalSorter(upstreams).prepare()
    except CycleError as error:
        return list(error.args[1])
    return None


def cycle_message(cycle: list[str]) -> str:
    """Return the error for a cycle of `OnDag` triggers."""
    return f"OnDag triggers form a cycle, {' -> '.join(cycle)}, which would never stop. Remove one."


def dags_closing_cycles(before: Heads, after: Heads, added: Upstreams) -> dict[str, str]:
    """Return the DAGs whose edit closes a cycle, each with its error. Other cycles may remain.

    `before` and `after` have all live DAGs. `added` has the DAGs that added triggers follow.
    """
    return (
        _of_triggers(before, after, added)
        or _of_demand(before, after)
        or _of_repairs(before, after)
    )


def after_renames(heads: Heads, present_ids: Mapping[str, str]) -> dict[str, DagSettings]:
    """Return the settings with triggers that name each DAG by its present id."""
    return {
        name: replace(head, triggers=tuple(t.after_renames(present_ids) for t in head.triggers))
        if head.triggers and present_ids
        else head
        for name, head in heads.items()
    }


def _of_triggers(before: Heads, after: Heads, added: Upstreams) -> dict[str, str]:
    def upstreams(heads: Heads, name: str) -> list[str]:
        return [*upstreams_of(heads[name].triggers), *added.get(name, ())] if name in heads else []

    cycle = find_cycle({name: upstreams(after, name) for name in sorted(after)}) or []
    edited = (name for name in cycle if {*upstreams(after, name)} - {*upstreams(before, name)})
    return dict.fromkeys(edited, cycle_message(cycle))


def _standing(head: DagSettings | None) -> StandingDemand | None:
    return head.demand.standing if head and head.demand else None


def _of_demand(before: Heads, after: Heads) -> dict[str, str]:
    def is_relinked(name: str) -> bool:
        old, new = before.get(name), after[name]
        return old is None or (old.inlets, old.outlets) != (new.inlets, new.outlets)

    if not any(map(_standing, after.values())):
        return {}
    graph = DemandGraph()
    graph.define({name: (head, 0, False) for name, head in sorted(after.items())}, {})
    for name, node in graph.nodes.items():
        if node.cycle and node.spec.standing:
            above = (n.dag_id for n in node.with_upstream() if n.cycle and is_relinked(n.dag_id))
            if edited := list(above) if _standing(before.get(name)) else [name]:
                return dict.fromkeys(edited, node.cycle_in_words())
    return {}


def _of_repairs(before: Heads, after: Heads) -> dict[str, str]:
    def links(head: DagSettings | None) -> object:
        return head and ({*reads_of(head)}, head.outlets, head.datasets, bool(head.repair_within))

    if not (unattended := {name for name, head in after.items() if head.repair_within}):
        return {}
    for group in in_order(sorted(unattended), DataGraph(after.values()).producers):
        head, own = after[group[0]], sorted(unattended.intersection(group))
        # A DAG may read its own earlier output, which its own writes never make stale.
        is_cycle = len(group) > 1 or not {*head.outlets}.isdisjoint(scheduled_on(head))
        edited = [name for name in group if links(before.get(name)) != links(after[name])]
        if own and is_cycle and edited:
            message = (
                f"{own[0]!r} sets repair_within, and is on a cycle of datasets with "
                f"{short_list(sorted(group), 10)}, where each repair would call for another. "
                "Remove repair_within, or break the cycle."
            )
            return dict.fromkeys(edited, message)
    return {}


def dataset_loop(heads: Heads) -> list[str] | None:
    """Return a loop of DAGs whose own outlets are enough to start them again, if there is one."""
    lineage = Lineage(heads)
    left = {name: head.datasets.condition for name, head in heads.items() if head.datasets}
    writers = Counter(uri for name in left for uri in set(heads[name].outlets))
    to_check = list(left)
    for name in to_check:
        if name in left and not left[name].met_by(writers):
            del left[name]
            for uri in set(heads[name].outlets):
                writers[uri] -= 1
                if not writers[uri]:
                    del writers[uri]
                    to_check += lineage.readers(uri)
    # Datasets are nodes too, so that many producers and many consumers cost their sum.
    before = {f"dag {name}": [f"uri {uri}" for uri in left[name].uris()] for name in sorted(left)}
    before |= {f"uri {uri}": [f"dag {name}" for name in lineage.writers(uri)] for uri in writers}
    cycle = find_cycle(before) or []
    return [node[4:] for node in cycle[1:] if node.startswith("dag ")] or None
