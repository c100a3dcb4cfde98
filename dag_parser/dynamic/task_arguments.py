"""The arguments that every operator takes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, MutableMapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Generic, Required, TypedDict, TypeVar

from dag_parser.dynamic import checks
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.dynamic.dag import DAG
    from dag_parser.dynamic.dataset import Dataset

T = TypeVar("T")
Context = MutableMapping[str, Any]
Duration = float | timedelta | str


class TaskArguments(TypedDict, total=False):
    """For a subclass's signature: `**kwargs: Unpack[TaskArguments]`."""

    task_id: Required[str]
    dag: DAG | None
    default_args: Mapping[str, Any] | None
    retries: int
    retry_delay: Duration
    retry_delay_seconds: Duration
    retry_exponential_backoff: bool | float
    max_retry_delay: Duration | None
    max_retry_delay_seconds: Duration | None
    execution_timeout: Duration | None
    rerun_if_interrupted: bool
    depends_on_past: bool
    outlets: Iterable[Dataset | str] | Dataset | None
    inlets: Iterable[Dataset | str] | Dataset | None
    do_xcom_push: bool
    params: Mapping[str, Any] | None
    env: Mapping[str, str | float | os.PathLike[str]] | None
    append_env: bool


TASK_KEYWORDS = frozenset(TaskArguments.__annotations__)
_SPELLINGS = {"retry_delay_seconds": "retry_delay", "max_retry_delay_seconds": "max_retry_delay"}


def in_one_spelling(arguments: Mapping[str, Any]) -> dict[str, Any]:
    for other, name in _SPELLINGS.items():
        if other in arguments and name in arguments:
            raise DefinitionError(f"{name} and {other} are one argument. Keep one.")
    return {_SPELLINGS.get(name, name): value for name, value in arguments.items()}


class Setting(Generic[T]):
    """An attribute that is checked when set, whether by an argument or by `task.retries = 3`."""

    def __init__(self, check: checks.Check[T], default: object) -> None:
        self._check = check
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def with_default(self, default: object) -> Setting[T]:
        setting = Setting(self._check, self._check(self._name, default))
        setting._name = self._name
        return setting

    def __set__(self, task: object, value: object) -> None:
        task.__dict__[self._name] = self._check(self._name, value)

    def __get__(self, task: object, owner: type) -> T:
        if task is None:
            return self  # type: ignore[return-value]
        if self._name not in task.__dict__:
            self.__set__(task, self._default)
        value: T = task.__dict__[self._name]
        return value


def backoff(name: str, value: object) -> float:
    if isinstance(value, bool) or value == 0:
        return 2.0 if value else 1.0
    if not isinstance(value, int | float) or not 1 <= value <= 1000:
        raise checks.wrong(name, value, "True, False or a factor from 1 to 1,000")
    return float(value)


def timeout(name: str, value: object) -> timedelta:
    length = checks.duration(name, value)
    if not length:
        raise checks.wrong(name, value, "above zero, or None for no limit")
    return length


def environment(name: str, value: object) -> dict[str, str]:
    variables = checks.named_values(name, value)
    for key, item in variables.items():
        if "=" in checks.one_line(f"A name in {name}", key):
            raise checks.wrong(f"A name in {name}", key, "free of '='")
        if not isinstance(item, str | int | float | os.PathLike):
            raise checks.wrong(f"{name}[{key!r}]", item, "a string, a number or a path")
    return {key: item if isinstance(item, str) else str(item) for key, item in variables.items()}
