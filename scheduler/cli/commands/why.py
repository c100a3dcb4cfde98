"""`dagbeat why`: printing the reasons why something did or did not run."""

import click

from scheduler.cli import options, output


@click.command(cls=options.Command)
@click.argument("name", metavar="DAG")
@click.option("--at", metavar="TIME", help="Ask about that logical date, or all of that day.")
@click.option("--run", metavar="RUN", help="Ask about a run: its id, its date, or `latest`.")
@click.option("--task", metavar="TASK", help="Ask about a task of that run.")
@options.as_json
def why(name: str, at: str | None, run: str | None, task: str | None, as_json: bool) -> None:
    """Explain why a DAG, a run or a task did or did not run, and what to do about it."""
    from scheduler.actions.why import explain

    if run is not None:
        options.refuse_without_effect("with --run", "at")
    elif task is not None:
        raise click.UsageError("--task needs --run, such as `--run latest`.")
    with options.open_installation() as installation:
        answer = explain(installation, name, at=at, run=run, task=task)
    if as_json:
        output.show_json(answer)
        return
    has_own = any(reason["dag_id"] == answer["dag_id"] for reason in answer["reasons"])
    for reason in answer["reasons"]:
        indent = "  " if has_own and reason["dag_id"] != answer["dag_id"] else ""
        click.echo(indent + output.printable(reason["message"]))
        if reason["remedy"]:
            click.secho(f"{indent}  $ {output.printable(reason['remedy'])}", fg="cyan")
