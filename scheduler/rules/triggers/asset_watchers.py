"""Decides which asset watchers share a process, and when a failed one is tried again."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TypeVar

from dag_parser.spec.triggers import AssetWatcherSpec

T = TypeVar("T")

FIRST_DELAY, LONGEST_DELAY = timedelta(seconds=1), timedelta(minutes=5)
RECOVERED = timedelta(minutes=1)  # a watcher that has run this long no longer counts as failing


def group_by_trigger(watchers: Iterable[tuple[AssetWatcherSpec, T]]) -> dict[str, list[T]]:
    """Group the watchers by the digest of the one trigger that runs for each group.

    Watchers are the same if their triggers are, or if they have one name on one dataset.
    """
    groups: dict[str, list[T]] = {}
    digests: dict[tuple[str, str], str] = {}
    for spec, watcher in watchers:
        digest = digests.setdefault((spec.uris[0], spec.name), spec.digest)
        groups.setdefault(digest, []).append(watcher)
    return groups


def retry_at(failing_since: datetime | None, failed_at: datetime | None) -> datetime | None:
    """Return when to try again. It waits as long as it has been failing, so the delay doubles."""
    if failing_since is None or failed_at is None:
        return None
    return failed_at + min(max(failed_at - failing_since, FIRST_DELAY), LONGEST_DELAY)
