"""Measuring an installation.

The counters are stored with how far they have counted. So a scrape reads only what is new, and
neither a prune nor a restart sets them back.
"""

from collections import Counter
from typing import NamedTuple

import msgspec
from msgspec import Struct, field
from sqlalchemy import Connection

from scheduler.actions import leader
from scheduler.actions.installation import Installation
from scheduler.rules.histogram import Histogram
from scheduler.rules.states import RunType
from scheduler.store import metrics
from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting


class Tally(Struct):
    firings: dict[str, int] = field(default_factory=dict)  # by outcome
    runs: dict[str, int] = field(default_factory=dict)  # by how they ended
    tasks: dict[str, int] = field(default_factory=dict)
    lateness: Histogram = field(default_factory=Histogram)
    last_firing: int = 0
    last_run: int = 0
    last_edit: int = 0
    unfinished: set[int] = field(default_factory=set)
    unstarted: set[int] = field(default_factory=set)
    # A DAG's newest stretch of ticks grows in place. These are its row, and its count so far.
    stretches: dict[str, tuple[int, int]] = field(default_factory=dict)


class Measures(NamedTuple):
    tally: Tally
    passes: Histogram
    is_served: bool
    runs: dict[str, int]  # unfinished, by state
    tasks: dict[str, int]  # of those runs
    requests: int
    dags: dict[str, int]


def measure(installation: Installation) -> Measures:
    tally, is_served = _brought_up_to_date(installation), leader.scheduler_is_running(installation)
    with installation.database.read() as conn:
        unfinished = metrics.unfinished_runs(conn)
        return Measures(
            tally,
            _passes(conn),
            is_served,
            Counter(unfinished.values()),
            metrics.task_states(conn, unfinished),
            metrics.open_requests(conn),
            metrics.dag_counts(conn),
        )


def _passes(conn: Connection) -> Histogram:
    return msgspec.json.decode(
        stored_settings.read(conn, StoredSetting.PASSES) or "{}", type=Histogram
    )


def add_passes(conn: Connection, recent: Histogram) -> None:
    stored_settings.write(
        conn, StoredSetting.PASSES, msgspec.json.encode(_passes(conn).plus(recent)).decode()
    )


def _brought_up_to_date(installation: Installation) -> Tally:
    """It counts outside any write, which on SQLite would hold the scheduler up."""
    while True:
        with installation.database.read() as conn:
            before = stored_settings.read(conn, StoredSetting.METRIC_COUNTERS)
            tally = msgspec.json.decode(before or "{}", type=Tally)
            _count_firings(conn, tally)
            _count_runs(conn, tally)
        if (after := msgspec.json.encode(tally, order="deterministic").decode()) == before:
            return tally
        with installation.database.write() as conn:
            if stored_settings.compare_and_swap(conn, StoredSetting.METRIC_COUNTERS, before, after):
                return tally


def _add(counts: dict[str, int], name: str, more: int) -> None:
    counts[name] = counts.get(name, 0) + more


def _count_firings(conn: Connection, tally: Tally) -> None:
    # New rows are read first: once a stretch has a successor, it grows no more.
    new, counted = metrics.firings_after(conn, tally.last_firing), dict(tally.stretches.values())
    for id_, dag_id, outcome, count in metrics.these_firings(conn, counted):
        _add(tally.firings, outcome, count - counted[id_])
        tally.stretches[dag_id] = id_, count
    for id_, dag_id, outcome, count, last_tick in new:
        _add(tally.firings, outcome, count)
        tally.last_firing = id_
        if last_tick:
            tally.stretches[dag_id] = id_, count


def _count_runs(conn: Connection, tally: Tally) -> None:
    """A run that is cleared or reprocessed ends again, and counts again."""
    edits = metrics.edits_after(conn, tally.last_edit)
    new = metrics.runs_after(conn, tally.last_run)
    watched = {*tally.unfinished, *(edit.run for edit in edits), *metrics.unfinished_runs(conn)}
    old = metrics.these_runs(conn, [id_ for id_ in watched if id_ <= tally.last_run])
    rows = [*old, *new]
    ticks = [
        run
        for run in rows
        if run.run_type == RunType.SCHEDULED and run.tick and run.backfill_id is None
        if run.id > tally.last_run or run.id in tally.unstarted
    ]
    for run in ticks:
        if run.started_at:
            tally.lateness.observe(max(0, (run.started_at - run.tick).total_seconds()))
    ended = {run.id: run.state for run in rows if run.ended_at}
    for state in ended.values():
        _add(tally.runs, state, 1)
    for state, count in metrics.task_states(conn, ended).items():
        _add(tally.tasks, state, count)
    tally.unfinished = {run.id for run in rows} - ended.keys()
    tally.unstarted = {run.id for run in ticks if not run.started_at} & tally.unfinished
    tally.last_run = new[-1].id if new else tally.last_run
    tally.last_edit = edits[-1].id if edits else tally.last_edit
