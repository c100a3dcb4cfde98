"""Loading the file of `dags test` into this process, and running its tasks here.

With `--python` this is a process of its own. It keeps the terminal, so that a debugger works, and
takes each attempt from the command through a channel.
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec

from dag_parser.dynamic import DAG, current
from dag_parser.fork_server.channel import Channel
from dag_parser.fork_server.messages import Described, Done, Start
from dag_parser.loading.failures import from_exception
from dag_parser.loading.importing import import_file
from dag_parser.loading.places import Places
from dag_parser.loading.records import Problem
from dag_parser.running import log, perform
from dag_parser.running.borrowing import borrowed
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.errors import DefinitionError


def load(folder: Path, path: Path, dialects: Mapping[str, DialectName]) -> dict[str, DAG]:
    """Prints the file's warnings. Raises `DefinitionError` if it fails."""
    name, places = path.relative_to(folder).as_posix(), Places(str(folder))
    source = path.read_bytes()
    try:
        imported = import_file(folder, name, source, dialects, ignored=None)
        defined = {dag_id: imported.dags[dag_id] for dag_id in imported.specs}
    except (Exception, SystemExit) as error:
        raise DefinitionError(str(from_exception(places, name, error))) from None
    for file, line, message in imported.warnings:
        log.say(f"Warning: {Problem(places.below(file) or file, line, message)}")
    return defined


def main() -> None:
    """The arguments are the channel's descriptor, and those of `load`, the last as JSON."""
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
            with borrowed(dag, start.assignment.task_id):
                result = perform(dag, start.assignment, channel)
            log.flush()
            channel.send(Done(result))
    except (ConnectionError, KeyboardInterrupt):  # the command has ended, or says why it ends
        log.flush()
        os._exit(0)


if __name__ == "__main__":
    main()
