"""What the supervisor and its processes say to each other: MessagePack, each behind its length."""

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

# All that a fork server or a loaded template is sent: this byte, with the new process's channel.
FORK = b"F"
# Arguments of the fork server: to start new interpreters in place of forks; to be such a one.
FRESH, ONE_ATTEMPT = "--fresh", "--attempt"

_HEADER = 4
_MAX_SUPERVISOR_BYTES = 2**30


class Message(Struct, tag=True, array_like=True):
    pass


class Hello(Message):
    """The process leads its own session, and runs nothing until it is told to."""

    pid: int
    has_dag: bool = False  # or else it needs the code in its `Start`
    outdated: bool = False  # as `Outdated`, so it is of no use


class Loaded(Message):
    """The DAG file is imported. From a fork server: the SDK is."""

    obstacle: str | None = None  # from a template: why attempts cannot be forked from it


class Outdated(Message):
    """A file that the template's import used has changed.

    The attempt's process becomes a new interpreter, and waits for a `Start` with the code.
    """


class Exited(Message):
    pid: int
    status: int  # negative: the signal that ended it
    used: Rusage


class Ask(Message):
    number: int
    question: AnyTaskRequest


class MaskSecrets(Message):
    """From a task's fork to its parent: secrets to mask. An `Answer` says that they are."""

    number: int
    secrets: list[bytes]


class Done(Message):
    result: Result
    used: tuple[Rusage, ...] = ()  # by the process, and by the children that it has waited for


class Described(Message):
    """From the process of `dags test --python`: what its file defines."""

    specs: bytes  # JSON: each `DagSpec` by its id
    error: str | None = None


class Load(Message):
    """Become a template."""

    code: PinnedCode
    libraries_only: bool = False  # each attempt then imports the DAG file itself


class Start(Message):
    assignment: Assignment
    log: bytes  # empty if the disk has no room for one
    code: PinnedCode | None  # for a process that has yet to import it
    base_url: str | None = None
    max_log_size: int = 0
    must_not_fork: bool = False


class Answer(Message):
    number: int
    value: Raw
    problem: str | None = None  # why there is no value


ToSupervisor = Hello | Loaded | Outdated | Exited | Ask | Done | Described
FromSupervisor = Load | Start | Answer
TO_SUPERVISOR: msgpack.Decoder[ToSupervisor] = msgpack.Decoder(ToSupervisor)
FROM_SUPERVISOR: msgpack.Decoder[FromSupervisor] = msgpack.Decoder(FromSupervisor)
FROM_FORK: msgpack.Decoder[Ask | MaskSecrets] = msgpack.Decoder(Ask | MaskSecrets)
_encode = msgpack.Encoder().encode


def frame(message: Message) -> bytes:
    """Raises ValueError for a message that cannot be sent."""
    body = _encode(message)
    if isinstance(message, Ask) and not isinstance(message.question, FindExpanded):
        limit = MAX_TASK_REQUEST_BYTES
    else:
        limit = _MAX_SUPERVISOR_BYTES if isinstance(message, FromSupervisor) else MAX_RESULT_BYTES
    return _checked(len(body), limit).to_bytes(_HEADER) + body


def take_message(received: bytearray, decoder: msgpack.Decoder[M]) -> M | None:
    """Remove the first message, if all of it has come. Raises ValueError for garbage."""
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
