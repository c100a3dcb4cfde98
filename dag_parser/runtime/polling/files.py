"""Polls a `FileWatch` trigger, by comparing its folder with the listing in its cursor."""

import json
import os
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from dag_parser.runtime.polling.file_patterns import FilePatterns
from dag_parser.runtime.snapshots import pinned_files
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.spec.limits import MAX_EVENT_BYTES_PER_RUN, MAX_PAYLOAD_BYTES, MAX_WATCHED_FILES
from dag_parser.spec.triggers import (
    FileChange,
    FileWatchSpec,
    PollRequest,
    PollResult,
    resolve_path,
)

Listing = dict[str, str]  # by path, each file's inode, size and time of modification
_TICK_SECONDS = 0.01  # a file's times come from a clock that lags by up to this much


class Change(NamedTuple):
    """A change to one file, by its path below the watched folder."""

    kind: FileChange
    path: str
    moved_from: str | None = None


def poll_files(spec: FileWatchSpec, poll: PollRequest) -> PollResult:
    """Return the changes as events, unless the folder has yet to be quiet for long enough."""
    pinned_files.is_serving = False  # the watched file may be one that the version pins
    root = resolve_path(poll.folder, spec.path)
    stored: Listing | None = json.loads(poll.cursor) if poll.cursor else None
    name = os.path.basename(root)
    if os.path.isfile(root):
        root, found = os.path.dirname(root), {name: os.stat(root)}
    elif os.path.isdir(root):
        found = dict(islice(FilePatterns(spec).walk(root), MAX_WATCHED_FILES + 1))
    elif stored and stored.keys() != {name}:
        # An unmounted share must not read as the deletion, and later the creation, of every file.
        raise TaskFailure(f"The folder {root} has gone. The watch goes on when it is back.")
    else:
        root, found = os.path.dirname(root), {}
    if len(found) > MAX_WATCHED_FILES:
        raise TaskFailure(
            f"{root} has more than {MAX_WATCHED_FILES:,} files to watch. Narrow glob, or ignore."
        )
    now = {path: f"{s.st_ino} {s.st_size} {s.st_mtime_ns}" for path, s in found.items()}
    before = stored
    if before is None:
        before = {p: now[p] for p, s in found.items() if s.st_ctime < poll.since - _TICK_SECONDS}
    changes = [
        (found[c.path].st_ctime if c.path in found else _deleted_at(root, c.path), c)
        for c in differences(before, now)
    ]
    changes.sort()
    wanted = [at for at, change in changes if change.kind in spec.events]
    if wanted and not poll.overdue and 0 <= (quiet := time.time() - wanted[-1]) < spec.debounce:
        return PollResult(
            json.dumps(before) if stored is None else None, again_in=spec.debounce - quiet
        )
    if not changes and stored is not None:
        return PollResult()
    return _as_result(spec, root, before, now, changes)


def differences(before: Listing, now: Listing) -> Iterator[Change]:
    """Yield the changes between two listings. A file that keeps its inode and time has moved."""
    gone = {path: seen for path, seen in before.items() if path not in now}
    by_fingerprint = {seen: path for path, seen in gone.items()}
    for path, seen in now.items():
        if path in before:
            if before[path] != seen:
                yield Change("modified", path)
        elif origin := by_fingerprint.pop(seen, None):
            del gone[origin]
            yield Change("moved", path, origin)
        else:
            yield Change("created", path)
    yield from (Change("deleted", path) for path in gone)


def _deleted_at(root: str, path: str) -> float:
    """Estimate when a file was deleted, by the last change to its nearest remaining folder."""
    folder = os.path.join(root, path)
    while not os.path.isdir(folder := os.path.dirname(folder)):
        pass
    return os.stat(folder).st_ctime


def _as_result(
    spec: FileWatchSpec,
    root: str,
    listing: Listing,
    now: Listing,
    changes: list[tuple[float, Change]],
) -> PollResult:
    """Make events of the changes that fit, and move the cursor over just those."""
    events, times, size, more = [], [], 0, False
    for at, change in changes:
        if more := size > MAX_EVENT_BYTES_PER_RUN:
            break
        listing.pop(change.moved_from or change.path, None)
        if change.path in now:
            listing[change.path] = now[change.path]
        if change.kind in spec.events:
            events.append(json.dumps(_event(spec, root, change)))
            times.append(at)
            size += len(events[-1])
    ages = tuple(time.time() - at for at in times)
    return PollResult(json.dumps(listing), tuple(events), ages, 0 if more else None)


def _event(spec: FileWatchSpec, root: str, change: Change) -> dict[str, Any]:
    path = os.path.join(root, change.path)
    directory, name = os.path.split(path)
    event: dict[str, Any] = {"type": "file", "kind": change.kind, "path": path}
    event |= {"name": name, "directory": directory}
    if change.moved_from:
        event["moved_from"] = os.path.join(root, change.moved_from)
    if spec.include_content:
        event["content"], event["content_left_out"] = _content(path)
    return event


def _content(path: str) -> tuple[str | None, str | None]:
    """Return the file's text, or else why there is none."""
    try:
        if os.path.getsize(path) > MAX_PAYLOAD_BYTES:
            return None, f"it has more than {MAX_PAYLOAD_BYTES:,} bytes"
        with open(path, encoding="utf-8-sig") as file:
            return file.read(), None
    except UnicodeDecodeError:
        return None, "it is not UTF-8 text"
    except OSError as error:
        return None, error.strerror
