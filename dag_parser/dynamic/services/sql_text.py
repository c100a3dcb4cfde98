"""Splits SQL into statements, and rewrites their placeholders in the style of the driver.

Values never enter the text: they go to the driver beside it.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dag_parser.dynamic.exceptions import TaskFailure
from dag_parser.spec.errors import did_you_mean

Parameters = Mapping[str, Any] | Sequence[Any] | None

_STANDARD = r"""
    (?P<blank> \s+ | --[^\n]* | /\*.*?(?:\*/|\Z) )
  | (?P<quoted> [eE]'(?:[^'\\]++|\\.|'')*+'? | '[^']*'? | "[^"]*"? | `[^`]*`?
      | (?P<tag>\$(?:[^\W\d]\w*+)?\$).*?(?:(?P=tag)|\Z) )
"""
_MYSQL = r"""
    (?P<blank> \s+ | (?:--\s|\#)[^\n]* | /\*(?!!).*?(?:\*/|\Z) )
  | (?P<quoted> '(?:[^'\\]++|\\.)*+'? | "(?:[^"\\]++|\\.)*+"? | `[^`]*`? )
"""
_REST = r"""
  | (?P<word> \w[\w$]* ) | (?P<named> %\(\w+\)s | :[^\W\d]\w* ) | (?P<numbered> \$\d{1,6} )
  | (?P<percent> %s\b ) | (?P<question> \? ) | (?P<other> :: | %% | . )
"""
_ROUTINES = {"TRIGGER", "FUNCTION", "PROCEDURE", "EVENT"}  # whose bodies hold semicolons
_BEFORE_ROUTINES = {"CREATE", "REPLACE", "TEMP", "TEMPORARY", "CONSTRAINT"}
_UNCOUNTED_BLOCKS = {"IF", "LOOP", "WHILE", "REPEAT"}
_MARKS = {"qmark": "?", "format": "%s", "pyformat": "%s", "numeric": ":{}", "named": ":{}"}


class Token(NamedTuple):
    kind: str | None
    text: str


class Statement(NamedTuple):
    text: str
    values: tuple[Any, ...]


def statements(sql: str, parameters: Parameters, dialect: str, style: str) -> list[Statement]:
    """`dialect` is SQLAlchemy's name for the database, and `style` its driver's paramstyle."""
    quoting = _MYSQL if dialect in ("mysql", "mariadb") else _STANDARD
    found = re.finditer(quoting + _REST, sql.removeprefix("\ufeff"), re.VERBOSE | re.DOTALL)
    split = list(_split([Token(match.lastgroup, match[0]) for match in found]))
    if not parameters:
        return [Statement("".join(t.text for t in tokens).strip(), ()) for tokens in split]
    if isinstance(parameters, Mapping):
        filled = [_by_name(tokens, parameters) for tokens in split]
    else:
        filled = _by_position(split, parameters)
    # Whoever writes `%s` also writes `%%` for a percent sign.
    doubled = any(t.kind in ("percent", "named") and t.text[0] == "%" for s in split for t in s)
    return [_bound(*pair, _MARKS[style], doubled) for pair in zip(split, filled, strict=True)]


def _split(tokens: list[Token]) -> Iterator[list[Token]]:
    start, depth, first, last, in_routine = 0, 0, "", "", False
    for index, (kind, text) in enumerate(tokens):
        if kind == "blank":
            continue
        word = text.upper()
        if word == ";" and depth <= 0:
            if first:
                yield tokens[start:index]
            start, depth, first, in_routine = index + 1, 0, "", False
            continue
        first = first or word
        if word in ("(", ")"):
            depth += 1 if word == "(" else -1
        elif in_routine and last == "END" and word in _UNCOUNTED_BLOCKS:
            depth += 1
        elif in_routine and last not in (".", "END") and word in ("BEGIN", "CASE", "END"):
            depth += -1 if word == "END" else 1
        elif first == "CREATE" and word in _ROUTINES and not depth:
            # Not a table or a column of that name. MySQL may put a quoted DEFINER first.
            in_routine = in_routine or last in _BEFORE_ROUTINES or last[-1] in "`'"
        last = word
    if first:
        yield tokens[start:]


def _by_name(tokens: list[Token], parameters: Mapping[str, Any]) -> dict[int, Any]:
    """Values by the index of their token."""
    filled = {}
    for index, (kind, text) in enumerate(tokens):
        if kind != "named":
            continue
        name = text[1:] if text[0] == ":" else text[2:-2]
        if name in parameters:
            filled[index] = parameters[name]
        elif text[0] == "%" or tokens[index - 1].kind != "word":  # but not a slice, as in a[1:n]
            raise TaskFailure(
                f"The SQL uses {text}, but parameters has no {name!r}."
                f"{did_you_mean(name, map(str, parameters))}"
            )
    return filled


def _by_position(split: list[list[Token]], values: Sequence[Any]) -> list[dict[int, Any]]:
    kinds = {token.kind for tokens in split for token in tokens}
    # `?` comes last, since it is also an operator of Postgres.
    kind = next((k for k in ("percent", "numbered") if k in kinds), "question")
    places = [[i for i, token in enumerate(tokens) if token.kind == kind] for tokens in split]
    if kind == "numbered":
        numbers = [{i: int(split[n][i].text[1:]) for i in own} for n, own in enumerate(places)]
        wanted = max(number for own in numbers for number in own.values())
        if wanted == len(values):
            return [{i: values[number - 1] for i, number in own.items()} for own in numbers]
    elif (wanted := sum(map(len, places))) == len(values):
        supply = iter(values)
        return [{index: next(supply) for index in own} for own in places]
    elif all(len(own) in (0, len(values)) for own in places) and wanted:
        return [dict(zip(own, values, strict=False)) for own in places]
    raise TaskFailure(
        f"The SQL has places for {wanted} values, and parameters has {len(values)}. "
        "Write %s for each value, with no quotes around it."
    )


def _bound(tokens: list[Token], filled: dict[int, Any], mark: str, doubled: bool) -> Statement:
    values: list[Any] = []

    def place(value: Any) -> str:
        values.append(json.dumps(value) if isinstance(value, dict) else value)
        return mark.format(len(values))

    parts, last = [], ""
    for index, (kind, text) in enumerate(tokens):
        if index not in filled:
            plain = text.replace("%%", "%") if doubled else text
            parts.append(plain.replace("%", "%%") if filled and mark == "%s" else plain)
        elif last == "IN" and isinstance(filled[index], list | tuple | set):
            items = ", ".join(map(place, filled[index]))
            if not items:
                raise TaskFailure(f"The list for IN {text} is empty, which SQL does not allow.")
            parts.append(f"({items})")
        else:
            parts.append(place(filled[index]))
        last = last if kind == "blank" else text.upper()
    return Statement("".join(parts).strip(), tuple(values))
