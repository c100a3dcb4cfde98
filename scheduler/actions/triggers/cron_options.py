"""Turns the flat options of an added cron trigger into the arguments of the SDK's `Cron`."""

from collections.abc import Mapping
from typing import Any

from dag_parser.sdk.schedules.custom_timetables import timetable_reference
from dag_parser.sdk.triggers import BusinessDayOfMonth, Cron, OnDates
from dag_parser.spec.errors import Argument
from scheduler.errors import UserError

_DAY, _DATE = Argument("--business-day"), Argument("--date", "dates")
_TICKS = ("expression", "business_day", "dates", "timetable")
_REMOVABLE = ("calendar", "exclude_dates", "jitter", "wait_for", "covers")


def cron(**options: Any) -> Cron:
    """Build a `Cron` from the options. The word "none" removes an option."""
    given = {name: value for name, value in options.items() if not _removes(name, value)}
    ticks = {name: given.pop(name) for name in _TICKS if name in given}
    if len(ticks) != 1:
        cron, timetable = Argument("--cron", "expression"), Argument("--timetable")
        raise UserError("Give one of ", cron, ", ", _DAY, ", ", _DATE, " and ", timetable, ".")
    ((kind, value),) = ticks.items()
    takes = {"business_day": ("at", "covers"), "dates": ("at",)}.get(kind, ())
    own = {name: given.pop(name) for name in takes if name in given}
    if given.keys() & {"at", "covers"}:
        covers, at = Argument("--covers"), Argument("--at")
        raise UserError(covers, " goes with ", _DAY, ", and ", at, " with that or ", _DATE, ".")
    if kind == "business_day":
        value = BusinessDayOfMonth(value, **own)
    elif kind == "dates":
        value = OnDates(value, **own)
    elif kind == "timetable":
        value = timetable_reference(value)
    return Cron(value, **given)


def arguments_kept(before: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that still apply after an update with these changes."""
    void: set[str] = set()
    if (changes.keys() & _TICKS) - before.keys():
        void |= {*_TICKS, "at", "covers"}
    elif "dates" in before and "at" in changes and "dates" not in changes:
        raise UserError("Give the dates again with ", _DATE, ": each has its time already.")
    if _removes("wait_for", changes.get("wait_for")):
        void |= {"wait_timeout", "on_timeout"}
    return {name: value for name, value in before.items() if name not in void}


def _removes(name: str, value: object) -> bool:
    words = value if isinstance(value, tuple | list) else [value]
    return name in _REMOVABLE and [str(word).strip().lower() for word in words if word] == ["none"]
