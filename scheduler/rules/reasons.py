"""The reasons that `why` gives, and the phrases that the scheduler's messages are made of.

Commands import this as they start, so it must import nothing that is slow to load.
"""

import shlex
from collections.abc import Collection
from enum import StrEnum, auto
from itertools import islice
from typing import NamedTuple

_NAMED = 3


class Code(StrEnum):
    """The stable name of a reason. Scripts rely on these, and the docs of `why` list them."""

    # A DAG
    NO_SCHEDULER = auto()
    STALLED = auto()
    CLOCK_WAS_AHEAD = auto()
    RAN_EARLY = auto()
    SET_ASIDE = auto()
    LOAD_ERROR = auto()
    RETIRED = auto()
    PAUSED = auto()
    HELD = auto()
    NOT_PERMITTED = auto()
    BEFORE_START = auto()
    AFTER_END = auto()
    AT_LIMIT = auto()
    PARKED = auto()
    RUNNING = auto()
    BACKFILL = auto()
    FAILED = auto()
    NO_SCHEDULE = auto()
    STARTING = auto()
    # Its clock
    NEXT_TICK = auto()
    TICK_WAITING = auto()
    WAITING_FOR_DATA = auto()
    NO_MORE_TICKS = auto()
    # Its datasets
    WAITING_FOR_DATASETS = auto()
    EVENTS_WAITING = auto()
    NO_PRODUCER = auto()
    MORE_UPSTREAM = auto()
    # Its data intervals
    STALE = auto()
    FAILED_INTERVALS = auto()
    MISSING = auto()
    # Its triggers
    TRIGGER_WAITING = auto()
    TRIGGER_OFF = auto()
    POLL_FAILING = auto()
    NO_TOKEN = auto()
    NO_LISTENER = auto()
    FIRINGS_WAITING = auto()
    # Its demand
    FRESH = auto()
    ASLEEP = auto()
    WINDOW = auto()
    INTERVAL = auto()
    NO_DEMAND = auto()
    CYCLE = auto()
    # A moment in the past
    RAN = auto()
    MISSED = auto()
    SKIPPED = auto()
    REFUSED = auto()
    FOLDED = auto()
    PRUNED = auto()
    NO_TICK = auto()
    NO_FIRING = auto()
    BEFORE_INGEST = auto()
    NO_RECORD = auto()
    # A run, or a task
    SUCCEEDED = auto()
    CANCELLED = auto()
    RUN_QUEUED = auto()
    UPSTREAM = auto()
    UPSTREAM_FAILED = auto()
    TRIGGER_RULE = auto()
    BRANCH = auto()
    DEPENDS_ON_PAST = auto()
    POOL = auto()
    DAG_CONCURRENCY = auto()
    TASK_CONCURRENCY = auto()
    SLOTS = auto()
    WORKER = auto()
    RETRY_DELAY = auto()
    SENSOR = auto()
    APPROVAL = auto()


class Reason(NamedTuple):
    """One explanation of why something runs or does not."""

    code: Code
    dag_id: str  # the DAG that was asked about, or one upstream of it
    message: str  # whole sentences
    remedy: str | None = None  # a command


def command(*words: object) -> str:
    """Return a `dagbeat` command that is safe to paste into a shell, whatever the ids hold."""
    return shlex.join(["dagbeat", *map(str, words)])


def short_list(names: Collection[str], most: int = _NAMED) -> str:
    """Join the first `most` names with commas, and say how many more there are."""
    more = len(names) - most
    return ", ".join(islice(names, most)) + (f" and {more:,} more" if more > 0 else "")


def instance_label(task_id: str, map_index: int) -> str:
    """Return `id`, or `id[3]` for an instance of a mapped task."""
    return task_id if map_index < 0 else f"{task_id}[{map_index}]"


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, as in "1 run" or "1,200 runs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_sentence(text: str) -> str:
    """Put an error or a stored reason on one line, with a full stop unless it has ? or !."""
    text = " ".join(text.split()).rstrip(".")
    return text if text.endswith(("?", "!")) else f"{text}."
