"""Splits SQL into statements, and rewrites their placeholders in the style of the driver.

Values go to the driver beside the text. Only a number whose placeholder is inside quotes, as in
`interval '%s days'`, is written into it. sqlglot's tokenizer does not serve here: users'
environments may lack it, and it takes MySQL's `/*! ... */` statements for comments.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from dag_parser.sdk.exceptions import TaskFailure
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
# The dialects in which a `/*` inside a block comment opens another. Elsewhere it is only text.
_NESTING_DIALECTS = {"postgresql", "redshift", "cockroachdb", "duckdb", "mssql"}
_COMMENT_MARK = re.compile(r"/\*|\*/")
_ROUTINES = {"TRIGGER", "FUNCTION", "PROCEDURE", "EVENT"}  # whose bodies hold semicolons
_BEFORE_ROUTINES = {"CREATE", "REPLACE", "TEMP", "TEMPORARY", "CONSTRAINT"}
_UNCOUNTED_BLOCKS = {"IF", "LOOP", "WHILE", "REPEAT"}
_PLACEHOLDERS = {"qmark": "?", "format": "%s", "pyformat": "%s", "numeric": ":{}", "named": ":{}"}
_QUOTED_KINDS = "quoted named", "quoted percent"
_IN_QUOTES = re.compile(r"(%%|%\(\w+\)s|%s)")


class Token(NamedTuple):
    """A piece of SQL. Its kind is the name of the pattern's group that matched."""

    kind: str | None
    text: str


class Statement(NamedTuple):
    """A statement and its values, ready for the driver."""

    text: str
    values: tuple[Any, ...]
    verb: str  # its first word, in capitals


def statements(
    sql: str, parameters: Parameters, dialect: str, style: str, whole: bool = False
) -> list[Statement]:
    """Return the statements or, with `whole`, one text for a database that takes several at once.

    `dialect` is SQLAlchemy's name for the database, and `style` its driver's paramstyle.
    """
    tokens = list(_tokens(sql.removeprefix("\ufeff"), dialect))
    split = list(_split([*_with_quoted_placeholders(tokens, parameters)] if parameters else tokens))
    if isinstance(parameters, Mapping):
        filled = [_by_name(tokens, parameters) for tokens in split]
    else:
        filled = _by_position(split, parameters) if parameters else [{} for _ in split]
    # Whoever writes `%s` also writes `%%` for a percent sign.
    marks = {tokens[i].text[0] for tokens, own in zip(split, filled, strict=True) for i in own}
    doubled = "%" in marks if marks else bool(parameters) and _PLACEHOLDERS[style] == "%s"
    pieces = [piece for piece in zip(split, filled, strict=True) if _verb(piece[0])]
    if whole and pieces:
        pieces = [_joined(split, filled)]
    return [_bound(*piece, _PLACEHOLDERS[style], doubled) for piece in pieces]


def _tokens(sql: str, dialect: str) -> Iterator[Token]:
    quoting = _MYSQL if dialect in ("mysql", "mariadb") else _STANDARD
    pattern, position = re.compile(quoting + _REST, re.VERBOSE | re.DOTALL), 0
    while match := pattern.match(sql, position):
        token = Token(match.lastgroup, match[0])
        if dialect in _NESTING_DIALECTS and token.text.startswith("/*"):
            token = _nested_comment(sql, position)
        position += len(token.text)
        yield token


def _nested_comment(sql: str, start: int) -> Token:
    """Return the block comment that opens at `start`, with any comments inside it."""
    depth = 0
    for mark in _COMMENT_MARK.finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return Token("blank", sql[start : mark.end()])
    # It never closes. As a blank, it and the statements after it would be dropped with no error.
    return Token("other", sql[start:])


def _with_quoted_placeholders(tokens: list[Token], parameters: Parameters) -> Iterator[Token]:
    """Make tokens of the placeholders inside quotes, which psycopg2 fills too."""
    names = {f":{name}" for name in parameters} if isinstance(parameters, Mapping) else set()
    # SQL that uses `:name` was not written for psycopg2.
    has_colons = any(token.text in names for token in tokens)
    for token in tokens:
        if token.kind != "quoted" or "%" not in token.text:
            yield token
            continue
        for index, part in enumerate(_IN_QUOTES.split(token.text)):
            if index % 2 and part != "%%" and (part == "%s" or (names and not has_colons)):
                yield Token("quoted percent" if part == "%s" else "quoted named", part)
            elif part:
                yield Token("quoted", part)


def _verb(tokens: list[Token]) -> str:
    return next((text.upper() for kind, text in tokens if kind != "blank"), "")


def _joined(
    split: list[list[Token]], filled: list[dict[int, Any]]
) -> tuple[list[Token], dict[int, Any]]:
    tokens, values = list[Token](), dict[int, Any]()
    for own_tokens, own_values in zip(split, filled, strict=True):
        values |= {len(tokens) + index: value for index, value in own_values.items()}
        tokens += [*own_tokens, Token("other", ";")]
    return tokens[:-1], values


def _split(tokens: list[Token]) -> Iterator[list[Token]]:
    """Yield the tokens of each statement, even if all are blank."""
    start, depth, first, last, in_routine = 0, 0, "", "", False
    for index, (kind, text) in enumerate(tokens):
        if kind == "blank":
            continue
        word = "'" if kind == "quoted" else text.upper()
        if word == ";" and depth <= 0:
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
            in_routine = in_routine or last in _BEFORE_ROUTINES or last == "'"
        last = word
    yield tokens[start:]


def _by_name(tokens: list[Token], parameters: Mapping[str, Any]) -> dict[int, Any]:
    """Return the value of each placeholder, by the index of its token."""
    filled = {}
    for index, (kind, text) in enumerate(tokens):
        if kind not in ("named", "quoted named"):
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
    positions = [[i for i, token in enumerate(tokens) if token.kind == kind] for tokens in split]
    if kind != "numbered" and len(values) not in (
        sum(map(len, positions)),
        max(map(len, positions)),
    ):
        percents = [[i for i, t in enumerate(own) if t.text == "%s"] for own in split]
        positions = percents if sum(map(len, percents)) == len(values) else positions
    if kind == "numbered":
        numbers = [{i: int(split[n][i].text[1:]) for i in own} for n, own in enumerate(positions)]
        wanted = max(number for own in numbers for number in own.values())
        if wanted == len(values):
            return [{i: values[number - 1] for i, number in own.items()} for own in numbers]
    elif (wanted := sum(map(len, positions))) == len(values):
        supply = iter(values)
        return [{index: next(supply) for index in own} for own in positions]
    elif all(len(own) in (0, len(values)) for own in positions) and wanted:
        return [dict(zip(own, values, strict=False)) for own in positions]
    raise TaskFailure(
        f"The SQL has places for {wanted} values, and parameters has {len(values)}. "
        "Write %s for each value, with no quotes around it."
    )


def _bound(tokens: list[Token], filled: dict[int, Any], mark: str, doubled: bool) -> Statement:
    values: list[Any] = []

    def bind(value: Any) -> str:
        values.append(json.dumps(value) if isinstance(value, dict) else value)
        return mark.format(len(values))

    parts, last = [], ""
    escapes = mark == "%s" and any(tokens[i].kind not in _QUOTED_KINDS for i in filled)
    for index, (kind, text) in enumerate(tokens):
        if index not in filled:
            plain = text.replace("%%", "%") if doubled else text
            parts.append(plain.replace("%", "%%") if escapes else plain)
        elif kind in _QUOTED_KINDS:
            parts.append(_number(text, filled[index]))
        elif last == "IN" and isinstance(filled[index], list | tuple | set):
            items = ", ".join(map(bind, filled[index]))
            if not items:
                raise TaskFailure(f"The list for IN {text} is empty, which SQL does not allow.")
            parts.append(f"({items})")
        else:
            parts.append(bind(filled[index]))
        last = last if kind == "blank" else text.upper()
    return Statement("".join(parts).strip(), tuple(values), _verb(tokens))


def _number(placeholder: str, value: Any) -> str:
    if type(value) not in (int, float, Decimal):
        raise TaskFailure(
            f"The SQL has {placeholder} inside quotes, where only a number can go. Take it out "
            f"of them, as in 'batch-' || {placeholder}."
        )
    return str(value)
