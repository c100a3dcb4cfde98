"""Encrypts stored credentials. The key stays outside the database, which has its fingerprint."""

import hashlib
import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from sqlalchemy import Connection, delete, exists, func, select
from sqlalchemy.exc import OperationalError

from dag_parser.spec.variables import KEY_VARIABLE
from scheduler.errors import UserError
from scheduler.store.db import schema, stored_settings
from scheduler.store.db.key_files import KeyFiles, fingerprint_of
from scheduler.store.db.stored_settings import StoredSetting

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

log = logging.getLogger("dagbeat")

ENCRYPTED_COLUMNS = [
    column
    for table in schema.metadata.tables.values()
    for column in table.columns
    if isinstance(column.type, schema.Encrypted)
]
# An encrypted part of a stored wait. JSON escapes none of a token's characters.
WAIT_PREFIX = "sealed "
WAIT_TOKEN = re.compile(rf'(?<="{WAIT_PREFIX})gAAAAA[\w=-]+')

LOCK_WAIT = "10s"
_CHOICE_OF_KEY = 0x6461676265617402  # the key of an advisory lock on Postgres
_IF_LOST = (
    "If it is lost for good, remove every variable, and every connection that has a password or "
    "an extra, and set them again."
)


class Rotation(Struct, frozen=True):
    """What the rotations of the key have left on record. Keys are named by their fingerprints."""

    in_use: str | None = None
    pending: tuple[str, ...] = ()  # the keys that something may still be encrypted with
    retired: tuple[str, ...] = ()
    # The earlier keys for digests, encrypted, each with the id of the last run that uses it.
    digest_keys: tuple[tuple[int, str], ...] = ()


def last_rotation(conn: Connection) -> Rotation:
    """Return the record of rotations, which is empty before the first."""
    return stored_settings.read_json(conn, StoredSetting.KEY_ROTATION, Rotation)


def lock_choice_of_key(conn: Connection, *, exclusive: bool = False) -> None:
    """Keep the key in use from changing until the transaction ends, as SQLite always does."""
    if conn.dialect.name != "postgresql":
        return
    if not exclusive:
        conn.execute(select(func.pg_advisory_xact_lock_shared(_CHOICE_OF_KEY)))
        return
    # Whoever encrypts waits behind this request, so it gives way to a writer that is stuck.
    conn.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_WAIT}'")
    try:
        conn.execute(select(func.pg_advisory_xact_lock(_CHOICE_OF_KEY)))
    except OperationalError as error:
        if getattr(error.orig, "sqlstate", None) != "55P03":
            raise
        raise UserError(
            f"Another process has been storing a credential for over {LOCK_WAIT}, so the rotation "
            "is not finished. Keep both keys, and run this again once that has ended."
        ) from None


class Encryptor:
    """Encrypts with the key that the database names, and decrypts with any that it has.

    It looks for the keys again whenever it lacks one.
    """

    def __init__(self, home: Path | None) -> None:
        self.files = KeyFiles(home)
        self._ciphers: dict[str, Fernet] = {}  # by fingerprint
        self._texts: dict[str, str] = {}  # by fingerprint
        self._warnings: set[str] = set()

    def encrypt(self, conn: Connection, text: str) -> str:
        """Encrypt text that the transaction `conn` will store in a column of type `Encrypted`."""
        lock_choice_of_key(conn)
        recorded = stored_settings.read(conn, StoredSetting.KEY_FINGERPRINT)
        if recorded is None:
            first = self._unrecorded_key(conn) or self._create()
            recorded = stored_settings.write_once(conn, StoredSetting.KEY_FINGERPRINT, first)
        return self._cipher(recorded).encrypt(text.encode()).decode()

    def encrypt_if_possible(self, conn: Connection, text: str) -> str | None:
        """Encrypt a deferral, which must work without a key and ties the database to none."""
        key = self._optional_key(conn, "Deferred tasks' arguments are stored unencrypted.")
        return key and self._cipher(key).encrypt(text.encode()).decode()

    def digest_key(self, conn: Connection, run: int) -> bytes | None:
        """Return a run's key for the digests of mapped values, derived from one that encrypts."""
        lock_choice_of_key(conn)
        for last_run, token in last_rotation(conn).digest_keys:
            with suppress(UserError):  # then it is as with any other missing key
                if run <= last_run and (kept := self._opened(token)):
                    return kept
        key = self._optional_key(conn, "The digests of mapped values are stored without a key.")
        return self._digest_key(key) if key else None

    def encrypted_digest_key(self, key: str) -> str:
        """Return the key for digests that is derived from a key, encrypted with that key."""
        return self._cipher(key).encrypt(self._digest_key(key)).decode()

    def _digest_key(self, key: str) -> bytes:
        return hashlib.sha256(f"dagbeat digests {self._texts[key]}".encode()).digest()

    def key_in_use(self, conn: Connection) -> str | None:
        """Return the fingerprint of the key that encrypts from now on, if there is one."""
        recorded = stored_settings.read(conn, StoredSetting.KEY_FINGERPRINT)
        return recorded or self._unrecorded_key(conn)

    def _unrecorded_key(self, conn: Connection) -> str | None:
        """Choose a key for a database with no credentials. Not every host has a new key yet."""
        listed, rotation = self._load(), last_rotation(conn)
        if listed and rotation.in_use in self._ciphers:
            return rotation.in_use
        usable = [key for key in listed if key not in rotation.retired]
        if listed and not usable:
            raise UserError(
                f"The key in {self.files.source} has been replaced by the key {rotation.in_use}. "
                "Put that in its place."
            )
        return usable[-1] if usable else None

    def _optional_key(self, conn: Connection, warning: str) -> str | None:
        """Return the fingerprint of an available key, or else log the warning and return None.

        It makes a key only for SQLite: on Postgres the next leader may be on another host.
        """
        if self.files.file is None and conn.dialect.name == "sqlite" and not self._load():
            return None  # the throwaway database of `dags test`, which needs no warning
        try:
            key = self.key_in_use(conn)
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
        if (text := self._opened(encrypted)) is not None:
            return text.decode()
        for key in (self.key_in_use(conn) or "unknown", *last_rotation(conn).pending):
            self.require(key)
        raise UserError(f"{what} is damaged in the database. Remove it, and set it again.")

    def _opened(self, token: str) -> bytes | None:
        from cryptography.fernet import InvalidToken, MultiFernet

        for must_load in (False, True):
            if must_load:
                self._load()
            with suppress(InvalidToken):
                if ciphers := [*self._ciphers.values()]:
                    return MultiFernet(ciphers).decrypt(token.encode())
        return None

    def reencrypted(self, token: str, key: str) -> str | None:
        """Return a token under this key, as it is if it is so already, or None if no key opens it.

        It keeps its length and its first 12 characters, which are the time when it was made.
        """
        from cryptography.fernet import InvalidToken, MultiFernet

        cipher = self._cipher(key)
        with suppress(InvalidToken):
            cipher.decrypt(token.encode())
            return token
        if self._opened(token) is None:
            return None
        return MultiFernet([cipher, *self._ciphers.values()]).rotate(token.encode()).decode()

    def has(self, key: str) -> bool:
        """Return whether the key with this fingerprint is at hand."""
        if key not in self._ciphers:
            self._load()
        return key in self._ciphers

    def require(self, key: str) -> None:
        """Raise an error that says what to do, unless the key with this fingerprint is at hand."""
        if self.has(key):
            return
        file, found = self.files.file, ", ".join(self._load())
        problem = f"{self.files.source} holds another ({found})" if found else "it is missing"
        restore = f"Restore it as {file}, or put" if file else "Put"
        raise UserError(
            f"The database's credentials are encrypted with the key {key}, but {problem}. "
            f"{restore} its text in {KEY_VARIABLE}. {_IF_LOST}"
        )

    def text_of(self, key: str) -> str:
        """Return the key that has this fingerprint."""
        self.require(key)
        return self._texts[key]

    def _cipher(self, key: str) -> "Fernet":
        self.require(key)
        return self._ciphers[key]

    def _load(self) -> list[str]:
        """Read the keys, and return the fingerprints of those in the variable or the key's file."""
        try:
            listed = [self._add(text) for text in self.files.listed()]
        except ValueError:
            raise UserError(
                f"{self.files.source} does not hold a key, which is 32 bytes in base64. Restore "
                "the right one. For a first key, `openssl rand -base64 32` makes one."
            ) from None
        for text in self.files.old():
            with suppress(ValueError):
                self._add(text)
        return listed

    def _add(self, text: str) -> str:
        from cryptography.fernet import Fernet

        cipher, key = Fernet(text), fingerprint_of(text)
        self._texts[key], self._ciphers[key] = text, cipher
        return key

    def _create(self) -> str:
        self.files.create()
        if not (listed := self._load()):
            raise UserError(
                f"The key {self.files.file} is a link that leads nowhere. Mend or remove it."
            )
        return listed[-1]


def release_unused_key(conn: Connection) -> None:
    """Forget the key's fingerprint if nothing is encrypted any more, so another key will do."""
    unused = (~exists().where(column.is_not(None)) for column in ENCRYPTED_COLUMNS)
    conn.execute(
        delete(schema.facts).where(schema.facts.c.name == StoredSetting.KEY_FINGERPRINT, *unused)
    )
