"""Whether what an import has left behind would survive a fork."""

import os
import stat
import sys
import time
from contextlib import suppress


def is_forkable(own_socket: int) -> bool:
    return not _has_sockets(own_socket) and not _has_lasting_threads()


def _has_sockets(own_socket: int) -> bool:
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # the listing's own descriptor is closed by now
            if descriptor != own_socket and stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                return True
    return False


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
        return len(os.listdir("/proc/self/task"))
    import psutil

    return psutil.Process().num_threads()
