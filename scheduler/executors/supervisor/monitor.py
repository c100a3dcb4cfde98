"""Decides when running attempts are sampled for `memory_limit`, and watches the logs' disk."""

import logging
import math
from pathlib import Path
from time import monotonic
from typing import Protocol

from dag_parser.runtime.log_files.log_limits import DiskSpace, disk_space
from scheduler.executors.supervisor.process_trees import members
from scheduler.executors.supervisor.timers import Timers

log = logging.getLogger("dagbeat")

_SAMPLE_SECONDS = 0.25
_LIMITED_SAMPLE_SECONDS = 0.1  # while any attempt has a limit on its memory
_MOST_OF_THE_TIME = 0.1  # samples are further apart if they would take more
_DISK_CHECK_SECONDS = 0.05  # for which a reading of the free space is reused
_WARNING_SECONDS = 60


class Sampled(Protocol):
    """The part of an attempt that the monitor uses."""

    max_memory: int  # in bytes, or 0 for no limit

    def sample(self, pids: set[int]) -> None:
        """Measure the attempt's processes, trim its log, and fail it if it is over `max_memory`."""


class Monitor:
    """Samples all attempts from one scan of the process table. Short attempts are never sampled."""

    def __init__(self, timers: Timers) -> None:
        self._timers = timers
        self._running: dict[int, tuple[Sampled, float]] = {}  # by tag, with its first sample's time
        self._is_due = False
        self._space, self._checked_at = DiskSpace.PLENTY, -math.inf
        self._quiet_until: dict[DiskSpace, float] = {}  # since a warning of it

    def __len__(self) -> int:
        return len(self._running)

    def add(self, tag: int, attempt: Sampled) -> None:
        """Start sampling an attempt, whose processes are those that have this tag."""
        self._running[tag] = attempt, monotonic() + _pause_for(attempt)
        if not self._is_due:
            self._is_due = True
            self._timers.set(self, _LIMITED_SAMPLE_SECONDS, self._sample)

    def discard(self, tag: int) -> None:
        """Stop sampling the attempt that has this tag, if there is one."""
        self._running.pop(tag, None)

    def disk_space_for(self, path: Path) -> DiskSpace:
        """Return the free space on this log's disk, which all logs share."""
        if (now := monotonic()) - self._checked_at > _DISK_CHECK_SECONDS:
            self._checked_at = now
            found = (each for folder in path.parents if (each := disk_space(folder)) is not None)
            self._space = next(found, DiskSpace.PLENTY)
            may_warn = now > self._quiet_until.get(self._space, -math.inf)
            if self._space != DiskSpace.PLENTY and may_warn:
                self._quiet_until[self._space] = now + _WARNING_SECONDS
                log.warning(
                    "The disk of %s is nearly full, so tasks' logs are %s. "
                    "Free some space, as with `dagbeat db prune`.",
                    path,
                    "cut short" if self._space == DiskSpace.LITTLE else "not written",
                )
        return self._space

    def _sample(self) -> None:
        began = monotonic()
        if due := {tag: each for tag, (each, first) in self._running.items() if first <= began}:
            for tag, pids in members(due).items():
                due[tag].sample(pids)
        self._is_due = bool(self._running)
        if self._is_due:
            pause = min(_pause_for(each) for each, _ in self._running.values())
            spent = monotonic() - began
            self._timers.set(self, max(pause, spent / _MOST_OF_THE_TIME), self._sample)


def _pause_for(attempt: Sampled) -> float:
    return _LIMITED_SAMPLE_SECONDS if attempt.max_memory else _SAMPLE_SECONDS
