"""Checking a run's conf against its DAG's params."""

import json
from collections.abc import Mapping
from typing import Any

from dag_parser.spec.errors import DefinitionError


def check_conf(schema: str | None, conf: Mapping[str, Any]) -> None:
    """`schema` is `DagSpec.params`: an object's JSON Schema, with defaults in its properties."""
    if schema is None:
        return
    from jsonschema import Draft202012Validator as Validator
    from referencing import Registry

    rules = json.loads(schema)
    known = rules.get("properties", {})
    values = {name: rule["default"] for name, rule in known.items() if "default" in rule} | {**conf}
    for name in rules.get("required", ()):
        if name not in values:
            raise DefinitionError(
                f"The param {name!r} is required. Give it in the run's conf, as with "
                f"--conf '{json.dumps({name: '...'})}'."
            )
    # An empty registry, so that a `$ref` fetches nothing.
    validator = Validator(rules, format_checker=Validator.FORMAT_CHECKER, registry=Registry())
    for error in validator.iter_errors(values):
        name = error.path[0] if error.path else "conf"
        raise DefinitionError(
            f"The param {name!r} is invalid: {error.message[:300]}. Give another value in the conf."
        )
