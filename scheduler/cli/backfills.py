"""`backfill` and `backfills`."""

import logging
from collections import Counter
from typing import TYPE_CHECKING, Any, Literal

import click

from scheduler.cli import options, output
from scheduler.cli.dags import DATE_HEADERS, date_cells
from scheduler.cli.options import Command, Group
from scheduler.cli.output import plural, when
from scheduler.errors import Refusal

if TYPE_CHECKING:
    from datetime import tzinfo

    from scheduler.actions.installation import Installation
    from scheduler.rules.backfills import Plan
    from scheduler.store.backfills import BackfillRow


@click.command(cls=Command)
@click.argument("dag_id", metavar="DAG")
@click.option("--from", "first", required=True, metavar="TIME", help="The first logical date.")
@click.option("--to", "last", required=True, metavar="TIME", help="A bare date means all that day.")
@click.option("--dry-run", is_flag=True, help="List the runs that it would make.")
@click.option("--reverse", is_flag=True, help="Newest first.")
@click.option(
    "--reprocess",
    type=click.Choice(["none", "failed", "all"], case_sensitive=False),
    default="none",
    show_default=True,
    help="Which existing runs to run again.",
)
@click.option("--max-active-runs", type=options.COUNT, metavar="N", help="Lower the DAG's limit.")
@click.option("--downstream", is_flag=True, help="Also run the dataset consumers below the DAG.")
@click.option("--no-wait", is_flag=True, help="Store it for the scheduler, and return.")
@options.slots
@options.local
@options.as_json
def backfill(
    dag_id: str,
    first: str,
    last: str,
    dry_run: bool,
    reverse: bool,
    reprocess: Literal["none", "failed", "all"],
    max_active_runs: int | None,
    downstream: bool,
    no_wait: bool,
    slots: int,
    local: bool,
    as_json: bool,
) -> None:
    """Run DAG for every past tick in a range. With no scheduler running, execute it here."""
    from scheduler.actions import backfills as actions
    from scheduler.actions import dags, leader
    from scheduler.rules.backfills import Options

    if no_wait:
        options.refuse_without_effect("with --no-wait", "slots", "local")
    with options.installation() as found:
        dag = dags.require(found, dag_id)
        span = actions.span(dag, first, last)
        chosen = Options(dag.head.dag_id, *span, reverse, reprocess, max_active_runs, downstream)
        plan, left_out = actions.propose(found, dag, chosen)
        if not plan.ticks:
            output.say(f"{dag.head.dag_id} has no past tick from {first} to {last}.")
        if max_active_runs and max_active_runs > dag.head.max_active_runs:
            output.say(
                f"The DAG's own limit of {dag.head.max_active_runs} active runs still holds."
            )
        if left_out:
            output.say(
                f"Not run, though downstream: {', '.join(left_out)}. --downstream adds them."
            )
        if plan.options.first > plan.made_at:
            output.say("That range is still to come, and a backfill covers only past ticks.")
        if dry_run:
            return _preview(found, plan, dags.zone_of(dag), as_json)
        if no_wait:
            _say_counts(Counter(step.name for _, _, step in actions.preview(found, plan)))
        else:
            leader.check_can_execute(found, local=local)
        backfill_id, resumed = actions.start(found, plan)
        if resumed:
            output.say(f"Resuming backfill {backfill_id}.")
        if not no_wait:
            _watch(found, backfill_id, slots, local)
        elif not leader.is_served(found):
            output.say("No scheduler is running. The backfill begins with `dagbeat serve`.")
        result = actions.summary(actions.require(found, backfill_id))
    output.show_done(result, _sentence(result), as_json)
    if result["state"] in ("failed", "cancelled"):
        output.say(f"For the causes, see `dagbeat history {dag.head.dag_id} --problems`.")
        raise SystemExit(1)
    return None


def _preview(found: "Installation", plan: "Plan", zone: "tzinfo", as_json: bool) -> None:
    from scheduler.actions import backfills as actions
    from scheduler.rules.backfills import Step

    steps = list(actions.preview(found, plan))
    runs = [(id_, tick.dates) for id_, tick, step in steps if step in (Step.START, Step.REPROCESS)]
    if as_json:
        output.show_json([{"dag_id": dag_id} | dates._asdict() for dag_id, dates in runs])
    elif runs:
        cells = ((dag_id, *date_cells(dates, zone)) for dag_id, dates in runs)
        output.show_table(("DAG", *DATE_HEADERS), cells, "")
    _say_counts(Counter(step.name for _, _, step in steps))


def _say_counts(steps: Counter[str]) -> None:
    output.say(f"{plural(steps['START'] + steps['REPROCESS'], 'run')} to make.")
    if steps["LEAVE"]:
        output.say(
            f"{steps['LEAVE']:,} left alone, as they have a run. --reprocess runs them again."
        )
    if steps["BLOCKED"]:
        output.say(f"{steps['BLOCKED']:,} blocked by a failed producer. Try --reprocess failed.")


def _watch(found: "Installation", backfill_id: int, slots: int, local: bool) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from scheduler.actions import backfills as actions

    logging.getLogger("dagbeat.runs").setLevel(logging.WARNING)  # the bar counts the successes
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(f"Backfill {backfill_id}")

        def update(row: "BackfillRow") -> None:
            bar.update(task, total=row.total, completed=sum(row.tally().values()))

        try:
            actions.wait(found, backfill_id, update, slots=slots, local=local)
        except KeyboardInterrupt:
            raise Refusal(
                f"Stopped. Backfill {backfill_id} is stored: the same command, or `dagbeat serve`, "
                f"carries on with it, and `dagbeat backfills cancel {backfill_id}` drops it."
            ) from None


def _sentence(result: dict[str, Any]) -> str:
    if result["state"] == "running":
        return f"Backfill {result['id']} of {result['dag_id']} is stored."
    parts = {
        "succeeded": "succeeded",
        "failed": "failed",
        "left_alone": "left alone as they already have a run (see --reprocess)",
        "blocked": "blocked by a failed producer",
    }
    counts = ", ".join(f"{result[name]:,} {text}" for name, text in parts.items() if result[name])
    return (
        f"Backfill {result['id']} of {result['dag_id']}: {result['state']}. {counts or 'No runs'}."
    )


@click.group(cls=Group)
def backfills() -> None:
    """List and cancel backfills."""


@backfills.command("list")
@click.argument("dag_id", metavar="[DAG]", required=False)
@options.as_json
def list_(dag_id: str | None, as_json: bool) -> None:
    """List backfills and how far each has come."""
    from scheduler.actions import backfills as actions
    from scheduler.actions import dags

    with options.installation() as found:
        rows = actions.listing(found, dags.narrowed_to(found, dag_id))
        zones = dags.zones(found, rows)
    if as_json:
        return output.show_json(rows)
    counts = "total", "succeeded", "failed", "left_alone", "blocked"
    cells = (
        (
            *(row[name] for name in ("id", "dag_id", "state")),
            *(when(row[end], zones[row["dag_id"]]) for end in ("from", "to")),
            *(row[name] for name in counts),
        )
        for row in rows
    )
    headers = (
        "Id",
        "DAG",
        "State",
        "From",
        "To",
        *(c.replace("_", " ").capitalize() for c in counts),
    )
    return output.show_table(headers, cells, "No backfills.")


@backfills.command()
@click.argument("backfill_id", metavar="ID", type=click.IntRange(1, 2**62))
@options.as_json
def cancel(backfill_id: int, as_json: bool) -> None:
    """Cancel a backfill and its unfinished runs."""
    from scheduler.actions import backfills as actions

    with options.installation() as found:
        actions.cancel(found, backfill_id)
        result = actions.summary(actions.require(found, backfill_id))
    output.show_done(result, _sentence(result), as_json)


COMMANDS = [backfill, backfills]
