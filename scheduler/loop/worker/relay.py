"""Passing questions on to the leader, and its answers back. Any of them may hold a secret."""

import secrets
from collections.abc import Callable

from msgspec import msgpack
from sqlalchemy import Connection

from scheduler.execution.envelopes import Envelopes
from scheduler.execution.errands import Query, Reply
from scheduler.execution.protocol import Refused
from scheduler.executors.protocol import Forwarded
from scheduler.store import errands


class Relay:
    def __init__(self, worker: str, answer: Callable[[int, object], None]) -> None:
        self._worker, self._answer = worker, answer
        self._envelopes = Envelopes()
        self._leader = self._envelopes.address  # until a reply tells the leader's
        self._open: dict[int, Forwarded] = {}
        self._unsent: dict[int, Forwarded] = {}
        self._answered: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._open or self._unsent)

    def put(self, asked: Forwarded) -> None:
        self._unsent[secrets.randbits(62) + 1] = asked

    def exchange(self, conn: Connection) -> bool:
        """Says whether there is anything new for the leader."""
        if self._open:
            replies = errands.replies(conn, self._open)
            for number in list(self._open):
                if number not in replies:  # deleted while this worker was given up
                    self.put(self._open.pop(number))
                elif envelope := replies[number]:
                    self._answered.append(number)
                    self._deliver(self._open.pop(number), envelope)
        if self._answered:
            errands.forget_queries(conn, self._answered)
            self._answered.clear()
        if not self._unsent:
            return False
        errands.ask(conn, self._worker, {n: self._wrap(each) for n, each in self._unsent.items()})
        self._open |= self._unsent
        self._unsent.clear()
        return True

    def _wrap(self, asked: Forwarded) -> bytes:
        query = Query(asked.token, asked.pin, asked.question)
        return self._envelopes.wrap(self._leader, msgpack.encode(query))

    def _deliver(self, asked: Forwarded, envelope: bytes) -> None:
        self._leader, content = self._envelopes.unwrap(envelope)
        if not content:  # it was addressed to an earlier leader
            self.put(asked)
            return
        reply = msgpack.decode(content, type=Reply)
        value = reply.value if reply.problem is None else Refused(reply.problem)
        self._answer(asked.ticket, value)
