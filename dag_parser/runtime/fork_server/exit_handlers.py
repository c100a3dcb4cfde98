"""Does the parts of Python's normal exit that an attempt needs, as it ends by `os._exit`."""

import atexit
import gc
import io
import signal
import sys
import weakref
from contextlib import suppress
from typing import NoReturn

EXIT_HANDLER_SECONDS = 10
_BUFFERED = (io.BufferedWriter, io.BufferedRandom)


def forget_exit_handlers() -> None:
    """Drop the handlers before forking: what they would clean up is shared by all the forks."""
    atexit._clear()


def run_exit_handlers() -> None:
    """Run the `atexit` handlers. As in Airflow 3, no finalizer runs and no child is waited for."""
    if not atexit._ncallbacks():
        return
    # A later task may be given the path of a `TemporaryDirectory`, which its finalizer removes.
    atexit.unregister(weakref.finalize._exitfunc)  # type: ignore[attr-defined]
    if multiprocessing := sys.modules.get("multiprocessing.util"):
        atexit.unregister(multiprocessing._exit_function)
    signal.signal(signal.SIGALRM, _cut_short)
    signal.setitimer(signal.ITIMER_REAL, EXIT_HANDLER_SECONDS, 1)
    atexit._run_exitfuncs()  # which prints a handler's exception, and goes on to the next
    signal.signal(signal.SIGALRM, signal.SIG_IGN)


def _cut_short(*_: object) -> NoReturn:
    raise TimeoutError(f"Exit handlers get {EXIT_HANDLER_SECONDS} s. Do this work in the task.")


def close_files(descriptors: set[int]) -> None:
    """Close the writable streams on these descriptors, which writes out what they have buffered."""
    streams = []
    for each in gc.get_objects() if descriptors else ():
        if io.IOBase in type(each).__mro__ or type(each) in (io.TextIOWrapper, *_BUFFERED):
            with suppress(Exception):  # it is closed, or has no descriptor
                if each.fileno() in descriptors and each.writable():
                    streams.append(each)
    # From the outside in: text, then such as gzip, then the file's own buffer.
    streams.sort(key=lambda each: (type(each) is not io.TextIOWrapper, type(each) in _BUFFERED))
    for stream in streams:
        stream.close()
