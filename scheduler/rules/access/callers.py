"""The callers of the HTTP API, and their levels of access."""

from typing import Literal, NamedTuple, get_args

Level = Literal["read", "demand", "operate", "admin"]
LEVELS: tuple[Level, ...] = get_args(Level)  # each includes those before it


class Caller(NamedTuple):
    """An authenticated API key or browser. `acts_as` lists the principals that it may use."""

    name: str  # as history shows it: `key:NAME`, or a person's name, which has no colon
    level: Level
    acts_as: tuple[str, ...] = ()

    @property
    def sees_credentials(self) -> bool:
        """Whether answers to it are left unmasked."""
        return self.level == "admin"

    @property
    def identity(self) -> str:
        """What its runs act as, below `admin`. The colon keeps it from being a principal's name."""
        return self.name if ":" in self.name else f"person:{self.name}"

    def reaches(self, level: Level) -> bool:
        """Return whether the caller has this level of access, or a higher one."""
        return LEVELS.index(self.level) >= LEVELS.index(level)


class AgentCaller(Caller):
    """A caller through `dagbeat mcp`."""

    @property
    def sees_credentials(self) -> bool:
        """Never, whatever its key."""
        return False
