"""The names of variables and connections, and the environment variables that override them."""

import os
from typing import Literal, NamedTuple

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_VALUE_BYTES

StoredKind = Literal["variable", "connection"]

KEY_VARIABLE = "DAGBEAT_KEY"
PRIVATE_VARIABLES = KEY_VARIABLE, "DAGBEAT_ALERT_TO"  # which users' code is never given
READ_EVENT = "dagbeat.read"  # an audit event, with the `StoredName` that users' code asks for

_PREFIXES: dict[StoredKind, tuple[str, str]] = {
    "variable": ("DAGBEAT_VAR_", "AIRFLOW_VAR_"),
    "connection": ("DAGBEAT_CONN_", "AIRFLOW_CONN_"),
}


class StoredName(NamedTuple):
    """The name of a variable or of a connection."""

    kind: StoredKind
    key: str

    @property
    def spellings(self) -> list[str]:
        """The environment variables for it, by priority. No shell can export a `-` or a `.`."""
        upper = self.key.upper()
        plain = "".join(c if c.isalnum() else "_" for c in upper)
        return [prefix + form for prefix in _PREFIXES[self.kind] for form in (plain, upper)]

    def in_environment(self) -> str | None:
        """Return the environment variable that overrides the stored value, if one is set."""
        present = set(os.environ)  # which itself raises for a name that the locale cannot encode
        return next((spelling for spelling in self.spellings if spelling in present), None)

    def remedy(self) -> str:
        """Return a sentence that says how to set it."""
        from shlex import quote

        command = {
            "variable": "variables set {} VALUE",
            "connection": "connections add {} --uri URI",
        }
        typed = command[self.kind].format(quote(self.key))
        return f"Run `dagbeat {typed}`, or set {self.spellings[0]}."


def checked_name(kind: StoredKind, key: object) -> StoredName:
    """Return a name that a user gave, without spaces around it, or raise `DefinitionError`."""
    text = key.strip() if isinstance(key, str) else ""
    if not (0 < len(text) <= MAX_ID_LENGTH and text.isprintable()):
        raise DefinitionError(
            f"A {kind}'s name must be 1 to {MAX_ID_LENGTH} printable characters, not {key!r:.60}."
        )
    return StoredName(kind, text)


def check_text(text: str | None, what: str) -> None:
    """Raise `DefinitionError` unless both databases can store the text as a value."""
    try:
        size = len((text or "").encode())
    except UnicodeEncodeError:
        size = -1
    if size < 0 or "\0" in (text or ""):
        raise DefinitionError(f"{what} holds a NUL, or is not UTF-8. Give it as text, or base64.")
    if size > MAX_VALUE_BYTES:
        raise DefinitionError(
            f"{what} is larger than the limit of {MAX_VALUE_BYTES:,} bytes. "
            "Put the data in a file or table, and store its location."
        )


def keys_in_environment(kind: StoredKind) -> set[str]:
    """Return the names, in lower case, that the environment gives values to."""
    return {
        spelling.removeprefix(prefix).lower()
        for spelling in os.environ
        for prefix in _PREFIXES[kind]
        if spelling.startswith(prefix) and spelling.isupper() and spelling != prefix
    }
