"""Shims for Airflow's small utilities, which the SDK does not need."""

import inspect
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from functools import cached_property, partial
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from types import ModuleType
from typing import Any, TypeVar

from dag_parser.sdk.context import run_variables
from dag_parser.sdk.exceptions import PiFlowError
from dag_parser.sdk.mapping.expansion import map_leaves
from dag_parser.spec.masking import masked, redacted

T = TypeVar("T")

# For annotations.
Callback = Callable[..., None]
ScheduleArg = object

cron_presets = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}


def parse_execution_date(execution_date_str: str) -> Any:
    """Parse a date and time. One without a zone is in the default zone."""
    from dag_parser.airflow_compat.shims.timezone import parse

    return parse(execution_date_str)


def apply_defaults(func: T) -> T:
    """Return the function unchanged: as since Airflow 2.1, `default_args` always apply."""
    return func


class LoggingMixin:
    """Gives a class a `log` that is named after it."""

    def __init__(self, context: object = None) -> None:
        super().__init__()

    @classmethod
    def logger(cls) -> logging.Logger:
        """Return the logger named `module.Class`, for code that has no instance."""
        return logging.getLogger(f"{cls.__module__}.{cls.__name__}")

    @cached_property
    def log(self) -> logging.Logger:
        """The logger named `module.Class`, whose messages go to the running task's log."""
        return self.logger()


class ArgNotSet:
    """The type of the sentinels for an argument that was not given."""


NOTSET = ArgNotSet()
SET_DURING_EXECUTION = ArgNotSet()
DEFAULT_QUEUE = "default"
DEFAULT_FORMAT_PREFIX = "airflow.ctx."


def is_arg_set(value: object) -> bool:
    """Return whether an argument was given, and is not a sentinel such as `NOTSET`."""
    return not isinstance(value, ArgNotSet)


class literal:
    """A value in a templated field that is not to be rendered."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def resolve(self, context: object) -> Any:
        """Return the value unchanged. Rendering calls this in place of Jinja."""
        return self.value


def chunks(items: Sequence[T], chunk_size: int) -> Iterator[Sequence[T]]:
    """Split a sequence into slices of `chunk_size` items."""
    if chunk_size < 1:
        raise ValueError(f"chunk_size must be 1 or more, not {chunk_size}.")
    return (items[start : start + chunk_size] for start in range(0, len(items), chunk_size))


def merge_dicts(dict1: Mapping[Any, Any], dict2: Mapping[Any, Any]) -> dict[Any, Any]:
    """Merge nested dicts. The values of `dict2` win."""
    nested = {
        key: merge_dicts(dict1[key], value)
        for key, value in dict2.items()
        if isinstance(value, dict) and isinstance(dict1.get(key), dict)
    }
    return {**dict1, **dict2, **nested}


def prune_dict(val: Any, mode: str = "strict") -> Any:
    """Return the value without Nones at any depth or, in the mode "truthy", anything false."""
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
    """Return whether the object is an iterable other than a string."""
    return isinstance(obj, Iterable) and not isinstance(obj, str)


def as_flattened_list(iterable: Iterable[Iterable[T]]) -> list[T]:
    """Join the iterables into one list."""
    return list(chain.from_iterable(iterable))


def exactly_one(*args: object) -> bool:
    """Return whether exactly one argument is true."""
    return sum(map(bool, args)) == 1


def at_most_one(*args: object) -> bool:
    """Return whether at most one argument is set and true."""
    return sum(bool(arg) and arg is not NOTSET for arg in args) <= 1


def to_boolean(astring: str | None) -> bool:
    """Return whether the text is a word for true, such as "yes"."""
    return (astring or "").strip().lower() in ("true", "t", "yes", "y", "on", "1")


def is_venv_installed() -> bool:
    """Return whether tasks can make virtual environments, for which they use Python's `venv`."""
    return find_spec("ensurepip") is not None


def import_string(dotted_path: str) -> Any:
    """Return the object that a dotted path names, or raise `ImportError`."""
    module, _, name = dotted_path.strip().rpartition(".")
    if not module:
        raise ImportError(f"{dotted_path!r} is not a dotted path, such as module.Class.")
    try:
        return getattr(import_module(module), name)
    except AttributeError as error:
        raise ImportError(str(error)) from None


def qualname(o: Any) -> str:
    """Return the dotted path of a class or a function, or of an object's class."""
    named = o if hasattr(o, "__qualname__") else type(o)
    return f"{named.__module__}.{named.__qualname__}".removeprefix("builtins.")


def is_valid_dotpath(path: object) -> bool:
    """Return whether the value has the form of a dotted path."""
    return isinstance(path, str) and all(part.isidentifier() for part in path.split("."))


def iter_namespace(ns: Any) -> Iterator[Any]:
    """Yield the modules of a namespace package."""
    import pkgutil

    return pkgutil.iter_modules(ns.__path__, f"{ns.__name__}.")


def is_async_callable(func: Any) -> bool:
    """Return whether the function, under any decorators, is an `async def`."""
    return inspect.iscoroutinefunction(inspect.unwrap(func))


def convert_camel_to_snake(camel_str: str) -> str:
    """Turn `CamelCase` into `camel_case`."""
    return re.sub(r"(?<!^)([A-Z]+)", r"_\1", camel_str).lower()


def validate_key(k: object, max_length: int = 250) -> None:
    """Raise unless the key is valid as one of Airflow's ids."""
    if not isinstance(k, str):
        raise TypeError(f"A key must be text, not {type(k).__name__}.")
    if len(k) > max_length or not re.fullmatch(r"[\w.-]+", k):
        raise PiFlowError(
            f"The key {k!r} must be 1 to {max_length} letters, digits, dashes, dots or underscores."
        )


def get_random_string(length: int = 8, choices: str | None = None) -> str:
    """Return random characters, which are not fit for a secret."""
    import random
    import string

    return "".join(random.choices(choices or string.ascii_letters + string.digits, k=length))


def md5(data: bytes = b"") -> Any:
    """Return an MD5 hash object that also works where MD5 is banned for security."""
    import hashlib

    return hashlib.md5(data, usedforsecurity=False)


def redact(value: Any, name: str | None = None) -> Any:
    """Return the value with known secrets, and anything under a sensitive name, masked."""
    return map_leaves(redacted(value, name or ""), lambda v: masked(v) if type(v) is str else v)


def context_merge(context: MutableMapping[str, Any], *args: Any, **kwargs: Any) -> None:
    """Update the context, as `dict.update` does."""
    context.update(*args, **kwargs)


def context_to_airflow_vars(context: Any, in_env_var_format: bool = False) -> dict[str, str]:
    """Return the run's identity, under names like `AIRFLOW_CTX_DAG_ID` or `airflow.ctx.dag_id`."""
    variables = run_variables(context) if "ti" in context else {}
    if in_env_var_format:
        return variables
    return {name.lower().replace("_", ".", 2): value for name, value in variables.items()}


AIRFLOW_VAR_NAME_FORMAT_MAPPING = {
    f"AIRFLOW_CONTEXT_{name.upper()}": {
        "default": DEFAULT_FORMAT_PREFIX + name,
        "env_var_format": f"AIRFLOW_CTX_{name.upper()}",
    }
    for name in (
        *("dag_id", "task_id", "dag_run_id", "try_number"),
        *("execution_date", "logical_date", "dag_owner", "dag_email"),
    )
}


def add_deprecated_classes(module_imports: Mapping[str, Mapping[str, str]], package: str) -> None:
    """Give a provider's package submodules that hold its moved classes under their old names."""

    def forward(targets: Mapping[str, str], name: str) -> Any:
        if name not in targets:
            raise AttributeError(name)
        return import_string(targets[name])

    for name, targets in module_imports.items():
        module = sys.modules.setdefault(f"{package}.{name}", ModuleType(f"{package}.{name}"))
        vars(module)["__getattr__"] = partial(forward, targets)


class LineageEntity:
    """Any class of `airflow.lineage.entities`. No lineage back end reads it."""

    def __init__(self, *described: object, **details: object) -> None:
        vars(self).update(details)
