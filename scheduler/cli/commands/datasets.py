"""`dagbeat datasets`: listing datasets, and listing, emitting and deleting their events."""

from typing import TYPE_CHECKING

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group

if TYPE_CHECKING:
    from scheduler.actions.datasets import Event


@click.group(cls=Group)
def datasets() -> None:
    """List datasets, and read or emit their events."""


@datasets.command("list")
@options.as_json
def list_(as_json: bool) -> None:
    """List datasets with their producers and consumers."""
    from scheduler.actions import datasets

    with options.open_installation() as installation:
        rows = datasets.overview(installation)
    if as_json:
        return output.show_json(rows)
    columns = "uri", "producers", "consumers", "events", "last_event_at"
    headers = "Dataset", "Producers", "Consumers", "Events", "Last event"
    return output.show_records(headers, columns, rows, "No DAG names a dataset.")


@datasets.command()
@click.argument("uri")
@options.limit
@options.as_json
def events(uri: str, limit: int | None, as_json: bool) -> None:
    """List a dataset's events, oldest first."""
    from scheduler.actions import datasets

    with options.open_installation() as installation:
        rows = datasets.events_of(installation, uri, output.rows_wanted(limit, as_json))
    if as_json:
        return output.show_json(rows)
    headers = "Id", "At", "DAG", "Run", "Data interval", "Extra"
    columns = "id", "at", "dag_id", "run_id", _data_interval, "extra"
    output.show_records(headers, columns, rows, "No events.")
    return output.note_if_cut(rows, limit)


def _data_interval(event: "Event") -> str | None:
    start, end = event["data_interval_start"], event["data_interval_end"]
    return f"{output.format_time(start)} up to {output.format_time(end)}" if start < end else None


@datasets.command()
@click.argument("uri")
@click.option("--extra", metavar="JSON", help="An object for the consumers' tasks.")
@click.option("--key", metavar="KEY", help="A second emit with the same key does nothing.")
@click.option(
    "--from", "first", metavar="TIME", help="Where the written data starts. Default zone: UTC."
)
@click.option("--to", "last", metavar="TIME", help="Where it ends. A date means all that day.")
@options.as_json
def emit(uri: str, extra: str | None, key: str | None, as_json: bool, **span: str | None) -> None:
    """Record that a dataset was updated from outside."""
    from scheduler.actions import datasets

    with options.open_installation() as installation:
        event = datasets.emit(installation, uri, extra, key, **span)
    said = "Emitted" if event["new"] else "That key already emitted"
    covers = f", for {interval}" if (interval := _data_interval(event)) else ""
    output.show_done(event, f"{said} event {event['id']} of {event['uri']}{covers}.", as_json)


@datasets.command("delete-event")
@click.argument("event_id", metavar="ID", type=click.IntRange(1, 2**53))
@options.as_json
def delete_event(event_id: int, as_json: bool) -> None:
    """Delete an event, also where it waits for a consumer."""
    from scheduler.actions.operations import set_aside

    with options.open_installation() as installation:
        set_aside.require_event(installation, event_id)
        set_aside.delete_event(installation, event_id)
    output.show_done({"id": event_id}, f"Deleted event {event_id}.", as_json)
