"""Builds the fields of a form from the params of a DAG, or of a task that awaits approval."""

import json
from typing import Any, NamedTuple

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_CONF_BYTES
from scheduler.actions import user_input
from scheduler.actions.dags import params_of
from scheduler.actions.results import masked
from scheduler.errors import UserError


class Field(NamedTuple):
    """One input of a form. The value of the kind `any` is JSON if it parses, or else text."""

    name: str
    kind: str  # choice, text, lines, date, number, json or any
    value: str
    required: bool
    nullable: bool
    rules: dict[str, Any]
    choices: list[tuple[str, str]]  # each one's JSON, and its label


def fields(schema: str | None) -> list[Field]:
    """Return the fields for a DAG's params, given their JSON Schema."""
    return [_field(each["name"], each["schema"], each["required"]) for each in params_of(schema)]


def suggested(params: dict[str, Any], text: str | None) -> dict[str, Any]:
    """Return the values that a link proposes as a JSON object. A mangled link proposes none."""
    try:
        given = json.loads(user_input.json_object(text, "The link's params", MAX_CONF_BYTES))
    except (UserError, DefinitionError):
        return {}
    return {name: value for name, value in given.items() if name in params}


def fields_to_answer(params: dict[str, Any], values: dict[str, Any]) -> list[Field]:
    """Return the fields for an approval's params, with `values` filled in."""
    own = {name: {"default": value} for name, value in values.items()}
    return [_field(name, rules | own.get(name, {}), False) for name, rules in params.items()]


def _field(name: str, rules: dict[str, Any], required: bool) -> Field:
    default = masked(rules.get("default"), name)
    declared = rules.get("type", _type_of(default))
    allowed = {declared} if isinstance(declared, str) else set(declared)
    types = allowed - {"null"}
    value = "" if default is None else json.dumps(default, ensure_ascii=False)
    choices = rules.get("enum", [True, False] if types == {"boolean"} else [])
    if choices:
        kind = "choice"
    elif types == {"string"}:
        value = str(default or "")
        kind = "date" if rules.get("format") == "date" else "lines" if "\n" in value else "text"
    elif declared == "any" and default is None:
        kind = "any"
    else:
        kind = "number" if types and types <= {"integer", "number"} else "json"
    coded = [(json.dumps(each, ensure_ascii=False), each) for each in choices]
    labelled = [(code, each if isinstance(each, str) else code) for code, each in coded]
    return Field(name, kind, value, required, "null" in allowed, rules, labelled)


def _type_of(default: object) -> str:
    names: dict[type, str] = {str: "string", bool: "boolean", int: "number", float: "number"}
    return names.get(type(default), "any")
