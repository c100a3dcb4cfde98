"""Turns what an author writes as `schedule=` into the description that is stored."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta

from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.limits import MAX_PERIOD_DAYS
from dag_parser.spec.schedule import TimetableSpec
from dag_parser.timetables.cron_parsing import cron_warnings, tidy_cron
from dag_parser.timetables.durations import format_duration, parse_duration

# The names that `timetable=` takes, and the cron that each stands for.
NAMED_TIMETABLES: Mapping[str, str] = {
    "business_days": "0 0 * * 1-5",
    "last_day_of_month": "0 0 l * *",
}

_PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 1,4,7,10 *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    **{f"@{name}": cron for name, cron in NAMED_TIMETABLES.items()},
}
_LEAST_PERIOD = timedelta(milliseconds=100)
MAX_CRONS = 500
_EVERY = re.compile(r"@ ?every(?![a-z_]) ?(?P<period>.*)", re.IGNORECASE)
_WORD_FIRST = re.compile(r"@|[a-z_]{2,}(?![a-z_=])")
_FORMS = (
    "Use a cron such as '0 9 * * *', a list of crons, a preset such as '@daily', "
    "'@every 5m', a timedelta, or None for no schedule."
)


def parse_schedule(value: str | timedelta | Sequence[str]) -> tuple[TimetableSpec, list[str]]:
    """Return the timetable that `value` describes, and any warnings for its author."""
    if isinstance(value, timedelta):
        return _every(value, f"@every {format_duration(value)}"), []
    labels = _labels(value)
    if len(labels) == 1:
        if _name(labels[0]) == "@once":
            return TimetableSpec(kind="once", label=labels[0]), []
        if match := _EVERY.fullmatch(labels[0]):
            if not match["period"]:
                raise DefinitionError("'@every' needs a period, as in '@every 5m'.")
            return _every(parse_duration(match["period"]), labels[0]), []
    if len(labels) > MAX_CRONS:
        raise DefinitionError(
            f"A schedule may list {MAX_CRONS} crons. Join some, as in '0 9,17 * * *'."
        )
    crons = [_cron_for(label) for label in labels]
    warnings = [warning for cron in crons for warning in cron_warnings(cron)]
    tidied = tuple(dict.fromkeys(map(tidy_cron, crons)))
    return TimetableSpec(kind="cron", label=" | ".join(labels), crons=tidied), warnings


def _labels(value: object) -> list[str]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, Sequence) or not all(isinstance(item, str) for item in items):
        raise DefinitionError(f"{value!r} is not a schedule. {_FORMS}")
    labels = [" ".join(item.split()) for item in items]
    if not labels or not all(labels):
        raise DefinitionError(f"The schedule {value!r} is empty, or has an empty part. {_FORMS}")
    return list(dict.fromkeys(labels))


def _every(period: timedelta, label: str) -> TimetableSpec:
    if period.total_seconds() < _LEAST_PERIOD.total_seconds():
        raise DefinitionError(
            f"The period of {label!r} is too short. Use {format_duration(_LEAST_PERIOD)} or more."
        )
    if period.total_seconds() > MAX_PERIOD_DAYS * 86_400:
        raise DefinitionError(
            f"The period of {label!r} is too long. Use {MAX_PERIOD_DAYS}d or less, or '@once'."
        )
    return TimetableSpec(kind="every", label=label, seconds=period.total_seconds())


def _name(label: str) -> str:
    name = label.lower().replace("@ ", "@")
    return f"@{name}" if name in NAMED_TIMETABLES else name


def _cron_for(label: str) -> str:
    name = _name(label)
    if name in _PRESETS:
        return _PRESETS[name]
    if name == "@once" or _EVERY.fullmatch(label):
        raise DefinitionError(
            f"{label!r} cannot be part of a list, which holds only crons and presets such as "
            "'@daily'. Make it the whole schedule, or write it as a cron."
        )
    if name == "@continuous":
        raise DefinitionError(
            "'@continuous' has no ticks, so it cannot be part of a list or a Cron trigger. "
            "Make it the DAG's whole schedule."
        )
    if name in ("none", "@none", "null"):
        raise DefinitionError(f"{label!r} is text. For no schedule, write None without quotes.")
    if _WORD_FIRST.match(name):
        nearest = did_you_mean(name, [*_PRESETS, "@once", "@every 5m", "@continuous"])
        raise DefinitionError(f"There is no schedule named {label!r}.{nearest} {_FORMS}")
    return label
