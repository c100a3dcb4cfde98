"""`dagbeat runs cancel`, `clear` and `mark`, of one run or of all that pass some filters."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from scheduler.cli import options, output, run_filters
from scheduler.cli.options import F
from scheduler.cli.run_filters import run_arguments
from scheduler.cli.run_output import show_run_with_remarks
from scheduler.rules.reasons import counted

if TYPE_CHECKING:
    from scheduler.actions.installation import Installation
    from scheduler.actions.run_edits import EditPreview
    from scheduler.actions.run_filter import TypedFilter
    from scheduler.actions.runs import MakeEdit

_MANY = (
    "With --state, --since, --tag or --type, leave out RUN and, if you like, DAG. The command then "
    "takes every run that matches, prints its plan, and asks."
)
_DONE = {"cancel": "Cancelled", "clear": "Cleared", "mark": "Marked"}

_task_option = click.option("--task", "task_ids", multiple=True, metavar="TASK", help="Repeatable.")
_index_option = click.option(
    "--map-index",
    "map_indexes",
    multiple=True,
    type=click.IntRange(-1, options.MAX_COUNT),
    metavar="N",
    help="Only this instance of each --task. Repeatable.",
)


def _edit_command(function: Callable[..., None]) -> click.Command:
    return click.command(cls=run_filters.OneRunOrMany, epilog=_MANY)(function)


def _shared_options(command: F) -> F:
    dry_run = click.option("--dry-run", is_flag=True, help="Print the plan, and change nothing.")
    yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
    return run_filters.filter_options(dry_run(yes(options.as_json(command))))


@_edit_command
@run_arguments
@options.no_teardown
@_shared_options
def cancel(no_teardown: bool, **shared: Any) -> None:
    """End a run and its running tasks. Whatever it has set up is torn down."""
    from scheduler.rules.requests import Cancel

    _edit("cancel", partial(Cancel, teardown=not no_teardown), **shared)


@_edit_command
@run_arguments
@_task_option
@_index_option
@click.option("--only", is_flag=True, help="Leave downstream tasks as they are.")
@click.option("--failed", is_flag=True, help="Start from the tasks that failed or were cancelled.")
@click.option("--same-code", is_flag=True, help="Use the code that the run started with.")
@_shared_options
def clear(
    task_ids: tuple[str, ...],
    map_indexes: tuple[int, ...],
    only: bool,
    failed: bool,
    same_code: bool,
    **shared: Any,
) -> None:
    """Run a run again, or some of its tasks and those downstream of them."""
    from scheduler.rules.requests import Clear

    if not (task_ids or failed):
        options.refuse_without_effect("without --task or --failed", "only")
    make = partial(Clear, task_ids=task_ids, map_indexes=map_indexes)
    _edit("clear", partial(make, only=only, failed=failed, same_code=same_code), **shared)


@_edit_command
@run_arguments
@click.argument("state", type=click.Choice(["success", "failed", "skipped"], case_sensitive=False))
@_task_option
@_index_option
@click.option("--note", metavar="TEXT", help="Why; kept with the run.")
@click.option("--no-events", is_flag=True, help="Emit no outlets for tasks marked as successful.")
@options.no_teardown
@_shared_options
def mark(no_events: bool, no_teardown: bool, **given: Any) -> None:
    """Set the state of a run, or of some of its tasks, and release what follows."""
    from scheduler.rules.requests import Mark

    own = {name: given.pop(name) for name in ("state", "task_ids", "map_indexes", "note")}
    _edit("mark", partial(Mark, events=not no_events, teardown=not no_teardown, **own), **given)


def _edit(
    verb: str,
    make: "MakeEdit",
    *,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    name: str | None = None,
    **filters: Any,
) -> None:
    """Edit the run of this `name`, without asking, or else those that pass the filters."""
    from scheduler.actions import dags, run_edits, runs
    from scheduler.actions.run_filter import TypedFilter

    with options.open_installation() as installation:
        if name is None:
            _edit_many(installation, verb, make, TypedFilter(**filters), dry_run, yes, as_json)
            return
        dag = dags.require(installation, filters["dag_id"])
        run = runs.require(installation, dag, name)
        if dry_run:
            _show_dry_run(verb, run_edits.preview_one(installation, dag, run, make), as_json)
            return
        described = runs.edit(installation, dag, run, make)
        show_run_with_remarks(installation, dag, run.id, described, as_json)


def _edit_many(
    installation: "Installation",
    verb: str,
    make: "MakeEdit",
    typed: "TypedFilter",
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    from scheduler.actions import leader, run_edits

    proposal = run_edits.propose(installation, run_edits.matching(installation, typed), make)
    preview = proposal.preview(for_api=False)
    if dry_run:
        _show_dry_run(verb, preview, as_json)
        return
    if not (as_json and yes):
        _show_plan(preview, output.remark if as_json else click.echo)
    if proposal.steps and not yes:
        _confirm(f"{verb.capitalize()} {counted(len(proposal.steps), 'run')}?")
    report = run_edits.apply(installation, proposal, for_api=False)
    outcomes = Counter(each["outcome"] for each in report["runs"])
    if as_json:
        output.show_json(report)
    elif proposal.steps:
        columns = "dag_id", "run_id", "outcome", "reason"
        output.show_records(("DAG", "Run", "Outcome", "Reason"), columns, report["runs"], "")
    done = f"{_DONE[verb]} {counted(outcomes['done'], 'run')}."
    output.remark(done if proposal.steps else _nothing_to_do(verb, preview))
    if outcomes["done"] and verb == "clear" and not leader.scheduler_is_running(installation):
        output.remark("No scheduler is running. The runs go on when you start `dagbeat serve`.")
    if refused := outcomes["refused"]:
        output.remark(f"Refused for {counted(refused, 'run')}. For a new plan, repeat the command.")
        raise SystemExit(1)


def _confirm(question: str) -> None:
    try:
        is_agreed = click.confirm(question, err=True)
    except click.Abort:  # there is nobody to answer, or they pressed Ctrl-C
        output.remark("")
        is_agreed = False
    if not is_agreed:
        output.remark("Nothing was changed. To go ahead without being asked, add --yes.")
        raise SystemExit(1)


def _show_dry_run(verb: str, preview: "EditPreview", as_json: bool) -> None:
    if as_json:
        output.show_json(preview)
        return
    _show_plan(preview, click.echo)
    would = f"It would {verb} {counted(len(preview['runs']), 'run')}. Nothing was changed."
    output.remark(would if preview["runs"] else _nothing_to_do(verb, preview))


def _nothing_to_do(verb: str, preview: "EditPreview") -> str:
    return f"There is nothing to {verb}." if preview["left_alone"] else "No run matches."


def _show_plan(preview: "EditPreview", write: Callable[[str], None]) -> None:
    lines = []
    for run in preview["runs"]:
        lines.append(f"{run['dag_id']} {run['run_id']} ({run['state']})")
        lines += [f"  {each['heading']}: {', '.join(each['tasks'])}" for each in run["changes"]]
        lines.append(f"  {run['outcome']}")
    lines += [
        f"Left alone: {r['dag_id']} {r['run_id']}. {r['reason']}" for r in preview["left_alone"]
    ]
    for line in lines:
        write(output.printable(line))
    for warning in preview["warnings"]:
        output.remark(f"Warning: {warning}")
