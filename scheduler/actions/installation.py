"""Connects to an installation, and sets up or upgrades its database and its state folder."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from scheduler.actions.access.caller import CALLER
from scheduler.clock import Clock
from scheduler.errors import UserError
from scheduler.settings import ProcessSettings, Settings
from scheduler.store import migrate
from scheduler.store.db import requirements, stored_settings
from scheduler.store.db.database import Database, parse_url
from scheduler.store.db.stored_settings import StoredSetting

if TYPE_CHECKING:
    from scheduler.rules.requests import AnyRequest

log = logging.getLogger("dagbeat")

_HOW_TO_START = "`dagbeat ingest` or `dagbeat serve` sets one up; --db or --home names yours."


@dataclass(frozen=True)
class Installation:
    """A database, a clock and a state folder: what every action works on."""

    database: Database
    clock: Clock
    home: Path
    processes: ProcessSettings = field(default_factory=ProcessSettings)
    may_lead: bool = True  # False in a process that another program may end at any moment

    @property
    def database_url(self) -> str:
        """The database's URL with its password, to give to a child process."""
        return self.database.url.render_as_string(hide_password=False)

    def post(self, conn: Connection, request: "AnyRequest", *, awaited: bool = False) -> int:
        """Add a request to the leader's inbox, in the caller's transaction, and return its id."""
        from scheduler.store.leadership import inbox  # a command that only reads never needs it

        by = caller.name if (caller := CALLER.get()) else None
        return inbox.post(self.database, conn, request, self.clock.now(), awaited=awaited, by=by)

    def log_folder(self) -> Path:
        """Return the folder of tasks' logs: the recorded one, or `logs` in the state folder."""
        with self.database.read() as conn:
            recorded = stored_settings.read(conn, StoredSetting.LOG_FOLDER)
        return self._base() / (recorded or self.home / "logs")

    def record_log_folder(self, folder: Path) -> None:
        """Store where tasks' logs go from now on, for every process of the installation."""
        # Beside a SQLite file the path is stored as relative, so that the state folder can move.
        folder, base = folder.absolute(), self._base()
        if not self.database.postgres and folder.is_relative_to(base):
            folder = folder.relative_to(base)
        with self.database.write() as conn:
            stored_settings.write(conn, StoredSetting.LOG_FOLDER, str(folder))

    def _base(self) -> Path:
        return Path() if self.database.postgres else Path(str(self.database.url.database)).parent


@contextmanager
def connect(settings: Settings, *, to_ingest: Path | None = None) -> Iterator[Installation]:
    """Connect to an installation whose schema is current. A database error becomes a `UserError`.

    If there is no installation, one is set up only when there is a folder `to_ingest`.
    """
    with _connected(settings) as installation:
        database = installation.database
        requirements.check_version(database)
        if to_ingest:
            database.check_sessions()
        revision = _revision(database)
        if revision is None:
            if to_ingest is None:
                raise UserError(f"There is no dagbeat database at {database}. {_HOW_TO_START}")
            if not to_ingest.is_dir():
                raise UserError(f"There is no folder {to_ingest}. Name the one with the DAG files.")
            _set_up(database)
        elif revision != migrate.HEAD:
            migrate.check_not_newer(database, revision)
            raise UserError(
                f"The database at {database} is from an older dagbeat. Run `dagbeat db upgrade`."
            )
        if to_ingest:
            _prepare_home(installation)
        yield installation


@contextmanager
def connect_if_exists(settings: Settings) -> Iterator[Installation | None]:
    """Connect if there is a usable installation, and otherwise give None. Never set one up."""
    with _connected(settings) as installation:
        database = installation.database
        try:
            revision = _revision(database)
            if usable := revision == migrate.HEAD:
                requirements.check_version(database)
            if revision and revision < migrate.HEAD:
                log.warning("Going on without %s, which needs `dagbeat db upgrade`.", database)
        except DBAPIError as error:
            log.warning("%s. Going on without it.", database.explain(error))
            usable = False
        yield installation if usable else None


def upgrade(settings: Settings) -> tuple[str | None, str | None]:
    """Migrate the schema, and return its revisions before and after. None means no database."""
    with _connected(settings) as installation:
        database = installation.database
        requirements.check_version(database)
        before = _revision(database)
        if before is None and settings.database_url is None:
            log.info("There is no database at %s to upgrade. %s", database, _HOW_TO_START)
            return None, None
        if before is None:
            _set_up(database)
        else:
            if before < migrate.HEAD:
                _check_no_scheduler(database)
            migrate.upgrade(database)
        return before, migrate.HEAD


def _check_no_scheduler(database: Database) -> None:
    from scheduler.executors.supervisor.process_identity import has_died
    from scheduler.store.leadership.election import is_led

    if is_led(database, has_died):
        raise UserError(
            f"A scheduler is running on {database}, and cannot work with the new schema. "
            "Stop any standby, then let the leader drain, and upgrade once it has exited."
        )


@contextmanager
def _connected(settings: Settings) -> Iterator[Installation]:
    home = settings.home.absolute()
    embedded = URL.create("sqlite", database=str(home / "dagbeat.db"))
    url = parse_url(settings.database_url) if settings.database_url else embedded
    database = Database(url, home)
    try:
        yield Installation(database, settings.clock, home, settings.processes)
    except DBAPIError as error:
        raise UserError(f"{database.explain(error)}\n{_remedy(error)}") from None
    finally:
        database.close()


def _remedy(error: DBAPIError) -> str:
    if getattr(error.orig, "sqlite_errorname", None) in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
        return "If that is the right file, restore it from a backup or move it aside to start anew."
    return "Check that it is available, and that --db or DAGBEAT_DATABASE_URL names it rightly."


def _revision(database: Database) -> str | None:
    if not database.postgres and not os.path.exists(str(database.url.database)):
        return None  # and connecting would create the file
    with database.read() as conn:
        return migrate.revision(conn)


def _set_up(database: Database) -> None:
    if not database.postgres:
        path = Path(str(database.url.database))
        _make_private(path.parent)
        path.touch(0o600)
    if migrate.upgrade(database) is None:
        log.info("Set up a new database at %s.", database)


def _prepare_home(installation: Installation) -> None:
    with installation.database.read() as conn:
        recorded = stored_settings.read(conn, StoredSetting.LOG_FOLDER)
    if recorded is None:
        _make_private(installation.home)
        installation.record_log_folder(installation.home / "logs")


def _make_private(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
        log.info("Created the state folder %s.", folder)
