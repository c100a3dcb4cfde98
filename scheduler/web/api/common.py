"""What the routes share: levels, kinds of text, paging, and finding what a path names."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Query, Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_URI_BYTES, MAX_VALUE_BYTES
from dag_parser.spec.masking import redacted
from dag_parser.timetables import parse_duration
from scheduler.actions import dags, user_input
from scheduler.actions.access import rights
from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.store.ingest.dags import StoredDag
from scheduler.web.auth import Caller, current_installation, require
from scheduler.web.refusals import worded

T = TypeVar("T")

MAX_PAGE, MAX_OFFSET, MAX_COUNT = 1_000, 100_000, 1_000_000
_TURN_SECONDS = 30


async def _in_turn(request: Request) -> AsyncIterator[None]:
    """With no scheduler a change takes the lead, which one process cannot do twice at once.

    It also keeps a stuck scheduler from tying up the threads that reading needs.
    """
    if request.method == "GET":
        yield
        return
    turn: asyncio.Lock = request.app.state.turn
    try:
        await asyncio.wait_for(turn.acquire(), _TURN_SECONDS)
    except TimeoutError:
        busy = "An earlier change is still under way, and this one was not made. Try again."
        raise HTTPException(503, busy, {"Retry-After": "5"}) from None
    try:
        yield
    finally:
        turn.release()


READ = [Depends(require("read"))]
DEMAND, OPERATE, ADMIN = (
    [Depends(check), Depends(_in_turn, scope="function")]
    for check in (require("demand"), require("operate"), require("admin"))
)

InstallationDep = Annotated[Installation, Depends(current_installation)]
CallerDep = Annotated[Caller, Depends(require("read"))]


def masked(value: Any, name: str = "") -> Any:
    return redacted(value, name) if rights.non_admin_caller() else value


_STORABLE = AfterValidator(lambda text: user_input.storable(text, "A value"))
Text = Annotated[str, Field(max_length=MAX_URI_BYTES), _STORABLE]
LongText = Annotated[str, Field(max_length=MAX_VALUE_BYTES), _STORABLE]
Time = Annotated[Text, Field(examples=["2026-03-01", "2026-03-01T06:00:00Z"])]
Duration = Annotated[Text | float, Field(examples=["5m", 90])]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
PathSegment = Annotated[Text, AfterValidator(unquote)]  # of a path, as the guard left it
Name = Annotated[
    PathSegment, AfterValidator(lambda text: user_input.name(text, "The name", MAX_ID_LENGTH))
]
# Users' own values. Below admin, what looks like a credential in them is hidden.
Masked = Annotated[T, AfterValidator(lambda value: masked(value))]


def seconds(duration: str | float, what: str) -> float:
    if (length := parse_duration(str(duration)).total_seconds()) <= 0:
        raise UserError(f"{what} must be longer than zero.")
    return length


class RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Out(BaseModel):
    """As the command's `--json`."""

    model_config = ConfigDict(extra="allow")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next_offset: int | None


@dataclass
class Paging:
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100
    offset: Annotated[int, Query(ge=0, le=MAX_OFFSET)] = 0

    def of(self, rows: Iterable[object]) -> dict[str, Any]:
        end = self.offset + self.limit
        items = list(islice(rows, self.offset, end + 1))
        more = len(items) > self.limit
        return {"items": items[: self.limit], "next_offset": end if more else None}

    def newest_first(self, newest: Callable[[int], Sequence[object]]) -> dict[str, Any]:
        """`newest` gives that many of the newest rows, oldest first."""
        return self.of(reversed(newest(self.offset + self.limit + 1)))


Paged = Annotated[Paging, Depends()]


@contextmanager
def or_not_found() -> Iterator[None]:
    try:
        yield
    except (UserError, DefinitionError) as error:
        raise HTTPException(404, worded(error)) from None


def _dag(installation: InstallationDep, dag_id: PathSegment) -> StoredDag:
    with or_not_found():
        return dags.require(installation, dag_id)


def _only_dag(installation: InstallationDep, dag_id: Text | None = None) -> str | None:
    with or_not_found():
        return dags.require_filter(installation, dag_id)


Dag = Annotated[StoredDag, Depends(_dag)]
DagFilter = Annotated[str | None, Depends(_only_dag)]
