"""What happens inside a task's own process."""

from dag_parser.running.attempt import perform
from dag_parser.running.warming import preload, rehearse

__all__ = ["perform", "preload", "rehearse"]
