"""What the scheduler knows of a task. Its code and arguments stay in the DAG file."""

from msgspec import Struct


class TaskSpec(Struct, frozen=True, omit_defaults=True):
    task_id: str
    operator: str
    upstream: tuple[str, ...] = ()
    outlets: tuple[str, ...] = ()
    inlets: tuple[str, ...] = ()
    # There is nothing to run, so the scheduler completes it without a process.
    empty: bool = False
    retries: int = 0
    retry_delay: float = 0
    retry_backoff: float = 1  # each delay is this many times the last
    max_retry_delay: float | None = None
    timeout: float | None = None
    rerun_if_interrupted: bool = True
    depends_on_past: bool = False
