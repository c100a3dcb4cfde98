"""The base of every trigger's spec, and the way in which a spec declares its options.

The command's flags and the API's fields are made from those options. Other code asks a spec what it
needs to know, and does not test for a kind.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, get_args, get_origin

import msgspec
from msgspec import Struct, structs

from dag_parser.spec.datasets import Expression
from dag_parser.spec.schedule import ClockSpec

Overlap = Literal["skip", "queue", "wait", "cancel", "parallel"]
_TAKES = {str: "text", int: "number", bool: "switch", float: "duration"}


class Option(NamedTuple):
    """An option that sets the spec's field which it annotates, through the SDK's argument `name`.

    Only `help` is needed where the field's name and type say the rest. `takes` is a `Literal` of
    choices, or one of:

    - "text", "number", "switch" and "duration", for fields of str, int, bool and float.
    - "delay": a duration that may be zero.
    - "path": text, which the command makes absolute.
    - "code": text that may be long.
    - "texts": one text, or a list.
    - "inputs" and "expressions": names, each with a JSON value or with an expression.
    """

    help: str
    takes: Any = None
    name: str = ""
    flags: str = ""  # by default from the name: `--poll-interval`, or `--recursive/--no-recursive`
    metavar: str | None = None
    many: bool = False  # whether it takes a list, as it does for a field that is a tuple
    required: bool = False
    api_help: str | None = None  # its description in the OpenAPI document


def declared_options(spec: type) -> dict[str, Option]:
    """Return a spec's options by name, with their defaults filled in. Its own come first."""
    options: dict[str, Option] = {}
    for base in spec.__mro__:
        for field, annotation in getattr(base, "__annotations__", {}).items():
            for option in _field_options(field, annotation):
                options.setdefault(option.name, option)
    return options


def _field_options(field: str, annotation: Any) -> Iterator[Option]:
    if get_origin(annotation) is not Annotated:
        return
    type_, *options = get_args(annotation)
    if isinstance(type_, UnionType):
        type_ = next(each for each in get_args(type_) if each is not NoneType)
    if is_tuple := get_origin(type_) is tuple:
        type_ = get_args(type_)[0]
    for option in options:
        name, takes = option.name or field, option.takes or _TAKES.get(type_, type_)
        flag = name.replace("_", "-")
        flags = option.flags or (f"--{flag}/--no-{flag}" if takes == "switch" else f"--{flag}")
        many = option.many or (is_tuple and not option.takes)
        yield option._replace(name=name, takes=takes, flags=flags, many=many)


class TriggerSpec(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    """What every kind of trigger has. A kind overrides `subject`, and other members as needed."""

    overlap: Annotated[Overlap, Option("If the DAG is running.")]
    max_waiting: Annotated[int, Option("The most runs that may wait.")] = 10_000
    enabled: bool = True
    label: Annotated[str | None, Option("A name for people.")] = None
    inputs: Annotated[str, Option("A value for its runs' conf.", "inputs", flags="--input")] = "{}"
    runs_as: Annotated[
        str | None, Option("The principal that its runs act as.", metavar="NAME")
    ] = None
    acknowledged: Annotated[
        bool, Option("It may deliver unattended.", flags="--acknowledged/--unacknowledged")
    ] = False

    starts_runs: ClassVar[bool] = True
    takes_calls: ClassVar[bool] = False  # over HTTP
    watches_datasets: ClassVar[bool] = False
    needs_writeback: ClassVar[bool] = False  # the DAG that it fires must be one
    dry_run_caveat: ClassVar[str | None] = None  # why a dry run cannot tell whether it would match

    @property
    def kind(self) -> str:
        """The name of its kind, such as "cron" or "file", which is its tag in stored JSON."""
        return str(self.__struct_config__.tag)

    @property
    def subject(self) -> str:
        """What it watches, in words. An edit that keeps this keeps its cursor and its token."""
        raise NotImplementedError

    @property
    def description(self) -> str:
        """What it fires on, as `triggers list` shows it."""
        return self.subject

    @property
    def when_it_fires(self) -> str:
        """When it fires, as the web pages show it beside a DAG's schedule."""
        prefix = "on" if self.watches_datasets or self.takes_calls else f"{self.kind}:"
        return f"{prefix} {self.subject}"

    @property
    def needs_admin(self) -> bool:
        """Whether only an administrator may add it, since it runs or reads things on the host."""
        return False

    @property
    def takes_token(self) -> bool:
        """Whether dagbeat issues it a secret token, which its HTTP callers must present."""
        return False

    @property
    def can_simulate(self) -> bool:
        """Whether `simulate` can tell when it would fire."""
        return False

    @property
    def poll_seconds(self) -> float | None:
        """The time between its polls, if it is polled."""
        return None

    @property
    def upstream_dag(self) -> str | None:
        """The DAG whose runs it follows."""
        return None

    @property
    def emitted_datasets(self) -> Sequence[str]:
        """The URIs of the datasets for which it emits events, as an asset watcher does."""
        return ()

    @property
    def mapped_inputs(self) -> Sequence[tuple[str, Expression]]:
        """The keys of a run's conf that it works out from an event, each with its expression."""
        return ()

    def watched_datasets(self, inlets: Sequence[str] = ()) -> Sequence[str]:
        """Return the datasets whose events fire it, given the inlets of its DAG."""
        return ()

    def consumed_datasets(self, inlets: Sequence[str] = ()) -> Sequence[str]:
        """Return the datasets whose events fire it, or that its ticks wait for."""
        return self.watched_datasets(inlets)

    def clock_in(self, dag_zone: str) -> tuple[ClockSpec, str] | None:
        """Return its clock and that clock's time zone, if it fires by a clock."""
        return None

    def fired_dag(self, owner: str) -> str:
        """Return the id of the DAG that it starts, given that of the DAG which declares it."""
        return owner

    def after_renames(self, present_ids: Mapping[str, str]) -> Self:
        """Return it with the present id in place of each former id of a DAG that it names."""
        return self

    def declared_by(self, dag_id: str, inlets: Sequence[str], outlets: Sequence[str]) -> Self:
        """Return it as it is stored for the finished DAG. Raise if it does not suit that DAG."""
        return self

    def remarks(self) -> list[str]:
        """Return warnings for the person who adds it."""
        return []

    def arguments(self) -> dict[str, Any]:
        """Return the values of its options that would build it again."""
        return structs.asdict(self) | {"inputs": json.loads(self.inputs)}

    def arguments_kept(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return the `arguments` that still apply after an update with these changes."""
        return self.arguments()

    def declared_id(self, dag_id: str) -> str:
        """Return the id that it has when this DAG's file declares it."""
        from hashlib import sha256

        definition = msgspec.json.encode((dag_id, structs.replace(self, enabled=True)))
        return f"{self.kind}-{sha256(definition).hexdigest()[:12]}"
