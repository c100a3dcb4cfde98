"""What the leader and a worker store for each other about a remote job: one process on a worker."""

from msgspec import Struct

from dag_parser.spec.attempt import Assignment
from dag_parser.spec.task_requests import AnyTaskRequest


class Payload(Struct, frozen=True):
    """What a job is to run. The leader stores it once a worker has claimed the job."""

    assignment: Assignment
    timeout: float | None


class RemoteRequest(Struct, frozen=True):
    """A task's request, which its worker passes on to the leader."""

    token: str | None
    pin: tuple[int, str]
    question: AnyTaskRequest
