"""The messages between a scheduler and a supervisor process.

The two may be of different releases. So a new field goes last and has a default, and any other
change raises `VERSION`, after which the old supervisor is waited for and not adopted.
"""

from collections import OrderedDict

from msgspec import Raw, Struct, msgpack

from dag_parser.runtime.fork_server.messages import Message
from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.code import Libraries, Pin, PinnedCode
from dag_parser.spec.task_requests import AnyTaskRequest
from dag_parser.spec.variables import StoredName
from scheduler.executors.supervisor.protocol import Process
from scheduler.settings import ProcessSettings

VERSION = 2
NOT_BEGUN = Result("interrupted", "its scheduler stopped before it began")
_KEPT_CODES = 64


class Settings(Struct, frozen=True):
    """The supervisor process's argument, passed as JSON."""

    channel: int  # the descriptor of its connection to the scheduler that starts it
    socket: str  # where later schedulers connect
    grace: float
    processes: ProcessSettings


# To the supervisor


class Attach(Message):
    """Asks for the reports, unless a scheduler of the same or a higher rank gets them."""

    version: int
    rank: int
    stays: bool  # the grace does not run while it is connected


class Reserve(Message):
    """Asks for a process for this code, which `Ready` then names."""

    token: str
    code: PinnedCode | Pin
    offer: str | None = None  # the `after` of the `Offer` that it accepts. No `Ready` follows


class Warm(Message):
    """Says that an attempt on this code is likely soon."""

    code: PinnedCode | Pin


class PrepareTick(Message):
    """Says that the tick of DAGs which begin with these libraries is near."""

    libraries: Libraries
    forks: int


class Sync(Message):
    """Asks for `Synced`, which follows the `Ready` of each reservation that had a spare process."""


class Release(Message):
    """Gives up a reservation."""

    token: str


class Start(Message):
    """Runs an attempt in its reserved process."""

    token: str
    key: tuple[str, int, str, int]
    pin: Pin
    assignment: Assignment
    log: bytes
    timeout: float | None
    base_url: str | None
    is_adoptable: bool  # or else it is stopped when the term that started it ends


class Reply(Message):
    """Answers a task's request."""

    ticket: int
    value: Raw
    problem: str | None = None  # why there is no value


class Stop(Message):
    """Ends an attempt."""

    token: str
    at_once: bool = False


class Forget(Message):
    """Says that these variables or connections have changed."""

    names: list[StoredName]


class Recorded(Message):
    """Says that the ends of these attempts are in the database."""

    tokens: list[str]


class Finish(Message):
    """Tells it to start nothing more, and to exit once the end of every attempt is recorded."""


class Abort(Message):
    """Does what `Finish` does, but also ends every attempt now, and allows no grace."""


# From the supervisor


class Attached(Message):
    """Lists the attempts whose ends are not recorded. All their reports are sent again."""

    attempts: list[tuple[Start, Process]]


class Detached(Message):
    """Says that another scheduler gets the reports."""


class Ready(Message):
    """Names the process of a reservation."""

    token: str
    process: Process


class Offer(Message):
    """A spare process for the code of an attempt that has ended, which saves a `Sync`.

    It is withdrawn when that end is `Recorded`.
    """

    after: str  # the token of that attempt
    pin: Pin
    process: Process
    until: float  # on the host's monotonic clock. Later, the process's import may be out of date


class Synced(Message):
    """Answers `Sync`."""


class Requested(Message):
    """Passes on a task's request."""

    ticket: int
    token: str | None
    pin: Pin
    question: AnyTaskRequest


class Ended(Message):
    """Gives an attempt's result."""

    token: str
    result: Result


class Logged(Message):
    """Carries a line for the scheduler's log."""

    level: int
    text: str


class Broken(Message):
    """Says that no task can be run, and that a new supervisor would fail too."""

    problem: str


Order = (
    Attach
    | Reserve
    | Warm
    | PrepareTick
    | Sync
    | Release
    | Start
    | Reply
    | Stop
    | Forget
    | Recorded
    | Finish
    | Abort
)
FromSupervisor = Attached | Detached | Ready | Offer | Synced | Requested | Ended | Logged | Broken
ORDERS: msgpack.Decoder[Order] = msgpack.Decoder(Order)
FROM_SUPERVISOR: msgpack.Decoder[FromSupervisor] = msgpack.Decoder(FromSupervisor)


class RecentCode:
    """A cache of the code last sent. Both ends keep one in step, so a pin can replace its code."""

    def __init__(self) -> None:
        self._codes: OrderedDict[Pin, PinnedCode] = OrderedDict()

    def shortened(self, code: PinnedCode) -> PinnedCode | Pin:
        """Return what to send for this code: only its pin, if the other end has it."""
        is_known = code.key in self._codes
        self.whole(code)
        return code.key if is_known else code

    def whole(self, sent: PinnedCode | Pin) -> PinnedCode:
        """Return the code that was sent or that a pin stands for, and remember it."""
        code = sent if isinstance(sent, PinnedCode) else self._codes[sent]
        self._codes[code.key] = code
        self._codes.move_to_end(code.key)
        if len(self._codes) > _KEPT_CODES:
            self._codes.popitem(last=False)
        return code
