"""What others ask of the leader, through the inbox."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from dag_parser.spec.stored import Name
from scheduler.rules.backfills import Plan


class Request(Struct, frozen=True, tag=True):
    pass


class Reload(Request, frozen=True):
    """Ingest changed these DAGs, or only a source's snapshot."""

    dag_ids: tuple[str, ...]


class PoolsChanged(Request, frozen=True):
    pass


class ValuesChanged(Request, frozen=True):
    """These variables and connections were set or removed."""

    names: tuple[Name, ...]


class HandOver(Request, frozen=True):
    """A `serve` waits for the command that leads."""

    holder: str


class SetPaused(Request, frozen=True):
    dag_id: str
    paused: bool


class SkipThrough(Request, frozen=True):
    dag_id: str
    through: datetime
    by: str


class StartRun(Request, frozen=True):
    dag_id: str
    logical_date: datetime | None
    conf: str
    by: str


class RunRequest(Request, frozen=True):
    dag_id: str
    run: int
    by: str


class Cancel(RunRequest, frozen=True):
    pass


class Clear(RunRequest, frozen=True):
    task_ids: tuple[str, ...] = ()  # none: all
    only: bool = False
    failed: bool = False
    same_code: bool = False


class Mark(RunRequest, frozen=True):
    state: Literal["success", "failed", "skipped"]
    task_ids: tuple[str, ...] = ()  # none: all
    note: str | None = None
    events: bool = True


class Emit(Request, frozen=True):
    uri: str
    extra: str
    key: str | None


class StartBackfill(Request, frozen=True):
    plan: Plan


class CancelBackfill(Request, frozen=True):
    backfill_id: int
    by: str


class Prune(Request, frozen=True):
    runs: tuple[int, ...]
    before: datetime


AnyRequest = (
    Reload
    | PoolsChanged
    | ValuesChanged
    | HandOver
    | SetPaused
    | SkipThrough
    | StartRun
    | Cancel
    | Clear
    | Mark
    | Emit
    | StartBackfill
    | CancelBackfill
    | Prune
)


class Answer(Struct, frozen=True):
    value: Any = None
    refusal: str | None = None
