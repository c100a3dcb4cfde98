"""Reads keys from the environment or the state folder, and writes the key's file."""

import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dag_parser.spec.variables import KEY_VARIABLE
from scheduler.errors import UserError

log = logging.getLogger("dagbeat")


def fingerprint_of(key: str) -> str:
    """Return the name by which the database and messages refer to a key."""
    return hashlib.sha256(f"dagbeat key {key}".encode()).hexdigest()[:16]


class KeyFiles:
    """The keys of a process: those in `DAGBEAT_KEY`, or else those in its state folder."""

    def __init__(self, home: Path | None) -> None:
        self.file = home / "key" if home else None

    @property
    def file_in_use(self) -> Path | None:
        """The key's file, unless the environment overrides it."""
        return None if os.environ.get(KEY_VARIABLE, "").strip() else self.file

    @property
    def source(self) -> str:
        """Where the keys come from, for messages."""
        return str(self.file_in_use or KEY_VARIABLE)

    def listed(self) -> list[str]:
        """Return the keys in the variable or the file. During a rotation, the first is the new."""
        file = self.file_in_use
        return _read(file) if file else _split(os.environ.get(KEY_VARIABLE, ""))

    def old_files(self) -> list[Path]:
        """Return the files in which rotations have left the keys that they replaced."""
        file = self.file_in_use
        return sorted(file.parent.glob("key.old-*")) if file else []

    def old(self) -> list[str]:
        """Return the keys in the old files. One that cannot be read counts as missing."""
        keys = []
        for path in self.old_files():
            with suppress(UserError):
                keys += _read(path)
        return keys

    def create(self) -> None:
        """Make the key's file, unless another process comes first."""
        if self.file is None:
            raise UserError(f"There is no state folder to keep a key in. Set {KEY_VARIABLE}.")
        with suppress(FileExistsError):
            _write(self.file, _new_key(), os.link, f"Set {KEY_VARIABLE}.")
            log.info("Created the key %s. Back it up, apart from the database.", self.file)

    def replace(self, key: str) -> None:
        """Put a new key in the file, once its present `key` is safe in a file beside it."""
        assert self.file
        remedy = "Put a new key before the present one in it, with a comma between, and try again."
        _write(self.file.with_name(f"key.old-{fingerprint_of(key)}"), key, os.replace, remedy)
        _write(self.file.resolve(), _new_key(), os.replace, remedy)


def _split(text: str) -> list[str]:
    keys = (each.strip() for each in re.split(r"[,\n]", text))
    # Base64 has two alphabets.
    return [key.replace("+", "-").replace("/", "_") for key in keys if key]


def _read(path: Path) -> list[str]:
    try:
        # An empty file is a damaged key, and not a missing one.
        return _split(path.read_text("utf-8-sig", errors="replace")) or [""]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UserError(
            f"The key {path} cannot be read: {error.strerror}. Check its permissions."
        ) from None


def _new_key() -> str:
    from cryptography.fernet import Fernet

    return Fernet.generate_key().decode()


def _write(path: Path, key: str, put: Callable[[str, Path], None], remedy: str) -> None:
    """Write a file that is private from the start, and on disk before the key encrypts anything."""
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=path.parent)
        try:
            with open(descriptor, "w") as file:
                file.write(f"{key}\n")
                file.flush()
                os.fsync(descriptor)
                if os.geteuid() == 0:  # as under `sudo`, for a scheduler that is another user
                    owner = (path if path.exists() else path.parent).stat()
                    with suppress(PermissionError):
                        os.fchown(descriptor, owner.st_uid, owner.st_gid)
            put(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
    except FileExistsError:
        raise
    except OSError as error:
        raise UserError(f"The key {path} cannot be made: {error.strerror}. {remedy}") from None
