"""The listener's process, as it starts."""

import os
import subprocess
import sys


def test_it_ends_quietly_if_its_scheduler_was_killed_before_briefing_it():
    unread, output = os.pipe()
    os.close(unread)
    command = [sys.executable, "-P", "-m", "scheduler.web"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE)
    os.close(output)
    assert (done.returncode, done.stderr) == (1, b"")
