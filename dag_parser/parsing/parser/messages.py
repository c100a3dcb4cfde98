"""What passes between ingest, the parser process and its children, as lines of JSON."""

from msgspec import Struct

from dag_parser.parsing.records import MissingPackages, ParsedDag, Probe, ProbeKind, Problem
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.variables import StoredName

READY = b"\0ready\n"  # from a child that can take another job


class ParseOptions(Struct, frozen=True):
    folder: str
    timeout: float
    known: frozenset[str]  # hashes of the code that ingest has read, and need not be sent
    dialects: dict[str, DialectName]
    request_socket: int  # the descriptor of the socket that `asking` describes
    files: int
    ignored: frozenset[str] = frozenset()  # the Python files that are not searched for DAGs
    fresh_interpreters: bool = False  # each child is a new interpreter, and not a fork


class Job(Struct, frozen=True):
    file: str
    source: bytes


class ChildOutput(Struct, frozen=True):
    file: str
    status: int  # the exit status, or minus the signal's number
    late: bool
    output: bytes  # the child's events, then any stack that faulthandler wrote


class Event(Struct, frozen=True, tag=True):
    """Sent as it happens, so that even a file that hangs is known by what it used."""


class Loaded(Event, frozen=True):
    path: str
    hash: str
    content: bytes | None


class Probed(Event, frozen=True):
    probe: Probe


class Wrote(Event, frozen=True):
    path: str


class Read(Event, frozen=True):
    name: StoredName


class FileUses(Struct, frozen=True):
    """What the choice of the files to pin rests on. Paths are absolute."""

    accesses: list[tuple[ProbeKind, str]]  # those made while the file ran, in order
    templates: list[str]  # the files that were read afterwards, to check its tasks' templates
    ids: list[str]  # of its DAGs and tasks
    commands: list[str]  # its tasks' shell commands
    mapped: list[str]  # the texts and paths in the lists that its tasks map over


class Finished(Event, frozen=True):
    dags: tuple[ParsedDag, ...] = ()
    warnings: tuple[Problem, ...] = ()
    error: Problem | None = None
    logged: Problem | None = None
    unfinished: tuple[str, ...] = ()
    missing: MissingPackages | None = None
    uses: FileUses | None = None
    searched: tuple[str, ...] = ()  # see `Record`


AnyEvent = Loaded | Probed | Wrote | Read | Finished
