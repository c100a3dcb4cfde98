"""The `alerts` commands, and the settings of alerts, which `serve` shares."""

import os
from typing import TYPE_CHECKING

import click

from dag_parser.spec.errors import did_you_mean
from scheduler.cli import options, output
from scheduler.cli.options import Group, Seconds, setting
from scheduler.errors import UserError

if TYPE_CHECKING:
    from scheduler.rules.alerts.destinations import Destination

_VARIABLES = "DAGBEAT_ALERT_TO", "DAGBEAT_ALERT_INTERVAL"

alert_to = setting(
    "--alert-to",
    "alert_to",
    None,
    metavar="WHERE,...",
    help="Send every DAG's failures to these: an e-mail address, slack:CONNECTION or a URL.",
)
alert_interval = setting(
    "--alert-interval",
    "alert_interval",
    "5m",
    type=Seconds(),
    callback=options.between("1s", "1d"),
    help="After an alert's message, how long further alerts gather for the next one.",
)


def destinations(given: str | None) -> tuple["Destination", ...]:
    """Return the destinations that `alert_to` lists. Refuse a mistake, which would mean silence."""
    from scheduler.rules.alerts.destinations import parse

    for name in os.environ:
        if name.startswith("DAGBEAT_ALERT") and name not in _VARIABLES:
            raise UserError(f"{name} is not a setting.{did_you_mean(name, _VARIABLES)}")
    return parse(given or "")


@click.group(cls=Group)
def alerts() -> None:
    """Try the destinations of alerts, and see how sending has gone."""


@alerts.command()
@alert_to
@options.base_url
@options.as_json
def test(alert_to: str | None, base_url: str | None, as_json: bool) -> None:
    """Send a test message to each destination. The status is 1 if any did not take it."""
    from scheduler.actions.alerts import sending
    from scheduler.server import page_addresses

    chosen = destinations(alert_to)
    with options.open_installation() as installation:
        base_url = base_url or page_addresses.running(installation)
        results = sending.send_test(installation, chosen, base_url)
    lines = (
        f"Could not send to {each['destination']}: {each['error']}"
        if each["error"]
        else f"Sent a test message to {each['destination']}."
        for each in results
    )
    output.show_done(results, "\n".join(lines), as_json)
    if not all(each["sent"] for each in results):
        click.get_current_context().exit(1)


@alerts.command("list")
@options.as_json
def list_(as_json: bool) -> None:
    """List the scheduler's destinations, with what each has yet to take and its last error."""
    from scheduler.actions.alerts import outboxes

    with options.open_installation() as installation:
        rows = outboxes.listing(installation)
    if as_json:
        return output.show_json(rows)
    columns = "destination", "messages_sent", "last_sent_at", "unsent", "next_try_at", "error"
    headers = "Destination", "Messages", "Last sent", "Unsent alerts", "Next try", "Error"
    empty = "Alerts are off. Set alert_to, and start `dagbeat serve`."
    return output.show_records(headers, columns, rows, empty)
