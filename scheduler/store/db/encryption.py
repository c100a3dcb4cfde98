"""Encrypts stored credentials. The key stays outside the database, which has its fingerprint."""

import hashlib
import logging
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, delete, exists

from dag_parser.spec.variables import KEY_VARIABLE
from scheduler.errors import UserError
from scheduler.store.db import schema, stored_settings
from scheduler.store.db.stored_settings import StoredSetting

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

log = logging.getLogger("dagbeat")

_IF_LOST = (
    "If it is lost for good, remove every variable, and every connection that has a password or "
    "an extra, and set them again."
)


class Encryptor:
    """Encrypts and decrypts text. It looks for the key each time, until it is found."""

    def __init__(self, home: Path | None) -> None:
        self._file = home / "key" if home else None
        self._ciphers: dict[str, Fernet] = {}  # by fingerprint
        self._digest_keys: dict[str, bytes] = {}  # by fingerprint
        self._warnings: set[str] = set()

    def encrypt(self, conn: Connection, text: str) -> str:
        """Encrypt text that the transaction `conn` will store in a column of type `Encrypted`."""
        recorded = stored_settings.read(conn, StoredSetting.KEY_FINGERPRINT)
        if recorded is None:
            first = self._load() or self._create()
            recorded = stored_settings.write_once(conn, StoredSetting.KEY_FINGERPRINT, first)
        return self._cipher(recorded).encrypt(text.encode()).decode()

    def encrypt_if_possible(self, conn: Connection, text: str) -> str | None:
        """Encrypt a deferral, which must work without a key and ties the database to none."""
        key = self._optional_key(conn, "Deferred tasks' arguments are stored unencrypted.")
        return key and self._cipher(key).encrypt(text.encode()).decode()

    def digest_key(self, conn: Connection) -> bytes | None:
        """Return a key for the digests of mapped values, derived from the one that encrypts."""
        if self._file is None and conn.dialect.name == "sqlite" and not self._load():
            return None  # the throwaway database of `dags test`, which needs no warning
        key = self._optional_key(conn, "The digests of mapped values are stored without a key.")
        return self._digest_keys[key] if key else None

    def _optional_key(self, conn: Connection, warning: str) -> str | None:
        """Return the fingerprint of an available key, or else log the warning and return None.

        It makes a key only for SQLite: on Postgres the next leader may be on another host.
        """
        try:
            key = stored_settings.read(conn, StoredSetting.KEY_FINGERPRINT) or self._load()
            if key is None and conn.dialect.name != "sqlite":
                raise UserError(f"There is no key. Give every scheduler one in {KEY_VARIABLE}.")
            self._cipher(key := key or self._create())
            return key
        except UserError as refusal:
            if warning not in self._warnings:
                log.warning("%s %s", warning, refusal)
            self._warnings.add(warning)
            return None

    def decrypt(self, conn: Connection, encrypted: str, what: str) -> str:
        """Decrypt stored text. `what` names the text in the error if it is damaged."""
        from cryptography.fernet import InvalidToken

        recorded = stored_settings.read(conn, StoredSetting.KEY_FINGERPRINT)
        cipher = self._cipher(recorded or self._load() or "unknown")
        try:
            return cipher.decrypt(encrypted.encode()).decode()
        except InvalidToken:
            raise UserError(
                f"{what} is damaged in the database. Remove it, and set it again."
            ) from None

    def _cipher(self, recorded: str) -> "Fernet":
        if recorded in self._ciphers or (found := self._load()) == recorded:
            return self._ciphers[recorded]
        problem = f"{self._source()} holds another ({found})" if found else "it is missing"
        restore = f"Restore it as {self._file}, or put" if self._file else "Put"
        raise UserError(
            f"The database's credentials are encrypted with the key {recorded}, but {problem}. "
            f"{restore} its text in {KEY_VARIABLE}. {_IF_LOST}"
        )

    def _source(self) -> str:
        return KEY_VARIABLE if os.environ.get(KEY_VARIABLE, "").strip() else str(self._file)

    def _load(self) -> str | None:
        """Read the key from the environment or its file, and return its fingerprint, if any."""
        from cryptography.fernet import Fernet

        try:
            if not (key := os.environ.get(KEY_VARIABLE, "").strip()):
                if self._file is None:
                    return None
                key = self._file.read_text("utf-8-sig").strip()
            spelling = key.replace("+", "-").replace("/", "_")  # base64 has two alphabets
            cipher = Fernet(spelling)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UserError(
                f"The key {self._file} cannot be read: {error.strerror}. Check its permissions."
            ) from None
        except ValueError:
            raise UserError(
                f"{self._source()} does not hold a key, which is 32 bytes in base64. Restore the "
                "right one. For a first key, `openssl rand -base64 32` makes one."
            ) from None
        fingerprint = hashlib.sha256(f"dagbeat key {spelling}".encode()).hexdigest()[:16]
        self._ciphers[fingerprint] = cipher
        self._digest_keys[fingerprint] = hashlib.sha256(
            f"dagbeat digests {spelling}".encode()
        ).digest()
        return fingerprint

    def _create(self) -> str:
        from cryptography.fernet import Fernet

        if self._file is None:
            raise UserError(f"There is no state folder to keep a key in. Set {KEY_VARIABLE}.")
        folder = self._file.parent
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            # The file is private from the start, and on disk before the key encrypts anything.
            with tempfile.NamedTemporaryFile(dir=folder) as draft:
                draft.write(Fernet.generate_key() + b"\n")
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):  # another process came first
                    os.link(draft.name, self._file)
                    log.info("Created the key %s. Back it up, apart from the database.", self._file)
            descriptor = os.open(folder, os.O_RDONLY)
            os.fsync(descriptor)
            os.close(descriptor)
        except OSError as error:
            raise UserError(
                f"The key {self._file} cannot be made: {error.strerror}. Set {KEY_VARIABLE}."
            ) from None
        if (fingerprint := self._load()) is None:
            raise UserError(
                f"The key {self._file} is a link that leads nowhere. Mend or remove it."
            )
        return fingerprint


def release_unused_key(conn: Connection) -> None:
    """Forget the key's fingerprint if nothing is encrypted any more, so another key will do."""
    unused = (
        ~exists().where(column.is_not(None))
        for table in schema.metadata.tables.values()
        for column in table.columns
        if isinstance(column.type, schema.Encrypted)
    )
    conn.execute(
        delete(schema.facts).where(schema.facts.c.name == StoredSetting.KEY_FINGERPRINT, *unused)
    )
