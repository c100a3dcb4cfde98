"""The tools: for each, its route of the API, its description, and what kind of effect it has.

Some routes have no tool on purpose: those that arm a writeback, those that could bring back an
earlier arming (a rollback, a change of a connection), those that answer in a person's place, and
those that read or set variables, connections, secrets or a webhook's token.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from scheduler.actions.installation import Installation
from scheduler.mcp import answers
from scheduler.mcp.answers import Arguments, rows
from scheduler.mcp.restrictions import as_update, unless_armed
from scheduler.rules.states import TaskState

LOG_BYTES, MAX_LOG_BYTES = 4_000, 10_000


@dataclass(frozen=True)
class Tool:
    """A route of the API, as an agent sees it.

    Its `effect` is "reads" if it changes nothing, "adds" if it only adds to what is stored, "sets"
    if it replaces or removes something, and "runs" if it starts or stops tasks, which may do
    anything.
    """

    name: str
    route: str
    description: str
    effect: Literal["reads", "adds", "sets", "runs"] = "reads"
    is_idempotent: bool = True
    shape: answers.Shape = answers.whole
    # Returns the arguments for the route, or refuses them.
    prepare: Callable[[Installation, Arguments], dict[str, Any]] = lambda _, given: dict(given)
    arguments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # schemas to merge in
    required: tuple[str, ...] = ()

    @property
    def is_read_only(self) -> bool:
        """Whether it changes nothing."""
        return self.effect == "reads"


def _from_the_end(installation: Installation, arguments: Arguments) -> dict[str, Any]:
    return {"offset": -arguments["limit"], **arguments}


def _without_task_state(installation: Installation, arguments: Arguments) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "task_state"}


def _described(**descriptions: str) -> dict[str, dict[str, Any]]:
    return {name: {"description": text} for name, text in descriptions.items()}


_NOT_ARMED = " It is refused if the DAG is an armed writeback."
_GRANTS = _described(
    name="The principal.",
    grants="Each is secret:NAME, dataset:URI, writeback:DAG, or a writeback's requires_grant.",
)

_READING = (
    Tool(
        "show_status",
        "status",
        "Say whether a scheduler is running, which triggers have problems, and what level of "
        "access you have.",
        shape=answers.status,
    ),
    Tool(
        "list_dags",
        "list_dags",
        "List DAGs by id, each with its schedule, next tick, last run's state and any load error. "
        "`retired` adds those whose files are gone.",
        shape=rows("dag_id schedule tags paused retired next_tick last_run_state load_error"),
    ),
    Tool(
        "list_load_errors",
        "list_load_errors",
        "List the DAG files that fail to load, and why. Look here if a DAG is not in list_dags.",
    ),
    Tool(
        "show_dag",
        "show_dag",
        "Show one DAG's schedule, triggers, params, and tasks with their dependencies.",
        shape=rows("task_id operator upstream trigger_rule retries pool inlets outlets", "tasks"),
    ),
    Tool(
        "list_runs",
        "list_runs",
        "List the runs of one DAG or of all, newest first. To find what failed lately, give "
        '`state` ["failed"] and `since` "12h".',
        shape=rows("dag_id run_id run_type state logical_date started_at ended_at error"),
    ),
    Tool(
        "show_run",
        "show_run",
        "Show one run: its state and conf, and the state and error of each task.",
        shape=answers.run_with_tasks,
        prepare=_without_task_state,
        arguments={
            "task_state": {
                "type": "array",
                "items": {"enum": [state.value for state in TaskState]},
                "description": "List only the tasks in these states.",
            }
        },
    ),
    Tool(
        "show_rendered_fields",
        "show_details",
        "Show what a task's try was given to do, such as its command or SQL after templating.",
    ),
    Tool(
        "read_log",
        "read_log",
        "Read the end of a task's log, where an error usually is, or with `offset` another slice.",
        shape=answers.log,
        prepare=_from_the_end,
        arguments={
            "offset": {"description": "In bytes. Negative: from the end. Default: the tail."},
            "limit": {
                "minimum": 4,
                "maximum": MAX_LOG_BYTES,
                "default": LOG_BYTES,
                "description": "In bytes.",
            },
        },
    ),
    Tool(
        "why",
        "why",
        "Explain why a DAG, a run or a task did or did not run, with a remedy for each obstacle. "
        "Try this first when something is late, stuck or missing.",
        arguments=_described(
            at="A logical date to explain, whether or not it has a run. Not with `run`.",
            run="A run's id, its logical date, or `latest`.",
            task="A task of that `run`.",
        ),
    ),
    Tool(
        "list_firings",
        "history",
        "List each time that a schedule or trigger asked for a run, and what came of it, newest "
        "first. Unlike list_runs, it shows the runs that were refused or skipped.",
        shape=rows("dag_id trigger_id at outcome reason count run_id run_state"),
    ),
    Tool(
        "simulate",
        "simulate",
        "Forecast the runs from now until a time, and the ticks that would be late or skipped. "
        "It works on a copy, and runs no task.",
        shape=answers.forecast,
        arguments=_described(
            to="A date or a time in the future.",
            durations="How long runs take, by DAG id, such as 20m. Default: each DAG's median.",
            dag_ids="Default: all.",
        )
        | {"limit": {"default": 50, "maximum": 1_000, "description": "Stop after so many runs."}},
    ),
    Tool(
        "list_intervals",
        "list_intervals",
        "List a DAG's data intervals, newest first, and whether each is fresh, stale, failed or "
        "missing. With no range, those of its newest runs.",
        shape=rows(),
    ),
    Tool(
        "list_backfills",
        "list_backfills",
        "List backfills and repairs, newest first, with how far each has come.",
        shape=rows(),
    ),
    Tool(
        "list_triggers",
        "list_triggers",
        "List the triggers of one DAG or of all, with their ids and settings. One that is "
        "`declared` is in a DAG file, and can be changed only there.",
        shape=rows(
            "id kind dag_id label on declared enabled off_reason runs_as next_fire_at problem "
            "settings"
        ),
    ),
    Tool(
        "dry_run_trigger",
        "try_trigger",
        "Say whether a trigger would start a run now, without firing it. If not, the answer names "
        "what is lacking: a principal, grants, or arming, which only a person can do.",
    ),
    Tool(
        "list_writebacks",
        "list_writebacks",
        "List the DAGs that change outside systems, with their targets, and whether a person has "
        "armed them.",
        shape=rows(),
    ),
    Tool(
        "list_principals",
        "list_principals",
        "List the identities that runs can act as, with their grants.",
    ),
    Tool(
        "list_datasets",
        "list_datasets",
        "List datasets, with the DAGs that write and read each, and the time of its last event.",
        shape=rows(),
    ),
    Tool(
        "list_demand",
        "list_demand",
        "Show how fresh each DAG is, and what a demand for it would wait for.",
        shape=rows(),
    ),
    Tool("list_pools", "list_pools", "List pools, and how many of their slots are in use."),
    Tool(
        "list_approvals",
        "list_approvals",
        "List the tasks that wait for a person's answer. No tool answers them.",
        shape=rows(),
    ),
)

_PREVIEWS = (
    Tool(
        "preview_clear_run",
        "preview_clear_run",
        "Say which tasks clear_run would run again, given the same arguments.",
    ),
    Tool(
        "preview_clear_runs",
        "preview_clear_runs",
        "Say which runs and tasks clear_runs would run again, given the same arguments.",
    ),
    Tool(
        "preview_mark_run",
        "preview_mark_run",
        "Say which tasks mark_run would change, given the same arguments.",
    ),
    Tool(
        "preview_cancel_run",
        "preview_cancel_run",
        "Say which tasks cancel_run would stop, given the same arguments.",
    ),
    Tool(
        "preview_backfill",
        "preview_backfill",
        "Say what start_backfill would do about each tick of a DAG in a range of dates.",
        shape=rows("dag_id logical_date step repeats is_uncovered"),
    ),
    Tool(
        "preview_repair",
        "preview_repair",
        "Show the repair plan: the stale and failed intervals that start_repair would run, in "
        "order, and those that it would leave alone. Give `from` or `since`.",
        shape=answers.repair_plan,
    ),
    Tool("preview_pulse", "preview_pulse", "Say which DAGs pulse_dag would run."),
)

_RUNS = (
    Tool(
        "trigger_run",
        "start_run",
        "Start one run of a DAG. It does not wait for the run: follow it with show_run. Give an "
        "`idempotency_key`, so that a repeated call starts no second run.",
        "runs",
        is_idempotent=False,
        shape=answers.run_without_tasks,
        arguments=_described(
            conf="Values for the DAG's params.",
            logical_date="Default: now.",
            idempotency_key="Any text.",
        ),
    ),
    Tool(
        "clear_run",
        "clear_run",
        "Run a run again, or some of its tasks and those downstream. To retry after a failure, "
        "give `failed`. Use preview_clear_run first.",
        "runs",
        is_idempotent=False,
        shape=answers.run_without_tasks,
    ),
    Tool(
        "clear_runs",
        "clear_runs",
        "Like clear_run, for up to 1,000 runs that are chosen by `where` or named in `runs`. Use "
        "preview_clear_runs first.",
        "runs",
        is_idempotent=False,
        shape=rows(of="runs"),
    ),
    Tool(
        "mark_run",
        "mark_run",
        "Set the state of a run or of some of its tasks, without running them. What follows them "
        "may then start. Use preview_mark_run first.",
        "runs",
        is_idempotent=False,
        shape=answers.run_without_tasks,
    ),
    Tool(
        "cancel_run",
        "cancel_run",
        "Stop an unfinished run, and end its running tasks. Use preview_cancel_run first.",
        "runs",
        is_idempotent=False,  # `latest` may have become another run
        shape=answers.run_without_tasks,
    ),
    Tool(
        "pause_dag",
        "pause",
        "Start no more automatic runs of a DAG. Those that are running finish.",
        "sets",
    ),
    Tool(
        "unpause_dag",
        "unpause",
        "Start automatic runs of a DAG again, which may catch up on missed ticks." + _NOT_ARMED,
        "runs",
        prepare=unless_armed,
    ),
    Tool(
        "start_backfill",
        "start_backfill",
        "Run one DAG for a range of past dates. Use preview_backfill first, and follow it with "
        "list_backfills.",
        "runs",
        is_idempotent=False,
    ),
    Tool(
        "start_repair",
        "start_repair",
        "Run again only the stale and failed intervals of a range, across DAGs and in order. Use "
        "preview_repair first, and follow it with list_backfills.",
        "runs",
        is_idempotent=False,
    ),
    Tool(
        "cancel_backfill",
        "cancel_backfill",
        "Stop a backfill or a repair, and cancel its unfinished runs.",
        "runs",
    ),
    Tool(
        "emit_dataset_event",
        "emit",
        "Record that a dataset was updated from outside, which starts the DAGs that wait for it.",
        "runs",
        is_idempotent=False,
    ),
    Tool(
        "pulse_dag",
        "pulse",
        "Bring a DAG that runs on demand up to this moment, by running its sources and then it. "
        "Use preview_pulse first.",
        "runs",
        is_idempotent=False,
    ),
    Tool(
        "tap_dag",
        "tap",
        "Ask once for anything newer of a DAG that runs on demand.",
        "runs",
        is_idempotent=False,
    ),
)

_TRIGGERS_AND_ACCESS = (
    Tool(
        "add_trigger",
        "add_trigger",
        "Add a trigger that starts this DAG: on a clock (cron), after another DAG (dag), on a "
        "dataset's event (change), or on an event that meets a predicate (threshold). A writeback "
        "needs `runs_as` and `acknowledged`." + _NOT_ARMED,
        "runs",
        is_idempotent=False,
        prepare=unless_armed,
    ),
    Tool(
        "update_trigger",
        "update_trigger",
        "Change some `settings` of an added trigger. They are those of add_trigger." + _NOT_ARMED,
        "runs",
        prepare=as_update,
    ),
    Tool(
        "set_runs_as",
        "update_trigger",
        "Choose the principal that an added trigger's runs act as. A declared one names its own. "
        "Then call dry_run_trigger, to see which grants it lacks." + _NOT_ARMED,
        "sets",
        prepare=as_update,
        arguments={"runs_as": {"type": "string", "description": "The principal."}},
        required=("runs_as",),
    ),
    Tool(
        "enable_trigger",
        "enable_trigger",
        "Turn a trigger on." + _NOT_ARMED,
        "runs",
        prepare=unless_armed,
    ),
    Tool(
        "disable_trigger",
        "disable_trigger",
        "Turn a trigger off, and keep it. Firings that it has accepted still run.",
        "sets",
    ),
    Tool(
        "remove_trigger",
        "remove_trigger",
        "Delete an added trigger, and cancel its runs that have yet to begin.",
        "sets",
    ),
    Tool(
        "disarm_writeback",
        "disarm",
        "Stop a writeback from delivering, also in runs under way. Only a person can arm it again.",
        "sets",
    ),
    Tool(
        "add_principal",
        "add_principal",
        "Add an identity for unattended runs to act as. It has no grants until add_grants.",
        "adds",
    ),
    Tool(
        "add_grants",
        "grant",
        "Let a principal use secrets, read datasets or run writebacks. dry_run_trigger lists what "
        "a trigger needs. This arms nothing.",
        "adds",
        arguments=_GRANTS,
    ),
    Tool(
        "revoke_grants",
        "revoke",
        "Take grants from a principal. Runs under way lose them at once.",
        "sets",
        arguments=_GRANTS,
    ),
)

TOOLS = {tool.name: tool for tool in (*_READING, *_PREVIEWS, *_RUNS, *_TRIGGERS_AND_ACCESS)}
