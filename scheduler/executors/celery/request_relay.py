"""Passes tasks' requests from a worker to the leader, and the answers back, all encrypted."""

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
    """A worker's requests that await an answer. It is true while there are any."""

    def __init__(self, worker: str, answer: Callable[[int, object], None]) -> None:
        self._worker, self._answer = worker, answer
        self._keys = KeyPair()
        self._leader = self._keys.address  # until a reply tells the leader's
        self._open: dict[int, ForwardedRequest] = {}
        self._unsent: dict[int, ForwardedRequest] = {}
        self._answered: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._open or self._unsent)

    def put(self, request: ForwardedRequest) -> None:
        """Keep a request, under a random id, for the next `exchange` to store."""
        self._unsent[secrets.randbits(62) + 1] = request

    def exchange(self, conn: Connection) -> bool:
        """Deliver replies and store new requests. Return whether the leader must be woken."""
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

    def _wrap(self, request: ForwardedRequest) -> bytes:
        remote = RemoteRequest(request.token, request.pin, request.question)
        return self._keys.wrap(self._leader, msgpack.encode(remote))

    def _deliver(self, request: ForwardedRequest, envelope: bytes) -> None:
        self._leader, content = self._keys.unwrap(envelope)
        if not content:  # it was addressed to an earlier leader
            self.put(request)
            return
        reply = msgpack.decode(content, type=Reply)
        value = reply.value if reply.problem is None else Refused(reply.problem)
        self._answer(request.ticket, value)
