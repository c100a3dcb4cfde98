"""Kills the supervisor's process groups when the supervisor is gone, however it went.

Run as a script with `python -I -S`. The groups are its arguments, and then lines on its input:
an id adds a group, and the id's negative removes it.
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
    unfinished = b""
    while received := os.read(0, 2**16):
        *lines, unfinished = (unfinished + received).split(b"\n")
        for group in map(int, lines):
            if group > 0:
                groups.add(group)
            else:
                groups.discard(-group)
        time.sleep(0.02)  # lets lines gather, so a busy supervisor does not wake this for each
    for group in groups:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    main()
