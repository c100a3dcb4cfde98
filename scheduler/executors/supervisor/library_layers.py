"""Keeps the layers: processes that have imported libraries, and from which others are forked.

A DAG's processes come from a layer only if its file begins with all the imports of that layer, in
the same order. A layer is itself forked from one that has the first of its imports, if any has.
"""

import logging
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial
from time import monotonic
from typing import TypeVar

from dag_parser.runtime.fork_safety.inherited_libraries import in_common, stamp
from dag_parser.runtime.fork_server.messages import (
    Hello,
    Importing,
    LayerReady,
    Loaded,
    LoadLibraries,
    ToSupervisor,
)
from dag_parser.spec.code import Libraries
from scheduler.clock import Clock
from scheduler.executors.supervisor.children import Child, ChildOwner, Children
from scheduler.executors.supervisor.early_forks import EarlyForks
from scheduler.executors.supervisor.fork_server import ForkServers
from scheduler.executors.supervisor.protocol import PinnedCode

log = logging.getLogger("dagbeat")

V = TypeVar("V")

MAX_LAYERS = 16
_FOR_COMMON_IMPORTS = 4  # of those, kept for the imports with which differing files begin
_IN_USE_SECONDS = 90  # for which a layer is not evicted: DAGs that run each minute keep theirs
_MAX_REMEMBERED = 256
_FORKS_FAIL = "a fork does not survive it"
_CHECKING_SHARE = 0.02  # of the time, at most, is spent on looking at a layer's modules
_AROUND_MIDNIGHT = timedelta(seconds=30)  # more than the time by which layers precede a tick


class Layer:
    """One such process, and what its imports depended on."""

    def __init__(self, key: Libraries, below: "Layer | None", child: Child, now: datetime) -> None:
        self.key, self.below, self.child = key, below, child
        self.importing = len(below.key.imports) if below else 0  # the index of the present import
        self.ready: LayerReady | None = None
        self.has_served = False
        self.used_at = monotonic()
        self._made_at = now
        self._check_at = 0.0

    @property
    def is_before_midnight(self) -> bool:
        """Whether it was made just before the date changes, so its imports are to be watched."""
        return _days(self._made_at) != _days(self._made_at + _AROUND_MIDNIGHT)

    def is_outdated(self, now: datetime) -> bool:
        """Return whether importing the libraries now could give another result."""
        assert self.ready and self.child.parent
        if not self._suits(now) or not self.child.parent.alive or _changed(self.ready.inputs):
            return True
        if (began := monotonic()) < self._check_at:
            return False
        changed = _changed(self.ready.modules)
        self._check_at = began + (monotonic() - began) / _CHECKING_SHARE
        return changed

    def _suits(self, now: datetime) -> bool:
        """Return whether any date that its libraries may have read is still right.

        One that was watched and read none may pass midnight. That is only for a short time, since
        the watch can miss a read. Others end ahead of midnight, to make way for such a one.
        """
        near = -_AROUND_MIDNIGHT, _AROUND_MIDNIGHT
        if any(_days(now + shift) != _days(self._made_at + shift) for shift in near):
            return False
        return _days(now) == _days(self._made_at) or not self._may_hold_date()

    def _may_hold_date(self) -> bool:
        assert self.ready
        is_own = not self.is_before_midnight or self.ready.date_read is not None
        return is_own or (self.below is not None and self.below._may_hold_date())


class LibraryLayers(ChildOwner):
    """Starts layers as DAGs need them, and ends those that are outdated or unused."""

    def __init__(self, children: Children, servers: ForkServers, clock: Clock) -> None:
        self._children = children
        self._servers = servers
        self._clock = clock
        self._is_on = children.settings.share_libraries and not children.settings.fresh_interpreters
        self._layers: dict[Libraries, Layer] = {}
        self._wanted: OrderedDict[Libraries, None] = OrderedDict()  # by DAGs, least recently first
        # The imports whose last one cannot be shared, with when to try again and the reason.
        self._refused: OrderedDict[Libraries, tuple[float, str]] = OrderedDict()
        self._waiters: dict[Callable[[], None], None] = {}
        self._is_notifying = False
        self._early = EarlyForks(children.timers)

    def fork(self, code: PinnedCode, owner: ChildOwner, retry: Callable[[], None]) -> Child | None:
        """Ask for a process that has as many of the code's libraries as can be shared.

        Return None if they are being imported, and call `retry` later. Raise OSError if no process
        can be made now.
        """
        if not (code.libraries and self._is_on):
            return self._fork(None, code.python, owner)
        layer = self._layer_for(Libraries(code.python, code.folder, code.libraries))
        if layer and not layer.ready:
            self._waiters[retry] = None
            return None
        # A library would find the DAG's own module of that name.
        own = {part.removesuffix(".py") for f in code.files for part in f.split("/")}
        while layer and layer.ready and not layer.ready.absent.isdisjoint(own):
            layer = layer.below
        return self._fork(layer, code.python, owner)

    def prepare(self, libraries: Libraries, forks: int) -> None:
        """Have these libraries imported and so many forks made, for DAGs that are to run soon."""
        python = libraries.python
        with suppress(OSError):  # their first attempts will try again
            if self._servers.of(python).problem():
                return
            layer = self._layer_for(libraries) if libraries.imports and self._is_on else None
            if layer and not layer.ready:
                self._waiters[lambda: self.prepare(libraries, 0)] = None
            elif not self._children.settings.fresh_interpreters:
                fork = partial(self._fork_now, layer, python, warm_up=True)
                self._early.make(layer or python, fork, forks)

    def on_forked(self, child: Child, *, works: bool) -> None:
        """Record whether a fork came to life. If a layer's first does not, a library ends forks."""
        if child.parent and child.parent.owner is self and (layer := self._layer_of(child.parent)):
            if works:
                layer.has_served = True
            elif not layer.has_served:
                self._refuse(layer, _FORKS_FAIL)

    def on_message(self, child: Child, message: ToSupervisor) -> None:
        if (layer := self._layer_of(child)) is None or layer.ready:
            return
        match message:
            case Hello():
                self.on_forked(child, works=True)
                key = layer.key
                child.link.send(LoadLibraries(key.folder, key.imports, layer.is_before_midnight))
                seconds = self._children.timeouts.load
                child.limit_import(lambda: self._refuse(layer, f"it takes more than {seconds:g} s"))
            case Importing(position):
                layer.importing = position
            case Loaded(str(obstacle)):
                self._refuse(layer, obstacle)
            case LayerReady():
                child.end_import()
                layer.ready, layer.used_at = message, monotonic()
                self._watch_use(layer)
                modules = ", ".join(name for name in layer.key.imports if ":" not in name)
                log.info("Libraries shared by the files that begin with them: %s.", modules)
                if place := message.date_read:
                    log.info("They are imported again at midnight: %s may read the date.", place)
                self._notify()

    def on_lost(self, child: Child) -> None:
        if (layer := self._layer_of(child)) is None:
            return
        if child.process and not layer.ready:
            self._refuse(layer, "its import ends the process")
            return
        if layer.ready and child.has_children and not layer.has_served:
            self._refuse(layer, _FORKS_FAIL)  # its first fork has hung
            return
        self._drop(layer)
        if not child.process:
            self.on_forked(child, works=False)
        self._children.timers.set(self, self._children.timeouts.respawn, self._notify)

    def _layer_for(self, wanted: Libraries) -> Layer | None:
        """Return the layer to fork from or to wait for, after starting it if it is missing."""
        key = self._without_refused(wanted)
        best = self._deepest(key)
        have = len(best.key.imports) if best else 0
        _remember(self._wanted, key, None)
        if have == len(key.imports) or (best and not best.ready):
            return best
        common = max((_in_common(key, other) for other in self._wanted if other != key), default=0)
        if not self._make_room(MAX_LAYERS - (0 if common > have else _FOR_COMMON_IMPORTS)):
            return best
        key = key.first(common) if common > have else key
        child = self._fork(best, key.python, self)
        self._layers[key] = Layer(key, best, child, self._clock.now())
        return self._layers[key]

    def _without_refused(self, key: Libraries) -> Libraries:
        for count in range(len(key.imports) if self._refused else 0):
            if (refusal := self._refused.get(key.first(count + 1))) and refusal[0] > monotonic():
                return key.first(count)
        return key

    def _deepest(self, key: Libraries) -> Layer | None:
        """Return the layer that has the most of these imports, and mark it as used."""
        for count in range(len(key.imports), 0, -1):
            if (layer := self._layers.get(key.first(count))) is None:
                continue
            # Those who waited take it as it is, or files that keep changing would starve them.
            if layer.ready and not self._is_notifying and layer.is_outdated(self._clock.now()):
                self._drop(layer)
                continue
            used: Layer | None = layer
            while used:
                used.used_at, used = monotonic(), used.below
            return layer
        return None

    def _fork(self, layer: Layer | None, python: str | None, owner: ChildOwner) -> Child:
        return self._early.take(layer or python, owner) or self._fork_now(layer, python, owner)

    def _fork_now(
        self, layer: Layer | None, python: str | None, owner: ChildOwner, *, warm_up: bool = False
    ) -> Child:
        if layer:
            return self._children.fork(layer.child, owner, warm_up=warm_up)
        return self._servers.of(python).fork(owner, warm_up=warm_up)

    def _make_room(self, limit: int) -> bool:
        for layer in sorted(self._layers.values(), key=lambda each: each.used_at):
            if len(self._layers) < limit or layer.used_at > monotonic() - _IN_USE_SECONDS:
                break
            if layer.ready:
                self._drop(layer)
        return len(self._layers) < limit

    def _watch_use(self, layer: Layer) -> None:
        if (left := layer.used_at + self._children.timeouts.idle - monotonic()) > 0:
            self._children.timers.set(layer, left, lambda: self._watch_use(layer))
        else:
            self._drop(layer)

    def _refuse(self, layer: Layer, obstacle: str) -> None:
        key = layer.key.first(layer.importing + 1)
        if self._refused.get(key, (0, None))[1] != obstacle:
            log.info(
                "%s is not shared, nor is what a file imports after it: %s.",
                key.imports[-1].replace(":", "."),
                obstacle.rstrip("."),
            )
        _remember(self._refused, key, (monotonic() + self._children.timeouts.idle, obstacle))
        layer.child.kill()
        self._drop(layer)
        self._notify()

    def _drop(self, layer: Layer) -> None:
        """Stop using a layer, and those that were forked from it. It ends after its last child."""
        if self._layers.get(layer.key) is not layer:
            return
        del self._layers[layer.key]
        self._children.timers.cancel(layer)
        for above in [each for each in self._layers.values() if each.below is layer]:
            self._drop(above)
        if layer.ready:
            layer.child.retire()
        else:
            layer.child.kill()
            self._children.timers.set(self, 0, self._notify)

    def _layer_of(self, child: Child) -> Layer | None:
        return next((layer for layer in self._layers.values() if layer.child is child), None)

    def _notify(self) -> None:
        waiters, self._waiters = self._waiters, {}
        outer, self._is_notifying = self._is_notifying, True
        try:
            for waiter in waiters:
                waiter()
        finally:
            self._is_notifying = outer


def _in_common(one: Libraries, other: Libraries) -> int:
    """Return how many imports a layer could have that serves both."""
    return in_common(one.imports, other.imports) if one.first(0) == other.first(0) else 0


def _days(instant: datetime) -> tuple[date, date]:
    """Return the date in UTC and here, from either of which a library may have computed a value."""
    return instant.date(), instant.astimezone().date()


def _changed(stamps: dict[bytes, int]) -> bool:
    return any(stamp(path) != before for path, before in stamps.items())


def _remember(recent: OrderedDict[Libraries, V], key: Libraries, value: V) -> None:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > _MAX_REMEMBERED:
        recent.popitem(last=False)
