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
from scheduler.mcp.api_calls import Routes, Schema
from scheduler.mcp.restrictions import KINDS
from scheduler.mcp.tools import Tool
from scheduler.web.guard import MAX_BODY_BYTES

_FLAG = re.compile(r"--([a-z-]+)")
_PAGE = {"type": "integer", "minimum": 1, "maximum": 100, "default": 20}
_FINGERPRINT = {"type": "string", "description": "From the preview. Refuses a changed plan."}
_LEFT_OUT = (
    *("title", "examples", "propertyNames", "minimum", "maximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)
_MASKED = re.compile(r"""["'=]\*\*\*(?![\w*])|:\*\*\*@""")
# For the arguments that the API does not describe.
_DESCRIPTIONS = {
    "run_id": "A run's id, its logical date, or `latest`.",
    "trigger_id": "From list_triggers.",
    "map_index": "Which instance of a mapped task.",
    "try_number": "Default: the last.",
    "since": "Such as 7d, in place of `from`.",
    "reverse": "Newest first.",
    "downstream": "Also run the DAGs that read its datasets.",
    "from": "A date or a time, in the DAG's time zone.",
    "problems": "Only the firings that were refused, skipped or missed.",
}


def of_tool(tool: Tool, routes: Routes) -> Schema:
    """Return one flat object of the route's parameters and body, as the tool amends them."""
    fields, required = {}, []
    for parameter in routes.parameters(tool.route):
        fields[parameter["name"]] = _simplified(parameter["schema"])
        required += [parameter["name"]] if parameter["required"] else []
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
    for name, amendment in tool.arguments.items():
        fields[name] = {**fields.get(name, {}), **amendment}
    if tool.is_read_only:
        fields.pop("fingerprint", None)  # a preview gives one
        fields["part"] = {"type": "string"}
    elif "fingerprint" in fields:
        fields["fingerprint"] = _FINGERPRINT
    required += tool.required
    schema = {"type": "object", "properties": fields, "additionalProperties": False}
    return schema | {"required": required} if required else schema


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
    """Drop what costs an agent much reading and tells it little. The route checks the bounds."""
    kept = {k: v for k, v in schema.items() if k not in _LEFT_OUT and v is not None}
    if kept.get("default") in (False, [], -1):
        del kept["default"]
    if "anyOf" in kept:
        choices = [_simplified(each) for each in kept.pop("anyOf") if each != {"type": "null"}]
        return (choices[0] if len(choices) == 1 else {"anyOf": choices}) | kept
    if "properties" in kept:
        kept["properties"] = {k: _simplified(v) for k, v in kept["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(kept.get(key), dict):
            kept[key] = {k: v for k, v in _simplified(kept[key]).items() if k != "description"}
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
    for name in ("uri", "grants", "settings", "conf", "extra"):
        if _MASKED.search(cutting.as_text(arguments.get(name))):
            raise UserError(
                f"{name}: *** stands for a hidden credential, and would be stored in its place. "
                "Leave that value out, or ask a person to make this change."
            )
    # JSON Schema takes 5.0 for an integer.
    numbers = {k: int(v) for k, v in arguments.items() if known[k].get("type") == "integer"}
    limit = {"limit": known["limit"]["default"]} if "limit" in known else {}
    return {**limit, **arguments, **numbers}
