"""A scheduler's connection to one supervisor process."""

import logging
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from selectors import EVENT_READ, BaseSelector
from subprocess import DEVNULL, PIPE, Popen
from time import monotonic

import msgspec

from dag_parser.runtime.fork_server.messages import frame
from dag_parser.spec.code import Pin
from dag_parser.spec.errors import DefinitionError
from scheduler.executors.local import messages as m
from scheduler.executors.supervisor.link import Link
from scheduler.executors.supervisor.protocol import Process, reply_of, too_large
from scheduler.settings import ProcessSettings

log = logging.getLogger("dagbeat")

_SERVER = "scheduler.executors.local.server"


class Client:
    """Sends orders to a supervisor and collects its reports, without blocking.

    Orders are buffered until `flush`.
    """

    def __init__(self, id_: str, end: socket.socket, selector: BaseSelector) -> None:
        self.id = id_
        self.process: Popen[bytes] | None = None  # if this scheduler has started it
        self.rank: int | None = None  # with which it is attached, or has asked to be
        self.is_attached = False
        self.attempts: dict[str, tuple[m.Start, Process]] = {}  # whose ends are not recorded
        self.reports: list[m.Requested | m.Ended] = []  # which grows, or is replaced as a whole
        self.ready: dict[str, Process] = {}
        self.offers: dict[str, m.Offer] = {}
        self.codes = m.RecentCode()
        self.unanswered_syncs = 0
        self._silent_since = 0.0
        self._link = Link(end, selector, self._receive, self._lose, m.FROM_SUPERVISOR)
        self._orders: list[bytes] = []

    @classmethod
    def spawn(
        cls, id_: str, path: Path, grace: float, processes: ProcessSettings, selector: BaseSelector
    ) -> "Client":
        """Start a supervisor process that will listen at `path`, and return its client."""
        ours, theirs = socket.socketpair()
        with theirs:
            settings = msgspec.json.encode(m.Settings(theirs.fileno(), str(path), grace, processes))
            process = Popen(
                [sys.executable, "-P", "-m", _SERVER, settings.decode()],
                stdin=DEVNULL,
                stdout=DEVNULL,
                stderr=PIPE,  # or whoever reads this scheduler's would wait for the grace to pass
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        client = cls(id_, ours, selector)
        client.process = process
        assert process.stderr
        selector.register(process.stderr, EVENT_READ, lambda: _copy_errors(process, selector))
        return client

    @property
    def is_open(self) -> bool:
        """Whether neither end has closed the connection."""
        return self._link.open

    @property
    def is_flushed(self) -> bool:
        """Whether every order has been written to the socket, so that closing would lose none."""
        return not (self._orders or self._link.has_unsent)

    @property
    def is_answered(self) -> bool:
        """Whether the supervisor has said if this scheduler is attached, or has gone."""
        return self.is_attached or self.rank is None

    def seconds_silent(self) -> float:
        """Return for how long a `sync` has gone unanswered."""
        return monotonic() - self._silent_since if self.unanswered_syncs else 0

    def running_tasks(self) -> int:
        """Count the tasks and callbacks whose ends are not recorded, leaving out polls and such."""
        return sum(start.is_adoptable for start, _ in self.attempts.values())

    def attach(self, rank: int, *, stays: bool) -> None:
        """Ask the supervisor to send its reports here. With `stays`, its grace does not run."""
        if self.is_open and rank != self.rank:
            self.rank, self.is_attached = rank, False
            self.order(m.Attach(m.VERSION, rank, stays))
            self.flush()

    def order(self, order: m.Order) -> None:
        """Buffer an order until `flush`. Raise ValueError if it is too large for a message."""
        self._orders.append(frame(order))

    def sync(self) -> None:
        """Send the orders so far, and ask the supervisor to say when it has handled them."""
        if not self.unanswered_syncs:
            self._silent_since = monotonic()
        self.unanswered_syncs += 1
        self.order(m.Sync())
        self.flush()

    def answer(self, ticket: int, value: object) -> None:
        """Buffer the answer to a task's request, or a refusal if the answer is too large."""
        reply = reply_of(value)
        try:
            self.order(m.Reply(ticket, reply.value, reply.problem))
        except ValueError as error:
            self.answer(ticket, too_large(error))

    def confirm_recorded(self, tokens: list[str]) -> None:
        """Let the supervisor forget these attempts, since their ends are in the database."""
        if tokens:
            self.order(m.Recorded(tokens))
        for token in tokens:
            self.attempts.pop(token, None)
            self.offers.pop(token, None)

    def take_offer(self, pin: Pin) -> m.Offer | None:
        """Take a spare process that the supervisor has offered for this code, if there is one."""
        now = monotonic()
        usable = (each for each in self.offers.values() if each.pin == pin and now < each.until)
        offer = next(usable, None)
        return offer and self.offers.pop(offer.after)

    def keep_only_results(self) -> None:
        """After the supervisor has died, drop everything but the results that it had sent."""
        self.reports = [each for each in self.reports if isinstance(each, m.Ended)]
        ended = {each.token for each in self.reports}
        self.attempts = {token: each for token, each in self.attempts.items() if token in ended}

    def flush(self) -> None:
        """Hand the buffered orders to the socket, which sends the rest later if it is full."""
        if self._orders:
            self._link.send_frames(self._orders)
            self._orders = []

    def close(self) -> None:
        """Disconnect and drop any unsent orders, without waiting for the supervisor to exit."""
        self._link.close()

    def _receive(self, message: m.FromSupervisor) -> None:
        match message:
            case m.Attached(attempts):
                self.is_attached, self.reports = True, []
                self.attempts = {start.token: (start, process) for start, process in attempts}
            case m.Detached():
                self.reports = []
                self._lose()
            case m.Ready(token, process):
                self.ready[token] = process
            case m.Offer():
                if not self.unanswered_syncs:  # or it may have been made before a `Forget`
                    self.offers[message.after] = message
            case m.Synced():
                self.unanswered_syncs -= 1
                self._silent_since = monotonic()
            case m.Logged(level, text):
                log.log(level, "%s", text)
            case m.Broken(problem):
                raise DefinitionError(problem)
            case _:
                self.reports.append(message)

    def _lose(self) -> None:
        self.rank, self.is_attached, self.unanswered_syncs = None, False, 0
        self.offers.clear()


def _copy_errors(process: Popen[bytes], selector: BaseSelector) -> None:
    assert process.stderr
    if written := os.read(process.stderr.fileno(), 2**16):
        with suppress(OSError):
            os.write(2, written)
    else:
        selector.unregister(process.stderr)
        process.stderr.close()
