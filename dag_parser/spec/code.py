"""The code that a task process imports."""

from msgspec import Struct

from dag_parser.spec.dialects import DialectName


class Code(Struct, frozen=True):
    """The pinned code of a run."""

    dag_id: str
    version_id: int
    snapshot: str
    folder: str  # where the source was ingested from: `__file__` names a path below it
    file: str  # the DAG file, as a POSIX path below `folder`
    files: dict[str, bytes]  # the code that the version used; the rest is asked for on demand
    dialect: DialectName = "dagbeat"
    python: str | None = None  # the interpreter, unless it is dagbeat's own

    @property
    def key(self) -> tuple[int, str]:
        return self.version_id, self.snapshot
