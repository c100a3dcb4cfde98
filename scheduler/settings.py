"""The settings of one process, after flags, the environment and dagbeat.toml are merged."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from msgspec import Struct

from scheduler.clock import Clock

LEAST_LOG_SIZE = 2**12
# There, a fork that does not go on to `exec` crashes once system libraries have been used.
FORKS_ARE_UNSAFE = sys.platform == "darwin"


class ProcessSettings(Struct, frozen=True):
    """How task processes start and what they may use. Sizes are in bytes, and zero is no limit."""

    max_memory: int = 0  # for a process whose task does not set its own
    max_log_size: int = 16 * 2**20
    fresh_interpreters: bool = FORKS_ARE_UNSAFE
    parse_timeout: float = 0  # ingest's. If it is longer than usual, so is the time to import
    share_libraries: bool = True


@dataclass(frozen=True)
class Settings:
    """Where an installation is, and how this process runs its tasks."""

    home: Path
    database_url: str | None = field(default=None, repr=False)
    clock: Clock = field(default_factory=Clock)
    executor: Literal["local", "celery"] = "local"
    broker_url: str | None = field(default=None, repr=False)
    processes: ProcessSettings = field(default_factory=ProcessSettings)
