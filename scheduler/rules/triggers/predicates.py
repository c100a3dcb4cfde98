"""Evaluates a stored expression over a dataset event. What is missing is unknown, not false."""

import json
import math
import operator
import reprlib
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from dag_parser.spec.datasets import EVENT_FIELDS, Term
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.spec.task_requests import EventInfo
from dag_parser.spec.triggers import AnyDatasetTrigger

_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": operator.truediv,
}  # fmt: skip


_SHORT = reprlib.Repr()
_SHORT.maxlevel, _SHORT.maxstring = 1, 40


class Unknown(NamedTuple):
    """The value of an expression that cannot be worked out."""

    cause: str


_TOO_LONG = Unknown(f"a run's conf may have {MAX_CONF_BYTES // 2**20} MiB")


class PredicateResult(NamedTuple):
    """Whether an event matches a trigger, and the inputs that it would give the run."""

    matched: bool | None  # None: it cannot be told
    problem: str | None = None  # with that, or with an input mapping
    inputs: dict[str, Any] | None = None
    cooling_until: datetime | None = None


def match(
    spec: AnyDatasetTrigger, event: EventInfo, fired_at: datetime | None, now: datetime
) -> PredicateResult:
    """Try an event on a trigger, which last fired at `fired_at`."""
    names = _names(event)
    holds = evaluate(spec.predicate.term, names) if spec.predicate else True
    if isinstance(holds, Unknown):
        return PredicateResult(None, f"its predicate cannot be evaluated: {holds.cause}")
    if not holds:
        return PredicateResult(False)
    inputs, room = {}, MAX_CONF_BYTES
    for name, each in spec.mapped_inputs:
        value = inputs[name] = evaluate(each.term, names)
        if (room := room - len(json.dumps(value, separators=(",", ":")))) < 0:
            value = _TOO_LONG
        if isinstance(value, Unknown):
            return PredicateResult(True, f"its input {name!r} cannot be worked out: {value.cause}")
    return PredicateResult(True, None, inputs, cooling_until(spec, fired_at, now))


def cooling_until(
    spec: AnyDatasetTrigger, fired_at: datetime | None, now: datetime
) -> datetime | None:
    """Return when the trigger's cooldown ends, if that is still to come."""
    if not (fired_at and spec.cooldown):
        return None
    return until if (until := fired_at + timedelta(seconds=spec.cooldown)) > now else None


def _names(event: EventInfo) -> dict[str, Any]:
    own = {f"event.{name}": getattr(event, name) for name in EVENT_FIELDS}
    exact = {f"artifact.{name}": value for name, value in json.loads(event.extra).items()}
    as_text = {n: v.isoformat() if isinstance(v, datetime) else v for n, v in own.items()}
    return {name.lower(): value for name, value in exact.items()} | exact | as_text


def evaluate(term: Term, names: dict[str, Any]) -> Any:
    """Return the value of an expression over these names, or an `Unknown`."""
    if term.op == "value":
        return term.value
    if term.op == "name":
        value = names.get(name := str(term.value), names.get(name.lower()))
        return Unknown(f"the event has no {name}") if value is None else value
    values = [evaluate(part, names) for part in term.of]
    known = [value for value in values if not isinstance(value, Unknown)]
    if term.op == "and" and not all(known):
        return False
    if term.op == "or" and any(known):
        return True
    if len(known) < len(values):
        return next(value for value in values if isinstance(value, Unknown))
    match term.op:
        case "and" | "or":
            return term.op == "and"
        case "not":
            return not values[0]
        case "text":
            text = ""
            for value in values:
                if len(text := text + str(value)) > MAX_CONF_BYTES:
                    return _TOO_LONG
            return text
    return _apply(term.op, *values)


def _apply(op: str, left: Any, right: Any) -> Any:
    numbers = all(isinstance(value, int | float) for value in (left, right))
    texts = isinstance(left, str) and isinstance(right, str) and op not in "+-*/"
    if not (numbers or texts):
        return Unknown(f"{_brief(left)} {op} {_brief(right)} mixes kinds of value")
    try:
        value = _BINARY[op](left, right)
        return value if math.isfinite(value) else Unknown("the result is too large a number")
    except ArithmeticError as error:
        return Unknown(str(error))


def _brief(value: Any) -> str:
    """Return a short `repr`, in the same short time for a value of any size."""
    return "{...}" if isinstance(value, dict) else _SHORT.repr(value)
