"""Sets up each Postgres session so that values read back as written, on any server."""

import re
from functools import cache
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader

# Set by a statement, which overrides the server, the role, PGTZ, PGOPTIONS and a URL's `options`.
# A pooler may refuse or drop what is given at connection time.
_SETTINGS = {
    "TimeZone": "UTC",  # in any other, the first or last day of the calendar cannot be read
    "DateStyle": "ISO, MDY",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",  # a process is recognised by the exact time of its start
    "standard_conforming_strings": "on",
    "default_transaction_isolation": "read committed",  # the lease is renewed under each pass
    "client_encoding": "UTF8",
}

# SQL_ASCII stores UTF-8 as it comes, and Python has no codec for EUC_TW.
_SENT_AS_UTF8 = ("UTF8", "SQL_ASCII", "EUC_TW")

# A character that the database's encoding lacks is stored as DEL and its code: DEL{20ac} for €.
# Every encoding has DEL, and JSON takes it unescaped.
_ESCAPED = re.compile(r"\x7f\{([0-9a-f]{2,5}|10[0-9a-f]{4})\}")
_MAY_NEED_ESCAPE = re.compile(r"[^\0-\x7f]|\x7f(?=\{)")


def prepare(connection: psycopg.Connection[Any], _record: object) -> None:
    """Apply the settings to a new connection, and escape what its encoding cannot store."""
    settings, encoding = _SETTINGS, connection.info.parameter_status("server_encoding")
    if encoding and encoding not in _SENT_AS_UTF8:
        settings = settings | {"client_encoding": encoding}
        connection.adapters.register_dumper(str, _EscapingDumper)
        for kind in ("text", "varchar"):
            connection.adapters.register_loader(kind, _UnescapingLoader)
    # Outside a transaction, this takes one round trip.
    connection.autocommit = True
    connection.execute("; ".join(f"SET {name} = '{value}'" for name, value in settings.items()))
    connection.autocommit = False


class _EscapingDumper(Dumper):
    def dump(self, obj: str) -> bytes:
        assert self.connection
        if "\0" in obj:
            raise psycopg.DataError("PostgreSQL text fields cannot contain NUL (0x00) bytes")
        codec = self.connection.info.encoding
        return _MAY_NEED_ESCAPE.sub(lambda match: _stored(match[0], codec), obj).encode(codec)


class _UnescapingLoader(Loader):
    def load(self, data: Buffer) -> str:
        assert self.connection
        text = bytes(data).decode(self.connection.info.encoding)
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)


@cache
def _stored(char: str, codec: str) -> str:
    fits = char != "\x7f" and char.encode(codec, "ignore").decode(codec) == char
    return char if fits else f"\x7f{{{ord(char):02x}}}"
