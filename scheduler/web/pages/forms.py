"""Builds the fields of a form from params, and words errors with a form's labels."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.spec.params import DISPLAY_KEYWORDS, INEXACT, TYPE_HINT, json_type
from scheduler.actions import user_input
from scheduler.actions.dags import params_of
from scheduler.actions.results import masked
from scheduler.errors import UserError
from scheduler.web.api.typed_values import Kind

Control = Literal["select", "textarea", "text", "date"]

# A browser drops or changes these in a field's text, so a default that has one is shown as JSON.
_UNTYPABLE = re.compile("[\0-\b\v-\x1f\ud800-\udfff]")
_KIND_WORDS = {
    "integer": "whole number",
    "number": "number",
    "json": "JSON",
    "any": "text or JSON",
}


class Field(NamedTuple):
    """One input of a form."""

    name: str
    control: Control
    kind: Kind  # how its text is read
    text: str
    if_empty: str | None  # as JSON; None: no value is sent, so the param keeps its own default
    required: bool
    rules: dict[str, Any]
    choices: list[tuple[str, str]]  # each one's JSON, and its label

    @property
    def label(self) -> str:
        """The param's title, or else its name."""
        return str(self.rules.get("title") or self.name)

    @property
    def takes(self) -> str:
        """What the field takes, in a few words, such as `whole number, at least 1`."""
        words = [] if self.choices else [_KIND_WORDS.get(self.kind, "")]
        bounds = {"minimum": "at least", "maximum": "at most"}
        words += [f"{word} {self.rules[key]}" for key, word in bounds.items() if key in self.rules]
        return ", ".join(filter(None, ["required" * self.required, *words]))

    @property
    def placeholder(self) -> str:
        """What the field gives while it is empty."""
        if self.required or self.if_empty == '""':
            return ""
        has_default = "default" in self.rules or self.rules.keys() <= DISPLAY_KEYWORDS
        return self.if_empty or ("Its default, which is not shown" if has_default else "Not given")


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
    """Return the fields for an approval's params, with the `values` of a link filled in."""
    return [
        _field(name, rules | {"default": values[name]}, False, is_callers_own=True)
        if name in values
        else _field(name, rules, _needs_value(rules))
        for name, rules in params.items()
    ]


def _needs_value(rules: dict[str, Any]) -> bool:
    """Return whether an approval's param has only the default `null`, which it does not allow."""
    allows_null = "null" in rules.get("type", "null") and None in rules.get("enum", [None])
    return rules.get("default") is None and not allows_null


def labelled(message: str, labels: Mapping[str, str]) -> str:
    """Replace each of a form's fields that a message has in backticks with its label."""
    return re.sub("`([^`]*)`", lambda m: f"“{labels[m[1]]}”" if m[1] in labels else m[0], message)


def _field(
    name: str, rules: dict[str, Any], required: bool, *, is_callers_own: bool = False
) -> Field:
    default = rules.get("default")
    declared = rules.get("type") or rules.get(TYPE_HINT) or _type_of(default)
    allowed = {declared} if isinstance(declared, str) else set(declared)
    is_hidden = INEXACT in rules or (not is_callers_own and masked(default, name) != default)
    is_known = not is_hidden and ("default" in rules or "null" in rules.get("type", ()))
    shown = default if is_known else None
    options = rules.get("enum", [True, False] if allowed - {"null"} == {"boolean"} else [])
    options = [each for each in options if masked(each) == each]  # or the mask would be sent
    kind = "json" if options else _kind(allowed - {"null"}, shown)
    text = "" if shown is None else shown if kind == "text" else _json(shown)

    if_empty: str | None
    if not is_known or required:
        if_empty = None
    elif shown is None or ("null" in allowed and shown != ""):
        if_empty = "null"
    else:
        if_empty = '""' if kind == "text" else text

    control: Control = "text"
    if options:
        control = "select"
    elif kind == "json" or "\n" in text:
        control = "textarea"
    elif kind == "text" and rules.get("format") == "date":
        control = "date"
    choices = [(_json(each), each if isinstance(each, str) else _json(each)) for each in options]
    return Field(name, control, kind, text, if_empty, required, rules, choices)


def _kind(types: set[str], shown: object) -> Kind:
    if not types:
        return "any"
    if shown is not None and json_type(shown) not in {*types, *["integer"] * ("number" in types)}:
        return "json"
    if types == {"string"}:
        return "json" if _UNTYPABLE.search(str(shown)) else "text"
    if types <= {"integer", "number"}:
        return "number" if "number" in types else "integer"
    return "json"


def _type_of(default: object) -> list[str]:
    """Return the type that a default suggests. `ratio=1` is no reason to refuse 0.5."""
    name = None if default is None else json_type(default)
    return [] if name is None else ["number" if name == "integer" else name]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
