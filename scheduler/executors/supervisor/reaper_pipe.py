"""The supervisor's end of its pipe to the reaper."""

import os
import sys
from selectors import EVENT_READ, BaseSelector
from subprocess import PIPE, Popen

from scheduler.executors.supervisor import reaper
from scheduler.executors.supervisor.timers import Timers

_RESPAWN_SECONDS = 0.1
_FLAGS = ("-I", "-S") if sys.platform == "linux" else ("-I",)  # elsewhere it needs psutil


class ReaperPipe:
    """Keeps the reaper running, and tells it of every process tree."""

    def __init__(self, selector: BaseSelector, timers: Timers) -> None:
        self._selector = selector
        self._timers = timers
        self._tags: set[int] = set()
        self._deadline: float | None = None
        self._reaper: Popen[bytes] | None = None
        self._respawn()

    def add(self, tag: int) -> None:
        """Have the reaper kill the process tree with this tag if the supervisor dies."""
        self._tags.add(tag)
        self._tell(b"%d\n" % tag)

    def discard(self, tag: int) -> None:
        """Have the reaper leave this process tree alone from now on."""
        self._tags.discard(tag)
        self._tell(b"%d\n" % -tag)

    def set_deadline(self, at: float) -> None:
        """Have the reaper kill every tree at this monotonic time, unless it is set again first."""
        self._deadline = at
        self._tell(b"@%f\n" % at)

    def close(self) -> None:
        """End the reaper without letting it kill any tree."""
        self._timers.cancel(self)
        if self._reaper:
            assert self._reaper.stdout
            self._selector.unregister(self._reaper.stdout)
            with self._reaper:
                self._reaper.kill()  # before its pipe closes, or it would do its work
            self._reaper = None

    def _tell(self, line: bytes) -> None:
        if self._reaper:
            assert self._reaper.stdin
            try:
                os.write(self._reaper.stdin.fileno(), line)
            except OSError:  # dead, or no longer reading
                self._respawn()

    def _on_death(self) -> None:
        self.close()
        self._timers.set(self, _RESPAWN_SECONDS, self._respawn)

    def _respawn(self) -> None:
        self.close()
        command = [sys.executable, *_FLAGS, reaper.__file__, *map(str, self._tags)]
        try:
            self._reaper = Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True)
        except OSError:
            self._on_death()
            return
        assert self._reaper.stdin and self._reaper.stdout
        os.set_blocking(self._reaper.stdin.fileno(), False)
        # It prints nothing, so its output becomes readable only when it dies.
        self._selector.register(self._reaper.stdout, EVENT_READ, self._on_death)
        if self._deadline:
            self.set_deadline(self._deadline)
