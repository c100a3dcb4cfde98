"""Reads the text of a form's fields as values, and puts them into the body of a request.

The pages send each field's text with the kind that they showed it as. So a value does not depend
on a browser's numbers, nor on what the DAG's file says by the time it arrives.
"""

import json
import math
from contextlib import suppress
from typing import Any, Literal

import msgspec

from dag_parser.spec.errors import Argument
from scheduler.actions.user_input import json_value
from scheduler.errors import UserError

Kind = Literal["text", "integer", "number", "json", "object", "any"]

_WORDS = {"true": True, "false": False, "null": None, "none": None}
_JSON_EXAMPLE = """Put text in double quotes, as in ["a", 1] or {"region": "eu"}."""


class TypedValue(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The text of one field of a form."""

    field: str  # of the request's body
    kind: Kind
    text: str
    key: str | None = None  # for one entry of that field, such as a param of `conf`
    if_empty: str | None = None  # as JSON. Without it, an empty field gives no value


def merged(body: dict[str, Any]) -> dict[str, Any]:
    """Return a request's body with its `typed_values` read, and moved to their own fields."""
    body = dict(body)
    try:
        typed = msgspec.convert(body.pop("typed_values"), list[TypedValue])
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UserError(f"`typed_values` is not as a form sends it: {error}.") from None
    for each in sorted(typed, key=lambda each: each.key is not None):  # objects before entries
        name = Argument(each.field, each.field if each.key is None else each.key)
        if each.text if each.kind == "text" else each.text.strip():
            value = read(each.kind, each.text, name)
        elif each.if_empty is not None:
            value = read("json", each.if_empty, name)
        else:
            continue
        if each.key is None:
            body[each.field] = value
            continue
        entries = body.setdefault(each.field, {})
        if not isinstance(entries, dict):
            raise UserError(Argument(each.field), " is not a JSON object.")
        if entries.get(each.key, value) != value:
            remedy = "Take it out of ", Argument(each.field), "."
            raise UserError(name, " has a field of its own. ", *remedy)
        entries[each.key] = value
    return body


def read(kind: Kind, text: str, name: Argument) -> object:
    """Return the value of the text in a field of this kind. `name` names the field in errors."""
    if kind == "text":
        return text
    if kind == "any":
        return _guessed(text)
    if kind in ("integer", "number"):
        return _number(text, name, whole=kind == "integer")
    value = json_value(text, name.as_field(), _JSON_EXAMPLE)
    if kind == "object" and not isinstance(value, dict):
        raise UserError(name, """ is not a JSON object. Write one such as {"region": "eu"}.""")
    return value


def _number(text: str, name: Argument, *, whole: bool) -> float:
    with suppress(ValueError):
        return int(text)  # first, since a float would round a long id
    with suppress(ValueError):
        if math.isfinite(number := float(text)) and not whole:
            return number
        if number.is_integer() and abs(number) < 2**53:
            return int(number)
    wanted = "a whole number, such as 12" if whole else "a number, such as 12 or 0.5"
    raise UserError(name, f" takes {wanted}, and {text.strip()[:50]!r} is not one.")


def _guessed(text: str) -> object:
    """Read text as JSON if it is JSON, unless it is a number that would change, as 1.10 would."""
    if (word := text.strip().lower()) in _WORDS:
        return _WORDS[word]
    with suppress(UserError):
        value = json_value(text, "The value", "")
        if not isinstance(value, int | float) or json.dumps(value) == word:
            return value
    return text
