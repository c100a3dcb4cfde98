"""Rewrites Go-style templates, such as `{{ ds_add .DS -1 }}`, as Jinja."""

import re
from functools import partial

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
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_BRANCH_WORDS = {"if": "if", "else if": "elif", "else": "else", "end": "endif"}

_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_FIELD = r"(?<![\w)\]}'\"])\.[A-Z]\w*(?:\.\w+)*"
_GROUP = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"  # parentheses, up to three deep
_ARGUMENT = rf"(?:{_STRING}|{_FIELD}|-?\d++|{_GROUP})"
_FUNCTIONS = "|".join(["ds_add", "ds_format", "ts_add", "index", *_COMPARISONS])
# `default` has one argument, and the others two or more.
_CALL_OR_STRING = re.compile(
    rf"{_STRING}|\b((?:{_FUNCTIONS})(?=(?:\s+{_ARGUMENT}){{2}})|default(?=\s+[\"'\d]))"
    rf"((?:\s+{_ARGUMENT})+)"
)
_IF = re.compile(r"\{\{-?\s*if\s")
_BRANCH = re.compile(r"\{\{(-?)\s*(if|else if|else|end)\b(.*?)(-?)\}\}", re.DOTALL)
_FIELD_OR_STRING = re.compile(rf"{_STRING}|({_FIELD})")
_TAG = re.compile(
    r"\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:\{%[-+]?\s*endraw\s*[-+]?%\}|\Z)"
    r"|\{%.*?(?:%\}|\Z)"
    rf"|(?P<expression>\{{\{{(?:{_STRING}|.)*?(?:\}}\}}|\Z))"
    r"|(?P<length>\$\{#)",
    re.DOTALL,
)


def as_jinja(template: str) -> str:
    """Return the template with its Go-style tags rewritten. Jinja's own tags stay as they are."""
    # Without an `if`, `{{ end }}` is a name of the author's.
    return _TAG.sub(partial(_tag, branches=bool(_IF.search(template))), template)


def _tag(match: re.Match[str], branches: bool) -> str:
    if match["length"]:
        return "${{ '{#' }}"  # Bash's `${#name}` would open a Jinja comment
    if match["expression"]:
        tag = _FIELD_OR_STRING.sub(_field, _CALL_OR_STRING.sub(_call, match[0]))
        if branches and (branch := _BRANCH.fullmatch(tag)):
            left, word, condition, right = branch.groups()
            return f"{{%{left} {_BRANCH_WORDS[word]}{condition} {right}%}}"
        return tag
    return match[0]


def _call(match: re.Match[str]) -> str:
    if not match[1]:
        return match[0]
    arguments = [_CALL_OR_STRING.sub(_call, a) for a in re.findall(_ARGUMENT, match[2])]
    name, (first, *others) = match[1], arguments
    if name == "index" and others:
        return first + "".join(f"[{key}]" for key in others)
    if name in _COMPARISONS and len(others) == 1:
        return f"({first} {_COMPARISONS[name]} {others[0]})"
    if name == "default" and not others:
        return f"default({first}, true)"
    return f"{name}({', '.join(arguments)})"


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
