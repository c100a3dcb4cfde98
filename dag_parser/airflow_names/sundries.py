"""Airflow's small conveniences, which the SDK has no need of."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from dag_parser.dynamic.harvest import warn

T = TypeVar("T")

cron_presets = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}


def parse_execution_date(execution_date_str: str) -> Any:
    from dag_parser.airflow_names.timezone import parse

    return parse(execution_date_str)


def apply_defaults(func: T) -> T:
    """Every operator is given its `default_args` without this, as since Airflow 2.1."""
    return func


class LoggingMixin:
    def __init__(self, context: object = None) -> None:
        pass

    @classmethod
    def logger(cls) -> logging.Logger:
        return logging.getLogger(f"{cls.__module__}.{cls.__name__}")

    @property
    def log(self) -> logging.Logger:
        return self.logger()


class AirflowPlugin:
    """Lets a module that declares a plugin be imported for the operators and hooks in it."""

    name: str | None = None

    def __init_subclass__(cls) -> None:
        if parts := [part for part in ("macros", "listeners") if vars(cls).get(part)]:
            warn(
                f"dagbeat registers no plugins, so the {' and '.join(parts)} of {cls.__name__} "
                "have no effect. Use user_defined_macros, or callbacks."
            )


class BaseOperatorLink:
    """A button on Airflow's pages, which changes nothing in a run."""


class TaskInstanceKey(NamedTuple):
    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = -1


class ArgNotSet:
    pass


NOTSET = ArgNotSet()


class literal:
    """A value in a templated field that is not to be rendered."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def resolve(self, context: object) -> Any:
        return self.value


class _ParsingContext(NamedTuple):
    dag_id: str | None = None
    task_id: str | None = None


def get_parsing_context() -> _ParsingContext:
    """Always asks for the whole file, since one import serves many attempts."""
    return _ParsingContext()


def chunks(items: Sequence[T], chunk_size: int) -> Iterator[Sequence[T]]:
    if chunk_size < 1:
        raise ValueError(f"chunk_size must be 1 or more, not {chunk_size}.")
    return (items[start : start + chunk_size] for start in range(0, len(items), chunk_size))


def merge_dicts(dict1: Mapping[Any, Any], dict2: Mapping[Any, Any]) -> dict[Any, Any]:
    nested = {
        key: merge_dicts(dict1[key], value)
        for key, value in dict2.items()
        if isinstance(value, dict) and isinstance(dict1.get(key), dict)
    }
    return {**dict1, **dict2, **nested}


def prune_dict(val: Any, mode: str = "strict") -> Any:
    """Without its Nones, at any depth; or in the mode "truthy", without anything false."""
    if mode not in ("strict", "truthy"):
        raise ValueError(f"mode must be 'strict' or 'truthy', not {mode!r}.")
    if not isinstance(val, dict | list):
        return val
    pairs = val.items() if isinstance(val, dict) else enumerate(val)
    pruned = ((key, prune_dict(value, mode)) for key, value in pairs)
    kept = {
        key: value for key, value in pruned if value or (mode == "strict" and value is not None)
    }
    return kept if isinstance(val, dict) else list(kept.values())


def is_container(obj: object) -> bool:
    return isinstance(obj, Iterable) and not isinstance(obj, str)


def as_flattened_list(iterable: Iterable[Iterable[T]]) -> list[T]:
    return list(chain.from_iterable(iterable))


def exactly_one(*args: object) -> bool:
    return sum(map(bool, args)) == 1


def at_most_one(*args: object) -> bool:
    return sum(bool(arg) and arg is not NOTSET for arg in args) <= 1


def to_boolean(astring: str | None) -> bool:
    return (astring or "").strip().lower() in ("true", "t", "yes", "y", "on", "1")


def is_venv_installed() -> bool:
    """Whether tasks can make virtual environments, which they do with Python's own `venv`."""
    return find_spec("ensurepip") is not None
