"""Tells a recorded process from a later one with the same id, and kills all that it started."""

import os
import sys
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Protocol

import psutil

from scheduler.executors.supervisor.process_trees import TICK_BITS, kill_trees, tag_for
from scheduler.executors.supervisor.protocol import HOST, Process

_KILL_WAIT_SECONDS = 5.0

if sys.platform == "linux":
    # Linux counts a process's start in ticks since boot, which no clock step moves. `born` holds
    # those in its low bits and names the boot in the rest of the 53 that a float keeps exactly.
    from scheduler.executors.supervisor.process_trees import stat_of

    def _stat(pid: int) -> tuple[int, bool]:
        try:
            fields = stat_of(pid)
        except (FileNotFoundError, PermissionError):
            raise ProcessLookupError(pid) from None
        return int(fields[19]), fields[0] in b"ZX"

    @cache
    def _boot() -> int:
        boot = Path("/proc/sys/kernel/random/boot_id").read_bytes()
        with suppress(ProcessLookupError):
            boot += b"%d" % _stat(1)[0]  # a restarted container has new ids on the same boot
        return zlib.crc32(boot) % (1 << (53 - TICK_BITS))

    def _inspect(pid: int) -> tuple[float, bool]:
        ticks, zombie = _stat(pid)
        return float(_boot() << TICK_BITS | ticks), zombie

    def _of_this_boot(born: float) -> bool:
        return int(born) >> TICK_BITS == _boot()

else:

    def _inspect(pid: int) -> tuple[float, bool]:
        try:
            found = psutil.Process(pid)
            # The public create_time() is shifted by clock steps; the kernel's own record is not.
            born = found._proc.create_time(monotonic=True)  # type: ignore[attr-defined]
            return born, found.status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            raise ProcessLookupError(pid) from None

    def _of_this_boot(born: float) -> bool:
        return born >= psutil.boot_time()


def identify(pid: int) -> Process:
    """Return the process's id and start time. Raise ProcessLookupError if there is none."""
    return Process(pid, _inspect(pid)[0])


def is_alive(process: Process) -> bool:
    """Return whether this very process still runs."""
    try:
        born, zombie = _inspect(process.pid)
    except ProcessLookupError:
        return False
    return born == process.born and not zombie


class _Recorded(Protocol):
    @property
    def host(self) -> str: ...
    @property
    def pid(self) -> int: ...
    @property
    def born(self) -> float: ...


def has_died(row: _Recorded) -> bool:
    """Return whether a leader or a supervisor is known to have ended, as only its host can tell."""
    return row.host == HOST and not is_alive(Process(row.pid, row.born))


def kill_recorded(process: Process) -> None:
    """Kill `process` and all that it started, in any group, and wait a bounded time for that."""
    if (is_its_session := _still_its_group(process)) or _of_this_boot(process.born):
        tag = tag_for(process.pid, process.born)
        wait_for_exits(kill_trees([tag], by_session=is_its_session))


def wait_for_exits(pids: Iterable[int]) -> None:
    """Wait a few seconds at most for killed processes to exit."""
    deadline = time.monotonic() + _KILL_WAIT_SECONDS
    for pid in pids:
        with suppress(ProcessLookupError):
            while not _inspect(pid)[1] and time.monotonic() < deadline:
                time.sleep(0.002)


def _still_its_group(process: Process) -> bool:
    with suppress(ProcessLookupError):
        return identify(process.pid) == process
    # The leader is gone. An id is not reused while its group has members, so those of a later
    # group show only by another boot, or by not being in a session of that id as attempts are.
    if _of_this_boot(process.born):
        for member in _members(process.pid):
            with suppress(ProcessLookupError, PermissionError):
                return os.getsid(member) == process.pid
    return False


def _members(group: int) -> list[int]:
    living = []
    for pid in psutil.pids():
        with suppress(ProcessLookupError, PermissionError):
            if os.getpgid(pid) == group and not _inspect(pid)[1]:
                living.append(pid)
    return living
