"""The stored results of parsing a file: what it defines, and what that depended on."""

from typing import Literal

from msgspec import Raw, Struct

from dag_parser.spec.code import DiskLayout
from dag_parser.spec.dag import DagSettings, DocSpec
from dag_parser.spec.variables import StoredName

# "scan" is the content of a module that dagbeat has only read, to check it or to find plugins.
ProbeKind = Literal["content", "scan", "listing", "presence", "module"]


class Problem(Struct, frozen=True):
    """An error or a warning, with the file and line that it is about."""

    file: str  # a POSIX path below the folder
    line: int | None
    message: str

    def __str__(self) -> str:
        location = f"{self.file}:{self.line}" if self.line else self.file
        return f"{location}: {self.message}"


class Probe(Struct, frozen=True, array_like=True):
    """One access to the file system, with the fingerprint of what was there."""

    kind: ProbeKind
    path: str  # absolute
    seen: str


class ParsedDag(Struct, frozen=True):
    """One DAG of a parsed file: its settings, and its tasks and params as JSON."""

    head: DagSettings
    tasks: Raw  # the JSON of `DagSpec.tasks`, which ingest has no need to decode
    line: int | None
    params: str | None = None
    docs: tuple[DocSpec, ...] = ()


class MissingPackages(Struct, frozen=True):
    """The distributions that a file imports from, and that are not installed."""

    names: tuple[str, ...]
    is_only_fault: bool  # the file fails, and as far as it got, for no other reason
    unknown: tuple[str, ...] = ()  # missing modules whose distribution is not known


class ParseRecord(Struct, frozen=True, omit_defaults=True):
    """The result for one file, valid while `setting`, `code`, `probes` and `values` still hold."""

    setting: str
    code: dict[str, str]  # {path: blob hash} of the file and the local modules it imported
    probes: tuple[Probe, ...] = ()
    dags: tuple[ParsedDag, ...] = ()
    warnings: tuple[Problem, ...] = ()
    error: Problem | None = None
    values: tuple[tuple[StoredName, str], ...] = ()  # variables and connections read, with versions
    python: str | None = None  # the interpreter, unless it was dagbeat's own
    logged: Problem | None = None  # the first error that it logged, if it loaded all the same
    unfinished: tuple[str, ...] = ()  # the DAGs that are left out, as logged errors cut them short
    missing: MissingPackages | None = None
    pinned: dict[str, str] = {}  # {path: blob hash} of the configuration files that it read
    layout: DiskLayout | None = None
    outputs: tuple[str, ...] = ()  # the probed paths that tasks write, which make no version
    searched: tuple[str, ...] = ()  # the source's subfolders in its DAGs' `template_searchpath`

    @property
    def has_errors(self) -> bool:
        """Whether the file failed, or logged an error and so may have swallowed a failure."""
        return bool(self.error or self.logged)

    def same_inputs(self, other: "ParseRecord") -> bool:
        """Return whether both parses saw the same settings, code, files and stored values."""
        return self._inputs() == other._inputs()

    def _inputs(self) -> object:
        # Where modules were looked for depends on what the parser had loaded. `code` has the finds.
        probes = [probe for probe in self.probes if probe.kind != "module"]
        return self.setting, self.code, probes, self.values
