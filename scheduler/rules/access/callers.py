"""The callers of the HTTP API, and their levels of access."""

from typing import Literal, NamedTuple, get_args

Level = Literal["read", "demand", "operate", "admin"]
LEVELS: tuple[Level, ...] = get_args(Level)  # each includes those before it


class Caller(NamedTuple):
    """An authenticated API key or browser. `acts_as` lists the principals that it may use."""

    name: str  # as history shows it: `key:NAME`, or the user whose sign-in link it was
    level: Level
    acts_as: tuple[str, ...] = ()

    def reaches(self, level: Level) -> bool:
        """Return whether the caller has this level of access, or a higher one."""
        return LEVELS.index(self.level) >= LEVELS.index(level)
