"""`dagbeat simulate`: a forecast as a table of runs, a timeline, and the ticks that suffer."""

import math
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING

import click

from scheduler.actions import user_input
from scheduler.cli import options, output
from scheduler.cli.options import Command
from scheduler.cli.output import format_time, remark
from scheduler.rules.reasons import counted, short_list

if TYPE_CHECKING:
    from scheduler.actions.simulate import Forecast


IDLE, SOME, ALL = ".", "+", "#"


def _timeline_bar(
    spans: Iterable[tuple[datetime, datetime]], start: datetime, end: datetime, width: int
) -> str:
    """Draw a character for each stretch of time: a run is active in none, some or all of it."""
    stretch = (end - start).total_seconds() / width or 1
    busy: list[list[float]] = []
    for span in sorted(spans):
        left, right = (min(max((at - start).total_seconds() / stretch, 0), width) for at in span)
        if busy and left <= busy[-1][1]:
            busy[-1][1] = max(busy[-1][1], right)
        else:
            busy.append([left, right])
    cells = [IDLE] * width
    for left, right in busy:
        first = min(int(left), width - 1)
        for index in range(first, max(math.ceil(right), first + 1)):
            cells[index] = ALL if left <= index and index + 1 <= right else SOME
    return "".join(cells)


def _durations(
    ctx: click.Context, option: click.Parameter, given: Sequence[str]
) -> dict[str, float]:
    seconds = {}
    for text in given:
        name, _, length = text.rpartition("=")
        if not name.strip():
            raise click.BadParameter(f"{text!r} names no DAG. Write DAG=D, such as etl=20m.")
        seconds[name.strip()] = options.Seconds().convert(length, option, ctx)
    return seconds


@click.command(cls=Command)
@click.option("--to", required=True, metavar="TIME", help="Simulate from now until then.")
@click.option(
    "--duration",
    "durations",
    multiple=True,
    metavar="DAG=D",
    callback=_durations,
    help="How long the DAG's runs take. Default: its median, or 1m if it has never succeeded.",
)
@click.option(
    "--dag", "names", multiple=True, metavar="DAG", help="Show only this DAG. Repeatable."
)
@click.option("--limit", type=options.COUNT, metavar="N", help="Stop after N runs, and list all N.")
@options.as_json
def simulate(
    to: str, durations: dict[str, float], names: Sequence[str], limit: int | None, as_json: bool
) -> None:
    """Show what would run from now until a time. Executes nothing, and changes nothing."""
    from scheduler.actions import simulate

    with options.open_installation() as installation:
        ids, zone = simulate.choose(installation, names)
        end = user_input.instant(to, "--to", zone)
        forecast = simulate.simulate(
            installation, end, durations=durations, dag_ids=ids, max_runs=limit
        )
    if as_json:
        output.show_json(forecast["runs"])
    else:
        _show_runs(forecast, zone, limit or output.TABLE_ROWS)
        _show_timeline(forecast, zone)
        _show_setbacks(forecast, zone)
    _show_caveats(forecast, zone)


def _show_runs(forecast: "Forecast", zone: tzinfo, most: int) -> None:
    headers = "DAG", "Type", "Logical date", "Starts", "Ends", "State"
    columns = "dag_id", "run_type", "logical_date", "started_at", "ended_at", "state"
    empty = f"Nothing would run by {format_time(forecast['end'], zone)}."
    output.show_records(headers, columns, forecast["runs"][:most], empty, zone)
    if len(forecast["runs"]) > most:
        remark(f"These are the first {most}. For more, use --limit or --json.")


def _show_timeline(forecast: "Forecast", zone: tzinfo) -> None:
    spans: defaultdict[str, list[tuple[datetime, datetime]]] = defaultdict(list)
    for run in forecast["runs"]:
        spans[run["dag_id"]].append((run["started_at"], run["ended_at"]))
    if not spans:
        return
    names = list(spans)[: output.TABLE_ROWS]
    left, right = (str(format_time(at, zone)) for at in (forecast["start"], forecast["end"]))
    room = shutil.get_terminal_size().columns - max(map(len, names)) - 22
    width = max(room, len(left) + len(right) + 2)
    rows = (
        (
            name,
            f"{len(spans[name]):,}",
            timedelta(seconds=round(forecast["durations"][name]["seconds"])),
            _timeline_bar(spans[name], forecast["start"], forecast["end"], width),
        )
        for name in names
    )
    click.echo()
    output.show_table(("DAG", "Runs", "Each", left + right.rjust(width - len(left))), rows, "")
    if len(spans) > len(names):
        remark(f"These are the first {len(names)} of {len(spans):,} DAGs. Choose with --dag.")
    seconds = (forecast["end"] - forecast["start"]).total_seconds() / width
    stretch = timedelta(seconds=round(seconds)) if seconds >= 1 else "under a second"
    count, peak = len(forecast["runs"]), forecast["peak"]
    peak_at = format_time(forecast["peak_at"], zone)
    click.echo(
        f"A character is {stretch}: {ALL} running throughout, {SOME} in part.\n\n"
        f"{counted(count, 'run')}. Peak concurrency: {peak:,}, first at {peak_at}."
    )


def _show_setbacks(forecast: "Forecast", zone: tzinfo) -> None:
    if not forecast["setbacks"]:
        click.echo("No tick would be late, skipped or missed.")
        return
    rows = ({**row, "count": f"{row['count']:,}"} for row in forecast["setbacks"])
    headers = "DAG", "Trigger", "Outcome", "Count", "First", "Last", "Reason"
    columns = "dag_id", "trigger_id", "outcome", "count", "first", "last", "reason"
    click.echo()
    output.show_records(headers, columns, rows, "", zone)


def _show_caveats(forecast: "Forecast", zone: tzinfo) -> None:

    guessed = {name: d for name, d in forecast["durations"].items() if d["basis"] == "default"}
    if guessed:
        seconds = next(iter(guessed.values()))["seconds"]
        remark(
            f"Taken to last {seconds:g}s, for want of a successful run: {short_list(guessed, 5)}. "
            "Say otherwise with --duration DAG=D."
        )
    if forecast["unforeseen"]:
        names = [f"{row['dag_id']} ({row['kind']})" for row in forecast["unforeseen"]]
        remark(f"These triggers cannot be foreseen, and may add runs: {short_list(names, 5)}.")
    if forecast["cut_off"]:
        count = counted(len(forecast["runs"]), "run")
        remark(
            f"Cut off at {format_time(forecast['end'], zone)}, after {count}. "
            "To see further, choose DAGs with --dag."
        )
