"""Passes requests from task processes to the leader, and answers back."""

from collections.abc import Callable
from itertools import count

from msgspec.structs import astuple

from dag_parser.runtime.fork_server.messages import Answer, Ask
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
        self._open: dict[int, tuple[Child, int]] = {}

    def put(self, child: Child, ask: Ask, token: str | None, code: PinnedCode) -> None:
        """Report a process's request under a new ticket. `token` is None for a warm process."""
        ticket = next(self._tickets)
        self._open[ticket] = child, ask.number
        child.record_asked()
        self._report(Requested(ticket, token, code, ask.question))

    def answer(self, ticket: int, value: object) -> None:
        """Send the answer to the process that asked, or a refusal if the answer is too large."""
        child, number = self._open.pop(ticket)
        child.record_answered()
        try:
            child.link.send(Answer(number, *astuple(reply_of(value))))
        except ValueError as error:
            child.link.send(Answer(number, *astuple(reply_of(too_large(error)))))
