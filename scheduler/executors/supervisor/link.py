"""A socket that carries framed messages between processes, without blocking."""

import socket
from collections import deque
from collections.abc import Callable
from selectors import EVENT_READ, EVENT_WRITE, BaseSelector
from typing import Any

from msgspec import msgpack

from dag_parser.runtime.fork_server.messages import (
    TO_SUPERVISOR,
    Message,
    frame,
    take_message,
)

_CHUNK = 2**16
_CHUNKS_PER_TURN = 64  # more than a socket holds, yet no process can keep the supervisor reading


class Link:
    """One end of such a socket, which calls `on_message` for each message and then `on_end`."""

    def __init__(
        self,
        end: socket.socket,
        selector: BaseSelector,
        on_message: Callable[[Any], None],
        on_end: Callable[[], None],
        decoder: msgpack.Decoder[Any] = TO_SUPERVISOR,
    ) -> None:
        end.setblocking(False)
        selector.register(end, EVENT_READ, self._on_ready)
        self._events = EVENT_READ
        self.open = True
        self.garbled = False
        self._socket = end
        self._selector = selector
        self._on_message = on_message
        self._on_end = on_end
        self._decoder = decoder
        self._received = bytearray()
        self._unsent: deque[memoryview] = deque()

    @property
    def has_unsent(self) -> bool:
        """Whether some bytes still wait for room in the socket."""
        return bool(self._unsent)

    def send(self, message: Message) -> None:
        """Send a message, unless the link is closed. Raise ValueError if it is too large."""
        if self.open:
            self.send_frames([frame(message)])

    def send_frames(self, frames: list[bytes]) -> None:
        """Send encoded messages together. What the socket has no room for follows later."""
        if self.open:
            self._unsent.append(memoryview(b"".join(frames)))
            self._write()

    def request_fork(self, request: bytes, childs_end: socket.socket) -> None:
        """Send a new child's socket to its parent. Raise OSError if that cannot be done now."""
        socket.send_fds(self._socket, [request], [childs_end.fileno()])

    def read(self, *, to_the_end: bool = True) -> None:
        """Deliver the messages that have arrived, and call `on_end` if the other end has closed.

        Without `to_the_end` it stops at a short read, and leaves any more to the selector.
        """
        for _ in range(_CHUNKS_PER_TURN):
            if not self.open:
                return
            try:
                received = self._socket.recv(_CHUNK)
            except BlockingIOError:
                return
            except OSError:
                received = b""
            if not received:
                self._end()
                return
            self._received += received
            self._deliver()
            if len(received) < _CHUNK and not to_the_end:
                return

    def close(self) -> None:
        """Close the socket and drop whatever is unsent or unread, without calling `on_end`."""
        if self.open:
            self.open = False
            self._selector.unregister(self._socket)
            self._socket.close()
            self._received.clear()
            self._unsent.clear()

    def _on_ready(self) -> None:
        if self._unsent:
            self._write()
        self.read(to_the_end=False)

    def _deliver(self) -> None:
        while True:
            try:
                message = take_message(self._received, self._decoder)
            except (ValueError, RecursionError):
                self.garbled = True
                self._end()
                return
            if message is None:
                return
            self._on_message(message)

    def _write(self) -> None:
        try:
            while self._unsent:
                self._unsent[0] = self._unsent[0][self._socket.send(self._unsent[0]) :]
                if not self._unsent[0]:
                    self._unsent.popleft()
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()  # the other end has closed, which reading will find
        events = EVENT_READ | EVENT_WRITE if self._unsent else EVENT_READ
        if events != self._events:
            self._events = events
            self._selector.modify(self._socket, events, self._on_ready)

    def _end(self) -> None:
        self.close()
        self._on_end()
