"""A process that has imported one version of a DAG, and the spare forks that it keeps ready."""

import logging
from collections.abc import Callable
from time import monotonic
from typing import Protocol

from dag_parser.runtime.fork_server.messages import Ask, Hello, Load, Loaded, ToSupervisor
from dag_parser.spec.task_requests import (
    DatasetEvents,
    FindRuns,
    GetConnection,
    GetDag,
    GetVariable,
    PullXComs,
    SetVariable,
)
from dag_parser.spec.variables import StoredName
from scheduler.executors.supervisor.children import Child, ChildOwner, Children
from scheduler.executors.supervisor.dag_imports import DagImports
from scheduler.executors.supervisor.fork_server import ForkServers
from scheduler.executors.supervisor.library_layers import LibraryLayers
from scheduler.executors.supervisor.protocol import PinnedCode
from scheduler.executors.supervisor.task_requests import PendingRequests

log = logging.getLogger("dagbeat")

_FORKS_AT_ONCE = 32  # few enough for their requests to fit in a socket's buffer
# Requests of an import that change something, or whose answers may change unannounced.
_UNREPEATABLE = (SetVariable, FindRuns, GetDag, DatasetEvents, PullXComs)
_RETRY_SECONDS = 0.1
_CHAIN_SECONDS = 0.1  # a spare that replaces one taken so lately may be needed as soon
_SLOW_CHAIN_FORK_SECONDS = 0.02  # by when the task that took the last spare has begun
_SPARES = 2  # a fork takes longer than a short task, so in a chain one spare would come late


class Reservation(Protocol):
    """An attempt that waits for its process."""

    def receive(self, child: Child) -> None:
        """Take the process that was waited for, and report that the attempt is ready to start."""


class WarmProcess(ChildOwner):
    """Supplies the processes for one version of a DAG, during one wall-clock minute.

    One that is cold has no process of its own, and supplies forks of a layer or of the fork server.
    """

    def __init__(
        self,
        code: PinnedCode,
        children: Children,
        servers: ForkServers,
        layers: LibraryLayers,
        requests: PendingRequests,
        on_unforkable: Callable[[PinnedCode], None],
        is_cold: bool,
        imports: DagImports,
    ) -> None:
        self.code = code
        self.imports = imports
        self.used_at = monotonic()
        self.read: set[StoredName] = set()  # the variables and connections that its import used
        self._children = children
        self._servers = servers
        self._layers = layers
        self._requests = requests
        self._on_unforkable = on_unforkable
        self._is_cold = is_cold
        self._repeatable = True
        self._process: Child | None = None
        self._loaded = False
        self._has_served = False
        self._retired = False
        self._waiting: dict[Reservation, None] = {}  # in order of arrival
        self._forking: set[Child] = set()
        self._spares: list[Child] = []
        self._spares_wanted = 0  # besides those
        self._taken_at = self._taken_before = 0.0  # of the last spare, and of the one before

    @property
    def has_reservations(self) -> bool:
        """Whether any attempt waits for a process from it, which keeps it from being evicted."""
        return bool(self._waiting)

    def prepare_spares(self) -> None:
        """Start forking spare processes, if too few are ready or on their way.

        Forking a process with libraries takes milliseconds, and would hold up the task that is
        starting. So that task goes first if a spare is left, and tasks have been far apart.
        """
        wait = self._taken_at + _SLOW_CHAIN_FORK_SECONDS - monotonic()
        is_slow = self._taken_at - self._taken_before > _CHAIN_SECONDS
        if self.code.libraries and self._spares and is_slow and wait > 0:
            self._children.timers.set((self, "spares"), wait, self._fork_spares)
        else:
            self._fork_spares()

    def _fork_spares(self) -> None:
        if len(self._spares) + self._spares_wanted < _SPARES:
            self._spares_wanted = _SPARES - len(self._spares)
            self._supply()

    def take_spare(self, *, imported: bool = False) -> Child | None:
        """Return a spare that no reservation waits for, if any. An `imported` one has the DAG."""
        if self._waiting or (imported and not (self._spares and self._spares[0].has_dag)):
            return None
        return self._next_spare()

    def take_back(self, spare: Child) -> None:
        """Keep a spare that was not used after all, unless its import has been replaced."""
        if spare.alive and spare.parent is self._process:
            self.offer(spare)
        else:
            spare.kill(only_group=True)

    def enqueue(self, reservation: Reservation) -> None:
        """Have the reservation `receive` a process, after those that were waiting before it."""
        self._waiting[reservation] = None
        self._spares_wanted = max(0, self._spares_wanted - 1)  # one on its way is this one's now
        self._supply()

    def withdraw(self, reservation: Reservation) -> None:
        """Take a waiting reservation out of the queue for processes."""
        del self._waiting[reservation]
        self._supply()

    def offer(self, child: Child) -> None:
        """Give an unused process to a reservation, or keep it as a spare."""
        if child.problem and self._waiting:
            self._serve(child)
        elif child.problem:
            child.kill(only_group=True)
        else:
            if len(self._spares) >= len(self._waiting):
                self._spares_wanted = max(0, self._spares_wanted - 1)
            child.owner = self
            self._spares.append(child)
        self._supply()

    def retire(self) -> None:
        """Serve the reservations that wait already, and no others."""
        self._retired = True
        self._children.timers.cancel((self, "spares"))
        self._spares_wanted = 0
        self._kill_spares()
        self._supply()

    def on_outdated(self, child: Child) -> None:
        """Turn cold, since the child found that a file which the import used has changed."""
        if child.parent is self._process:
            self._kill_spares()
            self._turn_cold()

    def on_message(self, child: Child, message: ToSupervisor) -> None:
        if self.code.libraries and isinstance(message, Hello):
            self._layers.on_forked(child, works=True)
        if child in self._forking:
            self._forking.remove(child)
            self._has_served |= not child.problem and child.parent is self._process
            if isinstance(message, Hello) and message.outdated:
                self.on_outdated(child)
                child.kill(only_group=True)
                self._supply()
            else:
                self.offer(child)
        elif child is self._process and not self._loaded:
            if isinstance(message, Loaded):
                self.imports.record_success()
            match message:
                case Hello():
                    child.link.send(Load(self.code))
                    child.limit_import(self._on_hang)
                case Ask(question=question):
                    if isinstance(question, GetVariable | GetConnection):
                        self.read.add(question.name)
                    elif isinstance(question, _UNREPEATABLE):
                        self._repeatable = False
                    self._requests.put(child, message, None, self.code)
                case Loaded(str(obstacle)):
                    self._give_up_forking(obstacle)
                case Loaded() if not self._repeatable:
                    self._give_up_forking("it sets a variable, or asks the scheduler about runs")
                case Loaded():
                    child.end_import()
                    self._loaded = True
                    self._supply()
                case _:
                    self._give_up_forking()

    def on_lost(self, child: Child) -> None:
        if child.process is None:
            self._layers.on_forked(child, works=False)
        if child in self._spares:
            self._spares.remove(child)
        elif child is self._process:
            # One that was killed in service is replaced; one that never worked is not.
            if child.process is not None and not self._has_served:
                self._is_cold = True
            self._retire_process()
            self._supply_later()
        elif child in self._forking:
            self._forking.remove(child)
            if self._process and child.parent is self._process and not self._has_served:
                self._is_cold = True  # the import has left something that breaks forks
                self._retire_process()
            self._supply_later()

    def _on_hang(self) -> None:
        self._abort_import()
        self.imports.record_hang()
        self._supply()

    def _give_up_forking(self, obstacle: str | None = None) -> None:
        """Have each attempt import the file, for as long as this version runs."""
        if obstacle:
            code = self.code
            log.info("%s: each attempt imports %s afresh: %s.", code.dag_id, code.file, obstacle)
        self._on_unforkable(self.code)
        self._turn_cold()

    def _turn_cold(self) -> None:
        self._is_cold = True
        self._retire_process()
        self._supply()

    def _kill_spares(self, keep: int = 0) -> None:
        while len(self._spares) > keep:
            self._spares.pop().kill(only_group=True)  # it has started nothing

    def _next_spare(self) -> Child | None:
        """Return a spare, unless it would have to wait for another's import of the file."""
        if not self._spares:
            return None
        if not (spare := self._spares[0]).has_dag:
            spare.problem = self.imports.problem()
            if not (spare.problem or self.imports.may_begin):
                return None
            self.imports.expect(spare)
        self._taken_before, self._taken_at = self._taken_at, monotonic()
        return self._spares.pop(0)

    def _serve(self, child: Child) -> None:
        reservation = next(iter(self._waiting))
        del self._waiting[reservation]
        reservation.receive(child)

    def _abort_import(self) -> None:
        if self._process:
            self._process.kill()
        self._retire_process()

    def _retire_process(self) -> None:
        if self._process:
            self._process.retire()
        self._process = None
        self._loaded = self._has_served = False

    def _supply(self) -> None:
        while self._waiting and (spare := self._next_spare()):
            self._serve(spare)
        self._kill_spares(keep=max(len(self._waiting), 0 if self._retired else _SPARES))
        lacking = max(0, len(self._waiting) - len(self._spares))
        wanted = min(lacking + self._spares_wanted, _FORKS_AT_ONCE)
        problem = None
        if self._waiting:
            self.imports.call_on_change(self._supply)
            if not self._loaded and (problem := self.imports.problem()):
                self._abort_import()
        elif self._retired and not wanted and (self._loaded or not self._process):
            # An import goes on, to tell whether it hangs: those who left may be back.
            self._children.timers.cancel(self)
            self._retire_process()
        try:
            if self._process:
                in_chain = not self._waiting and monotonic() - self._taken_at < _CHAIN_SECONDS
                warm_up = in_chain and len(self._children.monitor) <= 1  # so a core is free
                while self._loaded and len(self._forking) < wanted:
                    self._forking.add(self._children.fork(self._process, self, warm_up=warm_up))
            elif wanted:
                self._supply_from_server(wanted, problem)
        except OSError:
            self._supply_later()

    def _supply_from_server(self, wanted: int, problem: str | None) -> None:
        server = self._servers.of(self.code.python)
        if problem := problem or server.problem():
            # An attempt is recorded with a process, even one that can only fail.
            self._spares_wanted = 0
            while len(self._forking) < min(len(self._waiting), wanted):
                child = self._servers.default.fork(self)
                child.problem = problem
                self._forking.add(child)
        elif self._is_cold:
            while len(self._forking) < wanted and (cold := self._fork()):
                self._forking.add(cold)
        else:
            self._process = self._fork()

    def _fork(self) -> Child | None:
        """Return a new process, or None until the code's libraries have been imported."""
        return self._layers.fork(self.code, self, self._supply)

    def _supply_later(self) -> None:
        """Try again after a pause, so that a machine which is out of processes is not flooded."""
        self._children.timers.set(self, _RETRY_SECONDS, self._supply)
