"""Passes the requests of a task's own processes, such as a pool's workers, to the scheduler.

A task that never forks pays nothing. Each fork gets a socket to its parent, where a thread answers
it. Were they to share the parent's channel, one that is killed could leave half a message there.
"""

import os
import signal
import socket
from _thread import get_ident, start_new_thread
from collections.abc import Collection
from contextlib import suppress

from msgspec import Raw, msgpack

from dag_parser.runtime.fork_server import messages
from dag_parser.runtime.fork_server.channel import Channel
from dag_parser.runtime.log_files import output
from dag_parser.spec import masking

_NOTHING = Raw(msgpack.encode(None))


class Relay:
    """Serves a socket for each child of a task, and forwards its requests on the task's channel."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._forking: dict[int, tuple[socket.socket, socket.socket]] = {}  # by thread
        self._served: set[socket.socket] = set()
        self._shares_secrets = False

    def install(self) -> None:
        """Give each later fork of this process its own socket. This cannot be undone."""
        os.register_at_fork(
            before=self._prepare, after_in_parent=self._start, after_in_child=self._attach
        )

    def _prepare(self) -> None:
        if not output.is_starting_filter():
            with suppress(OSError):  # with no descriptor to spare, the fork is disconnected
                self._forking[get_ident()] = socket.socketpair()

    def _start(self) -> None:
        if (pair := self._forking.pop(get_ident(), None)) is None:
            return
        ours, theirs = pair
        theirs.close()
        self._start_serving(ours)

    def open_channel(self) -> int:
        """Return the descriptor of a channel for a child that is not a fork."""
        ours, theirs = socket.socketpair()
        theirs.setblocking(True)
        self._start_serving(ours)
        return theirs.detach()

    def _start_serving(self, ours: socket.socket) -> None:
        self._served.add(ours)
        # The thread inherits the mask, and so leaves the task's signals to the task's threads.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            start_new_thread(self._serve, (ours,))
        except RuntimeError:
            ours.close()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def _attach(self) -> None:
        if own := self._forking.get(get_ident()):
            own[1].setblocking(True)  # whatever default timeout the task has set
            self._channel.attach(own[1].detach())
            output.reset_after_fork()
        for end in (*self._served, *(end for pair in self._forking.values() for end in pair)):
            end.close()
        self._forking.clear()
        self._served.clear()
        if own:
            self.share_secrets()

    def share_secrets(self) -> None:
        """Tell the parent of each secret read here, which may reach it in a result or exception."""
        if self._shares_secrets:
            return
        self._shares_secrets = True
        mask_here = masking.on_new

        def mask(secrets: Collection[bytes]) -> None:
            with suppress(OSError):
                self._channel.exchange(lambda number: messages.MaskSecrets(number, list(secrets)))
            if mask_here:
                mask_here(secrets)

        masking.on_new = mask

    def _serve(self, fork: socket.socket) -> None:
        received = bytearray()
        with fork, suppress(OSError, ValueError):
            fork.setblocking(True)
            while chunk := fork.recv(2**16):
                received += chunk
                while (request := messages.take_message(received, messages.FROM_FORK)) is not None:
                    fork.sendall(messages.frame(self._answer(request)))
        self._served.discard(fork)

    def _answer(self, request: messages.Ask | messages.MaskSecrets) -> messages.Answer:
        if isinstance(request, messages.MaskSecrets):
            masking.add(request.secrets)
            return messages.Answer(request.number, _NOTHING)
        reply = self._channel.exchange(lambda number: messages.Ask(number, request.question))
        return messages.Answer(request.number, reply.value, reply.problem)
