"""The requests that a task process can make of the scheduler, since it has no database.

A request's class name is its tag in messages and in the database, so it must not change.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from dag_parser.spec.access import WritebackTarget
from dag_parser.spec.attempt import Assignment
from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.variables import StoredName

T = TypeVar("T")


class TaskRequest(Struct, Generic[T], frozen=True, tag=True):
    """The base of all requests. `answer` is the type of the reply."""

    answer: ClassVar[Any]


class Supervisor(Protocol):
    """A process's channel to the scheduler."""

    def ask(self, request: TaskRequest[T]) -> T:
        """Return the answer. Raise `DefinitionError` if the scheduler refuses."""


class XComValue(Struct, frozen=True):
    """One task instance's XCom, as JSON text."""

    task_id: str
    map_index: int
    value: str
    more: bool = False  # it is the last of an answer, and others may follow it


class PullXComs(TaskRequest[list[XComValue]], frozen=True):
    """Asks for one key's values in one run, by task and then map index. See `all_xcoms`."""

    answer = list[XComValue]
    key: str
    task_ids: tuple[str, ...] | None = None  # None: of any task
    map_indexes: tuple[int, ...] | None = None  # None: at any index
    run: int | None = None  # a `RunView.number`; None: the asker's run
    after: tuple[str, int] | None = None  # a task and a map index


def all_xcoms(supervisor: Supervisor, request: PullXComs) -> Iterator[XComValue]:
    """Yield all matching XComs, asking several times since an answer has a bounded size."""
    while page := supervisor.ask(request):
        yield from page
        if not page[-1].more:
            return
        request = replace(request, after=(page[-1].task_id, page[-1].map_index))


class InstancesWithin(TaskRequest[list[int]], frozen=True):
    """Asks which map indexes a task of the same run has within one instance of a mapped group."""

    answer = list[int]
    task_id: str
    path: tuple[int, ...]  # see `NestedItem`


class ExpandedTask(Struct, frozen=True):
    """A mapped task with the items of its instances."""

    task_id: str
    items: tuple[str, ...]  # by map index


class FindExpanded(TaskRequest[ExpandedTask | None], frozen=True):
    """Asks for the items of the first of these tasks of the same run that has been expanded.

    If none has, `proposal` counts as the asker's own items from now on. So of two tasks that are
    expanded at the same time, one follows the other.
    """

    answer = ExpandedTask | None
    task_ids: tuple[str, ...]
    # Those that do not count if the asker has been cleared and they have not.
    unless_cleared: tuple[str, ...] = ()
    proposal: tuple[str, ...] | None = None


class DigestKey(TaskRequest[bytes | None], frozen=True):
    """Asks for the key for digests of mapped values, if any. The database does not hold it."""

    answer = bytes | None


class EventInfo(Struct, frozen=True):
    """A stored dataset event."""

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
    map_index: int | None = None  # None if no task emitted it, or the first release stored it


class EventPage(Struct, frozen=True):
    """As many events as fit in one answer."""

    events: list[EventInfo]
    more: bool = False


class ConsumedEvents(TaskRequest[EventPage], frozen=True):
    """Asks for the dataset events that the asker's run was given, oldest first."""

    answer = EventPage
    beyond: int | None = None  # the id of the last event of the page before


class TriggerEvents(TaskRequest[list[str]], frozen=True):
    """Asks for the events with which a trigger started the asker's run, as JSON objects."""

    answer = list[str]


class DatasetEvents(TaskRequest[EventPage], frozen=True):
    """Asks for the events of a dataset, newest first."""

    answer = EventPage
    uri: str
    limit: int = 1_000
    beyond: int | None = None


def all_events(
    supervisor: Supervisor, request: ConsumedEvents | DatasetEvents
) -> Iterator[EventInfo]:
    """Yield all matching events, asking several times since an answer has a bounded size."""
    while True:
        page = supervisor.ask(request)
        yield from page.events
        if not page.more:
            return
        request = replace(request, beyond=page.events[-1].id)


class TaskView(Struct, frozen=True):
    """The state of a task instance, as other tasks may see it."""

    task_id: str
    map_index: int
    state: str
    try_number: int
    started_at: datetime | None
    ended_at: datetime | None
    unprefixed_groups: tuple[str, ...] = ()  # see `TaskSpec`

    def is_in(self, group: str) -> bool:
        """Return whether the task is in the task group with this id, at any depth."""
        return self.task_id.startswith(f"{group}.") or group in self.unprefixed_groups


class RunView(Struct, frozen=True):
    """The state of a run, as tasks may see it."""

    number: int
    dag_id: str
    run_id: str
    run_type: str
    state: str
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    started_at: datetime | None
    ended_at: datetime | None
    conf: str
    tasks: list[TaskView] = []


class FindRuns(TaskRequest[list[RunView] | None], frozen=True, kw_only=True):
    """Asks for the matching runs with the latest dates, oldest first. An unknown DAG gives None."""

    answer = list[RunView] | None
    dag_id: str
    run_id: str | None = None
    dated: tuple[datetime, datetime] | None = None  # logical dates, both included
    states: tuple[str, ...] = ()
    limit: int = 1
    with_tasks: bool = False  # all of the run's tasks, pending ones too


class DagView(Struct, frozen=True):
    """The settings and state of a DAG, as tasks may see them."""

    dag_id: str
    paused: bool
    retired: bool
    file: str  # an absolute path
    description: str | None
    tags: tuple[str, ...]
    schedule: str | None  # in the author's words
    max_active_runs: int
    next_tick: datetime | None  # the first that is not decided yet, which may be overdue


class GetDag(TaskRequest[DagView | None], frozen=True):
    """Asks for a DAG's settings and state. An unknown DAG gives None."""

    answer = DagView | None
    dag_id: str


class TriggerRun(TaskRequest[RunView], frozen=True, kw_only=True):
    """Starts a run of another DAG. A try that was cut off finds the run that it had started.

    The `repr` of this is hashed into the run's stored origin, so its fields must not change.
    """

    answer = RunView
    dag_id: str
    conf: str = "{}"
    logical_date: datetime | None = None
    # A name of the asker's choosing. If it is taken: refuse, or else `reset` that run.
    run_id: str | None = None
    reset: bool = False
    unless_paused: bool = False  # refuse, where the run would wait for its DAG to be unpaused


class TriggererUpdate(Struct, frozen=True):
    """The deferral triggers that a triggerer is to start and to stop."""

    start: dict[str, Assignment]  # by id; the trigger is in `waited.trigger`
    stop: list[str]
    # The scheduler's clock. None: those in `stop` still have their tasks, and will run elsewhere.
    now: datetime | None = None


class ExchangeTriggers(TaskRequest[TriggererUpdate], frozen=True):
    """A triggerer's report, about once a second. It ends when it is left with nothing to run."""

    answer = TriggererUpdate
    running: tuple[str, ...]
    fired: dict[str, str]  # by id, the text for `Wait.event`


class ReportWatched(TaskRequest[None], frozen=True):
    """Stores an asset watcher's event. The answer comes once the event is stored."""

    answer = None
    uris: tuple[str, ...]
    extra: str
    key: str  # makes reporting twice harmless


class ReadFile(TaskRequest[bytes | None], frozen=True):
    """Asks for a file of the pinned snapshot, by its POSIX path below the source's folder."""

    answer = bytes | None
    path: str


class FindModule(TaskRequest[str | None], frozen=True):
    """Asks what the pinned snapshot holds for an import of `stem`, such as `lib/sales`.

    The answer is `stem/__init__.py`, `stem.py`, `stem` for a plain folder, or None.
    """

    answer = str | None
    stem: str


class NoteWritten(TaskRequest[None], frozen=True):
    """Says that the asker is about to write a file, which is read from the disk from now on."""

    answer = None
    path: str
    is_pinned: bool  # by the asker's own version


class FindWritten(TaskRequest[list[str]], frozen=True):
    """Asks which of these files a task of the same source has written."""

    answer = list[str]
    paths: tuple[str, ...]


class VariableRequest(TaskRequest[str | None], frozen=True):
    """The base of the requests about one variable."""

    answer = str | None
    key: str

    @property
    def name(self) -> StoredName:
        """The variable's key with its kind, which tells it from a connection of the same name."""
        return StoredName("variable", self.key)


class GetVariable(VariableRequest, frozen=True):
    """Asks for a variable's value."""


class SetVariable(VariableRequest, frozen=True):
    """Sets or removes a variable. The answer is the value that it had before."""

    value: str | None  # None removes it
    description: str | None = None
    only_if: Literal["present", "absent"] | None = None

    def changes(self, before: str | None) -> bool:
        """Return whether there is anything to store, given the current value or None if unset."""
        allowed = self.only_if in (None, "absent" if before is None else "present")
        return allowed and (self.value != before or self.description is not None)


class GetConnection(TaskRequest[ConnectionInfo | None], frozen=True):
    """Asks for a connection."""

    answer = ConnectionInfo | None
    conn_id: str

    @property
    def name(self) -> StoredName:
        """The connection's id with its kind, which tells it from a variable of the same name."""
        return StoredName("connection", self.conn_id)


class GetSecret(TaskRequest[str], frozen=True):
    """Asks for a secret. It is refused unless the run's principal holds the grant right now."""

    answer = str
    key: str


class DeliveryPermit(Struct, frozen=True):
    """Permission for a writeback's task to deliver."""

    key: str  # the same for every try of the task in this run
    delivered: bool  # an earlier try has reported success


class BeginDelivery(TaskRequest[DeliveryPermit], frozen=True):
    """Asks to deliver. The writeback must be armed, and its principal must hold every grant."""

    answer = DeliveryPermit
    target: WritebackTarget


class RecordDelivery(TaskRequest[None], frozen=True):
    """Records in the audit log that a delivery has succeeded."""

    answer = None
    detail: str


class RecordDetails(TaskRequest[None], frozen=True):
    """Stores `Result.details` while the attempt runs. Its supervisor asks, so no task waits."""

    answer = None
    text: str


ValueRequest = GetVariable | SetVariable | GetConnection

AnyTaskRequest = (
    PullXComs
    | InstancesWithin
    | FindExpanded
    | DigestKey
    | ConsumedEvents
    | TriggerEvents
    | GetSecret
    | BeginDelivery
    | RecordDelivery
    | RecordDetails
    | DatasetEvents
    | FindRuns
    | GetDag
    | TriggerRun
    | ExchangeTriggers
    | ReportWatched
    | ReadFile
    | FindModule
    | NoteWritten
    | FindWritten
    | ValueRequest
)
