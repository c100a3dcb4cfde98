"""Encodes users' own data (XComs, conf, event extras) as JSON text, within limits."""

import json
from collections.abc import Mapping

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_JSON_DEPTH


def to_json(value: object, what: str, limit: int) -> str:
    """Return ASCII JSON, which both databases store as it is. `what` names the value in errors."""
    _check_depth(value, what)
    try:
        text = json.dumps(value, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise DefinitionError(
            f"{what} is not JSON: {error}. Use strings, numbers, booleans, None, lists and dicts."
        ) from None
    if len(text) > limit:
        raise DefinitionError(
            f"{what} is {len(text):,} bytes of JSON, and the limit is {limit:,}. "
            "Put the data in a file or table, and pass its location."
        )
    return text


def _check_depth(value: object, what: str) -> None:
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        # By identity, so that a value which contains itself cannot multiply the work.
        containers = {id(v): v for v in level if isinstance(v, dict | list | tuple)}
        if not containers:
            return
        level = [
            child
            for container in containers.values()
            for child in (container.values() if isinstance(container, Mapping) else container)
        ]
    raise DefinitionError(f"{what} is nested more than {MAX_JSON_DEPTH} deep. Flatten it.")
