"""What an attempt is told, what it may ask its supervisor, and what it reports.

Users' own data travels as JSON text, so the scheduler stores it without parsing it.
"""

from datetime import datetime
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar

from msgspec import Struct

T = TypeVar("T")


class RunInfo(Struct, frozen=True):
    dag_id: str
    run_id: str
    run_type: str
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    started_at: datetime
    conf: str = "{}"


class Assignment(Struct, frozen=True, omit_defaults=True):
    run: RunInfo
    task_id: str
    map_index: int = -1
    try_number: int = 1


class Emission(Struct, frozen=True):
    uri: str
    extra: str = "{}"


class Result(Struct, frozen=True, omit_defaults=True):
    state: Literal["success", "failed", "skipped", "interrupted"]
    error: str | None = None  # one line; the traceback is in the log
    retryable: bool = True
    xcoms: dict[str, str] = {}
    events: tuple[Emission, ...] = ()  # exactly what to emit: withheld outlets are left out


class XComValue(Struct, frozen=True):
    task_id: str
    map_index: int
    value: str


class EventInfo(Struct, frozen=True):
    id: int
    uri: str
    extra: str
    at: datetime
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    dag_id: str | None
    run_id: str | None
    task_id: str | None


class Question(Struct, Generic[T], frozen=True, tag=True):
    """Something that only the scheduler knows. `answer` is the type of the reply."""

    answer: ClassVar[Any]


class PullXComs(Question[list[XComValue]], frozen=True):
    """The values under one key in the asker's run, by task and then map index."""

    answer = list[XComValue]
    key: str
    task_ids: tuple[str, ...] | None = None  # None: of any task


class ConsumedEvents(Question[list[EventInfo]], frozen=True):
    """The dataset events that the asker's run was given, oldest first."""

    answer = list[EventInfo]


class ReadFile(Question[bytes | None], frozen=True):
    """A file of the pinned snapshot, by its POSIX path below the source's folder."""

    answer = bytes | None
    path: str


class FindModule(Question[str | None], frozen=True):
    """What the pinned snapshot holds for an import of `stem` (such as `lib/sales`).

    The answer is `stem/__init__.py`, `stem.py`, `stem` for a plain folder, or None.
    """

    answer = str | None
    stem: str


AnyQuestion = PullXComs | ConsumedEvents | ReadFile | FindModule


class Supervisor(Protocol):
    def ask(self, question: Question[T]) -> T: ...
