"""The messages between the supervisor and its processes: MessagePack, each after its length."""

from typing import TypeVar

from msgspec import Raw, Struct, msgpack

from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.code import PinnedCode
from dag_parser.spec.limits import MAX_RESULT_BYTES, MAX_TASK_REQUEST_BYTES
from dag_parser.spec.task_requests import AnyTaskRequest, FindExpanded

M = TypeVar("M")
# The start of a `struct rusage`: user time, system time and the largest resident size. It is sent
# as it is, since any work on it would cost a short task pages to copy.
Rusage = tuple[float, ...]

# All that a process which forks on request is sent: this byte, with the new process's channel.
FORK = b"F"
FORK_AND_WARM_UP = b"W"  # for a process that has time to spare before it is needed
# The fork server's flags: start new interpreters in place of forks, or be one of those.
FRESH, ONE_ATTEMPT = "--fresh", "--attempt"

_HEADER = 4
_MAX_SUPERVISOR_BYTES = 2**30


class Message(Struct, tag=True, array_like=True):
    """The base of all messages. Each is tagged with its class's name."""


class Hello(Message):
    """A new process has started. It leads its own session, and runs nothing until it is told to."""

    pid: int
    has_dag: bool = False  # or else it needs the code in its `Start`
    outdated: bool = False  # as with `Outdated`, so the process cannot be used


class Loaded(Message):
    """The process has imported its DAG file or, if it is the fork server, the SDK."""

    obstacle: str | None = None  # from a warm process or a layer: why it must not be forked


class Importing(Message):
    """A layer is about to make the import at this index of those in its `LoadLibraries`."""

    position: int


class LayerReady(Message):
    """A layer has made its imports. The first fields are those of `inherited_libraries`."""

    absent: set[str]
    inputs: dict[bytes, int]
    modules: dict[bytes, int]
    date_read: str | None = None  # where, if that was watched for


class Outdated(Message):
    """A file that the warm process's import used has changed.

    The attempt's process becomes a new interpreter, and waits for a `Start` with the code.
    """


class Exited(Message):
    """A child of the fork server or of a warm process has ended."""

    pid: int
    status: int  # negative: the signal that ended it
    used: Rusage


class Ask(Message):
    """A task's request to the scheduler. The `Answer` has the same number."""

    number: int
    question: AnyTaskRequest


class MaskSecrets(Message):
    """A task's fork tells its parent of secrets to mask. An `Answer` confirms that they are."""

    number: int
    secrets: list[bytes]


class Shown(Message):
    """An attempt's `Result.details` so far. Its supervisor keeps them, in case it is killed."""

    details: str


class Done(Message):
    """The process has finished its assignment."""

    result: Result
    used: tuple[Rusage, ...] = ()  # by the process, and by the children that it has waited for


class Described(Message):
    """The process of `dags test --python` reports what its file defines."""

    specs: bytes  # JSON: each `DagSpec` by its id
    error: str | None = None


class Load(Message):
    """Tells a child of the fork server to become a warm process."""

    code: PinnedCode


class LoadLibraries(Message):
    """Tells a child of the fork server or of a layer to become a layer with these imports."""

    folder: str
    imports: tuple[str, ...]
    watches_date: bool = False


class Start(Message):
    """Tells a process to run an assignment."""

    assignment: Assignment
    log: bytes  # empty if the disk has no room for one
    code: PinnedCode | None  # for a process that has yet to import it
    base_url: str | None = None
    max_log_size: int = 0
    must_not_fork: bool = False


class Answer(Message):
    """The reply to an `Ask` or a `MaskSecrets`."""

    number: int
    value: Raw
    problem: str | None = None  # why there is no value


ToSupervisor = (
    Hello | Loaded | Importing | LayerReady | Outdated | Exited | Ask | Shown | Done | Described
)
FromSupervisor = Load | LoadLibraries | Start | Answer
TO_SUPERVISOR: msgpack.Decoder[ToSupervisor] = msgpack.Decoder(ToSupervisor)
FROM_SUPERVISOR: msgpack.Decoder[FromSupervisor] = msgpack.Decoder(FromSupervisor)
FROM_FORK: msgpack.Decoder[Ask | MaskSecrets] = msgpack.Decoder(Ask | MaskSecrets)
_encode = msgpack.Encoder().encode


def frame(message: Message) -> bytes:
    """Encode a message with its length. Raise `ValueError` if it cannot be sent."""
    body = _encode(message)
    if isinstance(message, Ask) and not isinstance(message.question, FindExpanded):
        limit = MAX_TASK_REQUEST_BYTES
    else:
        limit = _MAX_SUPERVISOR_BYTES if isinstance(message, FromSupervisor) else MAX_RESULT_BYTES
    return _checked(len(body), limit).to_bytes(_HEADER) + body


def take_message(received: bytearray, decoder: msgpack.Decoder[M]) -> M | None:
    """Remove and return the first message, if it is complete. Raise `ValueError` for garbage."""
    if len(received) < _HEADER:
        return None
    limit = _MAX_SUPERVISOR_BYTES if decoder is FROM_SUPERVISOR else MAX_RESULT_BYTES
    end = _HEADER + _checked(int.from_bytes(received[:_HEADER]), limit)
    if len(received) < end:
        return None
    body = received[_HEADER:end]
    del received[:end]
    return decoder.decode(body)


def _checked(length: int, limit: int) -> int:
    if length > limit:
        raise ValueError(f"{length:,} bytes is more than the {limit:,} of one message")
    return length
