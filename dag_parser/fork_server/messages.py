"""What the supervisor and its processes say to each other: MessagePack, each behind its length."""

from typing import TypeVar

from msgspec import Raw, Struct, msgpack

from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.code import Code
from dag_parser.spec.questions import AnyQuestion

M = TypeVar("M")

# All that a fork server or a loaded template is sent: this byte, with the new process's channel.
FORK = b"F"

_HEADER = 4
_MAX_BYTES = 2**30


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


class Ask(Message):
    number: int
    question: AnyQuestion


class Hide(Message):
    """From a task's fork to its parent: secrets to mask. An `Answer` says that they are."""

    number: int
    secrets: list[bytes]


class Done(Message):
    result: Result


class Described(Message):
    """From the process of `dags test --python`: what its file defines."""

    specs: bytes  # JSON: each `DagSpec` by its id
    error: str | None = None


class Load(Message):
    """Become a template."""

    code: Code
    libraries_only: bool = False  # each attempt then imports the DAG file itself


class Start(Message):
    assignment: Assignment
    log: bytes
    code: Code | None  # for a process that has yet to import it
    base_url: str | None = None


class Answer(Message):
    number: int
    value: Raw
    problem: str | None = None  # why there is no value


Upward = Hello | Loaded | Outdated | Exited | Ask | Done | Described
Downward = Load | Start | Answer
UPWARD: msgpack.Decoder[Upward] = msgpack.Decoder(Upward)
DOWNWARD: msgpack.Decoder[Downward] = msgpack.Decoder(Downward)
FROM_FORK: msgpack.Decoder[Ask | Hide] = msgpack.Decoder(Ask | Hide)
_encode = msgpack.Encoder().encode


def frame(message: Message) -> bytes:
    """Raises ValueError for a message that cannot be sent."""
    body = _encode(message)
    return _checked(len(body)).to_bytes(_HEADER) + body


def take(received: bytearray, decoder: msgpack.Decoder[M]) -> M | None:
    """Remove the first message, if all of it has come. Raises ValueError for garbage."""
    if len(received) < _HEADER:
        return None
    end = _HEADER + _checked(int.from_bytes(received[:_HEADER]))
    if len(received) < end:
        return None
    body = received[_HEADER:end]
    del received[:end]
    return decoder.decode(body)


def _checked(length: int) -> int:
    if length > _MAX_BYTES:
        raise ValueError(f"{length:,} bytes is more than the {_MAX_BYTES:,} of one message")
    return length
