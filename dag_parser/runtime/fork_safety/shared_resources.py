"""Finds the open files, shared memory and threads of an import, which forks would share or lose."""

import gc
import os
import stat
import sys
import time
from collections.abc import Collection
from contextlib import suppress

from dag_parser.sdk.definition.source_locations import is_installed


def open_descriptors() -> dict[int, os.stat_result]:
    """Return the status of each file descriptor that this process has open."""
    found = {}
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # the listing's own descriptor is closed by now
            found[descriptor] = os.fstat(descriptor)
    return found


def find_obstacle(before: Collection[int], of_libraries: Collection[str]) -> str | None:
    """Return the reason why this process must not be forked, or None if it may be.

    `before` are the descriptors that it had before the import, and `of_libraries` the paths that
    libraries opened for themselves.
    """
    if _left_open(before, of_libraries):
        gc.collect()  # it may be garbage
        if left := _left_open(before, of_libraries):
            return f"it leaves {left} open"
    if _has_shared_memory():
        return "it leaves shared memory or a semaphore"
    return "it leaves a thread running" if _has_lasting_threads() else None


def _left_open(before: Collection[int], of_libraries: Collection[str]) -> str | None:
    """Name a descriptor left open. Forks would share its position, locks and queued data."""
    for descriptor, status in open_descriptors().items():
        if descriptor in before:
            continue
        name = "a file"
        with suppress(OSError):
            name = os.readlink(f"/proc/self/fd/{descriptor}")
        if stat.S_ISSOCK(status.st_mode) or stat.S_ISFIFO(status.st_mode):
            return "a socket or a pipe"
        if not (name in ("/dev/random", "/dev/urandom", *of_libraries) or is_installed(name)):
            return name
    return None


def _has_shared_memory() -> bool:
    if "mmap" not in sys.modules and "_multiprocessing" not in sys.modules:
        return False
    if sys.platform != "linux":
        return "mmap" in sys.modules
    with open("/proc/self/maps", "rb") as mappings:
        return b" rw-s " in mappings.read()


def _has_lasting_threads() -> bool:
    if _count_threads() == 1:
        return False
    # A library that is made for forks, as OpenBLAS is, stops its threads ahead of each one.
    if (pid := os.fork()) == 0:
        os._exit(0)
    with suppress(ChildProcessError):
        os.waitpid(pid, 0)
    for _ in range(10):  # the kernel lists a thread for a moment after it has been joined
        if _count_threads() == 1:
            return False
        time.sleep(0.002)
    return True


def _count_threads() -> int:
    if sys.platform == "linux":
        threads = os.listdir("/proc/self/task")
        return 1 if len(threads) == 1 else sum(not _is_jemalloc(each) for each in threads)
    import psutil

    return psutil.Process().num_threads()


def _is_jemalloc(thread: str) -> bool:
    """Recognise jemalloc's thread, which importing pandas starts and a fork can do without."""
    with suppress(OSError), open(f"/proc/self/task/{thread}/comm") as name:
        return name.read() == "jemalloc_bg_thd\n"
    return False
