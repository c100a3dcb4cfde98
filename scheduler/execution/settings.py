"""How task processes are started on this machine, and what they may use of it."""

import sys

from msgspec import Struct

LEAST_LOG_SIZE = 2**12
# There, a fork that does not go on to `exec` crashes once system libraries have been used.
FORKS_ARE_UNSAFE = sys.platform == "darwin"


class ProcessSettings(Struct, frozen=True):
    """Sizes are in bytes, and zero is no limit."""

    max_memory: int = 0  # for a process whose task does not set its own
    max_log_size: int = 16 * 2**20
    fresh_interpreters: bool = FORKS_ARE_UNSAFE
    parse_timeout: float = 0  # ingest's. If it is longer than usual, so is the time to import
