"""Applies users' patterns and schemas in a separate process, under a limit on its CPU time.

A regular expression holds the interpreter's lock and may ignore signals, so it cannot be stopped in
the process that runs it. The separate process forks a worker, which the kernel kills at the limit,
and then forks another. It exits when its caller does.
"""

import atexit
import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

_START = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"


class TimeLimitExceeded(Exception):
    """The function ran out of time. `steps` holds what it had yielded until then."""

    def __init__(self, steps: list[Any]) -> None:
        super().__init__("the time ran out")
        self.steps = steps


class TimeLimitedProcess:
    """A process that starts on first use, and imports the `preloaded` modules outside any limit."""

    def __init__(self, *preloaded: str) -> None:
        self._preloaded = preloaded
        self._forget()
        os.register_at_fork(after_in_child=self._forget)
        atexit.register(self._close)

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, seconds: float, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Return all that the function yields, or else its result as the only item."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            steps = []
            try:
                self._channel.send((seconds, function, arguments))
                while (message := self._channel.recv())[0] == "step":
                    steps.append(message[1])
            except BaseException:
                self._close()  # or the next call would read this one's replies
                raise
        if message[0] == "overrun":
            raise TimeLimitExceeded(steps)
        if message[0] == "raised":
            raise message[1]
        return steps

    def _start(self) -> None:
        from multiprocessing import Pipe

        self._channel, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, __file__, *self._preloaded],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                start_new_session=True,  # Ctrl-C is for the caller
            )

    def _close(self) -> None:
        if process := self._process:
            self._process = None
            self._channel.close()
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def _serve(preloaded: Sequence[str]) -> None:
    from multiprocessing.connection import Connection

    channel: Any = Connection(0)
    for name in preloaded:
        import_module(name)
    gc.freeze()
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    while worker := os.fork():
        if os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]) != -signal.SIGPROF:
            return
        channel.send(("overrun", None))
    with suppress(EOFError):
        while True:
            seconds, function, arguments = channel.recv()
            ending: tuple[str, Exception | None] = "done", None
            signal.setitimer(signal.ITIMER_PROF, seconds)
            try:
                result = function(*arguments)
                for step in result if isinstance(result, Iterator) else [result]:
                    channel.send(("step", step))
            except Exception as error:
                ending = "raised", error
            signal.setitimer(signal.ITIMER_PROF, 0)
            channel.send(ending)


if __name__ == "__main__":
    _serve(sys.argv[2:])
