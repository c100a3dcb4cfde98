"""Passes requests from task processes to the leader, and answers back."""

from collections.abc import Callable
from itertools import count

from msgspec.structs import astuple

from dag_parser.runtime.fork_server.messages import Answer, Ask
from dag_parser.spec.task_requests import AnyTaskRequest
from scheduler.executors.supervisor.children import Child
from scheduler.executors.supervisor.protocol import (
    PinnedCode,
    Requested,
    reply_of,
    too_large,
)


class PendingRequests:
    """The requests that await an answer, each under a ticket number."""

    def __init__(self, report: Callable[[Requested], None]) -> None:
        self._report = report
        self._tickets = count(1)
        self._open: dict[int, tuple[Child, int] | None] = {}

    def put(self, child: Child, ask: Ask, token: str | None, code: PinnedCode) -> None:
        """Report a process's request under a new ticket. `token` is None for a warm process."""
        ticket = next(self._tickets)
        self._open[ticket] = child, ask.number
        child.record_asked()
        self._report(Requested(ticket, token, code, ask.question))

    def tell(self, request: AnyTaskRequest, token: str, code: PinnedCode) -> None:
        """Pass on a request whose answer no process waits for."""
        ticket = next(self._tickets)
        self._open[ticket] = None
        self._report(Requested(ticket, token, code, request))

    def answer(self, ticket: int, value: object) -> None:
        """Send the answer to the process that asked, or a refusal if the answer is too large."""
        if (asker := self._open.pop(ticket)) is None:
            return
        child, number = asker
        child.record_answered()
        try:
            child.link.send(Answer(number, *astuple(reply_of(value))))
        except ValueError as error:
            child.link.send(Answer(number, *astuple(reply_of(too_large(error)))))
