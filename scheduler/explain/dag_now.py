"""Explains what a DAG waits for now, and what the DAGs upstream of it wait for."""

from collections.abc import Iterator
from contextlib import suppress

from scheduler.explain import obstacles, producers, start_conditions, triggers
from scheduler.explain.start_conditions import Awaited
from scheduler.explain.stored_state import StoredState
from scheduler.loop.state import Dag
from scheduler.rules.containment import DATASETS, DEMAND
from scheduler.rules.reasons import Code, Reason, command, short_list
from scheduler.rules.schedules.schedule import SCHEDULE

MAX_FOLLOWED = 25  # DAGs in one answer


def of_dag(s: StoredState, dag_id: str) -> list[Reason]:
    """Return what a DAG waits for, obstacles first. The list is never empty."""
    found = list(obstacles.of_no_scheduler(s, dag_id))
    # Depth first, so that a root is reached however wide the graph is.
    ahead, seen = {dag_id: None}, set[str]()
    wanted_of: dict[str, list[str]] = {}  # the datasets of each DAG that is waited for
    while ahead and len(seen) < MAX_FOLLOWED:
        seen.add(name := ahead.popitem()[0])
        awaited: Awaited = []
        found += (aside := list(obstacles.of_set_aside(s, name)))
        if not aside:
            found += _of_one_dag(s, s.dag(name), wanted_of.get(name), awaited)
        elif not s.is_set_aside(name):
            with suppress(Exception):  # what made the leader fail may do the same here
                found += list(_of_one_dag(s, s.dag(name), wanted_of.get(name), awaited))
        for other, uri in awaited:
            wanted_of.setdefault(other, []).extend([uri] if uri else [])
        ahead |= dict.fromkeys(other for other, _ in reversed(awaited) if other not in seen)
    if rest := list(reversed(ahead)):
        message = f"Further upstream, and not looked at: {short_list(rest)}."
        found.append(Reason(Code.MORE_UPSTREAM, rest[0], message, command("why", rest[0])))
    return list(dict.fromkeys(found))


def _of_one_dag(
    s: StoredState, dag: Dag, uris: list[str] | None, awaited: Awaited
) -> Iterator[Reason]:
    """Yield the DAG's own reasons, and add the DAGs that it waits for to `awaited`.

    If another DAG waits for this one, `uris` are the datasets that it wants.
    """
    name = dag.dag_id
    yield from obstacles.of_file(s, dag)
    if dag.stored.retired_at:
        yield from obstacles.of_stranded(dag)
        return
    yield from obstacles.of_wrong_clock(s, name)
    yield from obstacles.of_early_runs(s, name)
    yield from obstacles.of_pause(s, dag)
    yield from obstacles.of_access(s, dag)
    outside = list(obstacles.of_dates(s, dag, s.now))
    yield from outside
    yield from obstacles.of_runs(s, dag)
    yield from producers.of_last_firings(s, name, uris)
    wanted: list[Reason] = []
    if not s.is_set_aside(name, SCHEDULE):
        wanted += start_conditions.of_clock(s, dag, awaited)
    if outside:
        yield from wanted
        return
    if not s.is_set_aside(name, DATASETS):
        wanted += start_conditions.of_datasets(s, dag, awaited)
    wanted += triggers.of_triggers(s, dag, awaited)
    wanted += () if s.is_set_aside(name, DEMAND) else start_conditions.of_demand(s, dag)
    wanted.sort(key=lambda reason: reason.code == Code.UPSTREAM)  # next to what it introduces
    yield from wanted if wanted or s.set_aside(name) else [_unscheduled(dag)]


def _unscheduled(dag: Dag) -> Reason:
    name, head = dag.dag_id, dag.stored.head
    message = f"{name} has no schedule, trigger or demand, so it runs only when asked."
    if head.inlets:
        message += " An inlet starts nothing by itself."
        return Reason(Code.NO_SCHEDULE, name, message, command("demand", "pulse", name))
    return Reason(Code.NO_SCHEDULE, name, message, command("dags", "trigger", name))
