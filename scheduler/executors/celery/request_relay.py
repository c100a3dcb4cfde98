"""Passing questions on to the leader, and its answers back. Any of them may hold a secret."""

import secrets
from collections.abc import Callable

from msgspec import msgpack
from sqlalchemy import Connection

from scheduler.executors.celery.encryption import KeyPair
from scheduler.executors.celery.messages import RemoteRequest
from scheduler.executors.protocol import ForwardedRequest
from scheduler.executors.supervisor.protocol import Refused, Reply
from scheduler.store.executors import remote_jobs


class RequestRelay:
    def __init__(self, worker: str, answer: Callable[[int, object], None]) -> None:
        self._worker, self._answer = worker, answer
        self._envelopes = KeyPair()
        self._leader = self._envelopes.address  # until a reply tells the leader's
        self._open: dict[int, ForwardedRequest] = {}
        self._unsent: dict[int, ForwardedRequest] = {}
        self._answered: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._open or self._unsent)

    def put(self, asked: ForwardedRequest) -> None:
        self._unsent[secrets.randbits(62) + 1] = asked

    def exchange(self, conn: Connection) -> bool:
        """Says whether there is anything new for the leader."""
        if self._open:
            replies = remote_jobs.replies(conn, self._open)
            for number in list(self._open):
                if number not in replies:  # deleted while this worker was given up
                    self.put(self._open.pop(number))
                elif envelope := replies[number]:
                    self._answered.append(number)
                    self._deliver(self._open.pop(number), envelope)
        if self._answered:
            remote_jobs.delete_requests(conn, self._answered)
            self._answered.clear()
        if not self._unsent:
            return False
        remote_jobs.post_requests(
            conn, self._worker, {n: self._wrap(each) for n, each in self._unsent.items()}
        )
        self._open |= self._unsent
        self._unsent.clear()
        return True

    def _wrap(self, asked: ForwardedRequest) -> bytes:
        query = RemoteRequest(asked.token, asked.pin, asked.question)
        return self._envelopes.wrap(self._leader, msgpack.encode(query))

    def _deliver(self, asked: ForwardedRequest, envelope: bytes) -> None:
        self._leader, content = self._envelopes.unwrap(envelope)
        if not content:  # it was addressed to an earlier leader
            self.put(asked)
            return
        reply = msgpack.decode(content, type=Reply)
        value = reply.value if reply.problem is None else Refused(reply.problem)
        self._answer(asked.ticket, value)
