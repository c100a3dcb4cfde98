"""Checks of single arguments.

Each takes the argument's name and value. It returns the value to keep, or raises `DefinitionError`.
"""

from __future__ import annotations

import re
import reprlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import time, timedelta
from types import UnionType
from typing import Any, TypeVar

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_ID_LENGTH
from dag_parser.timetables import parse_duration

T = TypeVar("T")
Duration = float | timedelta | str
Check = Callable[[str, Any], T]

TIME_OF_DAY = re.compile(r"\s*(\d\d?):(\d\d)(?::(\d\d))?\s*")
_LARGEST_COUNT = 2**31 - 1  # what an INTEGER column holds
_LONGEST = timedelta(days=3650)
_FLAGS = {"true": True, "false": False}
_WHOLE = re.compile(r"\s*-?[0-9]{1,18}\s*", re.ASCII)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def wrong(name: str, value: object, wanted: str) -> DefinitionError:
    """Return the error for an argument that is not what is `wanted`."""
    return DefinitionError(f"{name} must be {wanted}, not {reprlib.repr(value)}.")


def optional(check: Check[T]) -> Check[T | None]:
    """Return a check that also accepts None."""
    return lambda name, value: None if value is None else check(name, value)


def text(name: str, value: object) -> str:
    """Accept a string that a database can store."""
    if not isinstance(value, str):
        raise wrong(name, value, "a string")
    if found := _UNSTORABLE.search(value):
        raise DefinitionError(f"{name} contains {found[0]!r}, which is not text. Remove it.")
    # A plain `str`, since a member of a string enum would print as its name.
    return str.__str__(value)


def one_line(name: str, value: object) -> str:
    """Accept text that is not blank and has no control characters."""
    line = text(name, value)
    if not line.strip():
        raise DefinitionError(f"{name} is empty. Give it a name.")
    if found := _UNPRINTABLE.search(line):
        raise DefinitionError(
            f"{name} {reprlib.repr(line)} contains the control character {found[0]!r}. Remove it."
        )
    return line


def identifier(name: str, value: object) -> str:
    """Accept one line that is short enough for an id."""
    line = one_line(name, value)
    if len(line) > MAX_ID_LENGTH:
        raise DefinitionError(
            f"{name} {reprlib.repr(line)} has {len(line):,} characters, "
            f"and the limit is {MAX_ID_LENGTH}. Shorten it."
        )
    return line


def queue(name: str, value: object) -> str:
    """Accept the name of one queue."""
    line = identifier(name, value).strip()
    if "," in line:
        raise DefinitionError(f"{name} {line!r} contains a comma. A task has one queue: name it.")
    return line


def flag(name: str, value: object) -> bool:
    """Accept a boolean, also as text: variables and templates give "False", which is truthy."""
    if isinstance(value, str):
        value = _FLAGS.get(value.strip().lower(), value)
    if value not in (True, False, None):
        raise wrong(name, value, "True or False")
    return bool(value)


def count(name: str, value: object, least: int = 0) -> int:
    """Accept a whole number from `least` up, also as text or as a float."""
    if (isinstance(value, str) and _WHOLE.fullmatch(value)) or (
        isinstance(value, float) and value.is_integer()
    ):
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int):
        raise wrong(name, value, "a whole number")
    if not least <= value <= _LARGEST_COUNT:
        raise wrong(name, value, f"from {least} to {_LARGEST_COUNT:,}")
    return value


def duration(name: str, value: object) -> timedelta:
    """Accept seconds, a `timedelta` or text such as "5m"."""
    try:
        length = parse_duration(value) if isinstance(value, str) else value
    except DefinitionError as error:
        raise DefinitionError(f"{name}: {error}") from None
    number = length.total_seconds() if isinstance(length, timedelta) else length
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise wrong(name, value, "seconds, a timedelta or a string such as '5m'")
    if not 0 <= number <= _LONGEST.total_seconds():
        raise wrong(name, value, f"from 0 seconds to {_LONGEST.days:,} days")
    return timedelta(seconds=number)


def seconds(name: str, value: object) -> float:
    """Accept a duration, and return it in seconds."""
    return duration(name, value).total_seconds()


def time_text(name: str, value: object, wanted: str) -> time:
    """Accept a time of day as text, such as "6:30" or "18:00:15". `wanted` is for the error."""
    if isinstance(value, str) and (match := TIME_OF_DAY.fullmatch(value)):
        with suppress(ValueError):
            return time(int(match[1]), int(match[2]), int(match[3] or 0))
    raise wrong(name, value, wanted)


def named_values(name: str, value: object) -> dict[str, Any]:
    """Accept a mapping with string keys. Return a copy, since a file may change it in a loop."""
    if value is None or (isinstance(value, list | tuple) and not value):
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise wrong(name, value, "a dict with strings for keys")
    return dict(value.items())  # a ParamsDict gives its Params only this way


def choice(name: str, value: object, choices: tuple[T, ...]) -> T:
    """Accept one of `choices`, in any case."""
    tidied = value.strip().lower() if isinstance(value, str) else value
    if tidied not in choices:
        raise wrong(name, value, "one of " + ", ".join(map(repr, choices)))
    return choices[choices.index(tidied)]


def one_or_many(name: str, value: Any, one: type | UnionType, wanted: str) -> list[Any]:
    """Accept None, a single value of the type `one`, or any iterable. Return a list."""
    listed = [] if value is None else [value] if isinstance(value, one) else value
    if not isinstance(listed, Iterable):
        raise wrong(name, value, wanted)
    return list(listed)


def names(name: str, value: object) -> tuple[str, ...]:
    """Accept one name or several. Return them without repeats, in the same order at each parse."""
    listed = one_or_many(name, value, str, "a list of strings")
    found = [identifier(f"Each of {name}", item) for item in listed]
    return tuple(dict.fromkeys(sorted(found) if isinstance(value, set | frozenset) else found))


def positive_count(name: str, value: object) -> int:
    """Accept a whole number from 1 up."""
    return count(name, value, least=1)


def time_limit(name: str, value: object) -> timedelta | None:
    """Accept a duration. Zero means no limit, so that a task can undo one in `default_args`."""
    return duration(name, value or 0) or None


def anything(name: str, value: object) -> Any:
    """Accept any value."""
    return value


def function(name: str, value: object) -> Callable[..., Any]:
    """Accept a callable."""
    if not callable(value):
        problem = wrong(name, value, "a function")
        raise DefinitionError(
            f"{problem} Pass the function itself, without quotes or parentheses: {name}=load."
        )
    return value
