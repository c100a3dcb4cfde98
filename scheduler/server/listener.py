"""Starts and restarts the HTTP listener, a process of its own so that no request delays a tick."""

import logging
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct
from sqlalchemy.exc import DBAPIError

from scheduler.actions.access import sessions
from scheduler.actions.access.caller import as_local_user
from scheduler.actions.installation import Installation
from scheduler.actions.leader import ListenerStatus
from scheduler.actions.operations import metrics
from scheduler.errors import UserError
from scheduler.loop.leadership.shutdown import ShutdownSignals
from scheduler.loop.triggers.webhook import SHORTEST_OUTAGE
from scheduler.rules.access.single_sign_on import SignInSettings
from scheduler.rules.histogram import Histogram
from scheduler.rules.requests import ListenerWasDown
from scheduler.server import page_addresses
from scheduler.server.port_handover import PortHandover
from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting

log = logging.getLogger("dagbeat")

_HEARTBEAT_SECONDS = SHORTEST_OUTAGE.total_seconds() / 3
_CHECK_SECONDS = 1
# The listener of a leader that was killed takes a moment to let go of the port.
_QUIET_TRIES, _QUIET_PAUSE_SECONDS = 10, 0.1
_STOP_SECONDS = 3
_START_SECONDS = 60
_RESTART_SECONDS = 60  # after a listener that could not start
_STARTING_CHECK_SECONDS = 0.05
_EVERYWHERE = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


class ListenerConfig(Struct, frozen=True):
    """What the listener reads from its standard input. The listener exits when that closes."""

    home: str
    database_url: str
    clock_shift: timedelta  # not the time, which would be old once the listener has started
    descriptor: int  # of the socket, already listening
    pages: bool  # and the API
    sign_in: SignInSettings


class _CannotStart(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The listener cannot start: {cause.rstrip('.')}. `{sys.executable} -m pip check` "
            "names any package whose version dagbeat cannot use."
        )


def address(host: str, port: int) -> str:
    """Return the URL at which a browser on this host reaches a listener."""
    host = _EVERYWHERE.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_without_scheduler(
    installation: Installation, host: str, port: int, sign_in: SignInSettings
) -> None:
    """Serve the pages and the API with no scheduler, until a signal."""
    try:
        listening = _bind(host, port)
    except OSError as error:
        raise UserError(
            f"{_cannot_listen(host, port, error)} Name another port with --port. If `dagbeat "
            "serve` has it, `dagbeat web --link` prints a link to its pages."
        ) from None
    url = address(host, listening.getsockname()[1])
    with (
        listening,
        ShutdownSignals().caught() as signals,
        page_addresses.recorded(installation, url),
    ):
        process, began = _spawn(installation, listening, sign_in, pages=True), time.monotonic()
        try:
            while not (signals.count or _is_ready(process, began)):
                signals.sleep(_STARTING_CHECK_SECONDS)
            _log_sign_in_link(installation, url)
            while not signals.count:
                if process.poll() is not None:
                    raise UserError(f"The listener ended, with status {process.returncode}.")
                signals.sleep(_CHECK_SECONDS)
        except _CannotStart as failure:
            raise UserError(str(failure)) from None
        finally:
            _stop(process)


def _log_sign_in_link(installation: Installation, url: str) -> None:
    with as_local_user():  # a thread does not inherit its command's caller
        link = sessions.new_link(installation, url)
    log.info("Sign in at %s (it works once; `dagbeat web --link` makes another)", link)


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=4096)
    except TypeError as error:  # a name that cannot be encoded
        raise OSError(str(error)) from None


def _cannot_listen(host: str, port: int, error: OSError) -> str:
    return f"Cannot listen on {host}:{port}: {error.strerror or error}."


def _spawn(
    installation: Installation, listening: socket.socket, sign_in: SignInSettings, pages: bool
) -> subprocess.Popen[bytes]:
    home, shift = str(installation.home), installation.clock.shift
    config = ListenerConfig(
        home, installation.database_url, shift, listening.fileno(), pages, sign_in
    )
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "scheduler.web"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        pass_fds=[listening.fileno()],
        start_new_session=True,  # Ctrl-C is for `serve`, which drains first
    )
    assert process.stdin
    process.stdin.write(msgspec.json.encode(config) + b"\n")
    return process


def _is_ready(process: subprocess.Popen[bytes], began: float) -> bool:
    """Return whether a new listener has reported that it serves, or raise `_CannotStart`."""
    assert process.stdout
    output = select.poll()
    output.register(process.stdout, select.POLLIN)
    if not output.poll(0):
        if time.monotonic() > began + _START_SECONDS:
            raise _CannotStart(f"it was not ready in {_START_SECONDS} s")
        return False
    line = os.read(process.stdout.fileno(), 2**12).decode(errors="replace")
    if line == "\n":
        return True
    # A listener that was killed from outside is replaced like any other that ends.
    if not line and process.wait() in (-signal.SIGKILL, -signal.SIGTERM):
        return False
    raise _CannotStart(line.strip() or f"it ended with status {process.returncode}")


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(timeout=_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


class Listener:
    """The leader's listener process and its socket.

    `inherited` is the last leader's socket at that address, on which calls may be waiting.
    """

    def __init__(
        self,
        installation: Installation,
        host: str,
        port: int,
        pages: bool,
        inherited: socket.socket | None = None,
        sign_in: SignInSettings | None = None,
    ) -> None:
        self._pages, self._sign_in = pages, sign_in or SignInSettings()
        self._installation, self._host, self._port = installation, host, port
        self._socket = inherited
        self._process: subprocess.Popen[bytes] | None = None
        self._published: ListenerStatus | None = None
        self._on_address: Callable[[str | None], None] = lambda url: None
        self._starting_since: float | None = None  # until the process is ready
        self._restart_at = 0.0
        self._logged_url: str | None = None
        self._failed_tries = 0
        self._next_heartbeat = 0.0
        self._passes, self._passes_lock = Histogram(), threading.Lock()

    def record_pass(self, seconds: float) -> None:
        """Count a pass for the metrics, from the loop's thread. The next heartbeat stores it."""
        with self._passes_lock:
            self._passes.observe(seconds)

    def report_address(self, to: Callable[[str | None], None]) -> None:
        """Bind now if possible, so that even the first task knows where the pages are."""
        self._on_address = to
        with suppress(OSError):  # `maintain` tries again, and says what is wrong
            self._socket = self._socket or _bind(self._host, self._port)
            to(address(self._host, self._socket.getsockname()[1]))

    def pass_on(self, port: PortHandover) -> None:
        """Send the listening socket, if there is one, to the standbys on this host."""
        if listening := self._socket:
            port.pass_on(listening)

    def maintain(self, *, webhooks: bool) -> float | None:
        """Start or stop listening, as needed. Return the seconds until the next call is due."""
        if not (webhooks or self._pages):
            self.close()
            self._publish(ListenerStatus())
            return None
        if (pause := self._restart_at - time.monotonic()) > 0:
            return pause
        effect = "Pages, the API and webhooks are off" if self._pages else "Webhooks are not heard"
        try:
            self._socket = self._socket or _bind(self._host, self._port)
            # Asked first, so that the last output of a process that has ended is read below.
            ended = self._process is None or self._process.poll() is not None
            since = self._starting_since
            if self._process and since and _is_ready(self._process, since):
                self._starting_since, self._restart_at = None, 0.0
            elif ended:
                self._start(self._socket)
        except _CannotStart as failure:
            self._release()  # or calls would wait on the socket for ever
            self._publish(ListenerStatus(problem=f"{failure} {effect} until it is mended."))
            self._restart_at = time.monotonic() + _RESTART_SECONDS
            return _RESTART_SECONDS
        except OSError as error:
            self._failed_tries += 1
            if self._failed_tries <= _QUIET_TRIES:
                return _QUIET_PAUSE_SECONDS
            problem = (
                f"{_cannot_listen(self._host, self._port, error)} "
                f"{effect} until it is free. Name another port with --port."
            )
            self._publish(ListenerStatus(problem=problem))
            return _CHECK_SECONDS
        url = address(self._host, self._socket.getsockname()[1])
        if self._starting_since and self._restart_at:  # after a failure, publish only a success
            return _STARTING_CHECK_SECONDS
        self._publish(ListenerStatus(url, pages=self._pages))
        if time.monotonic() >= self._next_heartbeat:
            self._heartbeat()
        if self._starting_since:
            return _STARTING_CHECK_SECONDS
        if self._logged_url != url:
            if self._pages:
                _log_sign_in_link(self._installation, url)
            else:
                log.info("Listening for webhooks at %s", url)
            self._logged_url = url
        return _CHECK_SECONDS

    def close(self) -> None:
        """Record until when calls were heard, then close the socket and stop the process."""
        if self._socket:
            with suppress(DBAPIError):
                self._heartbeat()
        self._release()

    def _release(self) -> None:
        if self._socket:
            self._socket.close()
        if self._process:
            _stop(self._process)
        self._socket = self._process = self._logged_url = None

    def _start(self, listening: socket.socket) -> None:
        if self._process:
            log.warning("The listener ended (status %s), and starts again.", self._process.poll())
            self._process.communicate()
            self._process = None
        self._process = _spawn(self._installation, listening, self._sign_in, self._pages)
        self._starting_since = time.monotonic()

    def _publish(self, status: ListenerStatus) -> None:
        if status == self._published:
            return
        self._on_address(status.url)
        with self._installation.database.write() as conn:
            stored_settings.write_json(conn, StoredSetting.LISTENER, status)
        self._published = status
        if status.problem:
            log.error("%s", status.problem)

    def _heartbeat(self) -> None:
        """Record that calls are being heard. A long gap since the last heartbeat was an outage."""
        database, now = self._installation.database, self._installation.clock.now()
        with database.write() as conn:
            last = stored_settings.read(conn, StoredSetting.LISTENED_AT)
            if last and now - datetime.fromisoformat(last) > SHORTEST_OUTAGE:
                self._installation.post(conn, ListenerWasDown(datetime.fromisoformat(last)))
            stored_settings.write(conn, StoredSetting.LISTENED_AT, now.isoformat())
            with self._passes_lock:
                recent, self._passes = self._passes, Histogram()
            metrics.add_passes(conn, recent)
        self._next_heartbeat = time.monotonic() + _HEARTBEAT_SECONDS
