"""Converts pandas, Polars and Arrow tables, and their values, to plain Python."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from dag_parser.sdk.definition import checks


def frame_of(table: Any) -> Any:
    """Return the table as a narwhals frame, or None if it is no pandas, Polars or Arrow table."""
    if isinstance(table, list | tuple | dict):
        return None
    import narwhals

    frame = narwhals.from_native(table, pass_through=True)
    frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    return frame if isinstance(frame, narwhals.DataFrame) else None


def plain_row(row: Any) -> dict[str, Any]:
    """Return a dict, a named tuple or a database's row as a dict of plain values."""
    named = row._asdict() if hasattr(row, "_asdict") else row
    if not (isinstance(named, Mapping) or hasattr(named, "keys")):  # as sqlite3.Row has
        raise checks.wrong("Each row", row, "a dict or a named tuple")
    return {name: plain_cell(value) for name, value in dict(named).items()}


def plain_cell(value: Any) -> Any:
    """Return a plain value, with None for any null. Types go by name, so no library is imported."""
    kind = type(value)
    if kind.__name__ in ("NAType", "NaTType"):
        return None
    if kind.__module__ == "numpy":
        if value.dtype.kind in "mM":  # in nanoseconds, it would become a number
            value = value.astype(f"{value.dtype.kind}8[us]")
        value = value.tolist()
    elif kind.__name__ == "Timestamp" and isinstance(value, datetime):
        value = datetime.combine(value.date(), value.timetz())
    return None if isinstance(value, float | Decimal) and value != value else value
