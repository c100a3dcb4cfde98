"""The messages between ingest, the parser process and its children, sent as lines of JSON."""

from msgspec import Struct

from dag_parser.parsing.records import MissingPackages, ParsedDag, Probe, ProbeKind, Problem
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.variables import StoredName

READY = b"\0ready\n"  # from a child that can take another job


class ParseOptions(Struct, frozen=True):
    """The options of one run of the parser, which apply to all its files."""

    folder: str
    timeout: float
    known: frozenset[str]  # hashes of the code that ingest has read, and need not be sent
    dialects: dict[str, DialectName]
    request_socket: int  # the descriptor of the socket that `value_requests` describes
    files: int
    ignored: frozenset[str] = frozenset()  # the Python files that are not searched for DAGs
    fresh_interpreters: bool = False  # each child is a new interpreter, and not a fork
    share_libraries: bool = False  # files that begin with the same imports are parsed by a layer


class Job(Struct, frozen=True):
    """A DAG file to parse, with its content as it was scanned."""

    file: str
    source: bytes
    # The parser adds these: see `DagSettings`, and `leading_imports`.
    libraries: tuple[str, ...] = ()
    unshared: str | None = None
    through: dict[str, str] = {}  # {path: blob hash} of the local modules that those come from


class ChildOutput(Struct, frozen=True, tag=True):
    """All that a child wrote about one file, and how the child ended."""

    file: str
    status: int  # the exit status, or minus the signal's number
    late: bool
    output: bytes  # the child's events, then any stack that faulthandler wrote


class Importing(Struct, frozen=True, tag=True):
    """A layer is about to make the import at this index of its files' `libraries`."""

    position: int


class Imported(Struct, frozen=True, tag=True):
    """A layer has made all its imports, and starts on its files."""


class Started(Struct, frozen=True, tag=True):
    """A layer has started all its files, and leaves the cores to others."""


class Alive(Struct, frozen=True, tag=True):
    """A layer is still watching its children. One that falls silent is killed."""


FromLayer = Importing | Imported | Started | Alive | ChildOutput


class Event(Struct, frozen=True, tag=True):
    """A child's report, sent at once so that even a file that hangs has its inputs recorded."""


class Loaded(Event, frozen=True):
    """The file imported a local module. `content` is None if ingest already has it."""

    path: str
    hash: str
    content: bytes | None


class Probed(Event, frozen=True):
    """The file read, listed or tested a path."""

    probe: Probe


class Wrote(Event, frozen=True):
    """The file wrote to a path."""

    path: str


class Read(Event, frozen=True):
    """The file read a variable or a connection."""

    name: StoredName


class FileUses(Struct, frozen=True):
    """The facts from which ingest chooses the files to pin. Paths are absolute."""

    accesses: list[tuple[ProbeKind, str]]  # those made while the file ran, in order
    templates: list[str]  # the files that were read afterwards, to check its tasks' templates
    ids: list[str]  # of its DAGs and tasks
    commands: list[str]  # its tasks' shell commands
    mapped: list[str]  # the texts and paths in the lists that its tasks map over


class Finished(Event, frozen=True):
    """The file has loaded, or has failed to. Most fields go into its `ParseRecord`."""

    dags: tuple[ParsedDag, ...] = ()
    warnings: tuple[Problem, ...] = ()
    error: Problem | None = None
    logged: Problem | None = None
    unfinished: tuple[str, ...] = ()
    missing: MissingPackages | None = None
    uses: FileUses | None = None
    searched: tuple[str, ...] = ()  # see `ParseRecord`


AnyEvent = Loaded | Probed | Wrote | Read | Finished
