"""A process's blocking end of its channel to the supervisor."""

import os
import posix
from collections.abc import Callable
from threading import Lock
from typing import TypeVar, cast

from msgspec import msgpack

from dag_parser.runtime.fork_server.messages import (
    FROM_SUPERVISOR,
    Answer,
    Ask,
    FromSupervisor,
    Message,
    frame,
    take_message,
)
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import AnyTaskRequest, TaskRequest

T = TypeVar("T")


class Disconnected(ConnectionError):
    """This process has no channel to the supervisor, or the supervisor has closed it."""


class Channel:
    """A socket to the supervisor. Any fork closes it, and dagbeat's forks then attach their own."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._received = bytearray()
        self._lock = Lock()
        self._asked = 0
        os.set_inheritable(descriptor, False)
        os.register_at_fork(after_in_child=self._detach)

    def attach(self, descriptor: int) -> None:
        """In a new fork, use this descriptor in place of the parent's, which the fork closed."""
        os.set_inheritable(descriptor, False)
        self.descriptor = descriptor
        if self._received:  # part of an answer to another thread of the parent
            self._received = bytearray()

    def _detach(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
        self.descriptor = -1
        self._lock = Lock()  # the thread that held it does not exist here

    def send(self, message: Message) -> None:
        """Write a whole message, from any thread. Raise `ValueError` if it is too large."""
        with self._lock:
            self._write(message)

    def receive(self) -> FromSupervisor:
        """Wait for the next message. Raise `Disconnected` if the supervisor closes the socket."""
        while (message := take_message(self._received, FROM_SUPERVISOR)) is None:
            if not (received := os.read(self.descriptor, 2**16)):
                raise Disconnected("The scheduler has gone.")
            self._received += received
        return message

    def ask(self, request: TaskRequest[T]) -> T:
        """Wait for the scheduler's answer to a request. Raise `DefinitionError` if it refuses."""
        try:
            reply = self.exchange(lambda number: Ask(number, cast(AnyTaskRequest, request)))
        except ValueError as error:
            raise DefinitionError(f"The scheduler cannot be asked this: {error}.") from None
        if reply.problem:
            raise DefinitionError(reply.problem)
        return cast(T, msgpack.decode(reply.value, type=request.answer))

    def exchange(self, numbered: Callable[[int], Message]) -> Answer:
        """Send the message that `numbered` makes, and wait for the answer with the same number."""
        with self._lock:
            self._asked += 1
            self._write(numbered(self._asked))
            while True:
                # A timeout can cut a request short, and its answer still comes.
                reply = self.receive()
                if isinstance(reply, Answer) and reply.number == self._asked:
                    return reply

    def _write(self, message: Message) -> None:
        if self.descriptor < 0:
            raise Disconnected(
                "This forked process cannot ask the scheduler for anything. "
                "Read the value in the task itself, and pass it on."
            )
        unsent = memoryview(frame(message))
        while unsent:
            unsent = unsent[posix.write(self.descriptor, unsent) :]
