"""The stored description of each kind of trigger: a reason, besides its schedule, for a DAG to run.

The first line of a spec's docstring is the help of `dagbeat triggers add KIND`, and the order of
its fields is part of a declared trigger's id. `trigger_base` has what they share.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from msgspec import Struct, structs

from dag_parser.spec.datasets import Expression
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.schedule import ClockSpec, Covers, OnTimeout
from dag_parser.spec.trigger_base import Option, TriggerSpec, declared_options

FileChange = Literal["created", "modified", "deleted", "moved"]


class CronSpec(TriggerSpec, frozen=True, kw_only=True, tag="cron"):
    """Fire on a clock of its own."""

    clock: Annotated[
        ClockSpec,
        Option("A cron, a preset or '@every 5m'.", "texts", "expression", "--cron"),
        Option("Of the month; -1 is the last.", "number", "business_day"),
        Option("A date or a time to run at.", "text", "dates", "--date", "T", many=True),
        Option("Time of day, for --business-day or --date.", "text", "at", metavar="HH:MM"),
        Option("For --business-day.", Covers | Literal["none"], "covers"),
        Option("One that the DAG offers.", "text", "timetable", metavar="NAME"),
        Option("Holidays to leave out, or none.", "text", "calendar", many=True),
        Option(
            "A day, FIRST..LAST, or none.", "text", "exclude_dates", "--exclude-date", many=True
        ),
        Option("The longest delay of a start, or none.", "delay", "jitter"),
        Option("A dataset to wait for, or none.", "text", "wait_for", many=True),
        Option("The longest wait for data.", "duration", "wait_timeout"),
        Option("Default: skip.", OnTimeout, "on_timeout"),
        Option("Missed ticks.", Literal["off", "once", "all"], "catchup"),
    ]
    timezone: Annotated[str | None, Option("Default: the DAG's.", metavar="ZONE")] = None
    max_catchup_runs: Annotated[int, Option("Default: 100.")] = 100

    can_simulate = True

    @property
    def subject(self) -> str:
        return " ".join(filter(None, (self.clock.timetable.label, self.timezone)))

    @property
    def description(self) -> str:
        return " ".join(filter(None, (str(self.clock), self.timezone)))

    def consumed_datasets(self, inlets: Sequence[str] = ()) -> Sequence[str]:
        return self.clock.awaited_datasets

    def clock_in(self, dag_zone: str) -> tuple[ClockSpec, str]:
        return self.clock, self.timezone or dag_zone

    def arguments(self) -> dict[str, Any]:
        arguments, timetable = super().arguments(), self.clock.timetable
        of_clock: dict[str, Any] = {
            "catchup": arguments.pop("clock").catchup,
            "business_day": timetable.nth,
            "dates": timetable.dates,
            "at": timetable.at,
            "covers": timetable.covers,
            "calendar": timetable.calendars,
            "exclude_dates": timetable.excluded,
            "jitter": self.clock.jitter,
        }
        arguments |= {name: value for name, value in of_clock.items() if value}
        if timetable.kind == "own":
            arguments["timetable"] = timetable.label
        elif timetable.kind not in ("business_day", "dates"):
            arguments["expression"] = timetable.label.split(" | ")
        if wait := self.clock.wait:
            arguments["wait_for"] = list(wait.condition.uris())
            arguments |= {"wait_timeout": wait.timeout, "on_timeout": wait.on_timeout}
        return arguments


class WebhookSpec(TriggerSpec, frozen=True, kw_only=True, tag="webhook"):
    """Fire on an HTTP call."""

    secret_env: Annotated[str | None, Option("Check signatures with this variable's value.")] = None
    rate_limit: Annotated[int, Option("Calls a minute.")] = 10_000

    takes_calls = True

    @property
    def subject(self) -> str:
        return f"calls signed with ${self.secret_env}" if self.secret_env else "calls with a token"

    @property
    def needs_admin(self) -> bool:
        return bool(self.secret_env)

    @property
    def takes_token(self) -> bool:
        return not self.secret_env


class OnDagSpec(TriggerSpec, frozen=True, kw_only=True, tag="dag"):
    """Fire when another DAG's run ends."""

    upstream: Annotated[
        str,
        Option(
            "The DAG to follow.",
            name="dag_id",
            flags="--upstream",
            metavar="DAG",
            required=True,
            api_help="The DAG to follow.",
        ),
    ]
    status: Annotated[Literal["completed", "failed", "any"], Option("How it ended.")] = "completed"
    pass_outputs: Annotated[bool, Option("Pass what its tasks return.")] = True
    backfills: Annotated[bool, Option("Follow its backfills' runs too.")] = False

    can_simulate = True

    @property
    def subject(self) -> str:
        return f"{self.upstream}: {self.status}"

    @property
    def when_it_fires(self) -> str:
        ending = {"completed": "succeeds", "failed": "fails", "any": "ends"}[self.status]
        return f"when {self.upstream} {ending}"

    @property
    def upstream_dag(self) -> str:
        return self.upstream

    def after_renames(self, present_ids: Mapping[str, str]) -> Self:
        return structs.replace(self, upstream=present_ids.get(self.upstream, self.upstream))

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        arguments["dag_id"] = arguments.pop("upstream")
        return arguments


_PREDICATE = Option("Such as 'artifact.row_count = 0'.", "text")
_DEBOUNCE = Option("How long it must be quiet.", "delay")


class DatasetTriggerSpec(TriggerSpec, frozen=True, kw_only=True):
    """The base of the kinds that fire on the events of datasets."""

    datasets: Annotated[
        tuple[str, ...], Option("Default: the DAG's inlets.", flags="--dataset")
    ] = ()
    predicate: Annotated[Expression | None, _PREDICATE] = None

    watches_datasets = True

    @property
    def subject(self) -> str:
        where = f" where {self.predicate.text}" if self.predicate else ""
        return f"events of {', '.join(self.datasets) or 'its inlets'}{where}"

    @property
    def can_simulate(self) -> bool:
        return self.predicate is None  # a simulated event has no statistics to try one on

    def watched_datasets(self, inlets: Sequence[str] = ()) -> Sequence[str]:
        return self.datasets or inlets

    def declared_by(self, dag_id: str, inlets: Sequence[str], outlets: Sequence[str]) -> Self:
        is_own = self.fired_dag(dag_id) == dag_id
        if not (watched := self.watched_datasets(inlets if is_own else outlets)):
            side = "inlets" if is_own else "outlets"
            raise DefinitionError(
                f"A trigger has nothing to watch. Give it datasets, or a task {side}."
            )
        if is_own and not self.predicate and (loop := {*watched} & {*outlets}):
            raise DefinitionError(f"It both emits and watches {min(loop)}, so it would never stop.")
        return self if is_own else structs.replace(self, datasets=tuple(watched))

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"predicate": self.predicate and self.predicate.text}


class ChangeSpec(DatasetTriggerSpec, frozen=True, kw_only=True, tag="change"):
    """Fire on the events of datasets."""

    debounce: Annotated[float, _DEBOUNCE] = 0

    cooldown: ClassVar[float] = 0


class ThresholdSpec(DatasetTriggerSpec, frozen=True, kw_only=True, tag="threshold"):
    """Fire a writeback when a predicate holds over an event's statistics."""

    predicate: Annotated[Expression | None, _PREDICATE._replace(required=True)] = None
    fires: str | None = None  # None: the DAG that declares it
    cooldown: Annotated[float, Option("The least time between firings.", "delay")] = 0
    input_mappings: Annotated[
        tuple[tuple[str, Expression], ...],
        Option("An input taken from the event.", "expressions", flags="--map"),
    ] = ()

    debounce: ClassVar[float] = 0
    needs_writeback = True

    @property
    def mapped_inputs(self) -> Sequence[tuple[str, Expression]]:
        return self.input_mappings

    def fired_dag(self, owner: str) -> str:
        return self.fires or owner

    def after_renames(self, present_ids: Mapping[str, str]) -> Self:
        return structs.replace(self, fires=self.fires and present_ids.get(self.fires, self.fires))

    def arguments(self) -> dict[str, Any]:
        texts = {name: expression.text for name, expression in self.input_mappings}
        return super().arguments() | {"input_mappings": texts}


class PolledSpec(TriggerSpec, frozen=True, kw_only=True):
    """The base of the kinds that a child process checks at intervals."""

    poll_interval: Annotated[float, Option("Time between polls.")]
    timeout: float = 300  # of one poll

    needs_admin = True
    dry_run_caveat = "nothing is polled, so this is what a change would come to"

    @property
    def poll_seconds(self) -> float:
        return self.poll_interval

    @property
    def fires_on_every_poll(self) -> bool:
        """Whether a poll can fire although nothing has changed, so a restart must not add one."""
        return False

    @property
    def debounce_limits(self) -> tuple[float, float] | None:
        """The seconds of quiet that it waits for and its longest wait, or None if it has none."""
        return None

    def firing_reason(self, events: int) -> str:
        """Return the reason that the history gives for a poll that found so many events."""
        return "a poll found a change"

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        if "timeout" not in declared_options(type(self)):
            del arguments["timeout"]
        return arguments


class FileWatchSpec(PolledSpec, frozen=True, kw_only=True, tag="file"):
    """Fire when files change."""

    path: Annotated[
        str,
        Option(
            "A file or a folder.",
            "path",
            required=True,
            api_help="If relative, from the DAG file's folder.",
        ),
    ]
    glob: Annotated[
        str, Option("Only files that match, such as '*.csv'.", flags="--glob --pattern")
    ] = "*"
    recursive: Annotated[bool, Option("Watch subfolders (the default).")] = True
    ignore: Annotated[tuple[str, ...], Option("A folder or pattern to leave out.")] = ()
    events: Annotated[tuple[FileChange, ...], Option("Only this kind of change.", flags="--event")]
    debounce: Annotated[float, _DEBOUNCE]
    max_wait: Annotated[float, Option("The longest wait for quiet.")]
    include_content: Annotated[bool, Option("Pass files' text.")] = False

    @property
    def subject(self) -> str:
        depth = "" if self.recursive else ", not its subfolders"
        return f"{self.glob} in {self.path}{depth}" + "".join(f", not {i}" for i in self.ignore)

    @property
    def debounce_limits(self) -> tuple[float, float]:
        return self.debounce, self.max_wait

    def firing_reason(self, events: int) -> str:
        return f"{events:,} file{'s' * (events != 1)} changed"

    def remarks(self) -> list[str]:
        if os.path.isabs(self.path) and not os.path.lexists(self.path):
            return [f"{self.path} does not exist yet. It is watched for all the same."]
        return []

    def arguments_kept(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        arguments = self.arguments()
        if "debounce" in changes and self.max_wait == default_max_wait(self.debounce):
            del arguments["max_wait"]
        return arguments


_TEST_ARGUMENTS = {"shell": "command", "python": "python_callable", "r": "r_expr"}


class ConditionSpec(PolledSpec, frozen=True, kw_only=True, tag="condition"):
    """Fire when a polled test becomes true."""

    language: Literal["shell", "python", "r"]
    test: Annotated[
        str,  # for a function that the DAG's file declares, its name
        Option("A shell command. Status 0 is true.", "code", "command"),
        Option("A Python function.", "text", "python_callable", "--callable", "MODULE:NAME"),
        Option("An R expression.", "code", "r_expr"),
    ]
    timeout: Annotated[float, Option("Time for one poll.")] = 300
    every_true: Annotated[
        bool, Option("Fire on each poll that is true.", flags="--every-true/--on-change")
    ] = False

    @property
    def subject(self) -> str:
        return f"{self.language}: {self.test}"

    @property
    def fires_on_every_poll(self) -> bool:
        return self.every_true

    def firing_reason(self, events: int) -> str:
        return "the condition holds"

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        arguments[_TEST_ARGUMENTS[arguments.pop("language")]] = arguments.pop("test")
        return arguments

    def arguments_kept(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        arguments = self.arguments()
        if changes.keys() & _TEST_ARGUMENTS.values():
            del arguments[_TEST_ARGUMENTS[self.language]]
        return arguments


class GitSpec(PolledSpec, frozen=True, kw_only=True, tag="git"):
    """Fire when a branch of a local repository moves."""

    repo: Annotated[str, Option("Default: the DAG file's.", "path")]
    branch: Annotated[str, Option("Default: main.")]

    @property
    def subject(self) -> str:
        return f"{self.branch} of {self.repo}"

    def firing_reason(self, events: int) -> str:
        return "the branch moved"


class AssetWatcherSpec(TriggerSpec, frozen=True, kw_only=True, tag="watcher"):
    """A deferral trigger that keeps running, and whose events become those of a dataset."""

    name: str
    uris: tuple[str, ...]  # of the one dataset: its URI, and its name if that differs
    trigger: str  # the class's dotted path
    digest: str  # of the trigger's class and arguments, which stay in the DAG's file

    starts_runs = False
    dry_run_caveat = "a watcher only emits events, and its dataset's DAGs then run"

    @property
    def subject(self) -> str:
        return f"{self.name} on {self.uris[0]}"

    @property
    def emitted_datasets(self) -> Sequence[str]:
        return self.uris


AnyPolled = FileWatchSpec | ConditionSpec | GitSpec
AnyDatasetTrigger = ChangeSpec | ThresholdSpec
AnyTrigger = CronSpec | WebhookSpec | OnDagSpec | AnyPolled | AnyDatasetTrigger | AssetWatcherSpec

# The kinds that a command or the API can add, by name.
ADDABLE_KINDS: dict[str, type[TriggerSpec]] = {
    spec.__struct_config__.tag: spec for spec in get_args(AnyTrigger) if spec.starts_runs
}


def default_max_wait(debounce: float) -> float:
    """Return the seconds after which a watch fires even though files keep changing."""
    return max(60, 10 * debounce)


def resolve_path(folder: str, path: str) -> str:
    """Return where a trigger's path leads. A relative one starts from its DAG file's folder."""
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path)))


class PollRequest(Struct, frozen=True):
    """What a process is told that polls once, or that runs an asset watcher until it is stopped."""

    trigger_id: str
    spec: AnyPolled | AssetWatcherSpec
    folder: str  # of the DAG file
    cursor: str | None  # from the last result that was stored
    since: float  # when the trigger was made, on the system's clock: the baseline without a cursor
    overdue: bool = False  # the folder has had its `max_wait`, so do not wait for quiet


class PollResult(Struct, frozen=True, omit_defaults=True):
    """What a poll found. Its cursor is stored in the transaction that fires its events."""

    cursor: str | None = None  # None leaves the stored one
    events: tuple[str, ...] = ()  # JSON objects, each with at least one key
    ages: tuple[float, ...] = ()  # for files: how many seconds ago each change was made
    again_in: float | None = None  # seconds to the next poll, if that is to be sooner than usual
