"""Sends each remote job's token through Celery, from the leader to a worker with a free slot.

A message holds nothing else and grants nothing: the worker must claim the token in the database.
So a message that comes twice is harmless, and one that may be lost can be sent again. Both ends
work in threads of their own, so that a broker outage blocks nothing else.
"""

import logging
import os
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from celery import Celery  # type: ignore[import-untyped]
from celery.exceptions import Reject  # type: ignore[import-untyped]
from celery.worker import state  # type: ignore[import-untyped]

log = logging.getLogger("dagbeat")

TASK = "dagbeat.claim"
RESEND_SECONDS = 1.0
_SOCKET_SECONDS = 5
_SETTINGS = {
    "broker_transport_options": {
        # The leader sends lost messages again, so Redis need not. And kombu's emulated ack, if it
        # fails in a restart of Redis, never frees its place: the worker would fetch no more.
        "ack_emulation": False,
        "socket_timeout": _SOCKET_SECONDS,
        "socket_connect_timeout": _SOCKET_SECONDS,
        "socket_keepalive": True,
    },
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    "broker_channel_error_retry": True,
    "accept_content": ["json"],
    "task_serializer": "json",
    "task_ignore_result": True,
    "task_publish_retry": False,
    # With these, a worker fetches no message until the one before has been dealt with.
    "task_acks_late": True,
    "worker_prefetch_multiplier": 1,
    "worker_enable_remote_control": False,
    "worker_cancel_long_running_tasks_on_connection_loss": False,
}


def queue_name(queue: str) -> str:
    """Return the broker's name for one of dagbeat's queues."""
    return f"dagbeat.{queue}"


def without_credentials(url: str) -> str:
    """Return the broker's URL without its credentials, for messages."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def without_traceback(record: logging.LogRecord) -> bool:
    """A logging filter that drops the traceback which Celery adds to each lost connection."""
    if record.name.partition(".")[0] in ("celery", "kombu"):
        record.exc_info = record.exc_text = None
    return True


class _App(Celery):  # type: ignore[misc]
    """A Celery app that ignores the CELERY_ variables, which would override its settings."""

    backend_cls = "disabled"

    def __init__(self, url: str) -> None:
        super().__init__(
            "dagbeat", loader="app", config_source=_SETTINGS, set_as_current=False, fixups=[]
        )
        self._url = url

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(url or self._url, **options)

    connection_for_write = connection_for_read


class Sender:
    """The leader's end, which keeps a message in the broker for each unclaimed token."""

    def __init__(self, url: str) -> None:
        self._app, self._address = _App(url), without_credentials(url)
        self._changed = threading.Condition()
        self._unsent: dict[str, str] = {}  # the queue of each token
        self._sent: dict[str, tuple[str, float]] = {}  # and when
        self._closed = self._is_down = False
        threading.Thread(target=self._run, daemon=True).start()

    def update(self, offered: Mapping[str, str], settled: Collection[str]) -> None:
        """Send each `offered` token to its queue, and stop resending those that are `settled`."""
        with self._changed:
            self._unsent.update(offered)
            for token in settled:
                self._unsent.pop(token, None)
                self._sent.pop(token, None)
            if offered:
                self._changed.notify()

    def close(self) -> None:
        """Tell the sending thread to stop, without waiting for it or for unsent messages."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _run(self) -> None:
        while not self._closed:
            try:
                with self._app.connection_for_write() as connection:
                    connection.ensure_connection(max_retries=0)
                    self._serve(self._app.amqp.Producer(connection, auto_declare=False))
            except Exception as error:  # kombu lets through those of redis, ssl and the socket
                if not self._is_down:
                    cause = str(error).rstrip(".")
                    log.warning("The broker at %s failed: %s. Tasks wait.", self._address, cause)
                self._is_down = True
                time.sleep(RESEND_SECONDS)

    def _serve(self, producer: Any) -> None:
        check_at = 0.0
        batch: dict[str, str] = {}
        while not self._closed:
            # One that is full or read-only takes a connection, and refuses only the message.
            if self._is_down and (batch or not (self._unsent or self._sent)):
                self._is_down = False
                log.info("The broker is back.")
            if time.monotonic() >= check_at:
                check_at = time.monotonic() + RESEND_SECONDS
                self._find_lost(producer.channel)
            with self._changed:
                if not self._unsent and not self._closed:
                    self._changed.wait(RESEND_SECONDS if self._sent else None)
                batch, self._unsent = self._unsent, {}
                self._sent |= {token: (queue, time.monotonic()) for token, queue in batch.items()}
            for token, queue in batch.items():
                self._app.send_task(
                    TASK, (token,), queue=queue_name(queue), producer=producer, ignore_result=True
                )

    def _find_lost(self, channel: Any) -> None:
        """Send overdue tokens again if their queue is too short, so an unserved one cannot grow."""
        overdue: defaultdict[str, list[str]] = defaultdict(list)
        with self._changed:
            expected = Counter(queue for queue, _ in self._sent.values())
            for token, (queue, at) in self._sent.items():
                if at + RESEND_SECONDS <= time.monotonic():
                    overdue[queue].append(token)
        for queue, tokens in overdue.items():
            if channel.queue_declare(queue_name(queue)).message_count < expected[queue]:
                with self._changed:
                    self._unsent |= {token: queue for token in tokens if token in self._sent}


class Receiver:
    """A worker's end: a Celery worker whose one task passes a token on, and waits for a free slot.

    It waits after taking a token, and not before, so that the next message goes to another worker.
    """

    def __init__(self, url: str, queues: Collection[str], room: int) -> None:
        self._app, self._queues = _App(url), [queue_name(queue) for queue in queues]
        self._changed = threading.Condition()
        self._tokens: list[str] = []
        self._room, self._closed = room, False
        self._read, self._write = os.pipe()
        os.set_blocking(self._read, False)

        def claim(token: str) -> None:
            self._hand_over(token)

        self._app.task(claim, name=TASK, shared=False)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def fileno(self) -> int:
        """Return a descriptor that is readable when there are tokens to take."""
        return self._read

    def is_alive(self) -> bool:
        """Return whether Celery still runs. It reconnects by itself after most errors."""
        return self._thread.is_alive()

    def take(self) -> list[str]:
        """Return the tokens received since the last call, each of which uses up a free slot."""
        with self._changed, suppress(BlockingIOError):
            tokens, self._tokens = self._tokens, []
            self._room -= len(tokens)
            os.read(self._read, 2**16)
        return tokens

    def allow(self, room: int) -> None:
        """Say how many more tokens the worker can accept, besides those that it has taken."""
        with self._changed:
            self._room = room
            self._changed.notify()

    def close(self) -> None:
        """Tell Celery to stop, without waiting. A message that still comes is requeued."""
        state.should_stop = 0  # an exit status, as Celery's own handler of SIGTERM sets it
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _run(self) -> None:
        self._app.set_current()  # for this thread, where the pool looks the task up
        self._app.WorkController(
            pool_cls="solo",
            concurrency=1,
            queues=self._queues,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        ).start()

    def _hand_over(self, token: object) -> None:
        with self._changed:
            if self._closed:
                raise Reject(requeue=True)
            if isinstance(token, str) and token.isascii() and token.isalnum():
                self._tokens.append(token)
                os.write(self._write, b"!")
                self._changed.wait_for(lambda: self._closed or self._room > len(self._tokens))
