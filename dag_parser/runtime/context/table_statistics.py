"""Measures a table, for the keys of an event's extra that predicates read."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from typing import Any

from dag_parser.sdk.dataframes import frame_of, plain_cell, plain_row
from dag_parser.sdk.definition import checks
from dag_parser.spec.errors import DefinitionError

MEASURES = ("null_count", "value_count", "min", "max")
_LONGEST_TEXT = 200
Columns = dict[str, dict[str, Any]]


def statistics(
    table: object, row_count: int | None, columns: Mapping[str, Mapping[str, Any]] | None
) -> dict[str, Any]:
    """Return the keys for an event's extra. Figures that are given override the measured ones."""
    if table is None and row_count is None and not columns:
        raise DefinitionError("Give a table or rows to measure, or row_count= or columns=.")
    count, measured = (None, {}) if table is None else _measure(table)
    if row_count is not None:
        count = plain_cell(row_count)
        if not isinstance(count, int) or isinstance(count, bool) or count < 0:
            raise checks.wrong("row_count", row_count, "a whole number, 0 or more")
    extra: dict[str, Any] = {} if count is None else {"row_count": count}
    for name, measures in (*measured.items(), *(columns or {}).items()):
        for measure, value in measures.items():
            known = checks.choice(f"Each statistic of {name!r}", measure, MEASURES)
            if (plain := _plain(value)) is not None:
                extra[f"{name}__{known}"] = plain
    return extra


def _measure(table: Any) -> tuple[int, Columns]:
    if (frame := frame_of(table)) is not None:
        return len(frame), {
            str(name): _of_series(frame[:, n]) for n, name in enumerate(frame.columns)
        }
    if isinstance(table, str | bytes | Mapping) or not isinstance(table, Iterable):
        raise checks.wrong("The table", table, "a pandas, Polars or Arrow table, or rows")
    return _of_rows(table)


def _of_series(series: Any) -> dict[str, Any]:
    import narwhals

    values, kind = series.drop_nulls(), series.dtype
    if kind.is_float():  # the libraries disagree on whether NaN is null
        values = values.filter(~values.is_nan())
    found = {"null_count": len(series) - len(values), "value_count": len(values)}
    if len(values) and (kind.is_numeric() or kind.is_temporal() or kind == narwhals.String):
        with suppress(TypeError):  # pandas lets a column that begins with text go on with numbers
            return found | {"min": values.min(), "max": values.max()}
    by_python = _of_rows({"": value} for value in values.to_list())[1].get("", {})
    return by_python | found


def _of_rows(rows: Iterable[Any]) -> tuple[int, Columns]:
    count = 0
    columns: Columns = {}
    for row in rows:
        count += 1
        for name, value in plain_row(row).items():
            column = columns.setdefault(str(name), {"value_count": 0})
            if value is None:
                continue
            column["value_count"] += 1
            try:
                least, most = column.get("min", value), column.get("max", value)
                column["min"], column["max"] = min(least, value), max(most, value)
            except TypeError:  # values that have no order, which None then keeps so
                column["min"] = column["max"] = None
    return count, {n: c | {"null_count": count - c["value_count"]} for n, c in columns.items()}


def _plain(value: Any) -> Any:
    value = plain_cell(value)
    if isinstance(value, date | time):
        return value.isoformat()
    value = float(value) if isinstance(value, Decimal) else value
    if isinstance(value, float) and math.isinf(value):
        return math.copysign(1.7976931348623157e308, value)  # JSON has no infinity
    if isinstance(value, str):
        return value[:_LONGEST_TEXT]
    return value if isinstance(value, int | float) else None
