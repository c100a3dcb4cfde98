"""What a waiting task has written in `Wait.memo`, and what its trigger's host has reported."""

from datetime import datetime

import msgspec
from msgspec import Struct

from dag_parser.spec.attempt import Wait

# Started, or reported as fired. Each may carry a megabyte, and a message has a limit.
TRIGGERS_PER_EXCHANGE = 100


class Memo(Struct, frozen=True, omit_defaults=True):
    # Seconds from the end of the process, which only the scheduler can put on its clock. It brings
    # `Wait.until` forward to match.
    delay: float | None = None

    reschedules: int = 0  # how often this try has given up its slot, deferrals apart
    pokes: int = 0
    moment: datetime | None = None  # fixed at the first poke: a file may compute it from today
    run_id: str | None = None  # of the run that the task has triggered

    # A deferral. Its values are packed, since they need not be JSON.
    method: str | None = None
    kwargs: str | None = None
    payload: str | None = None  # of an event that the task has already been resumed with
    timeout: float | None = None  # set if the end of the wait means that the deferral timed out
    ends_task: bool = False


class Response(Struct, frozen=True):
    """A person's answer to a `Prompt`."""

    options: tuple[str, ...]
    params: str  # a JSON object
    by: str
    at: datetime


class Report(Struct, frozen=True, omit_defaults=True):
    """The content of `Wait.event`."""

    payload: str | None = None
    error: str | None = None
    traceback: str = ""
    ends: str | None = None  # the state that the trigger ends its task in
    xcoms: dict[str, str] = {}  # that the trigger has pushed for its task
    response: Response | None = None


def memo_of(wait: Wait | None) -> Memo:
    return (wait and msgspec.json.decode(wait.memo, type=Memo | None)) or Memo()


def as_text(value: Struct) -> str:
    return msgspec.json.encode(value).decode()
