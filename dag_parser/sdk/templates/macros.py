"""The context's `macros`, and the filters that templates can use."""

import shlex
from datetime import date, datetime, timedelta
from importlib import import_module
from typing import Any

from dag_parser.sdk.extension_points import plugin_macros as _plugin_macros

__all__ = ["datetime", "ds_add", "ds_format", "timedelta", "ts_add"]

# Imported when a template asks. `yaml` works where PyYAML is installed.
_MODULES = {
    "dateutil": ("dateutil.parser", "dateutil.relativedelta", "dateutil.rrule", "dateutil.tz"),
    "json": (),
    "time": (),
    "uuid": (),
    "yaml": (),
}


def offers(name: str) -> bool:
    """Return whether `macros` has this name, without importing it."""
    return (
        name == "random" or name in _MODULES or name in globals() or bool(_plugin_namespace(name))
    )


def _plugin_namespace(name: str) -> object:
    """Return the macros of the Airflow plugin with this name, or None if there is none."""
    return None if name.startswith("_") else _plugin_macros(name)


def __getattr__(name: str) -> Any:
    if name == "random":
        return import_module("random").random
    if name not in _MODULES:
        if found := _plugin_namespace(name):
            return found
        raise AttributeError(f"macros has no {name!r}")
    for part in _MODULES[name]:
        import_module(part)
    return import_module(name)


def ds_add(ds: str | date, days: int | str) -> str:
    """Return the day that is `days` after `ds`: `ds_add("2024-01-31", 1)` is "2024-02-01"."""
    return (datetime.fromisoformat(str(ds)).date() + timedelta(days=int(days))).isoformat()


def ts_add(ts: str | date, duration: str | timedelta) -> str:
    """Return the time that is `duration`, such as "-1h30m", after `ts`, with the same offset."""
    from dag_parser.sdk.templates import go_time

    length = duration if isinstance(duration, timedelta) else go_time.duration(str(duration))
    return (datetime.fromisoformat(str(ts)) + length).isoformat()


def ds_format(ds: str | date, input_format: str, output_format: str | None = None) -> str:
    """Return `ds`, which is written in `input_format`, in `output_format`.

    If only one format is given, `ds` is read as ISO 8601 and written in that format:
    `ds_format("2024-01-31", "%d/%m")` is "31/01".

    Formats are those of `strftime` if one of them has a `%`, and otherwise Go's layouts.
    """
    if output_format is not None and "%" in input_format + output_format:
        return datetime.strptime(str(ds), input_format).strftime(output_format)
    from dag_parser.sdk.templates import go_time

    if output_format is not None:
        return go_time.format_time(go_time.parse_time(str(ds), input_format), output_format)
    moment, layout = datetime.fromisoformat(str(ds)), str(input_format)
    return moment.strftime(layout) if "%" in layout else go_time.format_time(moment, layout)


def ds_format_locale(
    ds: str, input_format: str, output_format: str, locale: str | None = None
) -> str:
    """Return `ds` in a locale. `output_format` is a pattern of Babel's, which must be installed."""
    moment = datetime.strptime(str(ds), input_format)
    dates = import_module("babel.dates")
    return str(dates.format_datetime(moment, output_format, locale=locale or "en_US"))


def datetime_diff_for_humans(dt: datetime, since: datetime | None = None) -> str:
    """Describe a time relative to `since`, or to now, as in "2 hours ago"."""
    import pendulum

    return pendulum.instance(dt).diff_for_humans(pendulum.instance(since) if since else None)


def ds(moment: date) -> str:
    """Format a date as 2024-01-31."""
    return moment.isoformat()[:10]


def ds_nodash(moment: date) -> str:
    """Format a date as 20240131."""
    return ds(moment).replace("-", "")


def ts(moment: datetime) -> str:
    """Format a time as 2024-01-31T06:00:00+00:00."""
    return moment.isoformat()


def ts_nodash(moment: datetime) -> str:
    """Format a time as 20240131T060000."""
    return moment.isoformat()[:19].replace("-", "").replace(":", "")


def ts_nodash_with_tz(moment: datetime) -> str:
    """Format a time as 20240131T060000+0000."""
    # The offset keeps its sign: without it, New York would read as five hours east.
    return ts_nodash(moment) + moment.strftime("%z")


def quote(value: Any) -> str:
    """Quote a value as one word of a shell command."""
    return shlex.quote(str(value))
