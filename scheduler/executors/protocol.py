"""What the engine needs from an executor, whether tasks run on this host or on workers.

A pass calls `collect`, then `reserve` and `release`, then `save`, and once it has committed,
`send`. So nothing reaches a process unless it is on record, and a report is forgotten only once
what follows from it is stored. A leader that has no memory calls `adopt` before all these.
"""

import socket
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from sqlalchemy import Connection

from dag_parser.spec.attempt import Assignment
from dag_parser.spec.task_requests import AnyTaskRequest
from dag_parser.spec.variables import StoredName
from scheduler.executors.supervisor.protocol import Ended, PinnedCode, Process, Requested
from scheduler.rules.tasks.concurrency import Claim

HOST = socket.gethostname()

Pin = tuple[int, str]  # a DAG's version and a snapshot of its source


class ProcessKey(NamedTuple):
    """Names what a process is for, also across a rebuild."""

    kind: Literal["task", "job", "host", "poll", "watcher"]
    run: int
    name: str
    number: int = 0  # a map index, or the version of a host

    @property
    def takes_slot(self) -> bool:
        """Tasks and callbacks do. Waiting and watching count against no limit, and can restart."""
        return self.kind in ("task", "job")


@dataclass(frozen=True, slots=True)
class Placement:
    """Where an attempt runs. On a worker, the process is the worker's own."""

    process: Process
    host: str = HOST
    worker: str | None = None
    supervisor: str | None = None


@dataclass(frozen=True, slots=True)
class Running:
    """An attempt that has been started, by this leader or by an earlier one."""

    token: str
    key: ProcessKey
    pin: Pin
    assignment: Assignment
    place: Placement
    queue: str | None = None  # if it was offered to workers


@dataclass(frozen=True, slots=True)
class Placed:
    """A reservation has its process, so the attempt can be recorded and started."""

    token: str
    place: Placement


@dataclass(frozen=True, slots=True)
class Unplaced:
    """A reservation has lost its worker before it was started, so its task is queued again."""

    token: str


@dataclass(frozen=True, slots=True)
class ForwardedRequest:
    """As `Asked`, from another process, which names the code and does not send it."""

    ticket: int
    token: str | None
    pin: Pin
    question: AnyTaskRequest


@dataclass(frozen=True, slots=True)
class WorkersChanged:
    """Workers have come or gone, so what waits for this place may fit now."""

    claim: Claim


Report = Placed | Unplaced | Requested | ForwardedRequest | Ended | WorkersChanged


@dataclass(slots=True)
class Orders:
    """What a pass wants of processes."""

    starts: list[tuple[Running, float | None]] = field(default_factory=list)  # with a timeout
    stops: list[str] = field(default_factory=list)  # tokens
    answers: dict[int, object] = field(default_factory=dict)  # by ticket; the rest are asked again
    warm: list[PinnedCode] = field(default_factory=list)  # of attempts that are likely soon


class Executor(Protocol):
    """Never blocks on users' code. It ignores a token or a ticket that is not its own."""

    def seconds_to_next_poll(self) -> float | None:
        """When `poll` must be called even if no process or worker wakes the leader."""

    def poll(self) -> bool:
        """Take in what has happened. Says whether a pass is needed."""

    @property
    def must_adopt(self) -> bool:
        """Whether attempts have come or gone other than by a report, as when a supervisor dies."""

    def adopt(self, conn: Connection, recorded: Sequence[Running]) -> list[Running]:
        """Every attempt that may still run, or whose end is yet to be recorded.

        `recorded` are those that the database has as running. One that is left out has ended.
        """

    def collect(self, conn: Connection) -> list[Report]:
        """The reports that no pass has committed yet."""

    def claim_on(self, queue: str) -> Claim | None:
        """A place among that queue's workers. None if tasks run on this host."""

    def reserve(self, token: str, key: ProcessKey, code: PinnedCode, queue: str | None) -> None:
        """Ask for a process that runs nothing yet, on a worker if a `queue` is named."""

    def placements(self) -> list[Placed]:
        """The reservations of this pass that have a process at once. The rest are reported."""

    def release(self, token: str) -> None:
        """The engine is done with this reservation or this attempt."""

    def forget(self, names: Collection[StoredName]) -> None:
        """These have changed: no later reservation may come of an import that read one."""

    def save(self, conn: Connection, orders: Orders) -> None:
        """Store what must be committed with the pass."""

    def send(self, orders: Orders) -> None:
        """Carry out the orders of a pass that has committed."""

    def close(self) -> None:
        """This leader's term is over. Running attempts are left for the next one."""
