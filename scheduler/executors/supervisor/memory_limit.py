"""A task's `max_memory`: which limit applies, when it is passed, and how usage is measured.

An `Attempt` calls `limit_error` at each of the `monitor`'s samples and at its end, and fails with
that error. CPU time is measured here too, since the same readings give it.
"""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import psutil

from dag_parser.runtime.fork_server.messages import Rusage
from dag_parser.spec.attempt import Assignment, Usage
from dag_parser.spec.sizes import format_size
from scheduler.settings import ProcessSettings

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def limit_for(assignment: Assignment, settings: ProcessSettings) -> int:
    """Return the task's own limit in bytes, or else the default one. 0 means no limit."""
    return settings.max_memory if assignment.max_memory is None else assignment.max_memory


def limit_error(assignment: Assignment, limit: int, usage: Usage) -> str | None:
    """Return the error that fails an attempt whose peak memory has passed its limit, or None."""
    if not 0 < limit < usage.peak_memory:
        return None
    whose = "the default" if assignment.max_memory is None else "its"
    return (
        f"The task used {format_size(usage.peak_memory)} of memory, and {whose} max_memory is "
        f"{format_size(limit)}. Use less, or give the task a higher max_memory."
    )


class _Reading(NamedTuple):
    parent: int
    mapped: int
    resident: int
    most_resident: int  # so far
    cpu_seconds: float  # with that of the children that it has waited for


if sys.platform == "linux":
    from scheduler.executors.supervisor.process_trees import stat_of

    _PAGE_BYTES, _TICKS = os.sysconf("SC_PAGE_SIZE"), os.sysconf("SC_CLK_TCK")

    def _read(pid: int) -> _Reading:
        fields = stat_of(pid)
        with open(f"/proc/{pid}/status", "rb") as file:  # a zombie's has no such line
            most = next((int(line.split()[1]) for line in file if line.startswith(b"VmHWM:")), 0)
        memory = int(fields[20]), int(fields[21]) * _PAGE_BYTES, most * 1024
        return _Reading(int(fields[1]), *memory, sum(map(int, fields[11:15])) / _TICKS)

    def _share(pid: int) -> int:
        """Its proportional set size: each resident page, divided among those who share it."""
        return int(psutil.Process(pid).memory_full_info().pss)

else:

    def _read(pid: int) -> _Reading:
        found = psutil.Process(pid)
        memory = found.memory_info()
        cpu_seconds = sum(found.cpu_times()[:4])
        return _Reading(found.ppid(), memory.vms, memory.rss, memory.rss, cpu_seconds)

    def _share(pid: int) -> int:
        """The pages that it shares with no other process."""
        return int(psutil.Process(pid).memory_full_info().uss)


def usage_in(*records: Rusage) -> Usage:
    """Return the usage in these records, which know each process's peak but not their sum."""
    peak, cpu_seconds = 0.0, 0.0
    for user, system, resident in records:
        peak, cpu_seconds = max(peak, resident), cpu_seconds + user + system
    return Usage(int(peak) * _RSS_UNIT, cpu_seconds)


def larger(one: Usage, other: Usage) -> Usage:
    """Return the greater of two measurements of one attempt, as either may have missed some."""
    peak = max(one.peak_memory, other.peak_memory)
    return Usage(peak, round(max(one.cpu_seconds, other.cpu_seconds), 3))


def measure(pids: Collection[int], so_far: Usage) -> Usage:
    """Add a sample of the processes' resident memory, in which a shared page counts once."""
    readings = _readings(pids)
    sizes = [reading.resident for reading in readings.values()]
    peak = max([so_far.peak_memory, *sizes, *(each.most_resident for each in readings.values())])
    # Shares are slow to read. They also grow when a process exits meanwhile, hence a second look.
    if sum(sizes) > peak and (shares := _shares(readings)) > peak:
        peak = max(peak, min(shares, _shares(_readings(pids))))
    return larger(so_far, Usage(peak, sum(each.cpu_seconds for each in readings.values())))


def _readings(pids: Collection[int]) -> dict[int, _Reading]:
    readings = {}
    for pid in sorted(pids):  # parents first as a rule, or a child reaped meanwhile counts twice
        with suppress(OSError, IndexError, psutil.Error):
            readings[pid] = _read(pid)
    return readings


def _shares(readings: dict[int, _Reading]) -> int:
    total = 0
    for pid, own in readings.items():
        parent = readings.get(own.parent)
        # Between `vfork` and `exec`, a child shows all of its parent's memory as its own.
        if not (parent and (parent.mapped, parent.resident) == (own.mapped, own.resident)):
            with suppress(OSError, psutil.Error):
                total += _share(pid)
    return total
