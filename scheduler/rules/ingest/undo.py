"""Decides which deploys can be undone, and keeps an undone one from being ingested again."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec
from msgspec import Struct

from dag_parser.parsing.fingerprints import blob_hash
from dag_parser.parsing.records import ParseRecord

# Prefixes of the digest that a DAG is rolled back from, where its deploy added or retired it.
ADDED = "added:"
REMOVED = "removed:"


class Replaced(Struct, frozen=True, omit_defaults=True):
    """What a deploy changed, as it was before. None means that it was not there."""

    dags: dict[str, int | None] = {}  # the id of each one's version
    files: dict[str, str | None] = {}  # the hash of each template's or module's content
    retired: tuple[str, ...] = ()  # those of `dags` that the deploy retired
    is_first: bool = False  # the source is new, so its files are not listed

    def shared_with(self, other: "Replaced") -> list[str]:
        """Return the DAGs and files that both deploys changed."""
        return sorted(self.dags.keys() & other.dags) + sorted(self.files.keys() & other.files)


class HeldFile(NamedTuple):
    """A file that keeps its `restored` content for as long as the folder has the `undone` one."""

    undone: str | None
    restored: str | None


def undone_by(undoes: Iterable[tuple[int, int | None]]) -> dict[int, int]:
    """Map each undone deploy to its undo, given each deploy's id and the one that it undoes."""
    undone: dict[int, int] = {}
    for own, target in sorted(undoes, reverse=True):
        if target is not None and own not in undone:
            undone[target] = own
    return undone


def removal_digest(record: ParseRecord | None) -> str:
    """Return the digest of a file that no longer defines a DAG. With None, the file is gone."""
    used = (record.code, record.pinned) if record else None
    return REMOVED + blob_hash(msgspec.json.encode(used, order="sorted"))


def digest_in_file(digest: str, is_retired: bool) -> str | None:
    """Return the digest of what a DAG's file defines, or None if no file defines the DAG.

    `digest` is the one that the DAG is rolled back from, or else that of its version.
    """
    if digest.startswith(ADDED):
        return digest.removeprefix(ADDED)
    return None if is_retired or digest.startswith(REMOVED) else digest


def holding(
    held: Mapping[str, HeldFile], snapshot: Mapping[str, str], restored: Mapping[str, str | None]
) -> dict[str, HeldFile]:
    """Return the files that differ from the folder's, once these are restored in the snapshot."""
    after = dict(held)
    for path, blob in restored.items():
        after[path] = HeldFile(held[path].undone if path in held else snapshot.get(path), blob)
    return {path: file for path, file in after.items() if file.undone != file.restored}


def still_held(held: Mapping[str, HeldFile], folder: Mapping[str, str]) -> dict[str, HeldFile]:
    """Return the held files that have not changed in the folder, whose manifest is given."""
    return {path: file for path, file in held.items() if folder.get(path) == file.undone}


def with_files(manifest: Mapping[str, str], files: Mapping[str, str | None]) -> dict[str, str]:
    """Return a manifest with these files' contents in place of its own. None removes a file."""
    return {path: blob for path, blob in {**manifest, **files}.items() if blob is not None}
