"""The context's `var` and `conn`, which fetch each variable or connection when it is read."""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.sdk.stored_values.lookup import NotFound
from dag_parser.sdk.stored_values.variables import Variable


class Lookup:
    """Fetches named values, which are read by attribute, by key or with `get`."""

    def __init__(self, read: Callable[[str], Any]) -> None:
        self._read = read

    def __getitem__(self, name: str) -> Any:
        try:
            return self._read(name)
        except NotFound as error:
            raise NoSuchName(str(error)) from None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __contains__(self, name: str) -> bool:
        return self.get(name, self) is not self

    def get(self, name: str, default: Any = None) -> Any:
        """Return the variable or connection of that name, or `default` if there is none."""
        try:
            return self._read(name)
        except NotFound:
            return default

    def __iter__(self) -> NoReturn:
        raise TypeError(
            "Variables and connections cannot be listed in a task. Ask for each by name."
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class NoSuchName(KeyError, AttributeError):
    """A name is not stored. This is raised by a read by key and by one by attribute."""

    def __str__(self) -> str:
        return str(self.args[0])


class Variables(Lookup):
    """The context's `var`. `var.value.NAME` is a variable's text; `var.json.NAME` decodes it."""

    def __init__(self) -> None:
        super().__init__(Variable.get)
        self.value = Lookup(Variable.get)
        self.json = Lookup(partial(Variable.get, deserialize_json=True))

    def __getitem__(self, name: str) -> Any:
        # In Airflow, `var` is a dict of these two.
        return getattr(self, name) if name in ("value", "json") else super().__getitem__(name)


VARIABLES = Variables()
CONNECTIONS = Lookup(Connection.get)
