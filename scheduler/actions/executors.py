"""Where tasks run: on the leader's host, or through Celery on workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from scheduler.actions.installation import Installation, opened
from scheduler.errors import Refusal
from scheduler.settings import Settings
from scheduler.store.database import parse_url

if TYPE_CHECKING:
    from scheduler.loop.remote import Remote

_USAGE = "Set DAGBEAT_BROKER_URL, or broker_url in dagbeat.toml, to redis://HOST:PORT/NUMBER."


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
        try:
            url = urlsplit(self.broker_url)
            number = url.path.strip("/") or "0"
            sound = url.hostname and url.port != 0 and number.isascii() and number.isdigit()
        except ValueError:
            sound = False
        if not sound or url.scheme not in ("redis", "rediss"):
            # The text may hold a password, so it is not repeated.
            raise Refusal(f"The broker's URL is not that of a Redis server. {_USAGE}")
        return url.geturl()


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
    """Refuse now what `remote_for` would refuse on taking the lead."""
    if isinstance(found, Brokered):
        found.broker()


def remote_for(found: Installation) -> "Remote | None":
    """For one term as the leader."""
    if not isinstance(found, Brokered):
        return None
    url = found.broker()
    from scheduler.execution.broker import Sender
    from scheduler.loop.remote import Remote

    return Remote(Sender(url))
