"""Parses triggers' predicates and input mappings with sqlglot, keeping only plain operators."""

import math
import re
import reprlib

from sqlglot import exp, parse
from sqlglot.errors import SqlglotError

from dag_parser.sdk.definition import checks
from dag_parser.spec.datasets import EVENT_FIELDS, Expression, Operator, Term
from dag_parser.spec.errors import DefinitionError, did_you_mean

MAX_LENGTH, MAX_DEPTH = 2_000, 40
_BINARY: dict[type, Operator] = {
    exp.EQ: "=", exp.NEQ: "!=", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=",
    exp.And: "and", exp.Or: "or", exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/",
}  # fmt: skip
_ARITHMETIC = ("+", "-", "*", "/")
_FORM = (
    "Compare artifact.row_count, artifact.COLUMN__null_count, __value_count, __min or __max with "
    "numbers or 'text', and join comparisons with and, or and not."
)


def predicate(text: object) -> Expression:
    """Parse an expression that is true or false, such as `artifact.row_count > 0`."""
    source = checks.text("predicate", text).strip()
    term = _read(source)
    if not _is_test(term):
        raise DefinitionError(f"The predicate {source!r} is not true or false. {_FORM}")
    return Expression(source, term)


def mapping(name: str, text: object) -> Expression:
    """Parse an input mapping: an expression, or text with `{{ expressions }}` in it."""
    source = checks.text(f"input_mappings[{name!r}]", text).strip()
    parts = re.split(r"\{\{(.*?)\}\}", source) if "{{" in source else ["", source]
    terms = [
        _read(part) if n % 2 else Term("value", (), part) for n, part in enumerate(parts) if part
    ]
    return Expression(source, terms[0] if len(terms) == 1 else Term("text", tuple(terms)))


def _is_test(term: Term) -> bool:
    if term.op in ("and", "or", "not"):
        return all(_is_test(part) or part.op == "name" for part in term.of)
    return term.op not in (*_ARITHMETIC, "value", "name") or isinstance(term.value, bool)


def _read(source: str) -> Term:
    try:
        if len(source) > MAX_LENGTH:
            raise DefinitionError(f"it has more than {MAX_LENGTH:,} characters.")
        statements = parse(source)
        if len(statements) != 1 or statements[0] is None:
            raise DefinitionError("it is not one expression.")
        return _term(statements[0], 0)
    except DefinitionError as error:
        problem = str(error)
    except RecursionError:
        problem = "it is nested too deeply."
    except (SqlglotError, ValueError):
        problem = "it is not a whole expression."
    raise DefinitionError(f"Cannot read {reprlib.repr(source)}: {problem} {_FORM}")


def _term(node: object, depth: int) -> Term:
    def of(*parts: object) -> tuple[Term, ...]:
        return tuple(_term(part, depth + 1) for part in parts)

    if depth > MAX_DEPTH:
        raise RecursionError
    match node:
        case exp.Paren():
            return of(node.this)[0]
        case exp.Not():
            return Term("not", of(node.this))
        case exp.Neg():
            return Term("-", (Term("value", (), 0), *of(node.this)))
        case exp.Between() | exp.In() if node.this.find(exp.Between, exp.In):
            raise RecursionError  # each repeats its left side, so nesting would multiply the tree
        case exp.Between():
            ends = ((">=", node.args["low"]), ("<=", node.args["high"]))
            return Term("and", tuple(Term(op, of(node.this, end)) for op, end in ends))  # type: ignore[arg-type]
        case exp.In() if node.expressions:
            return Term("or", tuple(Term("=", of(node.this, each)) for each in node.expressions))
        case exp.Binary() if type(node) in _BINARY:
            return Term(_BINARY[type(node)], of(node.left, node.right))
        case exp.Boolean():
            return Term("value", (), bool(node.this))
        case exp.Literal() if node.is_string:
            return Term("value", (), node.this)
        case exp.Literal() if math.isfinite(number := float(node.this)):
            is_whole = node.this.isdigit() and number < 2**63
            return Term("value", (), int(node.this) if is_whole else number)
        case exp.Column() if not node.db:
            return Term("name", (), _name(node.table.lower(), node.name))
    raise DefinitionError(f"{node} is not something that it can do.")


def _name(scope: str, name: str) -> str:
    if scope == "event" and name.lower() not in EVENT_FIELDS:
        raise DefinitionError(f"an event has no {name!r}.{did_you_mean(name, EVENT_FIELDS)}")
    if scope not in ("artifact", "event"):
        raise DefinitionError(f"write artifact.{name} for a statistic, or '{name}' for text.")
    return f"{scope}.{name}"
