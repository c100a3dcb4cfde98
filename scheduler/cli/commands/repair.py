"""`dagbeat repair`, and `dagbeat intervals`, which lists the states that it goes by."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING

import click

from scheduler.cli import options, output, process_options
from scheduler.cli.commands import backfills as backfill_commands
from scheduler.cli.options import Command, F
from scheduler.cli.output import DATE_FIELDS, DATE_HEADERS, format_time, remark
from scheduler.rules.reasons import command, counted, short_list

if TYPE_CHECKING:
    from scheduler.actions.installation import Installation
    from scheduler.actions.repair import LeftAlone

_STATES = "fresh", "stale", "running", "failed", "missing"


def _range_options(command: F) -> F:
    since = click.option("--since", metavar="AGE|TIME", help="In place of --from, such as 7d.")
    last = click.option(
        "--to", "last", metavar="TIME", help="Default: now. A date means all that day."
    )
    first = click.option("--from", "first", metavar="TIME", help="In each DAG's time zone.")
    return first(last(since(command)))


@click.command(cls=Command)
@click.argument("dag_ids", metavar="[DAG]...", nargs=-1)
@_range_options
@click.option("--missing", is_flag=True, help="Also run past ticks and periods that have no run.")
@click.option("--dry-run", is_flag=True, help="List the intervals that it would run, in order.")
@click.option("--no-wait", is_flag=True, help="Store it for the scheduler, and return.")
@options.slots
@process_options.for_tasks_without_ingest
@options.local
@options.as_json
def repair(
    dag_ids: tuple[str, ...],
    missing: bool,
    dry_run: bool,
    no_wait: bool,
    slots: int,
    local: bool,
    as_json: bool,
    **typed: str | None,
) -> None:
    """Run the failed and stale data intervals in a range again, and all that depends on them.

    With no scheduler running, execute them here.
    """
    from scheduler.actions import backfills, dags, leader, repair
    from scheduler.actions.intervals import TypedRange

    if no_wait:
        options.refuse_without_effect("with --no-wait", "slots", "local", *process_options.NAMES)
    with options.open_installation() as installation:
        proposal = repair.propose(installation, dag_ids, TypedRange(**typed), missing=missing)
        plan, planned, left_alone, number = proposal
        if dry_run and as_json:
            output.show_json(planned)
        elif dry_run and planned:
            headers, columns = ("DAG", *DATE_HEADERS, "Reason"), ("dag_id", *DATE_FIELDS, "reason")
            output.show_records(headers, columns, planned, "", dags.zones(installation, planned))
        _name_intervals(installation, "Left alone", left_alone)
        for warning in repair.code_warnings(installation, proposal):
            remark(warning)
        if number:
            remark(f"{'It would resume' if dry_run else 'Resuming'} repair {number}.")
        else:
            remark(f"{counted(len(planned), 'interval')} to run." if plan else "Nothing to repair.")
        if dry_run:
            return
        if (plan or number) and not no_wait:
            leader.check_can_execute(installation, local=local)
        if plan and not number:
            number = backfills.start(installation, plan)[0]
        if not number:
            if as_json:
                output.show_json(
                    {"id": None, "state": "success", "total": 0, "not_run": left_alone}
                )
            return
        row = backfill_commands.wait_for(installation, number, no_wait, slots, local)
        unrepaired = repair.unrepaired(installation, row)
        _name_intervals(installation, "Not repaired", unrepaired)
        if proposal.unfinished and row.state == "success":
            remark("If more has been written since it began, run the same command again.")
    result = {**backfills.summary(row), "not_run": [*left_alone, *unrepaired]}
    output.show_done(result, backfill_commands.sentence(result), as_json)
    if row.state in ("failed", "cancelled"):
        if failed := next((each for each in unrepaired if each["why"] == "failed"), None):
            why = command("why", failed["dag_id"], "--run", failed["run_id"])
            remark(f"For the cause of the first failure, see `{why}`.")
        remark("The next repair takes up what is left.")
        raise SystemExit(1)


def _name_intervals(installation: "Installation", title: str, found: Sequence["LeftAlone"]) -> None:
    """Remark on intervals, with a line for each DAG and reason."""
    from scheduler.actions import dags

    zones: dict[str, tzinfo] = dict(dags.zones(installation, found))
    starts: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for each in found:
        start = format_time(each["data_interval_start"], zones[each["dag_id"]])
        starts[each["dag_id"], each["why"]].append(start or "")
    for (dag_id, why), own in starts.items():
        listed = f"{counted(len(own), 'interval')} of {dag_id}, from {short_list(own)}"
        remark(f"{title} ({why}): {listed}.")


@click.command(cls=Command)
@options.dag
@_range_options
@click.option("--state", "states", multiple=True, type=click.Choice(_STATES, case_sensitive=False))
@options.as_json
def intervals(dag_id: str, states: tuple[str, ...], as_json: bool, **typed: str | None) -> None:
    """List DAG's data intervals with their states. By default, those of its newest runs."""
    from scheduler.actions import dags, intervals

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        rows = intervals.of_dag(installation, dag, intervals.TypedRange(**typed), states)
    if as_json:
        return output.show_json(rows)
    headers = "Start", "End", "State", "Run", "Why"
    columns = "data_interval_start", "data_interval_end", "state", "run_id", "why_stale"
    return output.show_records(headers, columns, rows, "No intervals.", dags.zone_of(dag))
