"""What others ask of the leader, through the inbox."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from dag_parser.spec.attempt import ApprovalPrompt
from dag_parser.spec.demand import StandingDemand, WindowSpec
from dag_parser.spec.triggers import AnyTrigger
from dag_parser.spec.variables import StoredName
from scheduler.rules.backfills import Plan


class Request(Struct, frozen=True, tag=True):
    pass


class Reload(Request, frozen=True):
    """Ingest changed these DAGs, or only a source's snapshot."""

    dag_ids: tuple[str, ...]


class PoolsChanged(Request, frozen=True):
    pass


class AccessWidened(Request, frozen=True):
    """A principal, grant, secret or arming is new, so what was refused may now be allowed."""


class ValuesChanged(Request, frozen=True):
    """These variables and connections were set or removed."""

    names: tuple[StoredName, ...]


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
    identity: str | None = None  # of the run, unless its DAG names one; None: the administrator


class RunRequest(Request, frozen=True):
    dag_id: str
    run: int
    by: str


class Cancel(RunRequest, frozen=True):
    teardown: bool = True


class Clear(RunRequest, frozen=True):
    task_ids: tuple[str, ...] = ()  # none: all
    only: bool = False
    failed: bool = False
    same_code: bool = False
    map_indexes: tuple[int, ...] = ()  # of each of those tasks; none: all


class Mark(RunRequest, frozen=True):
    state: Literal["success", "failed", "skipped"]
    task_ids: tuple[str, ...] = ()  # none: all
    note: str | None = None
    events: bool = True
    map_indexes: tuple[int, ...] = ()
    teardown: bool = True


class AnswerApproval(RunRequest, frozen=True, tag="Respond"):
    """A person's answer to a waiting task, which has been checked against `prompt`."""

    task_id: str
    map_index: int
    prompt: ApprovalPrompt
    options: tuple[str, ...]
    params: str


class EmitEvent(Request, frozen=True, tag="Emit"):
    uri: str
    extra: str
    key: str | None


class StartBackfill(Request, frozen=True):
    plan: Plan


class CancelBackfill(Request, frozen=True):
    backfill_id: int
    by: str
    teardown: bool = True


class Prune(Request, frozen=True):
    runs: tuple[int, ...]
    before: datetime


class Rewind(Request, frozen=True):
    """Bring a DAG's state back from the future, where a wrong clock has left it."""

    dag_id: str
    rerun: bool  # delete finished runs of ticks that are still to come


class TriggerRequest(Request, frozen=True):
    dag_id: str
    trigger_id: str


class SaveTrigger(TriggerRequest, frozen=True):
    """Add a trigger to the installation, or change one that was added."""

    spec: AnyTrigger
    since: float  # see `Poll.since`
    token_hash: str | None = None
    off_reason: str | None = None


class SwitchTrigger(TriggerRequest, frozen=True):
    off_reason: str | None


class RemoveTrigger(TriggerRequest, frozen=True):
    by: str


class SetToken(TriggerRequest, frozen=True):
    token_hash: str


class FolderChanged(TriggerRequest, frozen=True, tag="Stir"):
    """Something has happened in a watched folder."""


class WebhookCalled(TriggerRequest, frozen=True, tag="Call"):
    """A webhook call that has proved who it is."""

    payload: str
    key: str | None


class ChangeDemand(Request, frozen=True, tag="Want"):
    """Demand, or the end of it."""

    dag_id: str
    verb: Literal["tap", "pulse", "stand", "sleep", "wake"]
    standing: StandingDemand | None = None


class SetWindow(Request, frozen=True):
    dag_id: str
    name: str
    window: WindowSpec | None  # None: remove it


class ListenerWasDown(Request, frozen=True, tag="Unheard"):
    """Nothing listened for webhooks from this instant until now."""

    since: datetime


class Repair(Request, frozen=True):
    """It is granted before the leader rebuilds its memory, so nothing need be loaded for it."""


class RetrySetAside(Repair, frozen=True, tag="Retry"):
    """Take up again whatever is set aside of a DAG."""

    dag_id: str
    reset: bool = False


class DeleteDag(Repair, frozen=True):
    dag_id: str


class DeleteRun(Repair, frozen=True):
    dag_id: str
    run_id: str


class DeleteEvent(Repair, frozen=True):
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
    | HandOver
    | SetPaused
    | SkipThrough
    | StartRun
    | Cancel
    | Clear
    | Mark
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
    value: Any = None
    refusal: str | None = None
