"""What the leader and a worker store for each other. An errand is one process on a worker."""

from msgspec import Struct

from dag_parser.spec.attempt import Assignment
from dag_parser.spec.task_requests import AnyTaskRequest


class Payload(Struct, frozen=True):
    """Given in the pass that records the attempt, once a worker has claimed the errand."""

    assignment: Assignment
    timeout: float | None


class RemoteRequest(Struct, frozen=True):
    token: str | None
    pin: tuple[int, str]
    question: AnyTaskRequest
