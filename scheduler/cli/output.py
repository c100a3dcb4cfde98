"""Printing results: tables for people, and JSON for scripts."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

import click

TABLE_ROWS = 50
DATE_HEADERS = "Logical date", "Interval start", "Interval end"
DATE_FIELDS = "logical_date", "data_interval_start", "data_interval_end"

_COLOURS = {
    "green": ("success", "started"),
    "red": ("failed", "upstream_failed", "refused"),
    "yellow": ("retrying", "missed", "interrupted", "paused", "cancelled", "stale"),
    "cyan": ("running",),
}
_COLOUR_OF = {word: colour for colour, words in _COLOURS.items() for word in words}


class _StderrHandler(logging.Handler):
    """Logs to standard error, which it looks up each time because a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # a full disk or a closed pipe must not stop a scheduler
            click.echo(self.format(record), file=sys.stderr)


REMARKS = _StderrHandler()


def show_json(value: object) -> None:
    """Print a result as JSON, with times in ISO 8601."""
    click.echo(json.dumps(value, indent=2, default=datetime.isoformat))


def remark(message: str) -> None:
    """Print a remark on standard error, where it stays out of whatever reads the data."""
    click.echo(message, err=True)


def format_time(at: datetime | None, zone: tzinfo = UTC) -> str | None:
    """Return a time to the second, in a zone."""
    from dag_parser.timetables import in_zone

    return in_zone(at, zone).strftime("%Y-%m-%d %H:%M:%S %Z") if at else None


def format_elapsed(record: Mapping[str, Any]) -> str | None:
    """Return how long a run, a task or a try took, if it has ended."""
    if not (record["started_at"] and record["ended_at"]):
        return None
    seconds = (record["ended_at"] - record["started_at"]).total_seconds()
    return f"{seconds:.2f}s" if seconds < 60 else str(timedelta(seconds=round(seconds)))


def rows_wanted(limit: int | None, as_json: bool) -> int | None:
    """Return how many rows to fetch. Without a limit, a table has 50 and JSON has all."""
    return limit or (None if as_json else TABLE_ROWS)


def note_if_cut(rows: Sequence[object], limit: int | None) -> None:
    """Say that there may be more rows, if the table has been cut at its default length."""
    if limit is None and len(rows) == TABLE_ROWS:
        remark(f"These are the newest {TABLE_ROWS}. For more, use --limit or --json.")


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    """Print a table, or the remark `empty`. No cell is wrapped or cut, so ids can be copied."""
    cells = [[_text(value) for value in row] for row in rows]
    if not cells:
        remark(empty)
        return
    widths = [max(map(_width, column)) for column in zip(headers, *cells, strict=True)]

    def line(row: Sequence[str], bold: bool | None = None) -> str:
        styled = (
            click.style(cell, fg=_COLOUR_OF.get(cell), bold=bold) + " " * (width - _width(cell))
            for cell, width in zip(row, widths, strict=True)
        )
        return "  ".join(styled).rstrip()

    click.echo("\n".join([line(headers, bold=True), *map(line, cells)]))


def show_records(
    headers: Sequence[str],
    columns: Sequence[str | Callable[[Any], object]],
    records: Iterable[Mapping[str, Any]],
    empty: str,
    zones: tzinfo | Mapping[str, tzinfo] = UTC,
) -> None:
    """Print results as a table. A column is a field's name, or a function of the result.

    Times are shown in `zones`, which is one zone for all, or a zone for each DAG by its id.
    """

    def cells(record: Mapping[str, Any]) -> list[object]:
        zone = zones if isinstance(zones, tzinfo) else zones[record["dag_id"]]
        values = (column(record) if callable(column) else record[column] for column in columns)
        return [_localised(value, zone) for value in values]

    show_table(headers, map(cells, records), empty)


def pick(record: Mapping[str, object], names: Iterable[str], zone: tzinfo) -> dict[str, object]:
    """Return some fields of a result for `show_fields`, with their times in a zone."""
    return {name: _localised(record[name], zone) for name in names}


def _localised(value: object, zone: tzinfo) -> object:
    return format_time(value, zone) if isinstance(value, datetime) else value


def show_fields(fields: Mapping[str, object]) -> None:
    """Print names and values, one on each line, leaving out the empty ones."""
    shown = {name: value for name, value in fields.items() if value not in (None, "", (), [], {})}
    width = max(map(len, shown))
    for name, value in shown.items():
        text = _text(value)
        click.echo(f"{click.style(name.ljust(width), bold=True)}  ", nl=False)
        click.secho(text, fg=_COLOUR_OF.get(text))


def _text(value: object) -> str:
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False) if value else None
    elif isinstance(value, list | tuple):
        value = ", ".join(map(str, value)) or None
    return printable("-" if value is None else str(value))


def printable(text: str) -> str:
    """Replace control codes with spaces, so that users' text cannot steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def show_done(record: object, sentence: str, as_json: bool) -> None:
    """Report a change that was made: as the record in JSON, or else as a sentence."""
    if as_json:
        show_json(record)
    else:
        click.echo(sentence)
