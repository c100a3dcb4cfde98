"""The supervisor's process, which runs attempts and keeps each report until it is recorded.

It starts attempts only for the scheduler that is its parent, during one term as the leader.
Later leaders connect to its socket to adopt those attempts. Once no scheduler has been
connected for the grace period, it kills them and exits.
"""

import logging
import os
import selectors
import socket
import sys
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from time import monotonic

import msgspec

from dag_parser.runtime.fork_server.messages import frame
from dag_parser.spec.attempt import Result
from dag_parser.spec.code import Pin
from dag_parser.spec.errors import DefinitionError
from scheduler.executors.local import messages as m
from scheduler.executors.local import sockets
from scheduler.executors.supervisor import protocol
from scheduler.executors.supervisor.link import Link
from scheduler.executors.supervisor.protocol import Process, Refused
from scheduler.executors.supervisor.supervisor import LocalSupervisor

log = logging.getLogger("dagbeat")

# Of results and requests that the scheduler has been sent and has not used. It bounds a pass, and
# the scheduler's memory. The report that fills it may be of any size.
WINDOW_BYTES = 4 * 2**20
_SMALL_BYTES = 2**14  # such reports do not wait behind large ones. The slots bound their number
_OFFER_SECONDS = 0.05
_LONGEST_WAIT_SECONDS = 3600  # a selector takes no more than 24 days


class _Scheduler:
    """The connection of one scheduler."""

    def __init__(self, end: socket.socket, server: "Server") -> None:
        handle, lose = partial(server.handle_order, self), partial(server.lose, self)
        self.link = Link(end, server.selector, handle, lose, m.ORDERS)
        self.rank: int | None = None  # until it has attached
        self.stays = False


class _Outbox:
    """Reports by token or ticket, kept until they are used, and sent a window at a time."""

    def __init__(self) -> None:
        self._unsent: dict[str | int, bytes] = {}
        self._sent: dict[str | int, bytes] = {}
        self._sent_bytes = 0

    def put(self, key: str | int, report: m.Requested | m.Ended) -> None:
        self._unsent[key] = frame(report)

    def take(self) -> list[bytes]:
        taken = []
        for key, report in list(self._unsent.items()):
            if self._sent_bytes < WINDOW_BYTES or len(report) <= _SMALL_BYTES:
                self._sent[key] = self._unsent.pop(key)
                self._sent_bytes += len(report)
                taken.append(report)
        return taken

    def remove(self, key: str | int) -> bool:
        if sent := self._sent.pop(key, None):
            self._sent_bytes -= len(sent)
        return bool(sent or self._unsent.pop(key, None))

    def rewind(self) -> None:
        self._unsent, self._sent, self._sent_bytes = self._sent | self._unsent, {}, 0


class Server(logging.Handler):
    """The main loop. It is also a logging handler, which sends records to the scheduler."""

    def __init__(self, settings: m.Settings, supervisor: LocalSupervisor) -> None:
        super().__init__()
        self.selector = selectors.DefaultSelector()
        self.selector.register(supervisor, selectors.EVENT_READ, lambda: None)
        self._supervisor, self._grace = supervisor, settings.grace
        self._parent = _Scheduler(socket.socket(fileno=settings.channel), self)
        self._parent.stays = True
        self._schedulers = {self._parent}
        self._attached: _Scheduler | None = None
        self._reserved: dict[str, Process | None] = {}
        self._started: dict[str, tuple[m.Start, Process]] = {}  # until their ends are recorded
        self._outbox, self._codes = _Outbox(), m.RecentCode()
        self._notices: list[bytes] = []  # for the attached scheduler, and not kept for another
        self._last_warmed: Pin | None = None
        self._finishing = False
        self._deadline: float | None = None

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record).encode(errors="backslashreplace").decode()
        (self._attached or self._parent).link.send(m.Logged(record.levelno, text))

    def accept(self, listening: socket.socket) -> None:
        """Take a later scheduler's connection. It gets no reports until it sends `Attach`."""
        with suppress(OSError):
            self._schedulers.add(_Scheduler(listening.accept()[0], self))

    def run(self) -> None:
        """Serve until no attempt is left and none can start, or until the grace period is over."""
        try:
            while self._started or not self._finishing:
                left = self._seconds_left()
                if left == 0:
                    return
                waits = (left, self._supervisor.seconds_to_next_poll())
                self._step(min((each for each in waits if each is not None), default=None))
        except DefinitionError as error:
            self._parent.link.send(m.Broken(str(error)))

    def _seconds_left(self) -> float | None:
        """Return what is left of the grace, or None while any scheduler is attached.

        A command that leads for one pass is not cut off, but does not renew the grace.
        """
        if self._deadline is None or any(each.rank is not None for each in self._schedulers):
            return None
        return min(max(0, self._deadline - monotonic()), _LONGEST_WAIT_SECONDS)

    def _step(self, timeout: float | None) -> None:
        for key, _ in self.selector.select(timeout):
            key.data()
        self._flush()  # the leader may be waiting for this, inside a pass
        for report in self._supervisor.poll():
            self._keep(report)
        self._flush()

    def _flush(self) -> None:
        if self._attached and (frames := self._notices + self._outbox.take()):
            self._attached.link.send_frames(frames)
        self._notices.clear()

    def _keep(self, report: protocol.Report) -> None:
        match report:
            case protocol.Ready(token, process):
                self._reserved[token] = process
                self._notices.append(frame(m.Ready(token, process)))
            case protocol.Requested(ticket, token, code, question):
                try:
                    self._outbox.put(ticket, m.Requested(ticket, token, code.key, question))
                except ValueError as error:
                    self._supervisor.answer(ticket, Refused(str(error)))
            case protocol.Ended(token, result):
                self._offer_spare(token)
                try:
                    self._outbox.put(token, m.Ended(token, result))
                except ValueError as error:
                    problem = f"The task's result could not be sent to the scheduler: {error}"
                    self._outbox.put(token, m.Ended(token, Result("failed", problem, False)))

    def _offer_spare(self, token: str) -> None:
        """Offer a spare of the attempt's own code, or else of the code that was last warmed."""
        if token not in self._started or self._finishing:
            return
        for pin in filter(None, (self._started[token][0].pin, self._last_warmed)):
            if process := self._supervisor.hold_spare(token, pin):
                until = monotonic() + _OFFER_SECONDS
                self._notices.append(frame(m.Offer(token, pin, process, until)))
                return

    def handle_order(self, sender: _Scheduler, order: m.Order) -> None:
        """Carry out an order. It is committed, so it holds even if its sender lost the lead."""
        supervisor = self._supervisor
        match order:
            case m.Attach():
                self._attach(sender, order)
            case m.Reserve(token, code, offer) if not self._finishing:
                process = supervisor.reserve(token, self._codes.whole(code), offer)
                self._reserved[token] = process
                if process and not offer:
                    self._keep(protocol.Ready(token, process))
            case m.Warm(code) if not self._finishing:
                supervisor.warm(whole := self._codes.whole(code))
                self._last_warmed = whole.key
            case m.PrepareTick(libraries, forks) if not self._finishing:
                supervisor.prepare_tick(libraries, forks)
            case m.Sync():
                self._notices.append(frame(m.Synced()))
            case m.Release(token) if token in self._reserved:
                del self._reserved[token]
                supervisor.release(token)
            case m.Start():
                self._start(order)
            case m.Reply(ticket, value, problem) if self._outbox.remove(ticket):
                supervisor.answer(ticket, value if problem is None else Refused(problem))
            case m.Stop(token, at_once) if token in self._started:
                supervisor.stop(token, at_once=at_once)
            case m.Forget(names):
                supervisor.forget(names)
            case m.Recorded(tokens):
                for token in filter(self._outbox.remove, tokens):
                    self._started.pop(token, None)
                    supervisor.return_spare(token)
            case m.Finish():
                self._finish()
            case m.Abort():
                self._grace = 0
                self._finish()
                for token in self._started:
                    supervisor.stop(token, at_once=True)

    def _start(self, start: m.Start) -> None:
        if process := self._reserved.pop(start.token, None):
            self._started[start.token] = start, process
            path = Path(os.fsdecode(start.log))
            self._supervisor.base_url = start.base_url
            self._supervisor.start(start.token, start.assignment, path, start.timeout)
        elif start.token not in self._started:
            self._keep(protocol.Ended(start.token, m.NOT_BEGUN))

    def _attach(self, sender: _Scheduler, order: m.Attach) -> None:
        if order.version != m.VERSION:
            sender.link.close()
            self.lose(sender)
            return
        sender.rank, sender.stays = order.rank, order.stays
        if order.stays:
            self._deadline = None
        if (before := self._attached) and before is not sender:
            if order.rank <= (before.rank or 0):
                sender.link.send(m.Detached())
                return
            before.link.send(m.Detached())
        if sender is not self._parent:
            self._finish()
        self._attached = sender
        self._notices = [frame(m.Attached(list(self._started.values())))]
        self._outbox.rewind()

    def lose(self, scheduler: _Scheduler) -> None:
        """Forget a scheduler that has disconnected, and start the grace if no other one stays."""
        self._schedulers.discard(scheduler)
        if scheduler is self._attached:
            self._attached = None
        if scheduler is self._parent:
            self._finish()
        if scheduler.stays and not any(each.stays for each in self._schedulers):
            self._deadline = monotonic() + self._grace

    def _finish(self) -> None:
        self._finishing = True
        while self._reserved:
            self._supervisor.release(self._reserved.popitem()[0])
        for token, (start, _) in self._started.items():
            if not start.is_adoptable:
                self._supervisor.stop(token)


def main() -> None:
    """Run a supervisor with the `Settings` in the last argument."""
    settings = msgspec.json.decode(sys.argv.pop(), type=m.Settings)
    os.set_inheritable(settings.channel, False)
    path = Path(settings.socket)
    with ExitStack() as stack:
        stack.callback(_remove, path)
        supervisor = stack.enter_context(closing(LocalSupervisor(settings=settings.processes)))
        server = Server(settings, supervisor)
        log.addHandler(server)
        log.setLevel(logging.INFO)
        try:
            listening = stack.enter_context(sockets.listen(path))
        except OSError as error:
            log.warning("No other scheduler can adopt this one's tasks (%s).", error)
        else:
            accept = partial(server.accept, listening)
            server.selector.register(listening, selectors.EVENT_READ, accept)
        server.run()
    os._exit(0)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


if __name__ == "__main__":
    main()
