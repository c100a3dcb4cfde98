"""What the leader and a worker store for each other. An errand is one process on a worker."""

from msgspec import Raw, Struct, msgpack

from dag_parser.spec.attempt import Assignment
from dag_parser.spec.questions import AnyQuestion
from scheduler.execution.protocol import Refused


class Orders(Struct, frozen=True):
    """Given in the pass that records the attempt, once a worker has claimed the errand."""

    assignment: Assignment
    timeout: float | None


class Query(Struct, frozen=True):
    token: str | None
    pin: tuple[int, str]
    question: AnyQuestion


class Reply(Struct, frozen=True):
    value: Raw
    problem: str | None = None  # why there is no value


def reply_of(answer: object) -> Reply:
    if isinstance(answer, Refused):
        return Reply(Raw(msgpack.encode(None)), answer.message)
    return Reply(Raw(msgpack.encode(answer)))
