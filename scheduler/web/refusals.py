"""A refusal names a command's options. Over HTTP they are fields, so it is reworded."""

import re

_ALIKE = (
    *("from", "to", "through", "at", "reverse", "downstream", "limit", "logical-date", "map-index"),
    *("conf", "runs-as", "acknowledged", "business-day", "timetable", "covers", "calendar"),
    *("jitter", "wait-for", "wait-timeout", "on-timeout", "catchup", "reprocess", "resume"),
)
_FIELDS = {option: option.replace("-", "_") for option in _ALIKE} | {
    "cron": "expression",
    "date": "dates",
    "exclude-date": "exclude_dates",
    "dag": "dag_ids",
    "task": "task_ids",
    "no-teardown": "teardown: false",
    "dataset": "datasets",
    "input": "inputs",
}
# A whole command, and the caller's own text in quotes, stay as they are.
_PARTS = re.compile(r"`[^`]*`|dagbeat .*|(?<!\w)'[^']*'|(?<!\S)--([a-z-]+)(?: NAME=JSON)?")


def worded(refusal: Exception) -> str:
    def field(part: re.Match[str]) -> str:
        return f"`{_FIELDS[part[1]]}`" if part[1] in _FIELDS else part[0]

    return _PARTS.sub(field, str(refusal))
