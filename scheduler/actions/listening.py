"""The HTTP listener, as its `serve` sees it. It is a process, so no request can delay a tick."""

import logging
import socket
import subprocess
import sys
import time
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy.exc import DBAPIError

from scheduler.actions.installation import Installation
from scheduler.loop.trigger_requests import SHORTEST_OUTAGE
from scheduler.rules.requests import Unheard
from scheduler.store import facts, inbox
from scheduler.store.facts import Fact

log = logging.getLogger("dagbeat")

_HEARTBEAT_SECONDS = SHORTEST_OUTAGE.total_seconds() / 3
_CHECK_SECONDS = 1
# The listener of a leader that was killed takes a moment to let go of the port.
_QUIET_TRIES, _QUIET_PAUSE_SECONDS = 10, 0.1
_STOP_SECONDS = 3


class Briefing(Struct, frozen=True):
    """What the listener reads from its standard input. It ends when that closes."""

    home: str
    database_url: str
    now: datetime
    descriptor: int  # of the socket, already listening


class Whereabouts(Struct, frozen=True):
    url: str | None = None
    problem: str | None = None


def whereabouts(found: Installation) -> Whereabouts:
    with found.database.read() as conn:
        return msgspec.json.decode(facts.read(conn, Fact.LISTENER) or "{}", type=Whereabouts)


class Listening:
    def __init__(self, found: Installation, host: str, port: int, pages: bool) -> None:
        self._pages = pages
        self._found, self._host, self._port = found, host, port
        self._socket: socket.socket | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._told: Whereabouts | None = None
        self._failed_tries = 0
        self._next_beat = 0.0

    def keep_up(self, *, webhooks: bool) -> float | None:
        """Listen or not, as is needed. Returns the seconds until this is to be called again."""
        if not webhooks:
            self.close()
            self._tell(Whereabouts())
            return None
        try:
            self._socket = self._socket or self._bind()
            if self._process is None or self._process.poll() is not None:
                self._start(self._socket)
        except OSError as error:
            self._failed_tries += 1
            if self._failed_tries <= _QUIET_TRIES:
                return _QUIET_PAUSE_SECONDS
            problem = (
                f"Cannot listen on {self._host}:{self._port}: {error.strerror or error}. "
                "Webhooks are not heard until it is free. Name another port with --port."
            )
            self._tell(Whereabouts(problem=problem))
            return _CHECK_SECONDS
        host = f"[{self._host}]" if ":" in self._host else self._host
        self._tell(Whereabouts(f"http://{host}:{self._socket.getsockname()[1]}"))
        if time.monotonic() >= self._next_beat:
            self._beat()
        return _CHECK_SECONDS

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None
            with suppress(DBAPIError):
                self._beat()
        if process := self._process:
            self._process = None
            try:
                process.communicate(timeout=_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def _bind(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        return socket.create_server((self._host, self._port), family=family, backlog=4096)

    def _start(self, listening: socket.socket) -> None:
        if self._process:
            log.warning("The listener ended (status %s), and starts again.", self._process.poll())
            self._process.communicate()
            self._process = None
        found = self._found
        url = found.database.url.render_as_string(hide_password=False)
        briefing = Briefing(str(found.home), url, found.clock.now(), listening.fileno())
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "scheduler.web"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            pass_fds=[listening.fileno()],
            start_new_session=True,  # Ctrl-C is for `serve`, which drains first
        )
        assert self._process.stdin
        self._process.stdin.write(msgspec.json.encode(briefing) + b"\n")

    def _tell(self, news: Whereabouts) -> None:
        if news == self._told:
            return
        with self._found.database.write() as conn:
            facts.write(conn, Fact.LISTENER, msgspec.json.encode(news).decode())
        self._told = news
        if news.problem:
            log.error("%s", news.problem)
        elif news.url:
            log.info("Listening for webhooks at %s", news.url)

    def _beat(self) -> None:
        """A gap between two beats is an outage, whatever its cause."""
        database, now = self._found.database, self._found.clock.now()
        with database.write() as conn:
            last = facts.read(conn, Fact.LISTENED_AT)
            if last and now - datetime.fromisoformat(last) > SHORTEST_OUTAGE:
                inbox.post(database, conn, Unheard(datetime.fromisoformat(last)), now)
            facts.write(conn, Fact.LISTENED_AT, now.isoformat())
        self._next_beat = time.monotonic() + _HEARTBEAT_SECONDS
