"""Makes a tool's input schema from its route's, and checks arguments against it."""

import re
from collections.abc import Mapping
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.trigger_base import declared_options
from dag_parser.spec.triggers import ADDABLE_KINDS
from scheduler.errors import UserError
from scheduler.mcp import cutting
from scheduler.mcp.routes import Routes, Schema
from scheduler.mcp.tools import Tool
from scheduler.mcp.trigger_rules import KINDS
from scheduler.web.guard import MAX_BODY_BYTES

_FLAG = re.compile(r"--([a-z-]+)")
_PAGE = {"type": "integer", "minimum": 1, "maximum": 100, "default": 20}
_PART = {"type": "string", "description": "To read on: a part that an answer's `cut` named."}
_FINGERPRINT = {
    "type": "string",
    "description": "From the preview. If the plan has changed since, the call is refused.",
}
# For the arguments that the API does not describe.
_DESCRIPTIONS = {
    "run_id": "A run's id, its logical date, or `latest`.",
    "trigger_id": "From list_triggers.",
    "map_index": "Which instance of a mapped task.",
    "try_number": "Default: the last.",
    "since": "A length of time such as 7d, in place of `from`.",
    "from": "A date or a time, in the DAG's time zone.",
    "problems": "Only the firings that were refused, skipped or missed.",
}


def of_tool(tool: Tool, routes: Routes) -> Schema:
    """Return one flat object of the route's parameters and body, as the tool amends them."""
    fields, required = {}, []
    for parameter in routes.parameters(tool.route):
        name, schema = parameter["name"], _simplified(parameter["schema"])
        fields[name] = schema | {"minLength": 1} if parameter["in"] == "path" else schema
        required += [name] if parameter["required"] else []
    if "limit" in fields:
        fields["limit"] = _PAGE
    if (body := routes.body(tool.route)) and "oneOf" in body:
        if not tool.arguments:
            fields["settings"] = _trigger_settings(body["oneOf"], is_new="dag_id" in fields)
            required.append("settings")
    elif body:
        fields |= _simplified(body)["properties"]
        required += body.get("required", ())
    for name in fields.keys() & _DESCRIPTIONS.keys():
        fields[name] = {"description": _DESCRIPTIONS[name]} | fields[name]
    if "fingerprint" in fields:
        fields["fingerprint"] = _FINGERPRINT
    for name, amendment in tool.arguments.items():
        fields[name] = _simplified({**fields.get(name, {}), **amendment})
    return {
        "type": "object",
        "properties": fields | {"part": _PART} if tool.is_read_only else fields,
        "required": [*required, *tool.required],
        "additionalProperties": False,
    }


def _trigger_settings(models: list[Schema], *, is_new: bool) -> Schema:
    """Merge the options of the kinds that an agent may add. The route checks them by kind."""
    by_kind = {m["properties"]["kind"]["const"]: _simplified(m)["properties"] for m in models}
    options: Schema = {}
    for kind in KINDS:
        options = by_kind[kind] | options
    del options["kind"]
    if not is_new:
        names = {"enum": sorted(options)}
        return {"type": "object", "minProperties": 1, "propertyNames": names}
    for name, option in options.items():
        kinds = [kind for kind in KINDS if name in by_kind[kind]]
        declared = declared_options(ADDABLE_KINDS[kinds[0]])[name]
        scope = f"For {', '.join(kinds)}. " if len(kinds) < len(KINDS) else ""
        text = declared.api_help or declared.help
        option["description"] = scope + _FLAG.sub(lambda flag: flag[1].replace("-", "_"), text)
    properties = {"kind": {"enum": list(KINDS)}, **options}
    return {"type": "object", "properties": properties, "required": ["kind"]}


def _simplified(schema: Schema) -> Schema:
    """Drop titles, lengths and null, which cost an agent much reading. The route checks lengths."""
    kept = {k: v for k, v in schema.items() if k not in ("title", "maxLength") and v is not None}
    if "anyOf" in kept:
        choices = [_simplified(each) for each in kept.pop("anyOf") if each != {"type": "null"}]
        return (choices[0] if len(choices) == 1 else {"anyOf": choices}) | kept
    if "properties" in kept:
        kept["properties"] = {k: _simplified(v) for k, v in kept["properties"].items()}
    for key in ("items", "additionalProperties", "propertyNames"):
        if isinstance(kept.get(key), dict):
            kept[key] = _simplified(kept[key])
    return kept


def checked(schema: Schema, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments with the default of `limit`, or refuse them."""
    known = schema["properties"]
    if len(cutting.as_text(arguments)) > MAX_BODY_BYTES:
        raise UserError(f"The arguments may have {MAX_BODY_BYTES:,} characters.")
    for name in arguments:
        if name not in known:
            hint = did_you_mean(name[:200], known) or f" It takes {', '.join(known)}."
            raise UserError(f"This tool has no argument {name[:200]!r}.{hint}")
    if error := best_match(Draft202012Validator(schema).iter_errors(dict(arguments))):
        place = ".".join(map(str, error.absolute_path)) or "The arguments"
        shown = repr(error.instance)
        message = error.message if len(shown) < 100 else error.message.replace(shown, "the value")
        raise UserError(f"{place}: {message}.")
    # JSON Schema takes 5.0 for an integer.
    numbers = {k: int(v) for k, v in arguments.items() if known[k].get("type") == "integer"}
    limit = {"limit": known["limit"]["default"]} if "limit" in known else {}
    return {**limit, **arguments, **numbers}
