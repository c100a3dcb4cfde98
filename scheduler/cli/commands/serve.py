"""The `serve` command."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from scheduler.cli import options, process_options, sign_in_options
from scheduler.cli.commands import alerts
from scheduler.cli.commands.ingest import Airflow, dialect, parse_timeout, python, source
from scheduler.cli.commands.web import listener_options, set_up_listener
from scheduler.cli.options import Command, Seconds, setting
from scheduler.errors import UserError


@click.command(cls=Command)
@options.folder
@source
@options.slots
@process_options.for_tasks
@click.option("--until-idle", is_flag=True, help="Exit once nothing is due, running or retrying.")
@setting("--watch/--no-watch", "watch", True, type=bool, help="Ingest FOLDER again as it changes.")
@setting("--web/--no-web", "web", True, type=bool, help="Serve the pages and the API.")
@listener_options
@setting(
    "--reingest-every",
    "reingest_every",
    "10m",
    type=Seconds(),
    help="How often to parse every file again, for DAGs built from outside data.",
)
@setting(
    "--task-grace",
    "task_grace",
    "60s",
    type=Seconds(or_zero=True),
    help="If `serve` is killed, how long its tasks go on, for a new one to adopt them.",
)
@setting(
    "--stall-timeout",
    "stall_timeout",
    "30s",
    type=Seconds(),
    callback=options.between("1s", "1d"),
    help="After a pass this long, /healthz fails and a standby may take over.",
)
@alerts.alert_to
@alerts.alert_interval
@parse_timeout
@dialect
@python
@setting(
    "--log-folder",
    "log_folder",
    None,
    type=options.Folder(file_okay=False),
    help="Keep tasks' logs here from now on.",
)
def serve(
    folder: Path,
    source: str | None,
    parse_timeout: float,
    dialect: Airflow | None,
    python: str | None,
    allowed_hosts: str | None,
    log_format: str,
    log_folder: Path | None,
    alert_to: str | None,
    alert_interval: float,
    task_grace: float,
    **for_serving: Any,
) -> None:
    """Ingest FOLDER, then schedule and execute its DAGs.

    The first Ctrl-C or SIGTERM lets running tasks finish, and the second ends them. To restart
    with no pause in scheduling, start the new `serve` and then signal the old one.
    """
    from scheduler.actions.operations.executors import supervisors_for_serving

    set_up_listener(for_serving["host"], allowed_hosts, log_format)
    for_serving["single_sign_on"] = sign_in_options.single_sign_on()
    if not (destinations := alerts.destinations(alert_to)):
        options.refuse_without_effect("without alert_to", "alert_interval")
    with (
        options.open_installation(to_ingest=folder) as installation,
        supervisors_for_serving(installation, task_grace) as supervisors,
    ):
        # Only now, so that the supervisor starts up during these imports.
        from scheduler.actions.access.key_rotation import announce_keys
        from scheduler.actions.alerts.outboxes import AlertSettings
        from scheduler.actions.ingest.parse_folder import ParseOptions
        from scheduler.loop.leadership.shutdown import ExitReason
        from scheduler.server import serve as action

        for_serving["alerts"] = AlertSettings(destinations, timedelta(seconds=alert_interval))
        parsing = ParseOptions(source, False, "failed", parse_timeout, dialect, python)
        parsing = parsing.forking_as(installation.processes)
        chosen = action.ServeOptions(folder, parsing, **for_serving)
        if log_folder:
            installation.record_log_folder(log_folder)
        announce_keys(installation, "serve")
        if action.serve(installation, supervisors, chosen) == ExitReason.ABORTED:
            raise UserError("Aborted. Tasks that were cut off run again at the next start.")
