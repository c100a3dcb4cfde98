"""Values as people type them."""

import json

from dag_parser.spec.limits import MAX_JSON_DEPTH
from dag_parser.spec.values import to_json
from scheduler.errors import Refusal


def json_object(text: str | None, what: str, limit: int) -> str:
    """Typed JSON, checked and in the form that is stored. None is an empty object."""

    def refuse_constant(name: str) -> None:
        raise ValueError(f"{name} is not a JSON number")

    example = """Write an object, such as '{"region": "eu"}'."""
    try:
        value = json.loads("{}" if text is None else text.encode(), parse_constant=refuse_constant)
    except ValueError as error:
        raise Refusal(f"{what} is not JSON: {error}. {example}") from None
    except RecursionError:
        raise Refusal(f"{what} is nested more than {MAX_JSON_DEPTH} deep. Flatten it.") from None
    if not isinstance(value, dict):
        raise Refusal(f"{what} is not a JSON object. {example}")
    return to_json(value, what, limit)


def name(text: str, what: str, limit: int) -> str:
    text = text.strip()
    if not (text and text.isprintable() and len(text.encode()) <= limit):
        raise Refusal(f"{what} must be printable text of 1 to {limit:,} bytes.")
    return text
