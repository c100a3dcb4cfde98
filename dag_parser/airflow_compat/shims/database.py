"""Shims for the sessions and tables of Airflow's metadata database.

They import and decorate without error, so a file that has one query still loads. A query fails.
"""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from dag_parser.sdk.orm_columns import Column, HasColumns, NoDatabase

NEW_SESSION = None
ID_LEN = 250


class _Table(HasColumns):
    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_") or name == "is_clause_element":
            raise AttributeError(name)
        if name.startswith(("get", "create", "delete", "set_", "find", "read_", "write_")):
            return _unsupported_call(f"{cls.__name__}.{name}")
        return Column(f"{cls.__name__}.{name}")


def _unsupported_call(what: str) -> Callable[..., Any]:
    def refuse(*arguments: object, **options: object) -> None:
        raise NoDatabase(what)

    return refuse


class Table(metaclass=_Table):
    """The base of the tables whose rows dagbeat cannot give."""

    def __init__(self, *arguments: object, **values: object) -> None:
        raise NoDatabase(f"A row of {type(self).__name__}")


class RenderedTaskInstanceFields(Table):
    """A table that ignores writes, since Cosmos replaces its task's row after each model."""

    def __init__(self, ti: object, render_templates: bool = True) -> None:
        pass


class _NoRows:
    def filter(self, *conditions: object) -> Self:
        return self

    def delete(self, **options: object) -> int:
        return 0

    def __getattr__(self, name: str) -> Any:
        raise NoDatabase("A query of RenderedTaskInstanceFields")


class Session:
    """A session that can be passed to `DagRun.find` and the like, but not queried."""

    def query(self, *entities: object) -> _NoRows:
        """Raise `NoDatabase`, except to let Cosmos delete its `RenderedTaskInstanceFields`."""
        if len(entities) == 1 and entities[0] is RenderedTaskInstanceFields:
            return _NoRows()
        names = (getattr(each, "__name__", None) for each in entities if isinstance(each, type))
        raise NoDatabase(f"session.query({', '.join(map(str, names)) or '...'})")

    def add(self, row: object) -> None:
        """Raise `NoDatabase`, except for a `RenderedTaskInstanceFields`, which is discarded."""
        if not isinstance(row, RenderedTaskInstanceFields):
            raise NoDatabase(f"session.add({type(row).__name__})")

    def close(self) -> None:
        """Do nothing, since there are no writes to commit or undo."""

    commit = flush = rollback = expunge_all = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NoDatabase(f"session.{name}")


engine = Session()


@contextmanager
def create_session() -> Iterator[Session]:
    """Open a session for a `with` block."""
    yield Session()


def provide_session(function: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a function so that it gets a `session`, unless its caller passes one."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if "session" not in signature.bind_partial(*args, **kwargs).arguments:
            kwargs["session"] = Session()
        return function(*args, **kwargs)

    return wrapper


clear_task_instances = _unsupported_call("clear_task_instances")


def __getattr__(name: str) -> Any:
    """Make any other table that `name_table` lists."""
    if not name[0].isupper():
        raise AttributeError(name)
    return globals().setdefault(name, _Table(name, (Table,), {}))
