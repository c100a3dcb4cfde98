"""Keeps dagbeat's built-in classes working under Airflow's paths once a provider is installed.

The provider's class wins, except where it could not do what the built-in one does: with dagbeat's
own arguments, or on a type of connection that no installed provider knows.
"""

import inspect
import json
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cache, wraps
from types import ModuleType
from typing import Any

from dag_parser.airflow_compat.name_lookup import resolve
from dag_parser.sdk.integrations.http.hook import DEFAULT_CONNECTION, HttpHook, base_url_of, is_url
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.tasks.default_args import defaults_for

_HTTP_HOOKS = "airflow.providers.http.hooks.http"


def keep_built_ins(module: ModuleType, built_ins: Mapping[str, str]) -> None:
    """Make a provider's module fall back on `built_ins`, which maps names to their locations."""
    names = vars(module)
    own_getattr = names.get("__getattr__")

    def __getattr__(name: str) -> Any:
        """Supply a name that this version of the provider has dropped, or does not have yet."""
        try:
            if own_getattr:
                return own_getattr(name)
        except (AttributeError, ImportError):
            if name not in built_ins:
                raise
        if name in built_ins:
            return resolve(built_ins[name])
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    names["__getattr__"] = __getattr__
    for name, location in built_ins.items():
        provided = names.get(name)
        if isinstance(provided, type) and provided.__module__ == module.__name__:
            _fall_back_on_call(provided, location)
    for name, adapt in _ADAPTED.get(module.__name__, {}).items():
        if name in names:
            names[name]._adapted_ = staticmethod(adapt)
    if module.__name__ == _HTTP_HOOKS:
        _accept_whole_urls(module.HttpHook)


def _accept_whole_urls(provided: Any) -> None:
    """Send whole URLs through the built-in hook, since the provider's always needs a connection."""
    run = provided.run

    @wraps(run)
    def run_any(self: Any, endpoint: Any = None, *args: Any, **kwargs: Any) -> Any:
        if self.http_conn_id == DEFAULT_CONNECTION and is_url(str(endpoint)):
            return HttpHook(self.method).run(endpoint, *args, **kwargs)
        return run(self, endpoint, *args, **kwargs)

    provided.run = run_any


def _needs_no_connection(arguments: Mapping[str, Any], built_in: type) -> bool:
    """Return whether the endpoint is a whole URL, which only the built-in operator can request."""
    return (
        isinstance(endpoint := arguments.get("endpoint"), str)
        and is_url(endpoint)
        and "http_conn_id" not in {*arguments, *defaults_for(arguments)}
        and _keywords(built_in) >= {*arguments, "http_conn_id"}
    )


def _with_whole_url(connection: Connection) -> Connection:
    """Put the whole URL in `host`, or the provider uses plain HTTP or takes a path for a scheme."""
    scheme = (connection.schema or "").lower().partition("+")[0]
    is_whole = "://" in (connection.host or "://") or scheme in ("http", "https")
    if not is_whole and (
        connection.conn_type == "https" or (connection.conn_type == "http" and scheme)
    ):
        connection = copy(connection)
        connection.host, connection.port, connection.schema = base_url_of(connection), None, None
    return connection


def _without_implicit_ssl(connection: Connection) -> Connection:
    """Turn SSL off on the ports that begin in plain text, where the provider would still use it."""
    extra = connection.extra_dejson
    is_plain = connection.port in (25, 587) and connection.conn_type != "smtps"
    if is_plain and extra.keys().isdisjoint(("ssl", "disable_ssl")):
        connection = copy(connection)
        connection.extra = json.dumps(extra | {"disable_ssl": True})
    return connection


# {module: {hook: a function that adapts a connection, so that the provider reads it as we do}}
_ADAPTED = {
    _HTTP_HOOKS: dict.fromkeys(("HttpHook", "HttpAsyncHook"), _with_whole_url),
    "airflow.providers.smtp.hooks.smtp": {"SmtpHook": _without_implicit_ssl},
}


def _fall_back_on_call(provided: Any, location: str) -> None:
    """Make a call of exactly this class build the built-in one, if only that accepts the call."""

    def class_for(cls: type, given: Iterable[str], by_position: bool = True) -> Any:
        if cls is not provided:
            return cls
        built_in, named = resolve(location), set(given)
        only_built_in = (named - (_keywords(provided) - {"connection_id"})) & _keywords(built_in)
        # An operator's `default_args` may yet give what is required.
        may_be_given = by_position or issubclass(provided, BaseOperator)
        missing = not may_be_given and _required(provided) - named
        is_abstract = provided.__name__ == "DbApiHook"  # the provider's is only a base class
        return built_in if only_built_in or missing or is_abstract else provided

    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        chosen = class_for(cls, kwargs, by_position=bool(args)) if args or kwargs else cls
        if chosen is provided and _needs_no_connection(kwargs, resolve(location)):
            chosen = resolve(location)
        return object.__new__(cls) if chosen is cls else chosen(*args, **kwargs)

    if "__new__" not in vars(provided):
        provided.__new__ = staticmethod(__new__)
        provided._class_for_ = classmethod(class_for)
    if issubclass(provided, BaseOperator):
        _accept_connection_id(provided)


def _accept_connection_id(provided: type[BaseOperator]) -> None:
    """Accept `connection_id` from a subclass or from `default_args`, where there is no fallback."""
    names = [name for name in provided._keywords_ if name.endswith("conn_id")]
    if len(names) == 1 and "connection_id" not in provided._keywords_:
        provided._connection_argument_ = names[0]
        provided._keywords_ |= {"connection_id"}


@cache
def _keywords(kind: type) -> frozenset[str]:
    inits = (vars(base)["__init__"] for base in kind.__mro__[:-1] if "__init__" in vars(base))
    own = {name for init in inits for name in inspect.signature(init).parameters}
    id_names = {getattr(kind, "conn_name_attr", "self")}
    id_names |= {"conn_id", "connection_id"} if kind.__module__.startswith("dag_parser.") else set()
    return frozenset({*own, *id_names, *getattr(kind, "_keywords_", ())})


def _required(kind: Any) -> set[str]:
    _, *parameters = inspect.signature(kind.__init__).parameters.values()
    variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    return {p.name for p in parameters if p.default is p.empty and p.kind not in variadic}
