"""Records where each `dagbeat web` listens, and finds the address at which the pages are served."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from scheduler.actions import leader
from scheduler.actions.installation import Installation
from scheduler.executors.supervisor.process_identity import has_died, identify
from scheduler.executors.supervisor.protocol import HOST
from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting


class _Server(Struct, frozen=True):
    host: str
    pid: int
    born: float


def running(installation: Installation) -> str | None:
    """Return the URL of the leader's pages, or else of the newest `web`, if any is running."""
    status = leader.listener_status(installation)
    if status.pages and leader.scheduler_is_running(installation):
        return status.url
    with installation.database.read() as conn:
        return next(reversed(_live(conn)), None)


@contextmanager
def recorded(installation: Installation, url: str) -> Iterator[None]:
    """Record, for the length of the block, that this process serves the pages at a URL."""
    own = _Server(HOST, os.getpid(), identify(os.getpid()).born)
    with installation.database.write() as conn:
        stored_settings.write_json(conn, StoredSetting.WEB_SERVERS, _live(conn) | {url: own})
    try:
        yield
    finally:
        with suppress(DBAPIError), installation.database.write() as conn:
            others = {at: server for at, server in _live(conn).items() if server != own}
            stored_settings.write_json(conn, StoredSetting.WEB_SERVERS, others)


def _live(conn: Connection) -> dict[str, _Server]:
    servers = stored_settings.read_json(conn, StoredSetting.WEB_SERVERS, dict[str, _Server])
    return {url: server for url, server in servers.items() if not has_died(server)}
