"""Loads the file of `dagbeat dags test` into this process, and runs its tasks here.

With `--python` this module is a process of its own. It keeps the terminal, so that a debugger
works, and receives each attempt from the command through a channel.
"""

import logging
import os
import resource
import signal
import sys
import time
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from dag_parser.parsing.import_errors import from_exception
from dag_parser.parsing.importing import import_file
from dag_parser.parsing.records import Problem
from dag_parser.project_paths import ProjectPaths
from dag_parser.runtime import log
from dag_parser.runtime.dispatch import run_assignment
from dag_parser.runtime.fork_server.channel import Channel
from dag_parser.runtime.fork_server.messages import Described, Done, Start
from dag_parser.sdk import current
from dag_parser.sdk.dag.dag import DAG
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.errors import DefinitionError


@contextmanager
def restoring_process(dag: DAG, task_id: str) -> Iterator[None]:
    """Undo what an attempt changes in the process, and raise any Ctrl-C that it has swallowed."""
    with ExitStack() as undo:
        undo.enter_context(restoring(os.environ))
        undo.enter_context(restoring(vars(current)))
        undo.enter_context(restoring(dag.task_dict))
        if task := dag.task_dict.get(task_id):
            undo.enter_context(restoring(vars(task)))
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
def restoring(values: MutableMapping[str, Any]) -> Iterator[None]:
    """Give a mapping its earlier contents again when the block ends."""
    before = dict(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            del values[name]
        values.update(before)


def _rearm(delay: float, interval: float, since: float) -> None:
    """Restart the process's one timer, which a task's timeout may have taken from a test runner."""
    if delay:
        signal.setitimer(
            signal.ITIMER_REAL, max(delay - (time.monotonic() - since), 1e-3), interval
        )


def load(folder: Path, path: Path, dialects: Mapping[str, DialectName]) -> dict[str, DAG]:
    """Return the file's DAGs, and print its warnings. Raise `DefinitionError` if it fails."""
    name, project = path.relative_to(folder).as_posix(), ProjectPaths(str(folder))
    source = path.read_bytes()
    try:
        imported = import_file(folder, name, source, dialects, ignored=None)
        defined = {dag_id: imported.dags[dag_id] for dag_id in imported.specs}
    except (Exception, SystemExit) as error:
        raise DefinitionError(str(from_exception(project, name, error))) from None
    for file, line, message in imported.warnings:
        log.write(f"Warning: {Problem(project.in_source(file) or file, line, message)}")
    return defined


def main() -> None:
    """Serve the command. The arguments are the channel's descriptor and those of `load`."""
    descriptor, folder, path, dialects = sys.argv[1:]
    del sys.argv[1:]
    current.supervisor = channel = Channel(int(descriptor))
    try:
        try:
            dags = load(Path(folder), Path(path), msgspec.json.decode(dialects))
        except DefinitionError as error:
            channel.send(Described(b"", str(error)))
            return
        channel.send(Described(msgspec.json.encode({i: dag.spec() for i, dag in dags.items()})))
        while isinstance(start := channel.receive(), Start):
            dag = dags[start.assignment.run.dag_id]
            with restoring_process(dag, start.assignment.task_id):
                result = run_assignment(dag, start.assignment, channel)
            log.flush()
            channel.send(Done(result))
    except (ConnectionError, KeyboardInterrupt):  # the command has ended, or says why it ends
        log.flush()
        os._exit(0)


if __name__ == "__main__":
    main()
