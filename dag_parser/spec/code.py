"""The code that a task process imports, and the files that it reads as it loads."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct

from dag_parser.spec.dialects import DialectName

LAYOUT_FILE = ".dagbeat/layout.json"  # among a version's files, if it pins any configuration
SUBFOLDERS = "/"  # as a kind of entry, beside such suffixes as ".yaml"
Pin = tuple[int, str]  # the code that a run keeps: its DAG's version id, and a snapshot's hash


class FolderListing(Struct, frozen=True):
    """The stored entries of a folder, of some kinds. Other kinds are read from the disk."""

    kinds: tuple[str, ...]
    names: tuple[str, ...]  # a folder's ends in a slash
    gives_ids: bool = False  # whether tasks or DAGs are named after them


class DiskLayout(Struct, frozen=True):
    """What a DAG file found on the disk as it loaded. Paths start from the DAG folder."""

    files: tuple[str, ...]  # those that it read, whose content the version holds
    presence: dict[str, str]  # those that it only looked for: "file", "folder", or "" if absent
    listings: dict[str, FolderListing]
    # What other paths started from at ingest.
    folder: str
    working_folder: str
    home: str  # $AIRFLOW_HOME


class Libraries(Struct, frozen=True):
    """The imports with which some of a source's files begin, and where they are made."""

    python: str | None
    folder: str
    imports: tuple[str, ...]

    def first(self, count: int) -> "Libraries":
        """Return the same with only the first `count` of the imports."""
        return Libraries(self.python, self.folder, self.imports[:count])


class PinnedCode(Struct, frozen=True):
    """The code that a run keeps from its start to its end, whatever is edited meanwhile."""

    dag_id: str
    version_id: int
    snapshot: str
    folder: str  # where the source was ingested from: `__file__` names a path below it
    file: str  # the DAG file, as a POSIX path below `folder`
    files: dict[str, bytes]  # the code that the version used; the rest is asked for on demand
    dialect: DialectName = "dagbeat"
    python: str | None = None  # the interpreter, unless it is dagbeat's own
    defined_as: str | None = None  # see `DagSettings`
    libraries: tuple[str, ...] = ()  # likewise
    has_one_task: bool = False

    @property
    def id_in_file(self) -> str:
        """The id that this code gives the DAG, which a later rename does not change."""
        return self.defined_as or self.dag_id

    @property
    def key(self) -> Pin:
        """The version id and the snapshot's hash, which identify this code without its files."""
        return self.version_id, self.snapshot

    @property
    def location(self) -> tuple[str, str]:
        """The folder and the file, which are the same for all the DAGs that one file makes."""
        return self.folder, self.file


def entry_kind(name: str) -> str:
    """Return the kind of a folder's entry: `SUBFOLDERS`, or a file's suffix in lower case."""
    return SUBFOLDERS if name.endswith("/") else posixpath.splitext(name)[1].lower()


def child_of(folder: str, name: str) -> str:
    """Return the path of a folder's entry. The DAG folder's own path is empty."""
    return f"{folder}/{name}" if folder else name


def parents_of(path: str) -> Iterator[str]:
    """Yield a path's folders, nearest first, up to "..". The DAG folder itself is ""."""
    while path != "..":
        yield (path := path.rpartition("/")[0] if path else "..")
