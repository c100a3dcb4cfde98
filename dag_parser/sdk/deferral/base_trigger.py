"""Deferral triggers, which deferred tasks wait for: the base classes, events and timers."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, ClassVar, Self

from dag_parser.sdk.deferral import clock
from dag_parser.sdk.deferral.packing import pack, unpack
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.states import TaskInstanceState
from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables import parse_instant

if TYPE_CHECKING:
    from logging import Logger

# Every trigger class by module and qualified name, even one defined inside a `@dag` function.
_CLASSES: dict[tuple[str, str], type[BaseTrigger]] = {}


class TriggerEvent:
    """What a deferral trigger yields. The task resumes with `payload` as its `event`."""

    def __init__(self, payload: Any = None) -> None:
        self.payload = payload

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TriggerEvent) and self.payload == other.payload

    def __repr__(self) -> str:
        return f"TriggerEvent({self.payload!r})"


class BaseTaskEndEvent(TriggerEvent):
    """An event that ends the deferred task, with `xcoms`, and calls none of its methods."""

    task_instance_state: ClassVar[TaskInstanceState]

    def __init__(self, *, xcoms: Mapping[str, Any] | None = None) -> None:
        super().__init__(self.task_instance_state.value)
        self.xcoms = checks.named_values("xcoms", xcoms)


class TaskSuccessEvent(BaseTaskEndEvent):
    """An event that ends the deferred task as a success, and pushes `xcoms`."""

    task_instance_state = TaskInstanceState.SUCCESS


class TaskFailedEvent(BaseTaskEndEvent):
    """An event that fails the deferred task's try. The task is retried if it has a retry left."""

    task_instance_state = TaskInstanceState.FAILED


class TaskSkippedEvent(BaseTaskEndEvent):
    """An event that ends the deferred task as skipped."""

    task_instance_state = TaskInstanceState.SKIPPED


@dataclass
class StartTriggerArgs:
    """The deferral that an operator with `start_from_trigger` makes in place of `execute`.

    `trigger_cls` is a dotted path. The task resumes at `next_method`, with `next_kwargs`.
    """

    trigger_cls: str
    next_method: str
    trigger_kwargs: dict[str, Any] | None = None
    next_kwargs: dict[str, Any] | None = None
    timeout: Duration | None = None


class BaseTrigger:
    """Something that a deferred task waits for.

    Subclass it and write `async def run(self)`, which yields a `TriggerEvent`. The trigger is
    rebuilt in another process, and again after a restart: from what `serialize` returns if the
    subclass defines that, and otherwise from its constructor's arguments.
    """

    # Set before `run`, if a task waits for the trigger.
    task_instance: Any = None
    task_id: str | None = None
    trigger_id: Any = None

    template_fields: Sequence[str] = ()
    template_ext: Sequence[str] = ()
    _arguments_: tuple[tuple[Any, ...], dict[str, Any]]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        _CLASSES[cls.__module__, cls.__qualname__] = cls

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        """Keep the constructor's arguments, from which `serialize` describes the trigger."""
        trigger = super().__new__(cls)
        trigger._arguments_ = args, kwargs
        return trigger

    def __init__(self, **kwargs: Any) -> None:
        """Accept a subclass's other keywords, which `__new__` has already kept."""

    def serialize(self) -> tuple[str, dict[str, Any]]:
        """Return the class's dotted path, and the keywords that rebuild this trigger."""
        cls, (args, kwargs) = type(self), self._arguments_
        names = list(inspect.signature(cls.__init__).parameters)[1:]
        return f"{cls.__module__}.{cls.__qualname__}", dict(zip(names, args, strict=False)) | kwargs

    def run(self) -> AsyncIterator[TriggerEvent]:
        """Wait, and then yield a `TriggerEvent`. A subclass must define this with `async def`."""
        raise NotImplementedError

    async def cleanup(self) -> None:
        """Override this to release resources once `run` has ended, failed or been cancelled."""

    async def on_kill(self) -> None:
        """Override this to end outside work when the task is cleared, marked or cancelled.

        It runs before `cleanup`. A timeout or a restart of the scheduler does not call it.
        """

    @property
    def task(self) -> Any:
        """The operator that waits for this trigger, or None if no task does."""
        return getattr(self.task_instance, "task", None)

    @property
    def log(self) -> Logger:
        """A logger that is named after the trigger's class."""
        return self.logger()

    @classmethod
    def logger(cls) -> Logger:
        """Return the same logger as `log`, for code that has no instance."""
        import logging

        return logging.getLogger(cls.__name__)

    @staticmethod
    def repr(classpath: str, kwargs: Mapping[str, Any]) -> str:
        """Format the result of `serialize` as `<classpath name=value, ...>`, as Airflow does."""
        return f"<{classpath} {', '.join(f'{name}={value}' for name, value in kwargs.items())}>"

    def __repr__(self) -> str:
        return self.repr(*self.serialize())


class BaseEventTrigger(BaseTrigger):
    """A trigger that fires once for each thing that happens, so that it can watch an asset."""

    asset_state_store = None  # there is none, so a trigger must keep its own position


class DateTimeTrigger(BaseTrigger):
    """A deferral trigger that fires at `moment` (or `target_time`), which is also its payload.

    With `end_from_trigger`, the task then succeeds without resuming.
    """

    def __init__(
        self,
        moment: datetime | str | None = None,
        *,
        target_time: datetime | str | None = None,
        end_from_trigger: bool = False,
    ) -> None:
        if (given := moment or target_time) is None:
            raise DefinitionError("DateTimeTrigger needs a moment, as in moment=datetime(...).")
        self.moment = parse_instant(given, UTC)
        self.end_from_trigger = checks.flag("end_from_trigger", end_from_trigger)

    async def run(self) -> AsyncIterator[TriggerEvent]:
        """Sleep until the moment. Only subclasses get here: the scheduler times this class."""
        import asyncio

        await asyncio.sleep((self.moment - clock.now()).total_seconds())
        yield TriggerEvent(self.moment)


class TimeDeltaTrigger(DateTimeTrigger):
    """A deferral trigger that fires `delta`, such as `"5m"`, after the task has deferred."""

    def __init__(self, delta: Duration, *, end_from_trigger: bool = False) -> None:
        self.delta = checks.duration("delta", delta)
        super().__init__(clock.now() + self.delta, end_from_trigger=end_from_trigger)


def pack_trigger(trigger: BaseTrigger) -> str:
    """Return the trigger as text, to be stored while its task waits."""
    return pack(serialize_trigger(trigger), f"The arguments of {type(trigger).__name__}")


def serialize_trigger(trigger: BaseTrigger) -> tuple[str, str, dict[str, Any]]:
    """Return the module and name of the class that rebuilds the trigger, and its keywords."""
    cls = type(trigger)
    if cls.run is BaseTrigger.run:
        raise DefinitionError(
            f"{cls.__name__} has no `async def run(self)`. Write one that yields a TriggerEvent."
        )
    match trigger.serialize():
        case (str(path), dict(kwargs)):
            module, _, name = path.rpartition(".")
        case other:
            raise checks.wrong(f"{cls.__name__}.serialize()", other, "(class path, keywords)")
    # A DAG file cannot know its own module's name, so match the class by its name alone.
    for base in cls.__mro__:
        if base.__name__ == name:
            module, name = base.__module__, base.__qualname__
            break
    return module, name, kwargs


def unpack_trigger(text: str) -> BaseTrigger:
    """Rebuild a trigger from the result of `pack_trigger`."""
    module, name, kwargs = unpack(text)
    return trigger_class(module, name)(**kwargs)


def trigger_class(module: str, name: str) -> type[BaseTrigger]:
    """Return the trigger class that the module defines or imports.

    A path that an earlier release stored is imported through `dag_parser.old_names`.
    """
    found = _CLASSES.get((module, name)) or getattr(importlib.import_module(module), name, None)
    found = found or _CLASSES.get((module, name))
    if not (isinstance(found, type) and issubclass(found, BaseTrigger)):
        raise DefinitionError(
            f"Importing {module} defines no trigger {name}. Define its class outside any task."
        )
    return found
