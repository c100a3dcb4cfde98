"""Caches the DAG versions and source snapshots that were used last.

Neither ever changes, except that ingest may find other libraries for a DAG's current version.
"""

from collections import OrderedDict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from dag_parser.spec.code import Pin
from dag_parser.spec.limits import MAX_CODE_BYTES
from scheduler.errors import UserError
from scheduler.executors.supervisor.protocol import PinnedCode
from scheduler.rules.tasks.graph import Graph
from scheduler.store.ingest import dags

_KEPT_VERSIONS = 512
_KEPT_SNAPSHOTS = 4
_SHARED_BYTES = 2**18  # versions share one copy of a file that is larger than this


class LoadedVersion(NamedTuple):
    """A DAG version's task graph, and the code that its task processes are sent."""

    graph: Graph
    code: PinnedCode


class Snapshot(NamedTuple):
    """The files and folders that a source had at one ingest."""

    blobs: dict[str, str]  # the hash of each file, by path
    folders: frozenset[str]


class CodeCache:
    """Loads versions and snapshots on first use. It outlives a failed pass, but no rename."""

    def __init__(self) -> None:
        self._pinned: OrderedDict[Pin, LoadedVersion] = OrderedDict()
        self._snapshots: OrderedDict[str, Snapshot] = OrderedDict()
        self._large: dict[str, bytes] = {}  # the shared files, by hash
        self.task_counts: dict[str, int] = {}  # by DAG, of the version that was loaded last

    def versions(self, conn: Connection, pins: Collection[Pin]) -> dict[Pin, LoadedVersion]:
        """Return the version for each pin, and read those that are not cached in one batch."""
        if missing := {pin for pin in pins if pin not in self._pinned}:
            self._load(conn, missing)
        for pin in pins:
            self._pinned.move_to_end(pin)
        found = {pin: self._pinned[pin] for pin in pins}
        while len(self._pinned) > _KEPT_VERSIONS:
            self._pinned.popitem(last=False)
        return found

    def forget_outdated(self, stored: Iterable[dags.StoredDag]) -> None:
        """Drop these DAGs' current versions, if they are cached with other libraries."""
        libraries = {dag.version_id: dag.head.libraries for dag in stored}
        for pin, (_, code) in list(self._pinned.items()):
            if libraries.get(code.version_id, code.libraries) != code.libraries:
                del self._pinned[pin]

    def _load(self, conn: Connection, pins: set[Pin]) -> None:
        versions = dags.load_versions(conn, {version_id for version_id, _ in pins})
        wanted = {hash_ for version in versions.values() for hash_ in version.files.values()}
        blobs = self._large | dags.load_blobs(conn, wanted - self._large.keys())
        for version_id, snapshot in pins:
            version = versions[version_id]
            files = {path: blobs[hash_] for path, hash_ in version.files.items()}
            if (size := sum(map(len, files.values()))) > MAX_CODE_BYTES:
                raise UserError(
                    f"{version.file} and the files that it loads have {size:,} bytes, and the "
                    f"limit is {MAX_CODE_BYTES // 2**20} MiB. Have its tasks read the data."
                )
            head = version.spec.head
            code = PinnedCode(
                head.dag_id,
                version_id,
                snapshot,
                version.folder,
                version.file,
                files,
                head.dialect,
                version.python,
                head.defined_as,
                head.libraries,
                has_one_task=len(version.spec.tasks) == 1,
            )
            self.task_counts[head.dag_id] = len(version.spec.tasks)
            self._pinned[version_id, snapshot] = LoadedVersion(Graph(version.spec), code)
        if large := {hash_: blob for hash_, blob in blobs.items() if len(blob) > _SHARED_BYTES}:
            held = {id(blob) for each in self._pinned.values() for blob in each.code.files.values()}
            self._large = {hash_: blob for hash_, blob in large.items() if id(blob) in held}

    def snapshot(self, conn: Connection, name: str) -> Snapshot:
        """Return the snapshot whose hash is `name`, and read it if it is not cached."""
        if name not in self._snapshots:
            blobs = dags.load_manifest(conn, name)
            folders = {path[:at] for path in blobs for at, char in enumerate(path) if char == "/"}
            self._snapshots[name] = Snapshot(blobs, frozenset(folders))
            if len(self._snapshots) > _KEPT_SNAPSHOTS:
                self._snapshots.popitem(last=False)
        return self._snapshots[name]
