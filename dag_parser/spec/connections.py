"""A connection's fields, and the URI and JSON forms that Airflow gives them.

No error here repeats the text that it was given, which may hold a password.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct, to_builtins

from dag_parser.spec.errors import DefinitionError, did_you_mean

_WHOLE_EXTRA = "__extra__"  # the query key for an extra that is not flat text
_PROTOCOL = r"[A-Za-z][\w.+-]*://"
_URI = r"""(?xs)
    (?: (?P<type> [A-Za-z][\w.+-]* ) : )? //
    (?: (?P<protocol> (?: jdbc: (?: \w+ : )? )? [A-Za-z][\w.+-]* :// ) )?
    (?: (?P<login> [^:/?\#]* ) (?: : (?P<password> [^/?\#]* ) )? @ )?
    (?P<host> \[ [^\]]* \] | [^:/?\#@]* )
    (?: : (?P<port> [0-9]{0,5} ) )?
    (?: / (?P<schema> [^?\#@]* ) )?
    (?: \? (?P<query> [^\#]* ) )?
"""
_MAX_URI_LOGIN = 2_000
# What Airflow's listings hold besides the fields.
_IGNORED_KEYS = {"id", "conn_id", "is_encrypted", "is_extra_encrypted", "get_uri", "team_name"}


class ConnectionInfo(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The fields of a connection. Its `repr` shows none that may be secret."""

    conn_type: str = "generic"
    description: str | None = None
    host: str | None = None
    login: str | None = None
    password: str | None = None
    schema: str | None = None
    port: int | None = None
    extra: str | None = None  # a JSON object
    password_secret: str | None = None  # the secret that holds the password

    def __repr__(self) -> str:
        return f"ConnectionInfo({self.conn_type!r})"


def from_text(text: str, what: str) -> ConnectionInfo:
    """Parse a URI or a JSON object of fields. `what` names the text in errors."""
    text = text.strip()
    if not text.startswith("{"):
        return from_uri(text, what)
    return from_fields(_object(text, what), what)


def from_uri(uri: str, what: str) -> ConnectionInfo:
    """Parse a connection's URI as Airflow writes it."""
    from urllib.parse import parse_qsl, unquote

    uri = uri.strip()
    found = re.fullmatch(_URI, uri) if uri.count(":") + uri.count("@") < _MAX_URI_LOGIN else None
    if found is None:
        raise DefinitionError(
            f"{what} is not a connection's URI. Write TYPE://LOGIN:PASSWORD@HOST:PORT/SCHEMA?KEY="
            "VALUE, and inside a part write / as %2F, ? as %3F, # as %23 and @ as %40."
        )
    fields: dict[str, Any] = {
        name: unquote(found[name] or "") or None for name in ("login", "password", "schema", "port")
    }
    if host := unquote(found["host"].strip("[]")):
        fields["host"] = (found["protocol"] or "") + host
    if query := dict(parse_qsl(found["query"] or "", keep_blank_values=True)):
        fields["extra"] = query.get(_WHOLE_EXTRA) or {k: _typed(v) for k, v in query.items()}
    return from_fields(fields | {"conn_type": found["type"]}, what)


def from_fields(fields: Mapping[str, Any], what: str) -> ConnectionInfo:
    """Check a connection's fields, as typed or as Airflow exports them."""
    given = {k: v for k, v in fields.items() if v not in (None, "") and k not in _IGNORED_KEYS}
    if (extra := given.pop("extra_dejson", None)) and "extra" not in given:
        given["extra"] = extra
    if uri := given.pop("uri", None):
        given = to_builtins(from_uri(str(uri), what)) | given
    names = ConnectionInfo.__struct_fields__
    for name, value in given.items():
        if name not in names:
            hint = did_you_mean(name, names) or f" The fields are {', '.join(names)}."
            raise DefinitionError(f"{what} has an unknown field, {name[:50]!r}.{hint}")
        if name == "extra":
            given[name] = value if isinstance(value, str) else json.dumps(value)
            _object(given[name], f"{what}: the extra")
        elif not isinstance(value, str | int):
            raise DefinitionError(f"{what}: the {name} must be text.")
        else:
            given[name] = str(value) if name == "password" else str(value).strip()
    if {"password", "password_secret"} <= given.keys():
        raise DefinitionError(f"{what} has both a password and a password_secret. Keep one.")
    if "port" in given:
        if not (re.fullmatch("[0-9]{1,5}", given["port"]) and int(given["port"]) < 2**16):
            raise DefinitionError(f"{what}: the port must be a number from 0 to 65535.")
        given["port"] = int(given["port"])
    if "conn_type" in given:
        kind = given["conn_type"].lower().replace("-", "_")
        given["conn_type"] = "postgres" if kind == "postgresql" else kind
    return ConnectionInfo(**given)


def to_uri(info: ConnectionInfo) -> str:
    """Return a connection's URI, which `from_uri` reads back."""
    from urllib.parse import quote, urlencode

    # Only a plain protocol can stand before the login. Any other is quoted with its host.
    host = info.host or ""
    protocol = found[0] if (found := re.match(f"{_PROTOCOL}(?=.)", host)) else ""
    uri = f"{(info.conn_type or 'generic').replace('_', '-')}://{protocol}"
    if info.login or info.password:
        password = f":{quote(info.password, safe='')}" if info.password else ""
        uri += f"{quote(info.login or '', safe='')}{password}@"
    uri += quote(host.removeprefix(protocol), safe="")
    uri += "" if info.port is None else f":{info.port}"
    if info.schema:
        uri += f"/{quote(info.schema, safe='')}"
    if extra := json.loads(info.extra or "{}"):
        flat = all(isinstance(value, str) and _typed(value) == value for value in extra.values())
        query = urlencode(
            extra if flat and _WHOLE_EXTRA not in extra else {_WHOLE_EXTRA: info.extra}
        )
        uri += f"{'' if info.schema else '/'}?{query}"
    return uri


def _typed(text: str) -> Any:
    """Read a query's value as JSON, such as `5` or `true`, unless a character would be lost."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if isinstance(value, dict | list) or json.dumps(value, allow_nan=False) == text:
            return value
    return text


def _object(text: str, what: str) -> dict[str, Any]:
    example = """Write an object, such as {"name": "value"}."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DefinitionError(f"{what} is not JSON: {error}. {example}") from None
    if not isinstance(value, dict):
        raise DefinitionError(f"{what} is not a JSON object. {example}")
    return value
