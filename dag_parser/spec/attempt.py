"""What a task process is told, and what it reports. `task_requests` has what it may ask.

Users' own data travels as JSON text, so the scheduler stores it without parsing it.
"""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

from dag_parser.spec.partitioning import Partitioning
from dag_parser.spec.task import CallbackType
from dag_parser.spec.triggers import PollRequest, PollResult

# Deferral triggers started or fired in one message, which has a limit. Each may carry a megabyte.
TRIGGERS_PER_EXCHANGE = 100


class RunInfo(Struct, frozen=True):
    """What a process knows of its run. `dag_id` is the one in the run's code."""

    dag_id: str
    run_id: str
    run_type: str
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    started_at: datetime
    conf: str = "{}"
    trigger_id: str | None = None  # of the declared or added trigger that started it
    partitioning: Partitioning | None = None
    first_dag_id: str | None = None  # if the run was made under another id than `dag_id`

    @property
    def made_under(self) -> str:
        """The id that its DAG had when the run was made, which no rename changes."""
        return self.first_dag_id or self.dag_id


class ApprovalPrompt(Struct, frozen=True, omit_defaults=True):
    """The choice that an approval task puts to a person."""

    subject: str
    options: tuple[str, ...]
    body: str | None = None
    defaults: tuple[str, ...] | None = None  # chosen when the time runs out
    multiple: bool = False
    params: str = "{}"  # by name, the JSON Schema of a value to ask for, with its `default`
    assigned_users: tuple[str, ...] = ()  # the ids and names of those who may answer; none: any


class Usage(Struct, frozen=True, array_like=True):
    """What an attempt's processes have used of the machine."""

    peak_memory: int = 0  # in bytes
    cpu_seconds: float = 0.0

    def after(self, earlier: "Usage | None") -> "Usage":
        """Return a try's total usage: this, plus what it used before its last wait."""
        if earlier is None:
            return self
        peak = max(self.peak_memory, earlier.peak_memory)
        return Usage(peak, round(self.cpu_seconds + earlier.cpu_seconds, 3))


class Phase(Struct, frozen=True, array_like=True):
    """A part of a try, which lasts until the next. The last four kinds are waits without a slot."""

    kind: Literal["queued", "running", "deferred", "rescheduled", "approval", "run"]
    since: datetime


class Wait(Struct, frozen=True, omit_defaults=True):
    """A task's request to give up its slot until the first of these things happens.

    It then goes on in a new process, on the same try.
    """

    until: datetime | None = None  # on the scheduler's clock: see `Assignment.now`
    run: tuple[str, int] | None = None  # the end of this DAG's run of this number
    trigger: str | None = None  # an event of this trigger, which the DAG's triggerer runs
    memo: str = "null"  # whatever the task needs in order to go on
    reason: str = ""  # what it waits for, in words
    event: str | None = None  # set by the scheduler: a `WaitEvent`, as JSON
    lacked_run: tuple[str, datetime] | None = None  # a DAG and a date, for `why` to follow
    prompt: ApprovalPrompt | None = None  # a person's answer to this
    usage: Usage | None = None  # set by the scheduler: that of the try so far
    phases: tuple[Phase, ...] = ()  # set by the scheduler: those of the try, up to this wait


class ClassName(Struct, frozen=True, array_like=True):
    """Identifies an exception's class, so that another process can find it."""

    module: str
    qualname: str
    was_imported: bool  # the attempt's process had the module
    nth: int = 0  # among the classes of that name, as a function that is called twice makes two


class ExceptionInfo(Struct, frozen=True, omit_defaults=True):
    """The exception that failed an attempt, with secrets masked. Values are Python literals."""

    classes: tuple[ClassName, ...]  # its own and then its bases
    message: str
    args: tuple[str, ...] = ()
    attributes: dict[str, str] = {}
    cause: "ExceptionInfo | None" = None
    members: "tuple[ExceptionInfo, ...]" = ()  # of an exception group
    context: "ExceptionInfo | None" = None  # the one that was being handled, unless that is hidden
    frames: tuple[tuple[str, int, str], ...] = ()  # file, line and function, outermost first


class AssignedLiterals(Struct, frozen=True):
    """What an attempt set on its operator and in its context, as Python literals."""

    task: dict[str, str]
    context: dict[str, str]


class Callback(Struct, frozen=True, omit_defaults=True):
    """Which callback a process is to call, and what it is told of the attempt or the run."""

    moment: CallbackType
    of_run: bool = False  # the DAG's callback, and not the task's
    error: str | None = None
    ended_at: datetime | None = None
    deadline: str | None = None  # the name of the one that was missed
    raised: ExceptionInfo | None = None
    assigned: AssignedLiterals | None = None


class Assignment(Struct, frozen=True, omit_defaults=True):
    """What a process is to do. By default that is an attempt at a task.

    With `callback` it calls that callback, and the task is the one that this concerns, if any. With
    `hosts_triggers` it is a triggerer, which gets its work through `ExchangeTriggers`.
    """

    run: RunInfo
    task_id: str
    map_index: int = -1
    try_number: int = 1
    now: datetime | None = None  # the scheduler's clock as the process begins
    started_at: datetime | None = None  # when this try began, before any wait
    retries_left: int = 0
    item: str | None = None  # this instance's entry of `Result.items`
    waited: Wait | None = None  # the wait that this try goes on from
    callback: Callback | None = None
    hosts_triggers: bool = False
    poll: PollRequest | None = None  # it polls for a trigger, and has no run
    first_started_at: datetime | None = None  # of the first try since a clear, if not this one
    max_memory: int | None = None  # see `TaskSpec`


class EmittedEvent(Struct, frozen=True):
    """A dataset event as an attempt reports it."""

    uri: str
    extra: str = "{}"


class Result(Struct, frozen=True, omit_defaults=True):
    """How a process ended, with all that the scheduler is to store of it."""

    state: Literal["success", "failed", "skipped", "waiting", "interrupted"]
    error: str | None = None  # one line; the traceback is in the log
    retryable: bool = True
    xcoms: dict[str, str] = {}
    events: tuple[EmittedEvent, ...] = ()  # exactly what to emit: withheld outlets are left out
    skips: tuple[str, ...] = ()  # tasks that a branch or short circuit rules out
    items: tuple[str, ...] = ()  # from a mapped task's expansion: one text for each instance
    wait: Wait | None = None  # with the state "waiting"
    finding: PollResult | None = None  # from a poll
    raised: ExceptionInfo | None = None  # for the callbacks of a failed attempt
    assigned: AssignedLiterals | None = None  # for the task's callbacks
    usage: Usage | None = None  # None if no process ran, or its supervisor was lost
    details: str | None = None  # JSON: the rendered fields and links, if there are any


class WaitMemo(Struct, frozen=True, omit_defaults=True):
    """The content of `Wait.memo`: what a waiting task needs in order to go on."""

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


class ApprovalResponse(Struct, frozen=True):
    """A person's answer to an `ApprovalPrompt`."""

    options: tuple[str, ...]
    params: str  # a JSON object
    by: str
    at: datetime


class WaitEvent(Struct, frozen=True, omit_defaults=True):
    """The content of `Wait.event`: what a deferral trigger or a person ended the wait with."""

    payload: str | None = None
    error: str | None = None
    traceback: str = ""
    ends: str | None = None  # the state that the trigger ends its task in
    xcoms: dict[str, str] = {}  # that the trigger has pushed for its task
    response: ApprovalResponse | None = None


def memo_of(wait: Wait | None) -> WaitMemo:
    """Return the memo of a wait, or an empty one."""
    return (wait and msgspec.json.decode(wait.memo, type=WaitMemo | None)) or WaitMemo()


def json_text(value: Struct) -> str:
    """Return a Struct as JSON text."""
    return msgspec.json.encode(value).decode()
