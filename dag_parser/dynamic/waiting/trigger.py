"""What a deferred task waits for."""

from __future__ import annotations

import importlib
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self

from dag_parser.dynamic import checks
from dag_parser.dynamic.task_arguments import Duration
from dag_parser.dynamic.waiting import clock
from dag_parser.dynamic.waiting.packing import pack, unpack
from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables import parse_instant

if TYPE_CHECKING:
    from logging import Logger

# By module and qualified name, which also finds a class that a `@dag` function defines.
_CLASSES: dict[tuple[str, str], type[BaseTrigger]] = {}


class TriggerEvent:
    """Its payload is the `event` that the task is resumed with."""

    def __init__(self, payload: Any = None) -> None:
        self.payload = payload

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TriggerEvent) and self.payload == other.payload

    def __repr__(self) -> str:
        return f"TriggerEvent({self.payload!r})"


class BaseTrigger:
    """Subclass it and write `async def run(self)`, which yields a `TriggerEvent`.

    It is made anew in another process, and again after a restart: from what `serialize` returns
    if the subclass has that method, and otherwise from its constructor's arguments.
    """

    _arguments_: tuple[tuple[Any, ...], dict[str, Any]]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        _CLASSES[cls.__module__, cls.__qualname__] = cls

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        trigger = super().__new__(cls)
        trigger._arguments_ = args, kwargs
        return trigger

    def __init__(self, **kwargs: Any) -> None:
        """Keywords are kept with the other arguments."""

    def serialize(self) -> tuple[str, dict[str, Any]]:
        """The class's dotted path, and the keywords that make this trigger again."""
        import inspect

        cls, (args, kwargs) = type(self), self._arguments_
        names = list(inspect.signature(cls.__init__).parameters)[1:]
        return f"{cls.__module__}.{cls.__qualname__}", dict(zip(names, args, strict=False)) | kwargs

    def run(self) -> AsyncIterator[TriggerEvent]:
        raise NotImplementedError

    async def cleanup(self) -> None:
        """Runs once `run` has ended, failed or been cancelled."""

    @property
    def log(self) -> Logger:
        import logging

        return logging.getLogger(type(self).__name__)


class DateTimeTrigger(BaseTrigger):
    """Fires at `moment`, which is also its payload. With `end_from_trigger`, the task then ends."""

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
        """Only for a subclass: the scheduler itself times this class."""
        import asyncio

        await asyncio.sleep((self.moment - clock.now()).total_seconds())
        yield TriggerEvent(self.moment)


class TimeDeltaTrigger(DateTimeTrigger):
    """Fires `delta` after the task has deferred."""

    def __init__(self, delta: Duration, *, end_from_trigger: bool = False) -> None:
        self.delta = checks.duration("delta", delta)
        super().__init__(clock.now() + self.delta, end_from_trigger=end_from_trigger)


def pack_trigger(trigger: BaseTrigger) -> str:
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
    # A DAG file cannot know the name of its own module, so the last part alone decides.
    for base in cls.__mro__:
        if base.__name__ == name:
            module, name = base.__module__, base.__qualname__
            break
    return pack((module, name, kwargs), f"The arguments of {cls.__name__}")


def unpack_trigger(text: str) -> BaseTrigger:
    module, name, kwargs = unpack(text)
    if (module, name) not in _CLASSES:
        importlib.import_module(module)
    if (module, name) not in _CLASSES:
        raise DefinitionError(
            f"Importing {module} defines no trigger {name}. Define its class outside any task."
        )
    return _CLASSES[module, name](**kwargs)
