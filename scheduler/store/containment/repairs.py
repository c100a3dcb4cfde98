"""The former name of `cleanup`, under which the actions import these."""

from scheduler.store.containment.cleanup import backfill_exists, event_exists, find_run

__all__ = ["backfill_exists", "event_exists", "find_run"]
