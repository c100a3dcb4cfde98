"""The supervisor's timers."""

from collections.abc import Callable, Hashable
from time import monotonic


class Timers:
    """Actions to run after a delay, each under a key by which it is replaced or cancelled."""

    def __init__(self) -> None:
        self._due: dict[Hashable, float] = {}
        self._actions: dict[Hashable, Callable[[], None]] = {}

    def set(self, key: Hashable, seconds: float, action: Callable[[], None]) -> None:
        """Have `run_due` call the action after so many seconds, in place of any under this key."""
        self._due[key] = monotonic() + seconds
        self._actions[key] = action

    def cancel(self, key: Hashable) -> None:
        """Drop the action under this key, if there is one."""
        self._due.pop(key, None)
        self._actions.pop(key, None)

    def seconds_to_next(self) -> float | None:
        """Return how soon an action is due: 0 if one is overdue, and None if there is none."""
        return max(0.0, min(self._due.values()) - monotonic()) if self._due else None

    def run_due(self) -> None:
        """Call and drop the actions whose time has come, earliest first."""
        now = monotonic()
        due_keys = [key for key, due in self._due.items() if due <= now]
        for key in sorted(due_keys, key=self._due.__getitem__):
            if key in self._due and self._due[key] <= now:  # an earlier action may have changed it
                del self._due[key]
                self._actions.pop(key)()
