"""The settings of one process, after flags, the environment and dagbeat.toml are merged."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from scheduler.clock import Clock
from scheduler.executors.supervisor.protocol import ProcessSettings


@dataclass(frozen=True)
class Settings:
    """Where an installation is, and how this process runs its tasks."""

    home: Path
    database_url: str | None = field(default=None, repr=False)
    clock: Clock = field(default_factory=Clock)
    executor: Literal["local", "celery"] = "local"
    broker_url: str | None = field(default=None, repr=False)
    processes: ProcessSettings = field(default_factory=ProcessSettings)
