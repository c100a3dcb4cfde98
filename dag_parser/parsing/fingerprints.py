"""Computes short texts that change when something that a DAG file saw on disk changes."""

import hashlib
import os
import sys
from pathlib import Path

from dag_parser.parsing.records import ProbeKind

ABSENT = ""
FOLDER = "folder"
_RECORD_FORMAT = 3  # raised when records gain something that only another parse can fill in


def blob_hash(content: bytes) -> str:
    """Return the hash under which a file's content is stored."""
    return hashlib.sha256(content).hexdigest()


def fingerprint(kind: ProbeKind, path: str) -> str:
    """Return a text for what this kind of probe finds at a path, or `ABSENT` for nothing."""
    try:
        match kind:
            case "content" | "scan" if os.path.isfile(path):  # reading a pipe would drain it
                with open(path, "rb") as file:
                    return hashlib.file_digest(file, "sha256").hexdigest()
            case "listing":
                return blob_hash(os.fsencode("/".join(sorted(os.listdir(path)))))
            case "presence" if os.path.exists(path):
                return FOLDER if os.path.isdir(path) else "file"
            case "module":
                forms = ("/__init__.py", ".py", "/")
                return next((form for form in forms if os.path.exists(path + form)), ABSENT)
    except OSError:
        pass
    return ABSENT


def settings_hash(folder: Path, dialect: str | None, more: tuple[str, ...] = ()) -> str:
    """Return a hash of the settings whose change makes every file of a folder be parsed again.

    `more` is the path and version of the source's own interpreter, and its list of live files.
    """
    from importlib.metadata import version

    parts = (version("dagbeat"), sys.version, str(folder), os.path.realpath(folder), dialect)
    return blob_hash(repr((_RECORD_FORMAT, *parts, *more)).encode())[:16]
