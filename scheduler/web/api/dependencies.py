"""What routes depend on: the caller's access level, the installation, and the DAG of a path."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from dag_parser.spec.errors import DefinitionError
from scheduler.actions import dags
from scheduler.actions.installation import Installation
from scheduler.errors import Conflict, UserError
from scheduler.rules.access.callers import Caller
from scheduler.store.ingest.dags import StoredDag
from scheduler.web.api.fields import PathSegment, Text
from scheduler.web.auth import current_installation, require
from scheduler.web.errors import message_of

_TURN_SECONDS = 30


@asynccontextmanager
async def turn(request: Request, *, has_begun: bool = False) -> AsyncIterator[None]:
    """Let only one request at a time change anything.

    With no scheduler running a change takes the lead, which one process cannot do twice at once.
    This also keeps a stuck scheduler from tying up the threads that reading needs.
    A change that `has_begun` in an earlier turn waits as long as it takes to be finished.
    """
    lock: asyncio.Lock = request.app.state.turn
    try:
        await asyncio.wait_for(lock.acquire(), None if has_begun else _TURN_SECONDS)
    except TimeoutError:
        busy = "An earlier change is still under way, and this one was not made. Try again."
        raise HTTPException(503, busy, {"Retry-After": "5"}) from None
    try:
        yield
    finally:
        lock.release()


async def _in_turn(request: Request) -> AsyncIterator[None]:
    async with nullcontext() if request.method == "GET" else turn(request):
        yield


READ = [Depends(require("read"))]
DEMAND, OPERATE, ADMIN = (
    [Depends(check), Depends(_in_turn, scope="function")]
    for check in (require("demand"), require("operate"), require("admin"))
)

InstallationDep = Annotated[Installation, Depends(current_installation)]
CallerDep = Annotated[Caller, Depends(require("read"))]


@contextmanager
def or_not_found() -> Iterator[None]:
    """Turn a user error that is raised inside into a 404, unless it is a `Conflict`."""
    try:
        yield
    except Conflict:
        raise
    except (UserError, DefinitionError) as error:
        raise HTTPException(404, message_of(error)) from None


def _dag(installation: InstallationDep, dag_id: PathSegment) -> StoredDag:
    with or_not_found():
        return dags.require(installation, dag_id)


def _only_dag(installation: InstallationDep, dag_id: Text | None = None) -> str | None:
    with or_not_found():
        return dags.require_filter(installation, dag_id)


Dag = Annotated[StoredDag, Depends(_dag)]
DagFilter = Annotated[str | None, Depends(_only_dag)]
