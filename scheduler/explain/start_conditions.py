"""Explains when a DAG's schedule, its datasets and its demand will start a run.

A function that takes `awaited` adds to it the DAGs that this one waits for.
"""

from collections.abc import Iterator
from datetime import datetime

from dag_parser.spec.triggers import AssetWatcherSpec
from scheduler.explain.periods import of_periods
from scheduler.explain.stored_state import StoredState
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.state import Dag
from scheduler.rules.datasets.event_queue import EventQueue
from scheduler.rules.demand.blockers import blocker
from scheduler.rules.demand.propagation import tide_due
from scheduler.rules.reasons import Code, Reason, as_sentence, command, short_list
from scheduler.rules.runs import gate
from scheduler.rules.schedules import continuous, ticks
from scheduler.rules.schedules.dataset_waits import DatasetWait, current_wait
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.triggers import asset_watchers
from scheduler.store import demand, triggers
from scheduler.store.datasets import awaited_events, deliveries

Awaited = list[tuple[str, str | None]]  # DAGs, each with the dataset that is wanted of it, if any


def of_clock(s: StoredState, dag: Dag, awaited: Awaited) -> Iterator[Reason]:
    """Explain the next tick of the DAG's own schedule."""
    name, schedule = dag.dag_id, dag.stored.schedule
    if schedule is None:
        return
    arrivals = awaited_events.arrivals(s.conn, name, SCHEDULE) if schedule.clock.wait else []
    run_slots = min(1, gate.free_run_slots(dag.run_counts(), automatic=True)) if s.served else 0
    step = dag_schedule.advance(dag, schedule, s.now, dag.run_counts(), run_slots, arrivals)
    if continuous.is_continuous(schedule):
        yield _of_continuous(s, dag, step.wake_at, is_due=bool(step.fire))
        return
    if dag.paused_at:  # only what an unpause would leave is waiting
        step = ticks.advance(schedule, step.cursor, s.now, 0, None, arrivals)
    if step.fire:
        message = f"The tick of {name} at {s.when(name, step.fire[0].at)} is about to run."
        yield Reason(Code.STARTING, name, message)
    elif wait := current_wait(schedule, step.cursor.settled, step.arrivals, s.now):
        yield from of_data_wait(s, name, wait, awaited)
    elif (due := step.due(s.now)) and (start := schedule.starts_at(due)) > s.now:
        message = (
            f"The tick of {name} at {s.when(name, due)} has jitter until {s.when(name, start)}."
        )
        yield Reason(Code.TICK_WAITING, name, message)
    elif due:
        message = f"The tick of {name} at {s.when(name, due)} is due, and waits"
        behind = schedule.count(due, schedule.latest(s.now) or due) - 1
        message += f", with {behind:,} more behind it." if behind else "."
        yield Reason(Code.TICK_WAITING, name, message)
    elif coming := schedule.next_after(step.cursor.settled):
        message = f"The next tick of {name} is at {s.when(name, coming)} ({schedule.clock})."
        yield Reason(Code.NEXT_TICK, name, message, command("dags", "trigger", name))
    elif schedule.runs_out_at:
        message = f"The stored ticks of the timetable of {name} have run out."
        yield Reason(Code.NO_MORE_TICKS, name, message, command("ingest", "--reparse", "all"))
    else:
        message = f"The schedule of {name} has no more ticks."
        yield Reason(Code.NO_MORE_TICKS, name, message, command("dags", "trigger", name))


def _of_continuous(s: StoredState, dag: Dag, at: datetime | None, *, is_due: bool) -> Reason:
    name, end = dag.dag_id, dag.stored.head.end_date
    if is_due:
        return Reason(Code.STARTING, name, f"{name} runs continuously, and is about to run.")
    if at:
        return Reason(Code.NEXT_TICK, name, f"{name} runs continuously from {s.when(name, at)}.")
    if end and s.now > end:
        message = f"The schedule of {name} has no more runs."
        return Reason(Code.NO_MORE_TICKS, name, message, command("dags", "trigger", name))
    waits_for = "its last has ended" if dag.running or dag.blocked or dag.queued else "it may"
    message = f"{name} runs continuously, and its next run starts as soon as {waits_for}."
    return Reason(Code.TICK_WAITING, name, message)


def of_data_wait(
    s: StoredState, name: str, wait: DatasetWait, awaited: Awaited
) -> Iterator[Reason]:
    """Explain a tick that waits for datasets."""
    tick, until = s.when(name, wait.tick), s.when(name, wait.until)
    message = f"The tick of {name} at {tick} waits for {short_list(wait.missing)}, until {until}."
    yield Reason(Code.WAITING_FOR_DATA, name, message, command("datasets", "emit", wait.missing[0]))
    yield from _producers(s, name, list(wait.missing), awaited)


def of_datasets(s: StoredState, dag: Dag, awaited: Awaited) -> Iterator[Reason]:
    """Explain which events a DAG that is scheduled on datasets has, and which it lacks."""
    name, spec = dag.dag_id, dag.stored.head.datasets
    if spec is None:
        return
    if dag.stored.head.period:
        lacking: list[str] = []
        yield from of_periods(s, dag, lacking)
        yield from _producers(s, name, list(dict.fromkeys(lacking)), awaited) if lacking else ()
        return
    queue = EventQueue(spec)
    for _, event, delivered in deliveries.pending(s.conn, [name]):
        if queue.has_use_for(event, delivered):
            queue.add(event, delivered=delivered)
    if batch := queue.due():
        message = f"{name} has the events that it needs, of {short_list(batch.updated)}"
        if dag.dataset_runs:
            message += ". They go to its next run, since one dataset run is active at a time."
        elif not s.served or gate.block_reason(dag.run_counts(), automatic=True):
            message += ", and they wait."
        else:
            yield Reason(Code.STARTING, name, f"{message}, and is about to run.")
            return
        yield Reason(Code.EVENTS_WAITING, name, message)
        return
    held = [event for event, _ in queue]
    scope = ""
    if spec.group_by == "interval" and held:
        newest = max(event.dates[1:] for event in held)
        held = [event for event in held if event.dates[1:] == newest]
        scope = f" for the interval that ends at {s.when(name, newest[1])}"
    have = dict.fromkeys(event.uri for event in held)
    if missing := list(spec.condition.missing(have)):
        message = f"{name} runs on {spec.condition}, and waits for {short_list(missing)}{scope}."
        message += f" It has {short_list(have)}." if have else ""
    else:
        missing = sorted(queue.uris)
        message = f"{name} has given its events to a run, and waits for a new one of "
        message += f"{short_list(missing)}."
    yield Reason(Code.WAITING_FOR_DATASETS, name, message, command("datasets", "emit", missing[0]))
    yield from _producers(s, name, missing, awaited)


def _producers(s: StoredState, name: str, uris: list[str], awaited: Awaited) -> Iterator[Reason]:
    made = {uri: s.producers(uri) or s.retired_producers(uri) for uri in uris}
    awaited += ((producer, uri) for uri, producers in made.items() for producer in producers)
    if known := [f"{uri} from {short_list(by)}" for uri, by in made.items() if by]:
        yield Reason(Code.UPSTREAM, name, f"{name} gets {short_list(known)}.")
    watched: set[str] = set()
    yield from _watchers(s, name, uris, watched)
    if orphans := [uri for uri, by in made.items() if not by and uri not in watched]:
        message = (
            f"No DAG lists {short_list(orphans)} among its outlets, so {name} needs an event from "
            "outside or through an alias."
        )
        yield Reason(Code.NO_PRODUCER, name, message, command("datasets", "emit", orphans[0]))


def _watchers(s: StoredState, name: str, uris: list[str], watched: set[str]) -> Iterator[Reason]:
    """Explain the asset watchers of these datasets, and add the datasets with one to `watched`."""
    rows = triggers.load(s.conn, kinds=["watcher"])
    s.load(row.dag_id for row in rows)
    rows = [row for row in rows if not s.dag(row.dag_id).stored.retired_at]
    rows.sort(key=lambda row: (bool(row.off_reason), row.created_at, row.dag_id))
    pairs = ((r.spec, (r.spec, r)) for r in rows if isinstance(r.spec, AssetWatcherSpec))
    for group in asset_watchers.group_by_trigger(pairs).values():
        if not (own := [spec for spec, _ in group if {*spec.uris} & {*uris}]):
            continue
        watched.update(uri for spec in own for uri in spec.uris)
        row, title = group[0][1], f"The watcher {own[0].subject}"
        state = row.state
        if row.off_reason:
            message = as_sentence(f"{title} is off: {row.off_reason}")
            yield Reason(Code.TRIGGER_OFF, name, message, command("triggers", "enable", row.id))
        elif at := asset_watchers.retry_at(state.gathering_since, state.polled_at):
            message = f"{title} has failed, with a new try at {s.when(name, at)}: {state.problem}"
            yield Reason(
                Code.POLL_FAILING, name, as_sentence(message), command("triggers", "status")
            )
        else:
            kind = own[0].trigger.rpartition(".")[2]
            yield Reason(Code.TRIGGER_WAITING, name, f"{title} waits for an event of {kind}.")


def of_demand(s: StoredState, dag: Dag) -> Iterator[Reason]:
    """Explain the demand on a DAG, if there is any."""
    name = dag.dag_id
    state = demand.load(s.conn, [name]).get(name)
    asked = state and (state.pull or state.targets or state.standing or state.slept)
    if not (asked or dag.stored.head.demand):
        return
    node = s.demand([name]).nodes[name]
    if node.state.slept:
        message = f"{name} has been put to sleep, so its {node.state.slept.kind.title()} rests."
        yield Reason(Code.ASLEEP, name, message, command("demand", "wake", name))
    if not node.wants:
        return
    due = tide_due(node, s.now)
    if found := blocker(node, s.now, s.demand_block_reason):
        until = f", until {s.when(name, found.until)}" if found.until else ""
        lead = "" if found.code == Code.CYCLE else f"Demand on {name} waits: "
        message = as_sentence(lead + found.message + until)
        yield Reason(found.code, found.dag_id, message, found.remedy)
    elif due and due > s.now and not (node.state.pull or node.state.targets):
        message = f"{name} is as fresh as its Tide asks, until {s.when(name, due)}."
        yield Reason(Code.FRESH, name, message, command("demand", "pulse", name))
    else:
        soon = "is about to be met" if s.served else "waits only for a scheduler"
        yield Reason(Code.STARTING, name, f"Demand on {name} {soon}.")
