"""Importing the JSON files that `airflow variables|connections|pools export` write."""

import json
import logging
from collections.abc import Iterator
from typing import IO, Any

from dag_parser.spec.connections import ConnectionInfo, from_fields, from_text
from dag_parser.spec.limits import MAX_EXPORT_BYTES, MAX_ID_LENGTH, MAX_POOL_SLOTS
from scheduler.actions import stored_values, user_input
from scheduler.actions.installation import Installation
from scheduler.actions.stored_values import Described, Kind
from scheduler.errors import UserError

log = logging.getLogger("dagbeat")


def store(installation: Installation, kind: Kind, file: IO[bytes]) -> list[str]:
    """Store all that an exported file holds, or none of it. Return the names."""
    parse = {"variable": _variable, "connection": _connection, "pool": _pool}[kind]
    entries: dict[str, Any] = {
        name: parse(entry, what) for name, entry, what in _entries(file, kind)
    }
    if kind == "variable":
        stored_values.set_variables(installation, entries)
    elif kind == "connection":
        stored_values.set_connections(installation, entries)
    else:
        stored_values.set_pools(installation, entries)
    return list(entries)


def _variable(entry: Any, what: str) -> Described:
    wrapped = isinstance(entry, dict) and entry.keys() == {"value", "description"}
    value = entry["value"] if wrapped else entry
    text = value if isinstance(value, str) else json.dumps(value, indent=2)
    return Described(text, _description(entry, what) if wrapped else None)


def _connection(entry: Any, what: str) -> ConnectionInfo:
    if not isinstance(entry, str | dict):
        raise UserError(f"{what} must be a URI, or an object of fields.")
    return from_text(entry, what) if isinstance(entry, str) else from_fields(entry, what)


def _pool(entry: Any, what: str) -> Described:
    slots = entry.get("slots") if isinstance(entry, dict) else None
    if type(slots) is not int or not -1 <= slots <= MAX_POOL_SLOTS:
        raise UserError(f'{what} must be like {{"slots": 4}}, with 0 to {MAX_POOL_SLOTS:,} slots.')
    if entry.get("include_deferred"):
        log.warning("%s has include_deferred, but here a task that waits holds no slot.", what)
    # Airflow writes -1 for no limit.
    return Described(MAX_POOL_SLOTS if slots < 0 else slots, _description(entry, what))


def _description(entry: dict[str, Any], what: str) -> str | None:
    description = entry.get("description")
    if not isinstance(description, str | None):
        raise UserError(f"{what} has a description that is not text. Put it in quotes.")
    return description


def _entries(file: IO[bytes], kind: str) -> Iterator[tuple[str, Any, str]]:
    """Yield each entry's name, its value, and the words by which errors refer to it."""
    source = getattr(file, "name", "The input")
    remedy = f"Give a JSON object by name, as `airflow {kind}s export FILE.json` writes it."
    if len(content := file.read(MAX_EXPORT_BYTES + 1)) > MAX_EXPORT_BYTES:
        raise UserError(f"{source} is larger than {MAX_EXPORT_BYTES // 2**20} MiB. Split it.")
    try:
        entries = json.loads(content)  # as bytes, a BOM and UTF-16 are understood
    except UnicodeDecodeError:
        raise UserError(f"{source} is not UTF-8. Save it as UTF-8.") from None
    except RecursionError:
        raise UserError(f"{source} is nested too deep. {remedy}") from None
    except ValueError as error:
        raise UserError(f"{source} is not JSON: {error}. {remedy}") from None
    if not isinstance(entries, dict):
        raise UserError(f"{source} is not a JSON object. {remedy}")
    for name, entry in entries.items():
        what = f"In {source}, the {kind} {name[:60]!r}"
        yield user_input.name(name, f"{what}: its name", MAX_ID_LENGTH), entry, what
