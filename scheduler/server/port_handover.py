"""Passes the listening socket from a leader to its successor, so that no call is refused."""

import os
import socket
import zlib
from contextlib import suppress
from pathlib import Path
from time import monotonic

from scheduler.executors.local import sockets

# A standby that has not taken the lead by then closes its copy, or calls would wait on it for ever.
_HOLD_SECONDS = 3.0


class PortHandover:
    """Hands the socket over. Each standby waits at a Unix socket named after the address."""

    def __init__(self, folder: Path, host: str, port: int) -> None:
        self._prefix = f"port-{port}-{zlib.crc32(host.encode(errors='replace')):x}-"
        self._path = folder / f"{self._prefix}{os.urandom(6).hex()}"
        self._receiver: socket.socket | None = None
        self._received: socket.socket | None = None
        self._received_at = 0.0

    def pass_on(self, listening: socket.socket) -> None:
        """Send the socket to every standby, before the lead is released."""
        for path in self._path.parent.glob(f"{self._prefix}*"):
            with suppress(OSError):
                if end := sockets.connect(path):
                    with end:
                        socket.send_fds(end, [b"!"], [listening.fileno()])
                else:  # its standby was killed
                    path.unlink()

    def expect(self) -> None:
        """Be ready to receive the socket. A standby calls this at each try for the lead."""
        with suppress(OSError):  # it then binds the port anew
            self._receiver = self._receiver or sockets.listen(self._path)
        self._receive()
        if monotonic() > self._received_at + _HOLD_SECONDS:
            self._discard()

    def take(self) -> socket.socket | None:
        """Stop expecting the socket, and return it if it has come."""
        self._receive()
        if self._receiver:
            self._receiver.close()
            with suppress(OSError):
                self._path.unlink()
        taken, self._received, self._receiver = self._received, None, None
        return taken

    def close(self) -> None:
        """Stop expecting the socket, and close it if it has come."""
        if taken := self.take():
            taken.close()

    def _receive(self) -> None:
        if self._receiver is None:
            return
        self._receiver.setblocking(False)
        with suppress(OSError), self._receiver.accept()[0] as end:
            end.settimeout(1)
            for descriptor in socket.recv_fds(end, 1, 1)[1]:
                os.set_inheritable(descriptor, False)
                self._discard()
                self._received, self._received_at = socket.socket(fileno=descriptor), monotonic()

    def _discard(self) -> None:
        if self._received:
            self._received.close()
            self._received = None
