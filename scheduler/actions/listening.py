"""The HTTP listener, as its `serve` sees it. It is a process, so no request can delay a tick."""

import logging
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy.exc import DBAPIError

from scheduler.actions import keys, metrics
from scheduler.actions.installation import Installation
from scheduler.errors import Refusal
from scheduler.loop.service import Signals
from scheduler.loop.trigger_requests import SHORTEST_OUTAGE
from scheduler.rules.histogram import Histogram
from scheduler.rules.requests import Unheard
from scheduler.store import facts, inbox
from scheduler.store.facts import Fact

log = logging.getLogger("dagbeat")

_HEARTBEAT_SECONDS = SHORTEST_OUTAGE.total_seconds() / 3
_CHECK_SECONDS = 1
# The listener of a leader that was killed takes a moment to let go of the port.
_QUIET_TRIES, _QUIET_PAUSE_SECONDS = 10, 0.1
_STOP_SECONDS = 3
_EVERYWHERE = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


class Briefing(Struct, frozen=True):
    """What the listener reads from its standard input. It ends when that closes."""

    home: str
    database_url: str
    now: datetime
    descriptor: int  # of the socket, already listening
    pages: bool  # and the API


class Whereabouts(Struct, frozen=True):
    url: str | None = None
    problem: str | None = None
    pages: bool = False


def whereabouts(found: Installation) -> Whereabouts:
    with found.database.read() as conn:
        return msgspec.json.decode(facts.read(conn, Fact.LISTENER) or "{}", type=Whereabouts)


def address(host: str, port: int) -> str:
    host = _EVERYWHERE.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def listen_alone(found: Installation, host: str, port: int) -> None:
    """Serve the pages and the API with no scheduler, until a signal."""
    try:
        listening = _bind(host, port)
    except OSError as error:
        raise Refusal(
            f"{_cannot_listen(host, port, error)} Name another port with --port. If `dagbeat "
            "serve` has it, `dagbeat web --link` prints a link to its pages."
        ) from None
    with listening, Signals().caught() as signals:
        process = _spawn(found, listening, pages=True)
        try:
            _invite(found, address(host, listening.getsockname()[1]))
            while not signals.count:
                if process.poll() is not None:
                    raise Refusal(f"The listener ended, with status {process.returncode}.")
                signals.sleep(_CHECK_SECONDS)
        finally:
            _stop(process)


def _invite(found: Installation, url: str) -> None:
    log.info(
        "Sign in at %s (it works once; `dagbeat web --link` makes another)",
        keys.new_link(found, url),
    )


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=4096)
    except TypeError as error:  # a name that cannot be encoded
        raise OSError(str(error)) from None


def _cannot_listen(host: str, port: int, error: OSError) -> str:
    return f"Cannot listen on {host}:{port}: {error.strerror or error}."


def _spawn(found: Installation, listening: socket.socket, pages: bool) -> subprocess.Popen[bytes]:
    url = found.database.url.render_as_string(hide_password=False)
    briefing = Briefing(str(found.home), url, found.clock.now(), listening.fileno(), pages)
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "scheduler.web"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        bufsize=0,
        pass_fds=[listening.fileno()],
        start_new_session=True,  # Ctrl-C is for `serve`, which drains first
    )
    assert process.stdin
    process.stdin.write(msgspec.json.encode(briefing) + b"\n")
    return process


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(timeout=_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


class Listening:
    def __init__(self, found: Installation, host: str, port: int, pages: bool) -> None:
        self._pages = pages
        self._found, self._host, self._port = found, host, port
        self._socket: socket.socket | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._told: Whereabouts | None = None
        self._on_address: Callable[[str | None], None] = lambda url: None
        self._failed_tries = 0
        self._next_beat = 0.0
        self._passes, self._passes_lock = Histogram(), threading.Lock()

    def note_pass(self, seconds: float) -> None:
        """From the loop's thread. It is stored with the next beat, for the metrics."""
        with self._passes_lock:
            self._passes.observe(seconds)

    def report_address(self, to: Callable[[str | None], None]) -> None:
        """Binds now if it can, so that even the first task knows where the pages are."""
        self._on_address = to
        with suppress(OSError):  # `keep_up` tries again, and says what is wrong
            self._socket = _bind(self._host, self._port)
            to(address(self._host, self._socket.getsockname()[1]))

    def keep_up(self, *, webhooks: bool) -> float | None:
        """Listen or not, as is needed. Returns the seconds until this is to be called again."""
        if not (webhooks or self._pages):
            self.close()
            self._tell(Whereabouts())
            return None
        try:
            self._socket = self._socket or _bind(self._host, self._port)
            if self._process is None or self._process.poll() is not None:
                self._start(self._socket)
        except OSError as error:
            self._failed_tries += 1
            if self._failed_tries <= _QUIET_TRIES:
                return _QUIET_PAUSE_SECONDS
            lost = (
                "Pages, the API and webhooks are off" if self._pages else "Webhooks are not heard"
            )
            problem = (
                f"{_cannot_listen(self._host, self._port, error)} "
                f"{lost} until it is free. Name another port with --port."
            )
            self._tell(Whereabouts(problem=problem))
            return _CHECK_SECONDS
        url = address(self._host, self._socket.getsockname()[1])
        self._tell(Whereabouts(url, pages=self._pages))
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
            _stop(process)

    def _start(self, listening: socket.socket) -> None:
        if self._process:
            log.warning("The listener ended (status %s), and starts again.", self._process.poll())
            self._process.communicate()
            self._process = None
        self._process = _spawn(self._found, listening, self._pages)

    def _tell(self, news: Whereabouts) -> None:
        if news == self._told:
            return
        self._on_address(news.url)
        with self._found.database.write() as conn:
            facts.write(conn, Fact.LISTENER, msgspec.json.encode(news).decode())
        self._told = news
        if news.problem:
            log.error("%s", news.problem)
        elif news.url and news.pages:
            _invite(self._found, news.url)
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
            with self._passes_lock:
                recent, self._passes = self._passes, Histogram()
            metrics.add_passes(conn, recent)
        self._next_beat = time.monotonic() + _HEARTBEAT_SECONDS
