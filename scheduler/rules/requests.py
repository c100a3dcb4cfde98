"""The requests that other processes send to the leader through the inbox table.

They are stored as JSON, tagged with the class's name unless it gives a `tag`. No tag may change.
"""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from dag_parser.spec.attempt import ApprovalPrompt
from dag_parser.spec.demand import StandingDemand, WindowSpec
from dag_parser.spec.errors import Argument
from dag_parser.spec.triggers import AnyTrigger
from dag_parser.spec.variables import StoredName
from scheduler.errors import Conflict, UserError
from scheduler.rules.backfills import Plan

NOTE = "note"  # the action under which a `SetNote` is recorded with its run


class Request(Struct, frozen=True, tag=True):
    """The base class of all requests."""


class Reload(Request, frozen=True):
    """Read these DAGs again after an ingest. With no ids, only a source's snapshot changed."""

    dag_ids: tuple[str, ...]


class PoolsChanged(Request, frozen=True):
    """Read the pools again."""


class AccessWidened(Request, frozen=True):
    """Try again what was refused, since a principal, grant, secret or arming is new."""


class ValuesChanged(Request, frozen=True):
    """Drop what depends on these variables and connections, which were set or removed."""

    names: tuple[StoredName, ...]


class RotateKey(Request, frozen=True):
    """Refuse unless the leader has this key, and encrypt these tasks' waits with it."""

    fingerprint: str
    tasks: tuple[tuple[int, str, int], ...] = ()  # each by its run, its id and its map index


class HandOver(Request, frozen=True):
    """Give the lead to the `serve` that waits for it."""

    holder: str


class SetPaused(Request, frozen=True):
    """Pause or unpause a DAG."""

    dag_id: str
    paused: bool


class SkipThrough(Request, frozen=True):
    """Skip a DAG's ticks up to and including an instant."""

    dag_id: str
    through: datetime
    by: str


class StartRun(Request, frozen=True):
    """Start a manual run."""

    dag_id: str
    logical_date: datetime | None
    conf: str
    by: str
    identity: str | None = None  # of the run, unless its DAG names one; None: the administrator
    origin: str | None = None  # a second request with it is answered with the first one's run
    run_id: str | None = None  # one that is taken is a `Conflict`
    interval: tuple[datetime, datetime] | None = None  # in place of the one that its date gives
    only_of_date: bool = False  # another run with its logical date is a `Conflict`
    note: str | None = None


class RunRequest(Request, frozen=True):
    """The base class of requests about one run, which `run` names by its row's id."""

    dag_id: str
    run: int
    by: str


class Cancel(RunRequest, frozen=True):
    """Cancel a run."""

    teardown: bool = True
    fingerprint: str | None = None  # of the previewed plan; any other is refused


class Clear(RunRequest, frozen=True):
    """Clear tasks of a run, so that they run again."""

    task_ids: tuple[str, ...] = ()  # if empty, all
    only: bool = False
    failed: bool = False
    same_code: bool = False
    map_indexes: tuple[int, ...] = ()  # of each of those tasks; if empty, all
    fingerprint: str | None = None


class Mark(RunRequest, frozen=True):
    """Set the state of some tasks, or of a whole run."""

    state: Literal["success", "failed", "skipped"]
    task_ids: tuple[str, ...] = ()  # if empty, all
    note: str | None = None
    events: bool = True
    map_indexes: tuple[int, ...] = ()
    teardown: bool = True
    fingerprint: str | None = None

    @property
    def emits(self) -> bool:
        """Whether the marked tasks emit their outlets."""
        return self.state == "success" and self.events


Edit = Cancel | Clear | Mark


class SetNote(RunRequest, frozen=True):
    """Record a person's note on a run, or on one of its tasks. An empty one ends the last."""

    note: str
    task_id: str | None = None
    map_index: int | None = None


class AnswerApproval(RunRequest, frozen=True, tag="Respond"):
    """Give a waiting task a person's answer, which has been checked against `prompt`."""

    task_id: str
    map_index: int
    prompt: ApprovalPrompt
    options: tuple[str, ...]
    params: str


class EmitEvent(Request, frozen=True, tag="Emit"):
    """Record a dataset event that comes from outside any task."""

    uri: str
    extra: str
    key: str | None
    interval: tuple[datetime, datetime] | None = None  # that has been written


class StartBackfill(Request, frozen=True):
    """Start a backfill, or resume the one that has the same options."""

    plan: Plan
    alone: bool = False  # an unfinished backfill of the same DAG is a `Conflict`


class CancelBackfill(Request, frozen=True):
    """Cancel a backfill and its unfinished runs."""

    backfill_id: int
    by: str
    teardown: bool = True


class Prune(Request, frozen=True):
    """Delete these runs, if they ended before `before`."""

    runs: tuple[int, ...]
    before: datetime


class Rewind(Request, frozen=True):
    """Move a DAG's stored times back to the present, after the system clock was ahead."""

    dag_id: str
    rerun: bool  # delete finished runs of ticks that are still to come


class TriggerRequest(Request, frozen=True):
    """The base class of requests about one trigger."""

    dag_id: str
    trigger_id: str


class SaveTrigger(TriggerRequest, frozen=True):
    """Add a trigger to the installation, or change one that was added."""

    spec: AnyTrigger
    since: float  # see `PollRequest.since`
    token_hash: str | None = None
    off_reason: str | None = None


class SwitchTrigger(TriggerRequest, frozen=True):
    """Turn a trigger off for this reason, or with None turn it on."""

    off_reason: str | None


class RemoveTrigger(TriggerRequest, frozen=True):
    """Remove a trigger that was added by command."""

    by: str


class SetToken(TriggerRequest, frozen=True):
    """Replace a webhook's token."""

    token_hash: str


class FolderChanged(TriggerRequest, frozen=True, tag="Stir"):
    """Poll a file trigger soon, since something has happened in its folder."""


class WebhookCalled(TriggerRequest, frozen=True, tag="Call"):
    """Fire a webhook trigger, whose caller has been authenticated."""

    payload: str
    key: str | None


class ChangeDemand(Request, frozen=True, tag="Want"):
    """Put demand on a DAG, or take it away. "stand" sets or removes its Wave or Tide."""

    dag_id: str
    verb: Literal["tap", "pulse", "stand", "sleep", "wake"]
    standing: StandingDemand | None = None


class SetWindow(Request, frozen=True):
    """Add, replace or remove one of a DAG's demand windows."""

    dag_id: str
    name: str
    window: WindowSpec | None  # None: remove it


class ListenerWasDown(Request, frozen=True, tag="Unheard"):
    """Record that nothing listened for webhooks from `since` until the present."""

    since: datetime


class Cleanup(Request, frozen=True):
    """A request that the leader handles before it loads its state, since that may be damaged."""


class RetrySetAside(Cleanup, frozen=True, tag="Retry"):
    """Take up again whatever is set aside of a DAG. With `reset`, drop its stored state first."""

    dag_id: str
    reset: bool = False


class DeleteDag(Cleanup, frozen=True):
    """Delete a DAG with its runs."""

    dag_id: str


class DeleteRun(Cleanup, frozen=True):
    """Delete one run."""

    dag_id: str
    run_id: str
    unless_running: bool = False  # which is then a `Conflict`


class DeleteEvent(Cleanup, frozen=True):
    """Delete one dataset event."""

    event_id: int


AnyRequest = (
    Reload
    | RetrySetAside
    | DeleteDag
    | DeleteRun
    | DeleteEvent
    | PoolsChanged
    | AccessWidened
    | ValuesChanged
    | RotateKey
    | HandOver
    | SetPaused
    | SkipThrough
    | StartRun
    | Cancel
    | Clear
    | Mark
    | SetNote
    | AnswerApproval
    | EmitEvent
    | StartBackfill
    | CancelBackfill
    | Prune
    | Rewind
    | SaveTrigger
    | SwitchTrigger
    | RemoveTrigger
    | SetToken
    | FolderChanged
    | WebhookCalled
    | ListenerWasDown
    | ChangeDemand
    | SetWindow
)


class Answer(Struct, frozen=True):
    """The leader's reply to a request: a value, or the message of a user error."""

    value: Any = None
    refusal: str | None = None
    parts: tuple[str | Argument, ...] = ()  # of the refusal, as a `UserError` takes them
    is_conflict: bool = False

    @classmethod
    def refusing(cls, error: UserError) -> "Answer":
        """Return the answer whose `result` raises this error."""
        return cls(refusal=str(error), parts=error.args, is_conflict=isinstance(error, Conflict))

    def result(self) -> Any:
        """Return the value, or raise the refusal."""
        if self.refusal:
            raise (Conflict if self.is_conflict else UserError)(*self.parts or [self.refusal])
        return self.value
