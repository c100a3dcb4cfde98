"""The loop in which the fork server or a warm process forks on request, and reports each exit."""

import _signal as signal  # type: ignore[import-not-found]
import os
import select
import socket
import sys
from collections.abc import Callable

from dag_parser.runtime.fork_server.channel import Channel
from dag_parser.runtime.fork_server.messages import FORK, Exited

_DESCRIPTOR_SPACE = socket.CMSG_SPACE(4)


def fork_on_request(channel: Channel, spawn: Callable[[int], None] | None = None) -> bytes:
    """Serve requests. Return only in a new child, which leads a session and has its own channel.

    The child gets the request that made it. With `spawn`, never return: that function is given
    each channel, and starts the child.
    """
    # Each page that this loop touches is copied again after every fork, so it does very little.
    # `_signal` spares each child the enums of `signal`, which cost it some forty page faults.
    requests = socket.socket(fileno=channel.descriptor)
    requests.setblocking(True)  # whatever default timeout the DAG file has set
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    users_handler = signal.signal(signal.SIGCHLD, lambda *_: None)
    users_wakeup = signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    waiting = select.poll()
    waiting.register(woken, select.POLLIN)
    waiting.register(requests, select.POLLIN)
    while True:
        for readable, _ in waiting.poll():
            if readable == woken:
                os.read(woken, 256)
                _report_exits(channel)
            elif forked := _fork(requests, spawn):
                request, descriptor = forked
                os.setsid()
                requests.detach()  # the fork has closed it
                channel.attach(descriptor)
                signal.set_wakeup_fd(users_wakeup)
                signal.signal(signal.SIGCHLD, users_handler or signal.SIG_DFL)
                os.close(woken)
                os.close(wake)
                return request


def _fork(requests: socket.socket, spawn: Callable[[int], None] | None) -> tuple[bytes, int] | None:
    """In the child, return the request and its channel. On failure the channel closes unused."""
    request, passed, _, _ = requests.recvmsg(len(FORK), _DESCRIPTOR_SPACE)
    if not request:
        os._exit(0)
    if not passed or not passed[0][2]:
        return None
    descriptor = int.from_bytes(passed[0][2], sys.byteorder)
    try:
        if spawn:
            spawn(descriptor)
        elif os.fork() == 0:
            return request, descriptor
    except OSError:
        pass
    os.close(descriptor)
    return None


def _report_exits(channel: Channel) -> None:
    while True:
        try:
            pid, status, used = os.wait4(-1, os.WNOHANG)
        except ChildProcessError:
            return
        if not pid:
            return
        channel.send(Exited(pid, os.waitstatus_to_exitcode(status), used[:3]))
