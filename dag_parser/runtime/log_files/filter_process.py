"""The log filter's own process, which copies a task's output to its log, masked and limited.

Each of many tasks may run this as a script, without `site`. So it imports as little as it can.
"""

import gc
import os
import resource
import select
import sys
import time
from contextlib import suppress

if __name__ == "__main__":
    sys.path.append(os.path.abspath(os.path.join(__file__, "..", "..", "..", "..")))

from dag_parser.runtime.log_files.log_limits import CappedLog
from dag_parser.spec.masking import split_masked

FINISH = b""  # a line on the control pipe, whose other lines are secrets in hex
_PIPE_CAPACITY = 2**20  # at most, so one read empties it
# An exit takes a core for a millisecond, just when the task's result needs it.
_EXIT_DELAY_SECONDS = 0.02
_RLIMIT_LOCKS = 10  # on Linux, the tag by which the supervisor finds the task's processes


def detach(log: bytes, cap: int, pipes: tuple[int, ...], secrets: set[bytes]) -> None:
    """Start the filter outside the processes that are killed with the task. It ends at EOF."""
    os.setsid()
    if sys.platform == "linux":
        hard = resource.getrlimit(_RLIMIT_LOCKS)[1]
        resource.setrlimit(_RLIMIT_LOCKS, (hard, hard))
    if os.fork() == 0:  # no child of the task, which may wait for all of those
        _filter(log, cap, pipes, secrets)
        time.sleep(_EXIT_DELAY_SECONDS)


def _filter(log: bytes, cap: int, pipes: tuple[int, ...], secrets: set[bytes]) -> None:
    output, control, finished = pipes
    gc.disable()  # the task's garbage is not this process's to finalise
    # It must hold none of the task's pipes, files or sockets open.
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor not in pipes:
            with suppress(OSError):
                os.close(descriptor)
    file = CappedLog(log, cap)
    waiting = select.poll()
    for pipe in (output, control):
        os.set_blocking(pipe, False)
        waiting.register(pipe, select.POLLIN)
    held, unfinished, more = b"", b"", True
    while more:
        waiting.poll()
        # Output first: any secret in it was announced before it was written.
        printed = _read(output)
        more, finishing = printed != b"", False
        while received := _read(control):
            *lines, unfinished = (unfinished + received).split(b"\n")
            secrets.update(bytes.fromhex(line.decode()) for line in lines if line != FINISH)
            if FINISH in lines:
                printed, finishing = (printed or b"") + (_read(output) or b""), True
                rest = _read(output)
                printed, more = printed + (rest or b""), rest != b""
        if received == b"":  # only a program that the task started is left
            with suppress(KeyError):
                waiting.unregister(control)
        shown, held = split_masked(held + (printed or b""), secrets, more=more and not finishing)
        with suppress(OSError):  # a full disk loses the log, and not the task
            file.write(shown)
        if finishing or not more:  # it goes on for any program that outlives the task
            with suppress(OSError):
                file.flush()
            with suppress(OSError):
                os.write(finished, b".")


def _read(pipe: int) -> bytes | None:
    """Read from a pipe. Return None if it is empty for now, and no bytes if it has closed."""
    try:
        return os.read(pipe, _PIPE_CAPACITY)
    except BlockingIOError:
        return None


if __name__ == "__main__":
    detach(os.fsencode(sys.argv[1]), int(sys.argv[2]), tuple(map(int, sys.argv[3:])), set())
    os._exit(0)
