"""Checking values against a DAG's params."""

import json
from collections.abc import Collection, Iterator, Mapping
from datetime import date, datetime, time
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from dag_parser.spec.errors import DefinitionError, did_you_mean

if TYPE_CHECKING:
    from jsonschema import FormatChecker
    from jsonschema.exceptions import ValidationError

_MOST_COMPARED = 100


def check_conf(
    schema: str | None,
    conf: Mapping[str, Any],
    to_come: Collection[str] = (),
    *,
    of_trigger: bool = False,
) -> None:
    """`schema` is `DagSpec.params`: an object's JSON Schema. Ingest has checked its defaults."""
    if schema is None:
        return
    rules = json.loads(schema)
    rules["required"] = [name for name in rules.get("required", ()) if name not in to_come]
    for name in rules.get("required", ()):
        if name not in conf:
            example = f"--conf '{json.dumps({name: '...'})}'"
            place = "the trigger's inputs" if of_trigger else f"the run's conf, as with {example}"
            raise DefinitionError(f"The param {name!r} is required. Give it in {place}.")
    if all(each.keys() <= {"default"} for each in rules["properties"].values()):
        return  # without importing jsonschema
    if error := violation(rules, {**conf}):
        name = error.path[0] if error.path else "conf"
        raise DefinitionError(
            f"The param {name!r} is invalid: {error.message[:300]}. Give another value in the conf."
        )


def misspelt(schema: str | None, conf: Mapping[str, Any]) -> Iterator[str]:
    """A conf may hold any key, so only those that are near an unset param's name draw a remark."""
    rules = json.loads(schema or "{}")
    declared = rules.get("properties", {}) | rules.get("else", {}).get("properties", {})
    unset = declared.keys() - conf.keys()
    for key in islice((key for key in conf if key not in declared), _MOST_COMPARED):
        if hint := did_you_mean(key, unset):
            yield f"The conf's {key!r} is not one of the DAG's params.{hint}"


def violation(rules: Mapping[str, Any], value: Any) -> "ValidationError | None":
    from jsonschema import Draft202012Validator as Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # An empty registry, so that a `$ref` fetches nothing.
    validator = Validator(rules, format_checker=_formats(), registry=Registry())
    try:
        return next(iter(validator.iter_errors(value)), None)
    except Unresolvable as error:
        raise DefinitionError(
            f"A param's rules refer to {error.ref!r}, which is not there. Write them out in place."
        ) from None


@cache
def _formats() -> "FormatChecker":
    """Without further packages, jsonschema lets any text pass for a date-time."""
    from jsonschema import FormatChecker

    def teach(name: str, kind: type[date] | type[time]) -> None:
        @formats.checks(name, raises=ValueError)
        def conforms(value: object) -> bool:
            return not isinstance(value, str) or kind.fromisoformat(value) is not None

    formats = FormatChecker()
    teach("date-time", datetime)
    teach("time", time)
    return formats
