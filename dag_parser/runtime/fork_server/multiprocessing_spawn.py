"""Connects the processes that a task starts by `multiprocessing`'s `spawn` or `forkserver`.

Each is a new interpreter, which first unpickles its parent's preparation data. An entry added to
that data gives the child the run's snapshot, and a channel to the parent like that of a fork.
"""

import os
import runpy
import sys
from collections.abc import Callable
from typing import Any

from dag_parser.intercepting import AfterImport, Replacement
from dag_parser.interpreter import LAUNCHER
from dag_parser.runtime.fork_server.channel import Channel
from dag_parser.runtime.fork_server.relay import Relay
from dag_parser.runtime.log_files import output
from dag_parser.runtime.snapshots.dag_import import install_snapshot, run_source
from dag_parser.sdk.exceptions import use_airflow_names
from dag_parser.spec.code import PinnedCode

_serving: tuple[Relay, PinnedCode] | None = None


def serve_children(channel: Channel, code: PinnedCode) -> Relay:
    """Make this process pass on the requests of the processes that it starts from here on."""
    global _serving
    relay = Relay(channel)
    relay.install()
    _serving = relay, code
    return relay


def watch_for_spawning() -> None:
    """Add dagbeat's entry to the preparation data, once `multiprocessing.spawn` is imported."""
    AfterImport(
        ["multiprocessing.spawn"], lambda spawn: Replacement(spawn, "get_preparation_data", _extend)
    )


def _extend(original: Callable[[str], dict[str, Any]], name: str) -> dict[str, Any]:
    data = original(name)
    if _serving:
        output.use_pipe()  # through which the secrets that the child reads are masked
        data["dagbeat"] = _ImportOfSdk(), _Connection(*_serving)
    return data


class _ImportOfSdk:
    """Unpickling this imports `dag_parser`, which a source's own interpreter has not installed."""

    def __reduce__(self) -> tuple[Any, ...]:
        return runpy.run_path, (LAUNCHER,)


class _Connection:
    """Unpickling this connects the child."""

    def __init__(self, relay: Relay, code: PinnedCode) -> None:
        self._relay = relay
        self._code = code

    def __reduce__(self) -> tuple[Any, ...]:
        from multiprocessing.connection import Connection

        # This closes when it is dropped, which is once the child has been started.
        self._childs_end = Connection(self._relay.open_channel())
        return _connect, (self._childs_end, self._code)


def _connect(end: Any, code: PinnedCode) -> None:
    with end:
        channel = Channel(os.dup(end.fileno()))
    output.replace_streams()  # line by line, since a pool may kill its workers
    watch_for_spawning()
    serve_children(channel, code).share_secrets()
    install_snapshot(code, channel)
    # The child imports the DAG file only if it is sent one of that file's functions.
    before = set(sys.modules)
    run_source(code, b"")
    for name in sys.modules.keys() - before:
        if name.startswith("dagbeat_") and "." in name:
            del sys.modules[name]
    use_airflow_names(code.dialect != "dagbeat")
