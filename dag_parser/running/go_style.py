"""Rewrites the Go-style form, such as `{{ ds_add .DS -1 }}`, as Jinja."""

import re

from dag_parser.spec.errors import DefinitionError, did_you_mean

_FIELDS = {
    "DS": "ds",
    "DSNodash": "ds_nodash",
    "TS": "ts",
    "TSNodash": "ts_nodash",
    "ExecutionDate": "ts",
    "LogicalDate": "ts",
    "DagID": "dag_id",
    "TaskID": "task_id",
    "RunID": "run_id",
    "TryNumber": "try_number",
    "MapIndex": "map_index",
    "Params": "params",
    "Conf": "conf",
    "Var": "var.value",
}

_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_FIELD = r"(?<![\w)\]}'\"])\.[A-Z]\w*(?:\.\w+)*"
_ARGUMENT = rf"(?:{_STRING}|{_FIELD}|-?\d+|\([^()]*\))"
_CALL_OR_STRING = re.compile(rf"{_STRING}|\b(ds_add|ds_format)((?:\s+{_ARGUMENT}){{2,}})")
_FIELD_OR_STRING = re.compile(rf"{_STRING}|({_FIELD})")
_TAG = re.compile(
    r"\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:\{%[-+]?\s*endraw\s*[-+]?%\}|\Z)"
    r"|\{%.*?(?:%\}|\Z)"
    rf"|(?P<expression>\{{\{{(?:{_STRING}|.)*?(?:\}}\}}|\Z))"
    r"|(?P<length>\$\{#)",
    re.DOTALL,
)


def as_jinja(template: str) -> str:
    return _TAG.sub(_tag, template)


def _tag(match: re.Match[str]) -> str:
    if match["length"]:
        return "${{ '{#' }}"  # Bash's `${#name}` would open a Jinja comment
    if match["expression"]:
        return _FIELD_OR_STRING.sub(_field, _CALL_OR_STRING.sub(_call, match[0]))
    return match[0]


def _call(match: re.Match[str]) -> str:
    if not match[1]:
        return match[0]
    arguments = [_CALL_OR_STRING.sub(_call, a) for a in re.findall(_ARGUMENT, match[2])]
    return f"{match[1]}({', '.join(arguments)})"


def _field(match: re.Match[str]) -> str:
    if not match[1]:
        return match[0]
    name, *keys = match[1][1:].split(".")
    if name not in _FIELDS:
        raise DefinitionError(
            f"there is no field .{name}.{did_you_mean(name, _FIELDS)} If the braces are meant "
            "for another program, put them between {% raw %} and {% endraw %}."
        )
    return _FIELDS[name] + "".join(f"[{key!r}]" for key in keys)
