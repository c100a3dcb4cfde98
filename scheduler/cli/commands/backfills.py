"""`dagbeat backfill`, which starts a backfill, and `dagbeat backfills`, which lists and cancels."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from scheduler.cli import options, output, process_options
from scheduler.cli.options import Command, Group
from scheduler.cli.output import DATE_FIELDS, DATE_HEADERS, remark
from scheduler.errors import UserError
from scheduler.rules.reasons import counted, short_list

if TYPE_CHECKING:
    from scheduler.actions.backfills import Totals
    from scheduler.actions.installation import Installation
    from scheduler.rules.backfills import Options, Plan
    from scheduler.store.backfills import BackfillRow


@click.command(cls=Command)
@options.dag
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
    no_wait: bool,
    slots: int,
    local: bool,
    as_json: bool,
    **more: Any,
) -> None:
    """Run DAG for every past tick in a range. With no scheduler running, execute it here."""
    from scheduler.actions import backfills, dags, leader
    from scheduler.rules.backfills import Options

    if no_wait:
        options.refuse_without_effect("with --no-wait", "slots", "local", *process_options.NAMES)
    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        chosen = Options(dag.head.dag_id, *backfills.parse_range(dag, first, last), **more)
        plan, left_out = backfills.propose(installation, dag, chosen)
        if not plan.ticks:
            remark(f"{dag.head.dag_id} has no past tick from {first} to {last}.")
        if (chosen.max_active_runs or 0) > dag.head.max_active_runs:
            remark(f"The DAG's own limit of {dag.head.max_active_runs} active runs still holds.")
        if left_out:
            remark(f"Not run, though downstream: {', '.join(left_out)}. --downstream adds them.")
        if plan.options.first > plan.made_at:
            remark("That range is still to come, and a backfill covers only past ticks.")
        if dry_run:
            return _preview(installation, plan, as_json)
        totals = None
        if no_wait or chosen.reprocess != "none" or chosen.downstream:
            totals = backfills.Totals.of(backfills.preview(installation, plan))
        for left in backfills.left_stale(installation, plan, totals):
            remark(left)
        if not no_wait:
            leader.check_can_execute(installation, local=local)
        if totals:
            _remark_on_plan(totals, chosen)
        backfill_id, resumed = backfills.start(installation, plan)
        if resumed:
            remark(f"Resuming backfill {backfill_id}.")
        result = backfills.summary(wait_for(installation, backfill_id, no_wait, slots, local))
    output.show_done(result, sentence(result), as_json)
    if result["state"] in ("failed", "cancelled"):
        remark(f"For the causes, see `dagbeat history {dag.head.dag_id} --problems`.")
        raise SystemExit(1)
    return None


def _preview(installation: "Installation", plan: "Plan", as_json: bool) -> None:
    from scheduler.actions import backfills, dags

    planned = list(backfills.preview(installation, plan))
    totals = backfills.Totals.of(planned)
    for left in backfills.left_stale(installation, plan, totals):
        remark(left)
    runs = [
        {"dag_id": each.dag_id, **each.tick.dates._asdict(), "repeats": each.repeats}
        for each in planned
        if each.step.runs
    ]
    if as_json:
        output.show_json(runs)
    elif runs:
        headers = "DAG", *DATE_HEADERS, *["Repeats"] * bool(totals.repeating)
        columns = "dag_id", *DATE_FIELDS, lambda run: short_list(run["repeats"])
        zones = dags.zones(installation, runs)
        output.show_records(headers, columns[: len(headers)], runs, "", zones)
    _remark_on_plan(totals, plan.options)


def _remark_on_plan(totals: "Totals", chosen: "Options") -> None:
    from scheduler.rules.backfills import TickAction

    steps = totals.steps
    remark(f"{counted(sum(count for step, count in steps.items() if step.runs), 'run')} to make.")
    if steps[TickAction.START] and chosen.reprocess == "failed":
        remark(
            f"That includes {counted(steps[TickAction.START], 'tick')} that never ran. "
            "For the failed runs alone, use --reprocess failed-only."
        )
    if totals.repeating:
        could_resume = chosen.can_resume and not chosen.resume
        hint = " --resume goes on from the tasks that failed." * could_resume
        remark(
            f"In {counted(totals.repeating, 'run')}, tasks that had succeeded will run again: "
            f"{short_list(sorted(totals.repeats), most=50)}.{hint}"
        )
    if totals.uncovered:
        remark(
            f"{counted(totals.uncovered, 'period')} left alone, for lack of data for all of each."
        )
    if left := steps[TickAction.LEAVE] - totals.uncovered:
        why = ", as they have a run. --reprocess runs them again" * (chosen.reprocess == "none")
        remark(f"{left:,} left alone{why}.")
    if steps[TickAction.BLOCKED]:
        remark(
            f"{steps[TickAction.BLOCKED]:,} blocked by a failed producer. Try --reprocess failed."
        )


def wait_for(
    installation: "Installation", backfill_id: int, no_wait: bool, slots: int, local: bool
) -> "BackfillRow":
    """Wait for a stored backfill or repair, unless `no_wait`, and return it as it then is."""
    from scheduler.actions import backfills, leader

    stored = backfills.require(installation, backfill_id)
    if not no_wait:
        _wait_with_progress_bar(installation, stored, slots, local)
    elif not leader.scheduler_is_running(installation):
        remark(f"No scheduler is running. The {stored.plan.kind} begins with `dagbeat serve`.")
    return backfills.require(installation, backfill_id)


def _wait_with_progress_bar(
    installation: "Installation", stored: "BackfillRow", slots: int, local: bool
) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from scheduler.actions import backfills

    logging.getLogger("dagbeat.runs").setLevel(logging.WARNING)  # the bar counts the successes
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        title = f"{stored.plan.kind.title()} {stored.id}"
        task = bar.add_task(title, total=stored.total, completed=sum(stored.counts().values()))

        def update(row: "BackfillRow") -> None:
            bar.update(task, total=row.total, completed=sum(row.counts().values()))

        try:
            backfills.wait(installation, stored.id, update, slots=slots, local=local)
        except KeyboardInterrupt:
            raise UserError(
                f"Stopped. {title} is stored: the same command, or `dagbeat serve`, "
                f"carries on with it, and `dagbeat backfills cancel {stored.id}` drops it."
            ) from None


def sentence(result: Mapping[str, Any]) -> str:
    """Say how a backfill or a repair stands."""
    is_repair, number = result["kind"] == "repair", result["id"]
    title = f"Repair {number}" if is_repair else f"Backfill {number} of {result['dag_id']}"
    if result["state"] == "running":
        return f"{title} is stored."
    why_left = " as they already have a run (see --reprocess)" * (result["reprocess"] == "none")
    parts = {
        "succeeded": "succeeded",
        "failed": "failed",
        "cancelled": "cancelled",
        "left_alone": f"left alone{why_left}",
        "blocked": "blocked by a failed producer",
    }
    counts = ", ".join(f"{result[name]:,} {text}" for name, text in parts.items() if result[name])
    return f"{title}: {result['state']}. {counts or 'No runs'}."


@click.group(cls=Group)
def backfills() -> None:
    """List and cancel backfills and repairs."""


@backfills.command("list")
@options.dag_filter
@options.as_json
def list_(dag_id: str | None, as_json: bool) -> None:
    """List backfills and how far each has come."""
    from scheduler.actions import backfills, dags

    with options.open_installation() as installation:
        rows = backfills.listing(installation, dags.require_filter(installation, dag_id))
        zones = dags.zones(installation, rows)
    if as_json:
        return output.show_json(rows)
    counts = "total", "succeeded", "failed", "cancelled", "left_alone", "blocked"
    columns = "id", "dag_id", "kind", "state", "from", "to", *counts
    headers = "Id", "DAG", *(name.replace("_", " ").capitalize() for name in columns[2:])
    return output.show_records(headers, columns, rows, "No backfills.", zones)


@backfills.command()
@click.argument("backfill_id", metavar="ID", type=click.IntRange(1, 2**62))
@options.no_teardown
@options.as_json
def cancel(backfill_id: int, no_teardown: bool, as_json: bool) -> None:
    """Cancel a backfill and its unfinished runs."""
    from scheduler.actions import backfills, leader
    from scheduler.actions.operations import set_aside

    with options.open_installation() as installation:
        teardown = not no_teardown
        if set_aside.cancel_unreadable_backfill(installation, backfill_id, teardown=teardown):
            done = {"id": backfill_id, "state": "cancelled", "deleted": True}
            said = f"Backfill {backfill_id} could not be read, so it is cancelled and deleted."
            output.show_done(done, said, as_json)
            return
        if left := backfills.cancel(installation, backfill_id, teardown=teardown):
            remark(f"{counted(left, 'run')} will be counted once teardowns have run.")
            if not leader.scheduler_is_running(installation):
                remark("No scheduler is running. `dagbeat serve` runs the teardowns.")
        result = backfills.summary(backfills.require(installation, backfill_id))
    output.show_done(result, sentence(result), as_json)
