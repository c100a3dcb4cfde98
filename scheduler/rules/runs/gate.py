"""The gate, which decides whether a DAG may start a run. Every way of starting one asks here."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from dag_parser.spec.code import Pin
from dag_parser.spec.trigger_base import Overlap
from scheduler.rules.schedules.schedule import RunDates, Tick
from scheduler.rules.spans import Spans
from scheduler.rules.states import RunType

# Runs that wait on `depends_on_past` hold no run slot, so a long catchup behind one failure would
# otherwise create all of its runs at once.
MAX_BLOCKED_RUNS = 100

# A run that a person or a task gave such an id could take the place of one of the scheduler's own.
RESERVED_PREFIXES = ("scheduled__", "dataset__", "backfill__")


@dataclass(frozen=True, slots=True)
class Firing:
    """A trigger's request for a run."""

    dag_id: str
    trigger_id: str
    run_type: RunType
    run_id: str
    dates: RunDates
    clock: str | None = None
    tick: datetime | None = None
    conf: str = "{}"
    event_ids: tuple[int, ...] = ()
    carried_ids: tuple[int, ...] = ()  # further events, which earlier runs have had and not used up
    backfill_id: int | None = None
    pin: Pin | None = None  # version and snapshot, if not those current at the start
    reason: str | None = None
    origin: str | None = None  # an idempotency key: a second firing with it makes no run
    principal: str | None = None  # the trigger's own, or the person who asked (`access.grants`)
    overlap: Overlap | None = None  # for a declared or added trigger
    spans: Spans | None = None  # what its run reads and writes, if that is not its data interval


class RunCounts(NamedTuple):
    """What the gate needs to know of a DAG: its runs, its limit, and whether it is active."""

    max_active_runs: int
    occupied: int  # the run slots in use
    blocked: int  # the runs that have given up their slots to wait on `depends_on_past`
    paused: bool
    retired: bool


class BlockReason(StrEnum):
    """Why the gate lets no run start. The values are shown to users."""

    RETIRED = "the DAG has left its folder"
    PAUSED = "the DAG is paused"
    BLOCKED_RUNS = "too many runs wait on depends_on_past"
    LIMIT = "the DAG is at its limit of active runs"
    BUSY = "another run of the DAG has to end first"


def block_reason(counts: RunCounts, *, automatic: bool, alone: bool = False) -> BlockReason | None:
    """Return why no run may start, or None if one may.

    A run that a person asked for is not `automatic`. One that is `alone` must be the only run.
    """
    if automatic and counts.retired:
        return BlockReason.RETIRED
    if automatic and counts.paused:
        return BlockReason.PAUSED
    if automatic and counts.blocked >= max(MAX_BLOCKED_RUNS, counts.max_active_runs):
        return BlockReason.BLOCKED_RUNS
    if counts.occupied >= counts.max_active_runs:
        return BlockReason.LIMIT
    return BlockReason.BUSY if alone and counts.occupied else None


def free_run_slots(counts: RunCounts, *, automatic: bool) -> int:
    """Return how many runs may start."""
    if block_reason(counts, automatic=automatic):
        return 0
    return counts.max_active_runs - counts.occupied


def tick_run_id(clock: str, tick: datetime) -> str:
    """Return the id of a tick's run, which is the same whether a schedule or a backfill runs it."""
    return f"{'scheduled' if clock == 'schedule' else clock}__{tick.isoformat()}"


def period_run_id(period: str, tick: Tick) -> str:
    """Return the id of a period's run, which names the period's start."""
    return f"{period}__{tick.dates.logical_date.isoformat()}"


def numbered_run_id(run_type: RunType, at: datetime, number: int) -> str:
    """Return the id of a run with no tick. `number`, a request's or event's id, makes it unique."""
    return f"{run_type}__{at.isoformat(timespec='seconds')}__{number}"
