"""The context's `macros`, and the filters that templates can use."""

import shlex
from datetime import date, datetime, timedelta
from typing import Any

__all__ = ["datetime", "ds_add", "ds_format", "timedelta"]


def ds_add(ds: str | date, days: int | str) -> str:
    """The day that is `days` after `ds`, as YYYY-MM-DD."""
    return (datetime.fromisoformat(str(ds)).date() + timedelta(days=int(days))).isoformat()


def ds_format(ds: str, input_format: str, output_format: str) -> str:
    return datetime.strptime(str(ds), input_format).strftime(output_format)


def ds(moment: date) -> str:
    return moment.isoformat()[:10]


def ds_nodash(moment: date) -> str:
    return ds(moment).replace("-", "")


def ts(moment: datetime) -> str:
    return moment.isoformat()


def ts_nodash(moment: datetime) -> str:
    return moment.isoformat()[:19].replace("-", "").replace(":", "")


def ts_nodash_with_tz(moment: datetime) -> str:
    # The offset keeps its sign: without it, New York would read as five hours east.
    return ts_nodash(moment) + moment.strftime("%z")


def quote(value: Any) -> str:
    """The value as one word of a shell command."""
    return shlex.quote(str(value))
