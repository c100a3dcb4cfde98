"""The supervisor's timers."""

from collections.abc import Callable, Hashable
from time import monotonic


class Timers:
    """Actions to run after a delay, each under a key by which it is replaced or cancelled."""

    def __init__(self) -> None:
        self._due: dict[Hashable, float] = {}
        self._actions: dict[Hashable, Callable[[], None]] = {}

    def set(self, key: Hashable, seconds: float, action: Callable[[], None]) -> None:
        self._due[key] = monotonic() + seconds
        self._actions[key] = action

    def cancel(self, key: Hashable) -> None:
        self._due.pop(key, None)
        self._actions.pop(key, None)

    def seconds_to_next(self) -> float | None:
        return max(0.0, min(self._due.values()) - monotonic()) if self._due else None

    def run_due(self) -> None:
        now = monotonic()
        due_keys = [key for key, due in self._due.items() if due <= now]
        for key in sorted(due_keys, key=self._due.__getitem__):
            if key in self._due and self._due[key] <= now:  # an earlier action may have changed it
                del self._due[key]
                self._actions.pop(key)()
