"""Kills the supervisor's process trees when the supervisor is gone, however it went.

Run as a script with `python -I`. The trees' tags are its arguments, and then lines on its input:
a tag adds a tree, and the tag's negative removes it. A line `@T` sets a deadline on the
monotonic clock, at which the trees are killed even though the supervisor lives.
"""

import os
import signal
import sys
import time


def main() -> None:
    """Keep the list of trees until the input closes, and then kill them."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    sys.path.append(os.path.abspath(os.path.join(__file__, "..", "..", "..", "..")))
    from scheduler.executors.supervisor.process_trees import is_reused, kill_trees

    tags = {int(argument) for argument in sys.argv[1:]}

    def kill(*_: object) -> None:
        # A supervisor that is stuck has not removed the tags of leaders that ended long ago.
        reused = set(filter(is_reused, tags))
        kill_trees(tags - reused)
        if reused:
            kill_trees(reused, by_session=False)

    signal.signal(signal.SIGALRM, kill)
    unfinished = b""
    while received := os.read(0, 2**16):
        *lines, unfinished = (unfinished + received).split(b"\n")
        for line in lines:
            if line.startswith(b"@"):
                signal.setitimer(signal.ITIMER_REAL, max(0.001, float(line[1:]) - time.monotonic()))
            elif (tag := int(line)) > 0:
                tags.add(tag)
            else:
                tags.discard(-tag)
        time.sleep(0.02)  # lets lines gather, so a busy supervisor does not wake this for each
    kill()


if __name__ == "__main__":
    main()
