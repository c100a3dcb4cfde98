"""Reads the numbers that `/metrics` serves.

The counters are stored with how far they have counted. So a scrape reads only what is new, and
neither a prune nor a restart sets them back. The states of intervals cannot be counted that way,
so a scrape counts those of as many DAGs as it has time for, and the next one goes on from there.
"""

import time
from bisect import bisect_right
from collections import Counter
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

import msgspec
from msgspec import Struct, field
from sqlalchemy import Connection

from scheduler.actions import leader, stored_values
from scheduler.actions.installation import Installation
from scheduler.actions.operations import dag_metrics
from scheduler.actions.stored_values import Pool
from scheduler.explain import StoredState
from scheduler.explain.intervals import Intervals
from scheduler.rules.alerts.outbox import Outbox
from scheduler.rules.histogram import Histogram
from scheduler.rules.intervals.staleness import IntervalState
from scheduler.rules.runs.dag_health import Chosen
from scheduler.rules.states import RunType
from scheduler.store import alerts, metrics
from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.ingest import catalog

WINDOW = timedelta(days=7)  # intervals that overlap so much of the recent past are counted
MOST_MISSING = 1_000  # that are counted for one DAG
COUNTING_SECONDS = 0.25  # after which a scrape begins no further batch of DAGs
BATCH = 20
MAX_POOLS = 200


class Counters(Struct):
    """The stored counters, and the last rows that they have counted."""

    firings: dict[str, int] = field(default_factory=dict)  # by outcome
    runs: dict[str, int] = field(default_factory=dict)  # by how they ended
    tasks: dict[str, int] = field(default_factory=dict)
    lateness: Histogram = field(default_factory=Histogram)
    last_firing: int = 0
    last_run: int = 0
    last_edit: int = 0
    unfinished: set[int] = field(default_factory=set)
    unstarted: set[int] = field(default_factory=set)
    # A DAG's newest range of ticks grows in place. These are its row, and its count so far.
    stretches: dict[str, tuple[int, int]] = field(default_factory=dict)
    # By DAG and state, the intervals that were not fresh when that DAG was last counted.
    intervals: dict[str, dict[str, int]] = field(default_factory=dict)
    last_dag: str = ""  # the next scrape counts intervals from after this one


class Metrics(NamedTuple):
    """The counters, with the gauges as they stand."""

    counters: Counters
    passes: Histogram
    is_up: bool
    runs: dict[str, int]  # unfinished, by state
    tasks: dict[str, int]  # of those runs
    requests: int
    dags: dict[str, int]
    by_dag: Chosen
    failing_files: int
    is_ingest_failing: bool
    pools: list[Pool]
    pools_left_out: int
    outboxes: dict[str, Outbox]  # of alerts


def measure(installation: Installation) -> Metrics:
    """Bring the counters up to date, and read the gauges."""
    counters, is_up = _update_counters(installation), leader.scheduler_is_running(installation)
    by_dag, pools = dag_metrics.measure(installation), stored_values.list_pools(installation)
    pools.sort(key=lambda pool: (-pool["queued"], -pool["running"]))
    with installation.database.read() as conn:
        unfinished = metrics.unfinished_runs(conn)
        return Metrics(
            counters,
            stored_settings.read_json(conn, StoredSetting.PASSES, Histogram),
            is_up,
            Counter(unfinished.values()),
            metrics.task_states(conn, unfinished),
            metrics.open_requests(conn),
            metrics.dag_counts(conn),
            by_dag,
            len({(e.source, e.problem.file) for e in catalog.file_problems(conn) if not e.dag_id}),
            bool(stored_settings.read(conn, StoredSetting.INGEST_FAILING)),
            pools[:MAX_POOLS],
            len(pools[MAX_POOLS:]),
            alerts.in_use(alerts.outboxes(conn)),
        )


def add_passes(conn: Connection, recent: Histogram) -> None:
    """Add the durations of recent passes to the stored histogram."""
    before = stored_settings.read_json(conn, StoredSetting.PASSES, Histogram)
    stored_settings.write_json(conn, StoredSetting.PASSES, before.plus(recent))


def _update_counters(installation: Installation) -> Counters:
    """Count what is new, and store it. Counting only reads, so as not to block SQLite's writer."""
    while True:
        with installation.database.read() as conn:
            before = stored_settings.read(conn, StoredSetting.METRIC_COUNTERS)
            counters = msgspec.json.decode(before or "{}", type=Counters)
            _count_firings(conn, counters)
            _count_runs(conn, counters)
            _count_intervals(StoredState(conn, installation.clock.now()), counters)
        if (after := msgspec.json.encode(counters, order="deterministic").decode()) == before:
            return counters
        with installation.database.write() as conn:
            if stored_settings.compare_and_swap(conn, StoredSetting.METRIC_COUNTERS, before, after):
                return counters


def _add(counts: dict[str, int], name: str, more: int) -> None:
    counts[name] = counts.get(name, 0) + more


def _count_firings(conn: Connection, counters: Counters) -> None:
    # New rows are read first: once a range has a successor, it grows no more.
    new = metrics.firings_after(conn, counters.last_firing)
    counted = dict(counters.stretches.values())
    for id_, dag_id, outcome, count in metrics.these_firings(conn, counted):
        _add(counters.firings, outcome, count - counted[id_])
        counters.stretches[dag_id] = id_, count
    for id_, dag_id, outcome, count, last_tick in new:
        _add(counters.firings, outcome, count)
        counters.last_firing = id_
        if last_tick:
            counters.stretches[dag_id] = id_, count


def _count_runs(conn: Connection, counters: Counters) -> None:
    """Count the runs that have started or ended since. One that ends again counts again."""
    edits = metrics.edits_after(conn, counters.last_edit)
    new = metrics.runs_after(conn, counters.last_run)
    watched = {*counters.unfinished, *(edit.run for edit in edits), *metrics.unfinished_runs(conn)}
    old = metrics.these_runs(conn, [id_ for id_ in watched if id_ <= counters.last_run])
    rows = [*old, *new]
    ticks = [
        run
        for run in rows
        if run.run_type == RunType.SCHEDULED and run.tick and run.backfill_id is None
        if run.id > counters.last_run or run.id in counters.unstarted
    ]
    for run in ticks:
        if run.started_at:
            counters.lateness.observe(max(0, (run.started_at - run.tick).total_seconds()))
    ended = {run.id: run.state for run in rows if run.ended_at}
    for state in ended.values():
        _add(counters.runs, state, 1)
    for state, count in metrics.task_states(conn, ended).items():
        _add(counters.tasks, state, count)
    counters.unfinished = {run.id for run in rows} - ended.keys()
    counters.unstarted = {run.id for run in ticks if not run.started_at} & counters.unfinished
    counters.last_run = new[-1].id if new else counters.last_run
    counters.last_edit = edits[-1].id if edits else counters.last_edit


def _count_intervals(stored: StoredState, counters: Counters) -> None:
    live, window = metrics.live_dags(stored.conn), (stored.now - WINDOW, stored.now)
    counters.intervals = {name: own for name, own in counters.intervals.items() if name in live}
    names = sorted(live)
    turn = bisect_right(names, counters.last_dag)
    names = names[turn:] + names[:turn]
    deadline = time.monotonic() + COUNTING_SECONDS
    for start in range(0, len(names), BATCH):
        if start and time.monotonic() > deadline:
            counters.last_dag = names[start - 1]
            return
        stored.load(batch := names[start : start + BATCH])
        intervals, counts = Intervals(stored), {name: Counter[str]() for name in batch}
        for each in intervals.unfresh(dict.fromkeys(batch, window)):
            counts[each.dag_id][each.state] += each.state != IntervalState.RUNNING
        for name, own in counts.items():
            own[IntervalState.MISSING] = len(
                [*islice(intervals.missing(name, window), MOST_MISSING)]
            )
            counters.intervals.pop(name, None)
            if own.total():
                counters.intervals[name] = {str(state): n for state, n in own.items() if n}
