"""Chooses where tasks run: on the leader's host, or through Celery on workers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode, urlsplit

from scheduler.actions.installation import Installation, connect
from scheduler.errors import UserError
from scheduler.settings import Settings
from scheduler.store.db.database import parse_url

if TYPE_CHECKING:
    from scheduler.executors.local.executor import LocalExecutor
    from scheduler.executors.local.supervisors import Supervisors
    from scheduler.executors.protocol import Executor
    from scheduler.loop.state import CommandScope

_USAGE = "Set DAGBEAT_BROKER_URL, or broker_url in dagbeat.toml, to redis://HOST:PORT/NUMBER."
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_TLS_CHOICES = {"ssl_cert_reqs": ("required", "none"), "ssl_check_hostname": ("true", "false")}


@dataclass(frozen=True, kw_only=True)
class CeleryInstallation(Installation):
    """An installation whose tasks run on workers."""

    broker_url: str | None = field(repr=False)

    def broker(self) -> str:
        """Return the broker's URL, checked. Commands that execute nothing never ask for it."""
        if not all(map(find_spec, ("celery", "redis"))):
            raise UserError(
                "The executor 'celery' needs the extra of that name: pip install 'dagbeat[celery]'."
            )
        if not self.broker_url:
            raise UserError(f"The executor 'celery' needs a broker. {_USAGE}")
        return for_kombu(self.broker_url)


def for_kombu(text: str) -> str:
    """Check a broker's URL, and spell it so that kombu reads it as it is meant.

    The text may hold a password, so no error repeats any of it.
    """
    try:
        url = urlsplit(text.replace(";", "%3B"))  # at which kombu would split it into several
        number = url.path[1:] or "0"
        sound = url.hostname and url.port != 0 and number.isascii() and number.isdigit()
    except ValueError:
        sound = False
    if not sound or url.fragment or url.scheme not in ("redis", "rediss"):
        raise UserError(f"The broker's URL is not that of a Redis server. {_USAGE}")
    options = dict(parse_qsl(url.query, keep_blank_values=True))
    if url.scheme == "redis" and options:
        raise UserError("The broker's URL has options after a '?', and only rediss:// takes any.")
    for name, value in options.items():
        if name in _TLS_FILES and not os.path.isfile(value):
            raise UserError(f"In the broker's URL, {name} names no file on this host.")
        if name not in _TLS_FILES and value not in _TLS_CHOICES.get(name, ()):
            known = [f"{each}=FILE" for each in _TLS_FILES]
            known += [f"{each}={'|'.join(choices)}" for each, choices in _TLS_CHOICES.items()]
            raise UserError(f"The broker's URL has a wrong option. It takes {', '.join(known)}.")
    if url.scheme == "rediss":
        # Left to themselves, kombu trusts any certificate, and an older redis any host name.
        checked = options.setdefault("ssl_cert_reqs", "required") == "required"
        options.setdefault("ssl_check_hostname", "true" if checked else "false")
    return url._replace(query=urlencode(options)).geturl()


@contextmanager
def connect_for_celery(
    settings: Settings, *, to_ingest: Path | None = None
) -> Iterator[CeleryInstallation]:
    """Connect as `connect` does, for the executor 'celery'."""
    if not settings.database_url or parse_url(settings.database_url).drivername == "sqlite":
        raise UserError(
            "The executor 'celery' needs Postgres, since workers cannot share SQLite. "
            "Set DAGBEAT_DATABASE_URL to postgresql://..., or use the executor 'local'."
        )
    with connect(settings, to_ingest=to_ingest) as installation:
        yield CeleryInstallation(**vars(installation), broker_url=settings.broker_url)


def check_broker(installation: Installation) -> None:
    """Refuse now, and not on taking the lead, if Celery is chosen and cannot be used."""
    if isinstance(installation, CeleryInstallation):
        installation.broker()


def supervisors_of(installation: Installation, grace: float | None = None) -> "Supervisors":
    """Return this process's supervisors. `grace` is `serve`'s --task-grace; a command has none."""
    from scheduler.executors.local.supervisors import Supervisors

    database, name = installation.database, "supervisors"
    folder = installation.home / name if database.postgres else database.sibling_path(name)
    return Supervisors(folder, grace, installation.processes)


@contextmanager
def supervisors_for_serving(installation: Installation, grace: float) -> Iterator["Supervisors"]:
    """Give `serve` its supervisors, of which the first is already starting."""
    check_broker(installation)
    with supervisors_of(installation, grace) as supervisors:
        supervisors.prepare()
        yield supervisors


def for_term(
    installation: Installation,
    local: "LocalExecutor",
    scope: "CommandScope | None" = None,
    *,
    offers: bool = True,
) -> "Executor":
    """Return the executor for one term as the leader. A command that leads gives its `scope`.

    Unless it `offers` tasks to workers, it needs no broker.
    """
    from scheduler.executors.celery.executor import RemoteExecutor
    from scheduler.executors.combined import CombinedExecutor

    if not installation.database.postgres:
        return local
    sender = None
    if offers and isinstance(installation, CeleryInstallation):
        url = installation.broker()
        from scheduler.executors.celery.broker import Sender

        sender = Sender(url)
    return CombinedExecutor(local, RemoteExecutor(sender, scope.covers if scope else None))
