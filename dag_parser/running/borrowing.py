"""Lending this process to an attempt, which expects one that is thrown away afterwards."""

import logging
import os
import resource
import signal
import time
from collections.abc import Iterator, MutableMapping
from contextlib import ExitStack, contextmanager
from typing import Any

from dag_parser.dynamic import DAG, current


@contextmanager
def borrowed(dag: DAG, task_id: str) -> Iterator[None]:
    """Puts back what an attempt changes. An attempt swallows Ctrl-C, so this raises it again."""
    with ExitStack() as undo:
        undo.enter_context(kept(os.environ))
        undo.enter_context(kept(vars(current)))
        undo.enter_context(kept(dag.task_dict))
        if task := dag.task_dict.get(task_id):
            undo.enter_context(kept(vars(task)))
        undo.callback(os.chdir, os.getcwd())
        files = resource.RLIMIT_NOFILE
        undo.callback(resource.setrlimit, files, resource.getrlimit(files))
        undo.callback(logging.root.setLevel, logging.root.level)
        undo.callback(setattr, logging.root, "handlers", list(logging.root.handlers))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
            if (handler := signal.getsignal(number)) is not None:  # None: set outside Python
                undo.callback(signal.signal, number, handler)
        undo.callback(_rearm, *signal.getitimer(signal.ITIMER_REAL), time.monotonic())
        presses = []

        def interrupt(*_: object) -> None:
            presses.append(True)
            raise KeyboardInterrupt

        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, interrupt)
        yield
    if presses:
        raise KeyboardInterrupt


@contextmanager
def kept(values: MutableMapping[str, Any]) -> Iterator[None]:
    before = dict(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            del values[name]
        values.update(before)


def _rearm(delay: float, interval: float, since: float) -> None:
    """A task's timeout takes the one timer there is, which a test runner's may have been using."""
    if delay:
        signal.setitimer(
            signal.ITIMER_REAL, max(delay - (time.monotonic() - since), 1e-3), interval
        )
