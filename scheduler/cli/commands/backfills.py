"""`backfill` and `backfills`."""

import logging
from typing import TYPE_CHECKING, Any

import click

from scheduler.cli import options, output, process_options
from scheduler.cli.commands.dags import DATE_HEADERS, date_cells
from scheduler.cli.options import Command, Group
from scheduler.cli.output import format_time, plural
from scheduler.errors import UserError

if TYPE_CHECKING:
    from datetime import tzinfo

    from scheduler.actions.backfills import Totals
    from scheduler.actions.installation import Installation
    from scheduler.rules.backfills import Options, Plan, Reprocess
    from scheduler.store.backfills import BackfillRow


@click.command(cls=Command)
@click.argument("dag_id", metavar="DAG")
@click.option("--from", "first", required=True, metavar="TIME", help="The first logical date.")
@click.option("--to", "last", required=True, metavar="TIME", help="A bare date means all that day.")
@click.option("--dry-run", is_flag=True, help="List the runs that it would make.")
@click.option("--reverse", is_flag=True, help="Newest first.")
@click.option(
    "--reprocess",
    type=click.Choice(["none", "failed", "failed-only", "all"], case_sensitive=False),
    default="none",
    show_default=True,
    help="Which existing runs to run again. `failed` includes cancelled ones. `failed-only` does "
    "not, and starts no tick that never ran.",
)
@click.option("--resume", is_flag=True, help="In failed runs, keep the tasks that succeeded.")
@click.option("--max-active-runs", type=options.COUNT, metavar="N", help="Lower the DAG's limit.")
@click.option("--downstream", is_flag=True, help="Also run the dataset consumers below the DAG.")
@click.option("--no-wait", is_flag=True, help="Store it for the scheduler, and return.")
@options.slots
@process_options.for_tasks_without_ingest
@options.local
@options.as_json
def backfill(
    dag_id: str,
    first: str,
    last: str,
    dry_run: bool,
    reverse: bool,
    reprocess: "Reprocess",
    resume: bool,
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
        options.refuse_without_effect("with --no-wait", "slots", "local", *process_options.NAMES)
    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        span = actions.parse_range(dag, first, last)
        chosen = Options(
            dag.head.dag_id, *span, reverse, reprocess, max_active_runs, downstream, resume
        )
        plan, left_out = actions.propose(installation, dag, chosen)
        if not plan.ticks:
            output.remark(f"{dag.head.dag_id} has no past tick from {first} to {last}.")
        if max_active_runs and max_active_runs > dag.head.max_active_runs:
            output.remark(
                f"The DAG's own limit of {dag.head.max_active_runs} active runs still holds."
            )
        if left_out:
            output.remark(
                f"Not run, though downstream: {', '.join(left_out)}. --downstream adds them."
            )
        if plan.options.first > plan.made_at:
            output.remark("That range is still to come, and a backfill covers only past ticks.")
        if dry_run:
            return _preview(installation, plan, dags.zone_of(dag), as_json)
        if not no_wait:
            leader.check_can_execute(installation, local=local)
        if no_wait or reprocess != "none" or downstream:
            _say_plan(actions.Totals.of(actions.preview(installation, plan)), chosen)
        backfill_id, resumed = actions.start(installation, plan)
        if resumed:
            output.remark(f"Resuming backfill {backfill_id}.")
        if not no_wait:
            _watch(installation, backfill_id, slots, local)
        elif not leader.scheduler_is_running(installation):
            output.remark("No scheduler is running. The backfill begins with `dagbeat serve`.")
        result = actions.summary(actions.require(installation, backfill_id))
    output.show_done(result, _sentence(result), as_json)
    if result["state"] in ("failed", "cancelled"):
        output.remark(f"For the causes, see `dagbeat history {dag.head.dag_id} --problems`.")
        raise SystemExit(1)
    return None


def _preview(installation: "Installation", plan: "Plan", zone: "tzinfo", as_json: bool) -> None:
    from scheduler.actions import backfills as actions
    from scheduler.rules.reasons import short_list

    planned = list(actions.preview(installation, plan))
    totals, runs = actions.Totals.of(planned), [each for each in planned if each.step.runs]
    if as_json:
        output.show_json(
            [{"dag_id": r.dag_id} | r.tick.dates._asdict() | {"repeats": r.repeats} for r in runs]
        )
    elif runs:
        headers = "DAG", *DATE_HEADERS, *["Repeats"] * bool(totals.repeating)
        cells = (
            (r.dag_id, *date_cells(r.tick.dates, zone), short_list(r.repeats))[: len(headers)]
            for r in runs
        )
        output.show_table(headers, cells, "")
    _say_plan(totals, plan.options)


def _say_plan(totals: "Totals", chosen: "Options") -> None:
    from scheduler.rules.backfills import TickAction
    from scheduler.rules.reasons import short_list

    steps = totals.steps
    output.remark(
        f"{plural(sum(count for step, count in steps.items() if step.runs), 'run')} to make."
    )
    if steps[TickAction.START] and chosen.reprocess == "failed":
        output.remark(
            f"That includes {plural(steps[TickAction.START], 'tick')} that never ran. "
            "For the failed runs alone, use --reprocess failed-only."
        )
    if totals.repeating:
        could_resume = chosen.can_resume and not chosen.resume
        hint = " --resume goes on from the tasks that failed." * could_resume
        output.remark(
            f"In {plural(totals.repeating, 'run')}, tasks that had succeeded will run again: "
            f"{short_list(sorted(totals.repeats), most=50)}.{hint}"
        )
    if steps[TickAction.LEAVE]:
        why = ", as they have a run. --reprocess runs them again" * (chosen.reprocess == "none")
        output.remark(f"{steps[TickAction.LEAVE]:,} left alone{why}.")
    if steps[TickAction.BLOCKED]:
        output.remark(
            f"{steps[TickAction.BLOCKED]:,} blocked by a failed producer. Try --reprocess failed."
        )


def _watch(installation: "Installation", backfill_id: int, slots: int, local: bool) -> None:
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
            actions.wait(installation, backfill_id, update, slots=slots, local=local)
        except KeyboardInterrupt:
            raise UserError(
                f"Stopped. Backfill {backfill_id} is stored: the same command, or `dagbeat serve`, "
                f"carries on with it, and `dagbeat backfills cancel {backfill_id}` drops it."
            ) from None


def _sentence(result: dict[str, Any]) -> str:
    if result["state"] == "running":
        return f"Backfill {result['id']} of {result['dag_id']} is stored."
    why_left = " as they already have a run (see --reprocess)" * (result["reprocess"] == "none")
    parts = {
        "succeeded": "succeeded",
        "failed": "failed",
        "cancelled": "cancelled",
        "left_alone": f"left alone{why_left}",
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

    with options.open_installation() as installation:
        rows = actions.listing(installation, dags.require_filter(installation, dag_id))
        zones = dags.zones(installation, rows)
    if as_json:
        return output.show_json(rows)
    counts = "total", "succeeded", "failed", "cancelled", "left_alone", "blocked"
    cells = (
        (
            *(row[name] for name in ("id", "dag_id", "state")),
            *(format_time(row[end], zones[row["dag_id"]]) for end in ("from", "to")),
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
@options.no_teardown
@options.as_json
def cancel(backfill_id: int, no_teardown: bool, as_json: bool) -> None:
    """Cancel a backfill and its unfinished runs."""
    from scheduler.actions import backfills as actions
    from scheduler.actions import leader, set_aside

    with options.open_installation() as installation:
        if done := set_aside.cancel_unreadable_backfill(
            installation, backfill_id, teardown=not no_teardown
        ):
            said = f"Backfill {backfill_id} could not be read, so it is cancelled and deleted."
            output.show_done(done, said, as_json)
            return
        if left := actions.cancel(installation, backfill_id, teardown=not no_teardown):
            output.remark(f"{plural(left, 'run')} will be counted once teardowns have run.")
            if not leader.scheduler_is_running(installation):
                output.remark("No scheduler is running. `dagbeat serve` runs the teardowns.")
        result = actions.summary(actions.require(installation, backfill_id))
    output.show_done(result, _sentence(result), as_json)


COMMANDS = [backfill, backfills]
