"""Where tasks run: on the leader's host, or through Celery on workers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode, urlsplit

from scheduler.actions.installation import Installation, opened
from scheduler.errors import Refusal
from scheduler.settings import Settings
from scheduler.store.database import parse_url

if TYPE_CHECKING:
    from scheduler.executors.local import LocalExecutor
    from scheduler.executors.protocol import Executor
    from scheduler.executors.supervisors import Supervisors
    from scheduler.loop.state import Scope

_USAGE = "Set DAGBEAT_BROKER_URL, or broker_url in dagbeat.toml, to redis://HOST:PORT/NUMBER."
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_TLS_CHOICES = {"ssl_cert_reqs": ("required", "none"), "ssl_check_hostname": ("true", "false")}


@dataclass(frozen=True, kw_only=True)
class Brokered(Installation):
    """An installation whose tasks run on workers."""

    broker_url: str | None = field(repr=False)

    def broker(self) -> str:
        """Its URL, checked. Commands that execute nothing do without it."""
        if not all(map(find_spec, ("celery", "redis"))):
            raise Refusal(
                "The executor 'celery' needs the extra of that name: pip install 'dagbeat[celery]'."
            )
        if not self.broker_url:
            raise Refusal(f"The executor 'celery' needs a broker. {_USAGE}")
        return for_kombu(self.broker_url)


def for_kombu(text: str) -> str:
    """A broker's URL, spelled so that kombu takes it as it is meant.

    The text may hold a password, so no refusal repeats any of it.
    """
    try:
        url = urlsplit(text.replace(";", "%3B"))  # at which kombu would split it into several
        number = url.path[1:] or "0"
        sound = url.hostname and url.port != 0 and number.isascii() and number.isdigit()
    except ValueError:
        sound = False
    if not sound or url.fragment or url.scheme not in ("redis", "rediss"):
        raise Refusal(f"The broker's URL is not that of a Redis server. {_USAGE}")
    options = dict(parse_qsl(url.query, keep_blank_values=True))
    if url.scheme == "redis" and options:
        raise Refusal("The broker's URL has options after a '?', and only rediss:// takes any.")
    for name, value in options.items():
        if name in _TLS_FILES and not os.path.isfile(value):
            raise Refusal(f"In the broker's URL, {name} names no file on this host.")
        if name not in _TLS_FILES and value not in _TLS_CHOICES.get(name, ()):
            known = [f"{each}=FILE" for each in _TLS_FILES]
            known += [f"{each}={'|'.join(choices)}" for each, choices in _TLS_CHOICES.items()]
            raise Refusal(f"The broker's URL has a wrong option. It takes {', '.join(known)}.")
    if url.scheme == "rediss":
        # Left to themselves, kombu trusts any certificate, and an older redis any host name.
        checked = options.setdefault("ssl_cert_reqs", "required") == "required"
        options.setdefault("ssl_check_hostname", "true" if checked else "false")
    return url._replace(query=urlencode(options)).geturl()


@contextmanager
def brokered(settings: Settings, *, to_ingest: Path | None = None) -> Iterator[Brokered]:
    """As `opened`, for the executor 'celery'."""
    if not settings.database_url or parse_url(settings.database_url).drivername == "sqlite":
        raise Refusal(
            "The executor 'celery' needs Postgres, since workers cannot share SQLite. "
            "Set DAGBEAT_DATABASE_URL to postgresql://..., or use the executor 'local'."
        )
    with opened(settings, to_ingest=to_ingest) as found:
        yield Brokered(**vars(found), broker_url=settings.broker_url)


def check(found: Installation) -> None:
    """Refuse now the settings under which this process could not lead."""
    if isinstance(found, Brokered):
        found.broker()
    found.database.check_sessions()


def supervisors_of(found: Installation, grace: float | None = None) -> "Supervisors":
    """A command gives no `grace`."""
    from scheduler.executors.supervisors import Supervisors

    database = found.database
    folder = found.home / "supervisors" if database.postgres else database.beside("supervisors")
    return Supervisors(folder, grace, found.processes)


def for_term(
    found: Installation,
    local: "LocalExecutor",
    scope: "Scope | None" = None,
    *,
    offers: bool = True,
) -> "Executor":
    """For one term as the leader, with a `scope` if that is a command.

    Unless it `offers` tasks to workers, it needs no broker.
    """
    from scheduler.executors.combined import CombinedExecutor
    from scheduler.executors.remote import RemoteExecutor

    if not found.database.postgres:
        return local
    sender = None
    if offers and isinstance(found, Brokered):
        url = found.broker()
        from scheduler.execution.broker import Sender

        sender = Sender(url)
    return CombinedExecutor(local, RemoteExecutor(sender, scope.covers if scope else None))
