"""The stored variables and connections, as DAG files see them during one ingest."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from dag_parser.parsing.fingerprints import blob_hash
from dag_parser.parsing.parser.value_requests import ValueSource
from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import SetVariable
from dag_parser.spec.variables import StoredName
from scheduler.clock import Clock
from scheduler.errors import UserError
from scheduler.rules.requests import ValuesChanged
from scheduler.store.access import connections, variables
from scheduler.store.db.database import Database
from scheduler.store.leadership import inbox


class StoredValues(ValueSource):
    """Gives DAG files the stored values, and writes nothing.

    Each value is read once, so the version that is recorded is that of what the files saw.
    """

    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database
        self._encrypted: dict[StoredName, str | ConnectionInfo | None] = {}

    def _row(self, name: StoredName) -> str | ConnectionInfo | None:
        if name not in self._encrypted:
            table = variables if name.kind == "variable" else connections
            with self._database.read() as conn:
                self._encrypted[name] = table.get_encrypted(conn, name.key)
        return self._encrypted[name]

    def _stored(self, name: StoredName) -> object:
        row, encryptor = self._row(name), self._database.encryptor
        with _as_the_files_error(), self._database.read() as conn:
            if isinstance(row, ConnectionInfo):
                return connections.decrypt(conn, encryptor, name.key, row)
            return variables.decrypt(conn, encryptor, name.key, row)

    def _stored_version(self, name: StoredName) -> str:
        # A hash of the encrypted form needs no key, and tells nothing of the value.
        return blob_hash(msgspec.json.encode(row)) if (row := self._row(name)) else ""


class WritableValues(StoredValues):
    """Also stores the variables that DAG files set as they are imported."""

    def __init__(self, database: Database, clock: Clock) -> None:
        super().__init__(database)
        self._clock = clock

    def _store(self, request: SetVariable) -> None:
        database = self._database
        with _as_the_files_error(), database.write() as conn:
            if variables.change(conn, database.encryptor, request)[1]:
                inbox.post(database, conn, ValuesChanged((request.name,)), self._clock.now())
        self._encrypted.pop(request.name, None)


@contextmanager
def _as_the_files_error() -> Iterator[None]:
    """Report a missing encryption key as the error of the file that needs it, so others load."""
    try:
        yield
    except UserError as error:
        raise DefinitionError(str(error)) from None
