"""Triggers: the reasons, besides its schedule, for a DAG to run."""

import os
from typing import Literal

import msgspec
from msgspec import Struct, structs

from dag_parser.spec.datasets import Expression
from dag_parser.spec.schedule import ClockSpec

Overlap = Literal["skip", "queue", "wait", "cancel", "parallel"]
FileChange = Literal["created", "modified", "deleted", "moved"]


class TriggerSpec(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    overlap: Overlap
    max_waiting: int = 10_000
    enabled: bool = True
    label: str | None = None
    inputs: str = "{}"  # the conf of its runs
    runs_as: str | None = None
    acknowledged: bool = False  # that it delivers a writeback with nobody watching

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def subject(self) -> str:
        """What it watches, in words. An edit that keeps this keeps its cursor and its token."""
        raise NotImplementedError

    def declared_id(self, dag_id: str) -> str:
        from hashlib import sha256

        definition = msgspec.json.encode((dag_id, structs.replace(self, enabled=True)))
        return f"{self.kind}-{sha256(definition).hexdigest()[:12]}"


class CronSpec(TriggerSpec, frozen=True, kw_only=True, tag="cron"):
    clock: ClockSpec
    timezone: str | None = None  # None: the DAG's
    max_catchup_runs: int = 100

    @property
    def subject(self) -> str:
        return " ".join(filter(None, (self.clock.timetable.label, self.timezone)))

    @property
    def in_full(self) -> str:
        return " ".join(filter(None, (str(self.clock), self.timezone)))


class WebhookSpec(TriggerSpec, frozen=True, kw_only=True, tag="webhook"):
    secret_env: str | None = None  # None: callers present a bearer token
    rate_limit: int = 10_000  # calls a minute

    @property
    def subject(self) -> str:
        return f"calls signed with ${self.secret_env}" if self.secret_env else "calls with a token"


class OnDagSpec(TriggerSpec, frozen=True, kw_only=True, tag="dag"):
    upstream: str
    status: Literal["completed", "failed", "any"] = "completed"
    pass_outputs: bool = True
    backfills: bool = False

    @property
    def subject(self) -> str:
        return f"{self.upstream}: {self.status}"


class DatasetTriggerSpec(TriggerSpec, frozen=True, kw_only=True):
    """It hears the events of datasets."""

    datasets: tuple[str, ...] = ()  # none: the inlets of its DAG
    predicate: Expression | None = None

    @property
    def subject(self) -> str:
        where = f" where {self.predicate.text}" if self.predicate else ""
        return f"events of {', '.join(self.datasets) or 'its inlets'}{where}"


class ChangeSpec(DatasetTriggerSpec, frozen=True, kw_only=True, tag="change"):
    debounce: float = 0


class ThresholdSpec(DatasetTriggerSpec, frozen=True, kw_only=True, tag="threshold"):
    fires: str | None = None  # None: the DAG that has it
    cooldown: float = 0
    input_mappings: tuple[tuple[str, Expression], ...] = ()


def fired_dag(spec: TriggerSpec, owner: str) -> str:
    return spec.fires or owner if isinstance(spec, ThresholdSpec) else owner


def mapped_inputs(spec: TriggerSpec) -> list[str]:
    return [name for name, _ in spec.input_mappings] if isinstance(spec, ThresholdSpec) else []


class PolledSpec(TriggerSpec, frozen=True, kw_only=True):
    """A child process looks at the outside world now and then."""

    poll_interval: float
    timeout: float = 300


class FileWatchSpec(PolledSpec, frozen=True, kw_only=True, tag="file"):
    path: str  # if relative, from the DAG file's folder
    glob: str = "*"
    recursive: bool = True
    ignore: tuple[str, ...] = ()
    events: tuple[FileChange, ...]
    debounce: float
    max_wait: float
    include_content: bool = False

    @property
    def subject(self) -> str:
        depth = "" if self.recursive else ", not its subfolders"
        return f"{self.glob} in {self.path}{depth}" + "".join(f", not {i}" for i in self.ignore)


class ConditionSpec(PolledSpec, frozen=True, kw_only=True, tag="condition"):
    language: Literal["shell", "python", "r"]
    test: str  # a command, an expression, `module:function`, or the name of a declared function
    every_true: bool = False

    @property
    def subject(self) -> str:
        return f"{self.language}: {self.test}"


class GitSpec(PolledSpec, frozen=True, kw_only=True, tag="git"):
    repo: str  # if relative, from the DAG file's folder
    branch: str

    @property
    def subject(self) -> str:
        return f"{self.branch} of {self.repo}"


class AssetWatcherSpec(TriggerSpec, frozen=True, kw_only=True, tag="watcher"):
    """An event trigger whose events become a dataset's. It starts no run by itself."""

    name: str
    uris: tuple[str, ...]  # of the one dataset: its URI, and its name if that differs
    trigger: str  # the class's dotted path
    digest: str  # of the trigger's class and arguments, which stay in the DAG's file

    @property
    def subject(self) -> str:
        return f"{self.name} on {self.uris[0]}"


AnyPolled = FileWatchSpec | ConditionSpec | GitSpec
AnyTrigger = (
    CronSpec | WebhookSpec | OnDagSpec | ChangeSpec | ThresholdSpec | AnyPolled | AssetWatcherSpec
)


def resolve_path(folder: str, path: str) -> str:
    """Where a trigger's path leads, from the folder of its DAG's file."""
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path)))


class PollRequest(Struct, frozen=True):
    """What a process is told that polls once, or that runs an asset watcher until it is stopped."""

    trigger_id: str
    spec: AnyPolled | AssetWatcherSpec
    folder: str  # of the DAG file
    cursor: str | None  # from the last finding that was stored
    since: float  # when the trigger was made, on the system's clock: the baseline without a cursor
    overdue: bool = False  # the folder has had its longest wait, so do not wait for quiet


class PollResult(Struct, frozen=True, omit_defaults=True):
    """What a poll saw. Its cursor is stored in the transaction that fires its events."""

    cursor: str | None = None  # None: as it was
    events: tuple[str, ...] = ()  # JSON objects
    ages: tuple[float, ...] = ()  # for files: how many seconds ago each change was made
    again_in: float | None = None  # there is more, or the folder is not quiet yet
