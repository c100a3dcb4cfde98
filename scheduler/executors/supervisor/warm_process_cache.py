"""Decides which warm processes are kept."""

from collections import OrderedDict
from collections.abc import Collection
from time import monotonic
from weakref import WeakValueDictionary

from dag_parser.spec.code import Pin
from dag_parser.spec.variables import StoredName
from scheduler.clock import Clock
from scheduler.executors.supervisor.children import Children
from scheduler.executors.supervisor.dag_imports import DagImports, FileImports
from scheduler.executors.supervisor.fork_server import ForkServers
from scheduler.executors.supervisor.library_layers import LibraryLayers
from scheduler.executors.supervisor.protocol import PinnedCode
from scheduler.executors.supervisor.task_requests import PendingRequests
from scheduler.executors.supervisor.warm_process import WarmProcess

MAX_WARM_PROCESSES = 32
_MAX_REMEMBERED = 4_096  # versions
# More DAGs than fit, taking turns, would otherwise evict each just before its next use.
_IN_USE_SECONDS = 1.0


class WarmProcessCache:
    """The most recently used warm processes. None outlasts the wall-clock minute of its import."""

    def __init__(
        self,
        children: Children,
        servers: ForkServers,
        layers: LibraryLayers,
        requests: PendingRequests,
        clock: Clock,
    ) -> None:
        self._children = children
        self._servers = servers
        self._layers = layers
        self._requests = requests
        self._clock = clock
        self._minute = 0.0
        self._serving: OrderedDict[Pin, WarmProcess] = OrderedDict()  # least recent first
        self._ran_once: set[Pin] = set()  # in this minute, with no warm process
        self._unforkable: OrderedDict[Pin, None] = OrderedDict()
        self._imports: OrderedDict[Pin, DagImports] = OrderedDict()
        self._files: WeakValueDictionary[tuple[str, ...], FileImports] = WeakValueDictionary()

    def serving(self, pin: Pin) -> WarmProcess | None:
        """Return the code's warm process of this minute, marking it as used, or else None."""
        self._expire()
        if warm := self._serving.get(pin):
            warm.used_at = monotonic()
            self._serving.move_to_end(pin)
        return warm

    def find(self, code: PinnedCode, *, evict: bool) -> WarmProcess | None:
        """Return the code's warm process or a new one, or None if the cache is full."""
        warm = self.serving(code.key)
        if not warm and (len(self._serving) < MAX_WARM_PROCESSES or (evict and self._evict())):
            is_cold = self._children.settings.fresh_interpreters or code.key in self._unforkable
            warm = self._serving[code.key] = self._make(code, is_cold)
            self._watch_minute()
        return warm

    def for_attempt(self, code: PinnedCode) -> WarmProcess | None:
        """Return the warm process for an attempt, or None if it is to import the file itself.

        A DAG of one task often has one attempt in a minute, which a warm process would only delay.
        """
        if code.has_one_task and not self.serving(code.key) and code.key not in self._ran_once:
            self._ran_once.add(code.key)
            return None
        return self.find(code, evict=True)

    def cold(self, code: PinnedCode) -> WarmProcess:
        """Return an uncached supply of cold processes, for a reservation with no warm process."""
        return self._make(code, is_cold=True)

    def _expire(self) -> None:
        minute = self._clock.now().timestamp() // 60
        if minute != self._minute:
            self._minute = minute
            self._ran_once.clear()
            self._children.timers.cancel(self)
            while self._serving:
                self._serving.popitem()[1].retire()

    def forget(self, names: Collection[StoredName]) -> None:
        """Retire the warm processes whose import read any of these variables or connections."""
        for key, warm in list(self._serving.items()):
            if not warm.read.isdisjoint(names):
                self._serving.pop(key).retire()

    def _make(self, code: PinnedCode, is_cold: bool) -> WarmProcess:
        file = self._files.setdefault((code.snapshot, *code.location), FileImports())
        imports = self._imports.pop(code.key, None) or DagImports(code, file, self._children)
        self._imports[code.key] = imports
        if len(self._imports) > _MAX_REMEMBERED:
            self._imports.popitem(last=False)
        shared = self._children, self._servers, self._layers, self._requests
        return WarmProcess(code, *shared, self._remember_unforkable, is_cold, imports)

    def _evict(self) -> bool:
        for key, warm in self._serving.items():
            if warm.used_at > monotonic() - _IN_USE_SECONDS:
                break
            if not warm.has_reservations:
                self._serving.pop(key).retire()
                return True
        return False

    def _watch_minute(self) -> None:
        left = (self._minute + 1) * 60 - self._clock.now().timestamp()
        self._children.timers.set(self, left, self._on_minute)

    def _on_minute(self) -> None:
        self._expire()
        if self._serving:
            self._watch_minute()

    def _remember_unforkable(self, code: PinnedCode) -> None:
        self._unforkable[code.key] = None
        if len(self._unforkable) > _MAX_REMEMBERED:
            self._unforkable.popitem(last=False)
