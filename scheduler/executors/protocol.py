"""The interface between the engine and an executor, whether tasks run on this host or on workers.

A pass calls `collect`, then `reserve` and `release`, then `save`, and once it has committed,
`send`. So nothing reaches a process unless it is in the database, and a report is forgotten only
once its effects are stored. A leader that is rebuilding its memory calls `adopt` before all these.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from sqlalchemy import Connection

from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.code import Libraries, Pin
from dag_parser.spec.task_requests import AnyTaskRequest
from dag_parser.spec.variables import StoredName
from scheduler.executors.supervisor.protocol import HOST, Ended, PinnedCode, Process, Requested
from scheduler.rules.tasks.concurrency import Claim

SCHEDULER_STOPPED = Result("interrupted", "its scheduler stopped while it ran")


class ProcessKey(NamedTuple):
    """What a process is for. It stays the same when the leader rebuilds its memory."""

    kind: Literal["task", "job", "host", "poll", "watcher"]
    run: int
    name: str
    number: int = 0  # a map index, or the DAG version of a triggerer (the kind "host")

    @property
    def takes_slot(self) -> bool:
        """Whether it is a task or a callback. The other kinds count against no limit."""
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
    """A report that a reservation has its process, so its attempt can be recorded and started."""

    token: str
    place: Placement


@dataclass(frozen=True, slots=True)
class Unplaced:
    """A report that a reservation lost its worker before it started. Its task is queued again."""

    token: str


@dataclass(frozen=True, slots=True)
class ForwardedRequest:
    """A task's request that came through another process. It names its code by a pin."""

    ticket: int
    token: str | None
    pin: Pin
    question: AnyTaskRequest


@dataclass(frozen=True, slots=True)
class WorkersChanged:
    """A report that workers have come or gone, so tasks that wait for this queue may fit now."""

    claim: Claim


Report = Placed | Unplaced | Requested | ForwardedRequest | Ended | WorkersChanged


class NearTick(NamedTuple):
    """What to prepare for DAGs whose tick is near."""

    libraries: Libraries
    forks: int  # how many processes to have ready


@dataclass(slots=True)
class Orders:
    """The starts, stops and answers that a pass has decided on."""

    starts: list[tuple[Running, float | None]] = field(default_factory=list)  # with a timeout
    stops: list[str] = field(default_factory=list)  # tokens
    answers: dict[int, object] = field(default_factory=dict)  # by ticket; the rest are asked again
    warm: list[PinnedCode] = field(default_factory=list)  # of attempts that are likely soon
    near_ticks: list[NearTick] = field(default_factory=list)


class Executor(Protocol):
    """Runs attempts for the engine.

    No method blocks on users' code, and each ignores a token or a ticket of another executor.
    """

    def seconds_to_next_poll(self) -> float | None:
        """Return how soon `poll` must be called even if no process or worker wakes the leader."""

    def poll(self) -> bool:
        """Read what processes have sent, and return whether a pass is needed."""

    @property
    def must_adopt(self) -> bool:
        """Whether attempts have come or gone other than by a report, as when a supervisor dies."""

    def adopt(self, conn: Connection, recorded: Sequence[Running]) -> list[Running]:
        """Return every attempt that may still run, or whose end is yet to be recorded.

        `recorded` are those that the database has as running. One that is left out has ended.
        """

    def collect(self, conn: Connection) -> list[Report]:
        """Return the reports that no pass has committed yet."""

    def claim_on(self, queue: str) -> Claim | None:
        """Return a claim on one slot of the queue's workers, or None if tasks run on this host."""

    def reserve(self, token: str, key: ProcessKey, code: PinnedCode, queue: str | None) -> None:
        """Ask for a process that runs nothing yet, on a worker if a `queue` is named."""

    def placements(self) -> list[Placed]:
        """Return this pass's reservations that have a process already. The rest are reported."""

    def release(self, token: str) -> None:
        """Give up a reservation, or forget an attempt that has ended."""

    def forget(self, names: Collection[StoredName]) -> None:
        """Stop using any import of a DAG file that read these variables or connections."""

    def save(self, conn: Connection, orders: Orders) -> None:
        """Store what must be committed with the pass."""

    def send(self, orders: Orders) -> None:
        """Carry out the orders of a pass that has committed."""

    def close(self) -> None:
        """End this leader's use of the executor. Running attempts are left for the next leader."""
