"""Puts times, durations and schedules into words, such as "every day at 09:00"."""

from datetime import datetime, timedelta
from functools import cache

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.schedule import TimetableSpec
from dag_parser.timetables import format_duration, in_zone, zone_named


def local_time(at: datetime, zone: str) -> str:
    """Format an instant in the named time zone."""
    return in_zone(at, zone_named(zone)).strftime("%Y-%m-%d %H:%M:%S %Z")


def format_seconds(seconds: float) -> str:
    """Format a number of seconds as people type a duration, such as `1h30m`."""
    return format_duration(timedelta(seconds=seconds))


def schedule_in_words(head: DagSettings) -> str | None:
    """Describe the DAG's clock and datasets, or return None if it has neither."""
    parts = [_timetable(head.clock.timetable)] if head.clock else []
    if head.datasets and head.period:
        parts.append(f"once for each {head.period} that is covered by {head.datasets.condition}")
    elif head.datasets:
        parts.append(f"on an update of {head.datasets.condition}")
    return "; or ".join(parts) or None


def _timetable(spec: TimetableSpec) -> str:
    match spec.kind:
        case "cron":
            return "; or ".join(map(_cron, spec.crons))
        case "every":
            return f"every {format_seconds(spec.seconds)}"
        case "once":
            return "once"
        case "continuous":
            return "continuously, one run after another"
        case _:
            return spec.label


@cache
def _cron(expression: str) -> str:
    minute, hour, day, month, weekday = expression.split()
    # The commonest are worded here: the library takes 30 ms to import, and 0.4 ms for each.
    if day == month == weekday == "*":
        if minute.isdecimal() and hour.isdecimal():
            return f"every day at {int(hour):02}:{int(minute):02}"
        if hour == "*" and minute in ("*", "0"):
            return "every minute" if minute == "*" else "every hour"
    if day not in ("*", "?") and weekday not in ("*", "?"):
        # A day and a weekday together mean either, and the library would word them as both.
        halves = f"{minute} {hour} {day} {month} *", f"{minute} {hour} * {month} {weekday}"
        return "; or ".join(map(_cron, halves))
    import cron_descriptor  # type: ignore[import-untyped]

    options = cron_descriptor.Options(use_24hour_time_format=True, locale_code="en_US")
    try:
        words: str = cron_descriptor.get_description(expression, options)
    except cron_descriptor.FormatError:
        return expression
    return words[:1].lower() + words[1:]
