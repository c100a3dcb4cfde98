"""The options of each kind of trigger. Each is named after the argument of the SDK's class."""

import os
from typing import Any, get_args

import click

from dag_parser.spec.schedule import Covers, OnTimeout
from dag_parser.spec.triggers import FileChange, Overlap
from scheduler.actions import user_input
from scheduler.cli.options import Seconds
from scheduler.errors import UserError


def _option(flags: str, name: str, text: str, **more: Any) -> click.Option:
    return click.Option([*flags.split(), name], help=text, default=None, **more)


def _choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


def _absolute(ctx: click.Context, option: click.Parameter, path: str | None) -> str | None:
    return path and path.strip() and os.path.abspath(os.path.expanduser(path.strip()))


def _inputs(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> object:
    inputs = {}
    for name, equals, text in (pair.partition("=") for pair in pairs):
        if not (name.strip() and equals):
            raise UserError(f"--input takes NAME=JSON, such as limit=10, not {name + equals!r}.")
        example = f"""Text needs quotes: --input '{name.strip()}="eu"'."""
        inputs[name.strip()] = user_input.json_value(text, f"The input {name.strip()!r}", example)
    return inputs or None


def _mappings(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> object:
    if not all("=" in pair for pair in pairs):
        raise UserError("--map takes NAME=EXPRESSION, such as rows=artifact.row_count.")
    return {name.strip(): text for name, text in (pair.split("=", 1) for pair in pairs)} or None


_POLL = _option("--poll-interval", "poll_interval", "Time between looks.", type=Seconds())
_DEBOUNCE = _option("--debounce", "debounce", "How long it must be quiet.", metavar="DURATION")
_DATASETS = _option("--dataset", "datasets", "Default: the DAG's inlets.", multiple=True)
_PREDICATE = _option("--predicate", "predicate", "Such as 'artifact.row_count = 0'.")

COMMON = [
    _option("--overlap", "overlap", "If the DAG is running.", type=_choice(*get_args(Overlap))),
    _option("--max-waiting", "max_waiting", "The most runs that may wait.", type=int, metavar="N"),
    _option("--runs-as", "runs_as", "The principal that its runs act as.", metavar="NAME"),
    _option("--acknowledged/--unacknowledged", "acknowledged", "It may deliver unattended."),
    _option("--label", "label", "A name for people."),
    _option(
        "--input",
        "inputs",
        "A value for its runs' conf.",
        multiple=True,
        callback=_inputs,
        metavar="NAME=JSON",
    ),
]

BY_KIND: dict[str, list[click.Option]] = {
    "cron": [
        _option("--cron", "expression", "A cron, a preset or '@every 5m'.", multiple=True),
        _option(
            "--business-day", "business_day", "Of the month; -1 is the last.", type=int, metavar="N"
        ),
        _option("--date", "dates", "A date or a time to run at.", multiple=True, metavar="T"),
        _option("--at", "at", "Time of day, for --business-day or --date.", metavar="HH:MM"),
        _option(
            "--covers", "covers", "For --business-day.", type=_choice(*get_args(Covers), "none")
        ),
        _option("--timetable", "timetable", "One that the DAG offers.", metavar="NAME"),
        _option("--calendar", "calendar", "Holidays to leave out, or none.", multiple=True),
        _option("--exclude-date", "exclude_dates", "A day, FIRST..LAST, or none.", multiple=True),
        _option("--jitter", "jitter", "The longest delay of a start, or none.", metavar="DURATION"),
        _option("--wait-for", "wait_for", "A dataset to wait for, or none.", multiple=True),
        _option("--wait-timeout", "wait_timeout", "The longest wait for data.", type=Seconds()),
        _option("--on-timeout", "on_timeout", "Default: skip.", type=_choice(*get_args(OnTimeout))),
        _option("--timezone", "timezone", "Default: the DAG's.", metavar="ZONE"),
        _option("--catchup", "catchup", "Missed ticks.", type=_choice("off", "once", "all")),
        _option("--max-catchup-runs", "max_catchup_runs", "Default: 100.", type=int, metavar="N"),
    ],
    "file": [
        _option("--path", "path", "A file or a folder.", callback=_absolute, metavar="PATH"),
        _option("--glob --pattern", "glob", "Only files that match, such as '*.csv'."),
        _option("--recursive/--no-recursive", "recursive", "Watch subfolders (the default)."),
        _option("--ignore", "ignore", "A folder or pattern to leave out.", multiple=True),
        _option(
            "--event",
            "events",
            "Only this kind of change.",
            type=_choice(*get_args(FileChange)),
            multiple=True,
        ),
        _DEBOUNCE,
        _option("--max-wait", "max_wait", "The longest wait for quiet.", type=Seconds()),
        _option("--include-content/--no-include-content", "include_content", "Pass files' text."),
        _POLL,
    ],
    "webhook": [
        _option("--secret-env", "secret_env", "Check signatures with this variable's value."),
        _option("--rate-limit", "rate_limit", "Calls a minute.", type=int, metavar="N"),
    ],
    "dag": [
        _option("--upstream", "dag_id", "The DAG to follow.", metavar="DAG"),
        _option("--status", "status", "How it ended.", type=_choice("completed", "failed", "any")),
        _option("--pass-outputs/--no-pass-outputs", "pass_outputs", "Pass what its tasks return."),
        _option("--backfills/--no-backfills", "backfills", "Follow its backfills' runs too."),
    ],
    "condition": [
        _option("--command", "command", "A shell command. Status 0 is true."),
        _option("--callable", "python_callable", "A Python function.", metavar="MODULE:NAME"),
        _option("--r-expr", "r_expr", "An R expression."),
        _POLL,
        _option("--timeout", "timeout", "Time for one poll.", type=Seconds()),
        _option("--every-true/--on-change", "every_true", "Fire on each poll that is true."),
    ],
    "change": [
        _DATASETS,
        _PREDICATE,
        _DEBOUNCE,
    ],
    "threshold": [
        _DATASETS,
        _PREDICATE,
        _option("--cooldown", "cooldown", "The least time between firings.", metavar="DURATION"),
        _option(
            "--map",
            "input_mappings",
            "An input taken from the event.",
            multiple=True,
            callback=_mappings,
            metavar="NAME=EXPRESSION",
        ),
    ],
    "git": [
        _option("--repo", "repo", "Default: the DAG file's.", callback=_absolute, metavar="PATH"),
        _option("--branch", "branch", "Default: main."),
        _POLL,
    ],
}

REQUIRED = {"file": "path", "dag": "dag_id", "threshold": "predicate"}


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ())}
