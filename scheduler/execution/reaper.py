"""Kills the supervisor's process groups when the supervisor is gone, however it went.

Run as a script with `python -I -S`. The groups are its arguments, and then lines on its input:
an id adds a group, and the id's negative removes it. A line `@T` sets a deadline on the
monotonic clock, at which the groups are killed even though the supervisor lives.
"""

import os
import signal
import sys
import time
from contextlib import suppress


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    groups = {int(argument) for argument in sys.argv[1:]}
    signal.signal(signal.SIGALRM, lambda *_: _kill(groups))
    unfinished = b""
    while received := os.read(0, 2**16):
        *lines, unfinished = (unfinished + received).split(b"\n")
        for line in lines:
            if line.startswith(b"@"):
                signal.setitimer(signal.ITIMER_REAL, max(0.001, float(line[1:]) - time.monotonic()))
            elif (group := int(line)) > 0:
                groups.add(group)
            else:
                groups.discard(-group)
        time.sleep(0.02)  # lets lines gather, so a busy supervisor does not wake this for each
    _kill(groups)


def _kill(groups: set[int]) -> None:
    for group in groups:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    main()
