"""Checks a DAG's params at ingest, and makes the JSON Schema that each run's conf must meet."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import UnionType
from typing import TYPE_CHECKING, Any, Literal, Union, get_args, get_origin

from dag_parser.sdk.definition.source_locations import LocatedError, source_text
from dag_parser.sdk.params import UNSET, Param, defaults_of
from dag_parser.spec.dag import OTHER_PARTITION_CONF_KEY, PARTITION_CONF_KEY
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.masking import redacted
from dag_parser.spec.params import INEXACT, JSON_TYPES, TYPE_HINT, first_violation, json_type

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG

# One of these as a default that breaks its own rules is the usual way to require a value.
_BLANKS: tuple[object, ...] = (None, "", [], {})
_LONGEST_SHOWN = 1_000


def schema_of(dag: DAG, *, scheduled: bool) -> str | None:
    """Return the schema as JSON, or None if the DAG has no params. Raise for an invalid `Param`."""
    declared = dict.fromkeys(
        (name, entry)
        for params in (dag.params, *(task.params for task in dag.task_dict.values()))
        for name, entry in params.items()
        if isinstance(entry, Param)
    )
    properties: dict[str, Any] = {}
    required: dict[str, None] = {}
    for name, param in declared:
        try:
            rules, needed = _rules(param, dag.dialect.params_need_values)
        except DefinitionError as error:
            raise LocatedError(f"The param {name!r}: {error}", *param.location) from None
        if needed and scheduled:
            raise LocatedError(
                f"The param {name!r} is required and has no default, but the scheduled runs of DAG "
                f"{dag.dag_id!r} have no conf. Give it a default or required=False, or set "
                "schedule=None.",
                *param.location,
            )
        if needed:
            required[name] = None
        if properties.setdefault(name, rules) != rules:  # a task has its own rules for it
            properties[name].setdefault("allOf", []).append(rules)
    keys = next((partition.keys for partition in dag.partitions if partition.keys), None)
    if keys:
        properties.setdefault(PARTITION_CONF_KEY, {"enum": keys})
    for name, value in defaults_of(dag.params).items():
        default = _shown_default(dag.source_location.file, name, value)
        hint = _type_hint(dag._param_annotations.get(name), value, is_shown=bool(default))
        properties.setdefault(name, default | hint)
    for rules in properties.values():
        if repr(value := rules.get("default")) != repr(json.loads(json.dumps(value))):
            rules[INEXACT] = True
    if not properties:
        return None
    properties = {
        name: properties[name] for name in (*dag.params, *properties) if name in properties
    }
    schema = {"type": "object", "properties": properties, "required": list(required)}
    if keys and OTHER_PARTITION_CONF_KEY not in properties:
        # As a property, it would make the trigger form ask for the partition twice.
        other = {"properties": {OTHER_PARTITION_CONF_KEY: {"enum": keys}}}
        schema |= {"if": {"required": [PARTITION_CONF_KEY]}, "else": other}
    return json.dumps(schema)


def _shown_default(file: str, name: str, value: object) -> dict[str, Any]:
    """Return the `default` keyword of a param that is a plain value, if the file spells it out.

    A computed one may be secret, or vary.
    """
    for written in _named_values(source_text(file)).get(name, ()):
        with suppress(TypeError, ValueError, RecursionError):
            text = json.dumps(ast.literal_eval(written), allow_nan=False)
            if text == json.dumps(value) and len(text) <= _LONGEST_SHOWN:
                shown = json.loads(text)
                return {"default": value} if redacted(shown, name) == shown else {}
    return {}


def _type_hint(annotation: object, value: object, *, is_shown: bool) -> dict[str, Any]:
    """Return the type of a plain param's field, unless its shown default is all that tells it."""
    types = list(dict.fromkeys(_annotated_types(annotation)))
    if None in types:
        types = [] if is_shown or value is None else [json_type(value)]
        types = ["number" if name == "integer" else name for name in types if name]
    return {TYPE_HINT: types} if types else {}


def _annotated_types(annotation: object) -> list[str | None]:
    """Return JSON Schema's names for the types in an annotation, with None for any other."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return [name for each in arguments for name in _annotated_types(each)]
    if origin is Literal:
        return [json_type(each) for each in arguments]
    kind = origin or annotation
    return [JSON_TYPES.get(kind) if isinstance(kind, type) else None]


@lru_cache(maxsize=16)
def _named_values(source: str) -> dict[object, list[ast.expr]]:
    found: dict[object, list[ast.expr]] = {}
    with suppress(SyntaxError):  # an imported file that has been edited since
        for node in ast.walk(ast.parse(source)):
            for name, value in _pairs(node):
                found.setdefault(name, []).append(value)
    return found


def _pairs(node: ast.AST) -> Iterator[tuple[object, ast.expr]]:
    """Yield the values that a dict, a signature, a keyword argument or `dag.param()` names."""
    match node:
        case ast.Dict(keys, values):
            entries = zip(keys, values, strict=True)
            yield from ((key.value, v) for key, v in entries if isinstance(key, ast.Constant))
        case ast.arguments():
            positional = zip(
                (node.posonlyargs + node.args)[::-1], node.defaults[::-1], strict=False
            )
            by_name = zip(node.kwonlyargs, node.kw_defaults, strict=True)
            yield from ((each.arg, value) for each, value in (*positional, *by_name) if value)
        case ast.keyword(name, value):
            yield name, value
        case ast.Call(ast.Attribute(attr="param"), [ast.Constant(key), value]):
            yield key, value
        case ast.Call(ast.Attribute(attr="param"), [ast.Constant(key)], [ast.keyword(value=value)]):
            yield key, value


def _rules(param: Param, needs_value: bool) -> tuple[dict[str, Any], bool]:
    """Return the param's schema, and whether a run must be given a value for it."""
    rules = dict(param.schema)
    broken = None
    if rules:
        _check_rules(rules)
        broken = first_violation(rules, json.loads(json.dumps(param.value)))
    if param.value is None:
        if param.required is not None or not needs_value:
            return rules, bool(param.required)
        return rules, broken is not None or (param.default is UNSET and "type" not in rules)
    if broken is None:
        return rules | {"default": param.value}, False
    if param.value not in _BLANKS:
        raise DefinitionError(f"its default is invalid: {broken.message[:300]}. Correct it.")
    return rules, param.required is not False


def _check_rules(rules: dict[str, Any]) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(rules)
    except SchemaError as error:
        keyword = error.absolute_path[0]
        remedy = (
            "Use string, integer, number, boolean, array, object, date, datetime or null."
            if keyword == "type"
            else f"{error.message[:300]}."
        )
        raise DefinitionError(f"{keyword}={rules[str(keyword)]!r} is invalid. {remedy}") from None
