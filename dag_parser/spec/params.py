"""Checks a run's conf against its DAG's params."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import date, datetime, time
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from dag_parser.spec.errors import Argument, DefinitionError, ErrorWithArguments, did_you_mean

if TYPE_CHECKING:
    from jsonschema import FormatChecker
    from jsonschema.exceptions import ValidationError

# A keyword in the schema of a param that has no rules: the type of its field. It is not enforced.
TYPE_HINT = "x-type"
# Beside a default that JSON changes, such as a tuple. The trigger form does not send that default.
INEXACT = "x-inexact"
DISPLAY_KEYWORDS = frozenset({"default", TYPE_HINT, INEXACT})  # no value can break these

JSON_TYPES: dict[object, str] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    tuple: "array",
    dict: "object",
}

_MOST_COMPARED = 100


def json_type(value: object) -> str | None:
    """Return the name that JSON Schema has for a value's type, if it has one."""
    return JSON_TYPES.get(type(value))


class ParamProblem(NamedTuple):
    """What is wrong with a param's value. Without `problem`, its check has only begun."""

    name: str
    problem: str | None = None


FindParamProblem = Callable[[Mapping[str, Any], Mapping[str, Any]], ParamProblem | None]


def param_problems(schema: str, conf: str) -> Iterator[ParamProblem]:
    """Yield each param's name as its check begins, and last the first problem, if there is one."""
    rules, values = json.loads(schema), json.loads(conf)
    whole = {keyword: rule for keyword, rule in rules.items() if keyword != "properties"}
    own = [
        (name, each, values[name]) for name, each in rules["properties"].items() if name in values
    ]
    for name, part, value in [*own, (None, whole, values)]:
        yield ParamProblem(name or "conf")
        try:
            if not (error := first_violation(rules, value, part)):
                continue
            name, problem = name or str(error.path[0] if error.path else "conf"), error.message
        except RecursionError:
            problem = "its rules refer to themselves without end"
        except DefinitionError:
            raise
        except (ArithmeticError, ValueError) as cause:
            problem = f"its rules cannot be applied to this value: {cause}"
        yield ParamProblem(name or "conf", problem[:300])
        return


def _without_limit(rules: Mapping[str, Any], conf: Mapping[str, Any]) -> ParamProblem | None:
    return next(
        (each for each in param_problems(json.dumps(rules), json.dumps(conf)) if each.problem), None
    )


class MissingParam(ErrorWithArguments, DefinitionError):
    """A conf lacks a param that has no default."""


class InvalidParam(ErrorWithArguments, DefinitionError):
    """A conf has a value that breaks its param's rules."""


def check_conf(
    schema: str | None,
    conf: Mapping[str, Any],
    to_come: Collection[str] = (),
    *,
    of_trigger: bool = False,
    find: FindParamProblem = _without_limit,
) -> None:
    """Raise `DefinitionError` unless the conf suits `schema`, which is `DagSpec.params`.

    The params named in `to_come` may be missing. Outside users' own processes, `find` must be one
    that has a time limit.
    """
    if schema is None:
        return
    rules = json.loads(schema)
    rules["required"] = [name for name in rules.get("required", ()) if name not in to_come]
    for name in rules["required"]:
        if name not in conf:
            missing = f"The param {name!r} is required. Give it in "
            if of_trigger:
                raise MissingParam(missing, "the trigger's inputs.")
            example = Argument("--conf"), f" '{json.dumps({name: '...'})}'."
            raise MissingParam(
                missing, "the run's conf, as with ", *example, in_form=f"`{name}` needs a value."
            )
    declared = rules.get("else", {}).get("properties", {}) | rules["properties"]
    ruled = {name: conf[name] for name in conf if declared.get(name, {}).keys() - DISPLAY_KEYWORDS}
    given = dict.fromkeys(name for name in conf if name in declared) | ruled
    if ruled and (fault := find(rules, given)):
        raise InvalidParam(
            f"The param {fault.name!r} is invalid: {fault.problem}. "
            "Give another value in the conf.",
            in_form=f"`{fault.name}` is invalid: {fault.problem}.",
        )


def only_shows_more(schema: str, earlier: str) -> bool:
    """Return whether a schema is an `earlier` one, apart from order and more `DISPLAY_KEYWORDS`."""
    now, was = json.loads(schema), json.loads(earlier)
    for name, rules in now["properties"].items():
        for keyword in DISPLAY_KEYWORDS.difference(was["properties"].get(name, ())):
            rules.pop(keyword, None)
    return bool(now == was)


def misspelling_warnings(schema: str | None, conf: Mapping[str, Any]) -> Iterator[str]:
    """Yield a warning for each key that resembles an unset param. A conf may hold any other."""
    rules = json.loads(schema or "{}")
    declared = rules.get("properties", {}) | rules.get("else", {}).get("properties", {})
    unset = declared.keys() - conf.keys()
    for key in islice((key for key in conf if key not in declared), _MOST_COMPARED):
        if hint := did_you_mean(key, unset):
            yield f"The conf's {key!r} is not one of the DAG's params.{hint}"


def first_violation(
    rules: Mapping[str, Any], value: Any, part: Mapping[str, Any] | None = None
) -> "ValidationError | None":
    """Return a value's first error. Given a `part` of `rules`, only that part is applied."""
    from jsonschema import Draft202012Validator as Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # An empty registry, so that a `$ref` fetches nothing.
    validator = Validator(rules, format_checker=_formats(), registry=Registry())
    try:
        errors = validator.iter_errors(value) if part is None else validator.descend(value, part)
        return next(iter(errors), None)
    except Unresolvable as error:
        raise DefinitionError(
            f"A param's rules refer to {error.ref!r}, which is not there. Write them out in place."
        ) from None


@cache
def _formats() -> "FormatChecker":
    """Return a checker that also knows times, for which jsonschema by itself accepts any text."""
    from jsonschema import FormatChecker

    def add_format(name: str, kind: type[date] | type[time]) -> None:
        @formats.checks(name, raises=ValueError)
        def conforms(value: object) -> bool:
            return not isinstance(value, str) or kind.fromisoformat(value) is not None

    formats = FormatChecker()
    add_format("date-time", datetime)
    add_format("time", time)
    return formats
