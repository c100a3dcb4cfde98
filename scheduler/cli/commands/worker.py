"""The `worker` command."""

import click

from scheduler import log_formatters
from scheduler.cli import options, output, process_options
from scheduler.cli.options import Command, Seconds, setting


def _names(ctx: click.Context, option: click.Parameter, value: str) -> list[str]:
    if not (names := [name for part in value.split(",") if (name := part.strip())]):
        raise click.BadParameter("Name at least one queue, such as default.")
    return list(dict.fromkeys(names))


@click.command(cls=Command)
@setting(
    "--queues",
    "queues",
    "default",
    callback=_names,
    metavar="A,B",
    help="The queues whose tasks it takes.",
)
@setting("--slots", "slots", 16, type=options.SLOTS, metavar="N", help="Tasks at once.")
@setting(
    "--heartbeat-timeout",
    "heartbeat_timeout",
    "30s",
    type=Seconds(),
    callback=options.between("2s", "1d"),
    help="After so long without a heartbeat, its tasks have been ended and are rescued.",
)
@options.python("Run every task on this interpreter, whichever its source names.")
@options.base_url
@process_options.for_tasks_without_ingest
@options.log_format
def worker(
    queues: list[str],
    slots: int,
    heartbeat_timeout: float,
    python: str | None,
    base_url: str | None,
    log_format: str,
) -> None:
    """Run tasks for schedulers whose executor is celery.

    The first Ctrl-C or SIGTERM lets running tasks finish, and the second ends them.
    """
    from scheduler.actions.operations.executors import connect_for_celery
    from scheduler.actions.operations.worker import run_worker

    options.refuse_without_effect("on a worker, which has no state and no clock", "home", "now")
    output.REMARKS.setFormatter(log_formatters.formatter(log_format))
    with connect_for_celery(options.settings()) as installation:
        run_worker(installation, queues, slots, heartbeat_timeout, python, base_url)
