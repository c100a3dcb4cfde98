"""The supervisor processes that this scheduler is connected to, whether or not it leads."""

import os
import selectors
from collections.abc import Callable
from pathlib import Path
from subprocess import TimeoutExpired
from time import monotonic

from dag_parser.spec.errors import DefinitionError
from scheduler.executors.local import messages, sockets
from scheduler.executors.local.client import Client
from scheduler.executors.supervisor.process_identity import identify
from scheduler.executors.supervisor.protocol import HOST
from scheduler.settings import ProcessSettings
from scheduler.store.executors.supervisors import SupervisorRow

# How long a supervisor has to answer, or to exit. It runs no user code, so it is seldom slow.
ANSWER_SECONDS = 5.0
_MOST_FAILURES = 5


class Supervisors:
    """Starts supervisor processes, and holds the connections to those and to adopted ones.

    `folder` holds the sockets of those that it starts. `grace` is how long their tasks outlive this
    scheduler. A command passes None: its tasks end with it, and it neither waits for nor aborts
    anyone else's.
    """

    def __init__(self, folder: Path, grace: float | None, processes: ProcessSettings) -> None:
        self.folder, self._processes = folder, processes
        self._grace, self._is_command = grace or 0, grace is None
        self._aborted: list[Client] = []
        self._selector = selectors.DefaultSelector()
        self._clients: dict[str, Client] = {}
        self._spare: tuple[Client, SupervisorRow] | None = None
        self._failures = 0

    def fileno(self) -> int:
        """Return a descriptor that is readable when `poll` has something to read."""
        return self._selector.fileno()

    def __enter__(self) -> "Supervisors":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _connected(self) -> list[Client]:
        return [client for client in self._clients.values() if client.is_open]

    def prepare(self) -> None:
        """Start the next term's supervisor now, so that it is warm when it is needed."""
        if self._spare is None or not self._spare[0].is_open:
            id_ = f"supervisor-{os.urandom(6).hex()}"
            path = self.folder / id_
            client = Client.spawn(id_, path, self._grace, self._processes, self._selector)
            self._clients[id_] = client
            assert client.process
            process = identify(client.process.pid)
            row = SupervisorRow(id_, HOST, process.pid, process.born, str(path), self._grace)
            self._spare = client, row

    def take_new(self) -> tuple[Client, SupervisorRow]:
        """Hand over the prepared supervisor, or else a new one, with the row to store for it."""
        self.prepare()
        taken, self._spare = self._spare, None
        assert taken
        return taken

    def find(self, id_: str) -> Client | None:
        """Return this supervisor's client if it is connected already, or else None."""
        client = self._clients.get(id_)
        return client if client and client.is_open else None

    def connect(self, row: SupervisorRow) -> Client | None:
        """Return the supervisor's client, or None if it has exited or cannot be reached."""
        if client := self.find(row.id):
            return client
        # Its scheduler may have another state folder, or this one mounted at another path.
        end = sockets.connect(Path(row.socket)) or sockets.connect(self.folder / row.id)
        if end is None:
            return None
        self._drop(row.id)
        client = self._clients[row.id] = Client(row.id, end, self._selector)
        return client

    def poll(self, seconds: float = 0) -> None:
        """Read what supervisors send, waiting up to `seconds`, and drop those that have gone."""
        for key, _ in self._selector.select(seconds):
            key.data()
        for client in list(self._clients.values()):
            # One that another scheduler has adopted is that one's to keep alive, and its parent's.
            if not client.is_open or (client.rank is None and not client.process):
                self._drop(client.id)

    def wait(self, condition: Callable[[], bool], seconds: float = ANSWER_SECONDS) -> None:
        """Poll until the condition holds or `seconds` have passed, which is not an error."""
        deadline = monotonic() + seconds
        while not condition() and (left := deadline - monotonic()) > 0:
            self.poll(left)

    def in_use(self) -> list[Client]:
        """Return those whose tasks this scheduler waits for: its own, and the adopted ones."""
        spare = self._spare and self._spare[0]
        return [
            each
            for each in self._connected
            if each is not spare and (each.process or (each.attempts and not self._is_command))
        ]

    def running_tasks(self) -> int:
        """Count the tasks and callbacks that this scheduler would wait for before it exits."""
        return sum(client.running_tasks() for client in self.in_use())

    def have_sockets(self) -> bool:
        """Whether another scheduler on this host could reach those that this one has started."""
        return all((self.folder / each.id).exists() for each in self.in_use() if each.process)

    def abort(self) -> None:
        """End the tasks of those in use, at once."""
        self._aborted = self.in_use()
        for client in self._aborted:
            client.order(messages.Abort())
            client.flush()

    def close(self) -> None:
        """Disconnect. A supervisor that still has tasks runs on for its grace period."""
        self.wait(lambda: all(client.is_flushed for client in self._connected))
        for id_ in list(self._clients):
            self._drop(id_)
        for key in list(self._selector.get_map().values()):
            key.fileobj.close()  # type: ignore[union-attr]
        self._selector.close()

    def _drop(self, id_: str) -> None:
        if (client := self._clients.pop(id_, None)) is None:
            return
        is_aborted = client in self._aborted
        goes_on = client.is_open and self._grace and client.attempts and not is_aborted
        client.close()
        if client.process and not goes_on:
            try:
                client.process.wait(ANSWER_SECONDS)
            except TimeoutExpired:
                if is_aborted:  # it is stuck, and its reaper ends its tasks
                    client.process.kill()
            # Status 1 is an exception of its own, which it has printed. A kill is no such fault.
            self._failures = self._failures + 1 if client.process.returncode == 1 else 0
            if self._failures == _MOST_FAILURES:
                raise DefinitionError(
                    "The process that supervises tasks keeps failing, with the error above. "
                    "Check that dagbeat is installed whole."
                )
