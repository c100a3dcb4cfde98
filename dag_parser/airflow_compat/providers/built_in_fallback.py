"""Keeps dagbeat's built-in classes working under Airflow's paths once a provider is installed.

The provider's class wins, except where it could not do what the built-in one does: with dagbeat's
own arguments, or on a type of connection that no installed provider knows.
"""

import inspect
import json
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cache, wraps
from importlib import import_module
from types import ModuleType
from typing import Any

from dag_parser import airflow_compat
from dag_parser.airflow_compat import installed, name_table
from dag_parser.airflow_compat.import_hook import resolve
from dag_parser.airflow_compat.providers import registry
from dag_parser.sdk.integrations.http.hook import DEFAULT_CONNECTION, HttpHook, base_url_of, is_url
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.sdk.tasks.base_operator import BaseOperator, defaults_for
from dag_parser.spec.errors import DefinitionError

_HTTP_HOOKS = "airflow.providers.http.hooks.http"
_SQL_HOOKS = {"postgres": "PostgresHook", "mysql": "MySqlHook", "sqlite": "SqliteHook"}
_OTHER_HOOKS = {
    "fs": ("airflow.hooks.filesystem:FSHook", "fs_conn_id"),
    "http": (f"{name_table.SDK}:HttpHook", "http_conn_id"),
    "slackwebhook": (f"{name_table.SDK}:SlackWebhookHook", "slack_webhook_conn_id"),
    "smtp": (f"{name_table.SDK}:SmtpHook", "smtp_conn_id"),
}
_SAME_HOOK = {"https": "http", "smtps": "smtp"}  # types that only dagbeat tells apart
# The providers of the types of connection that are not named after theirs, and are no database.
_PROVIDERS_OF_TYPES = {
    "aws": "amazon",
    "azure": "microsoft.azure",
    "databricks": "databricks",
    "docker": "docker",
    "ftp": "ftp",
    "google_cloud_platform": "google",
    "kubernetes": "cncf.kubernetes",
    "sftp": "sftp",
    "slack": "slack",
    "ssh": "ssh",
    "wasb": "microsoft.azure",
}


def keep_built_ins(module: ModuleType, built_ins: Mapping[str, str]) -> None:
    """`built_ins` says where dagbeat has each name that it offers in place of this module."""
    names = vars(module)
    own_getattr = names.get("__getattr__")

    def __getattr__(name: str) -> Any:
        """A name that this version of the provider has dropped, or has yet to get."""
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
    for name, home in built_ins.items():
        real = names.get(name)
        if isinstance(real, type) and real.__module__ == module.__name__:
            _divert(real, home)
    for name, adapt in _ADAPTED.get(module.__name__, {}).items():
        if name in names:
            names[name]._adapted_ = staticmethod(adapt)
    if module.__name__ == _HTTP_HOOKS:
        _accept_whole_urls(module.HttpHook)


def _accept_whole_urls(real: Any) -> None:
    """The provider's hook needs a connection for every request, which the built-in one does not."""
    run = real.run

    @wraps(run)
    def run_any(self: Any, endpoint: Any = None, *args: Any, **kwargs: Any) -> Any:
        if self.http_conn_id == DEFAULT_CONNECTION and is_url(str(endpoint)):
            return HttpHook(self.method).run(endpoint, *args, **kwargs)
        return run(self, endpoint, *args, **kwargs)

    real.run = run_any


def _needs_no_connection(arguments: Mapping[str, Any], built_in: type) -> bool:
    """Whether an operator's endpoint is a whole URL, which only the built-in one can request."""
    return (
        isinstance(endpoint := arguments.get("endpoint"), str)
        and is_url(endpoint)
        and "http_conn_id" not in {*arguments, *defaults_for(arguments)}
        and _keywords(built_in) >= {*arguments, "http_conn_id"}
    )


def _with_whole_url(connection: Connection) -> Connection:
    """The provider would reach https://host over plain HTTP, and take a path for the scheme."""
    scheme = (connection.schema or "").lower().partition("+")[0]
    is_whole = "://" in (connection.host or "://") or scheme in ("http", "https")
    if not is_whole and (
        connection.conn_type == "https" or (connection.conn_type == "http" and scheme)
    ):
        connection = copy(connection)
        connection.host, connection.port, connection.schema = base_url_of(connection), None, None
    return connection


def _without_implicit_ssl(connection: Connection) -> Connection:
    """The provider would begin with SSL even on the ports that begin in plain text."""
    extra = connection.extra_dejson
    is_plain = connection.port in (25, 587) and connection.conn_type != "smtps"
    if is_plain and extra.keys().isdisjoint(("ssl", "disable_ssl")):
        connection = copy(connection)
        connection.extra = json.dumps(extra | {"disable_ssl": True})
    return connection


# By module and hook: what makes a connection mean to the provider what it does to dagbeat's hook.
_ADAPTED = {
    _HTTP_HOOKS: dict.fromkeys(("HttpHook", "HttpAsyncHook"), _with_whole_url),
    "airflow.providers.smtp.hooks.smtp": {"SmtpHook": _without_implicit_ssl},
}


def _divert(real: Any, home: str) -> None:
    """Makes a call of exactly this class give the built-in one, if only that takes the call."""

    def class_for(cls: type, given: Iterable[str], by_position: bool = True) -> Any:
        if cls is not real:
            return cls
        built_in, named = resolve(home), set(given)
        is_ours = (named - (_keywords(real) - {"connection_id"})) & _keywords(built_in)
        # An operator's `default_args` may yet give what is required.
        lacks = not (by_position or issubclass(real, BaseOperator)) and _required(real) - named
        is_abstract = real.__name__ == "DbApiHook"  # the provider's is only a base class
        return built_in if is_ours or lacks or is_abstract else real

    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        chosen = class_for(cls, kwargs, by_position=bool(args)) if args or kwargs else cls
        if chosen is real and _needs_no_connection(kwargs, resolve(home)):
            chosen = resolve(home)
        return object.__new__(cls) if chosen is cls else chosen(*args, **kwargs)

    if "__new__" not in vars(real):
        real.__new__ = staticmethod(__new__)
        real._class_for_ = classmethod(class_for)
    if issubclass(real, BaseOperator):
        _accept_connection_id(real)


def _accept_connection_id(real: type[BaseOperator]) -> None:
    """For a subclass, or from `default_args`, neither of which gives the built-in class."""
    names = [name for name in real._keywords_ if name.endswith("conn_id")]
    if len(names) == 1 and "connection_id" not in real._keywords_:
        real._connection_argument_ = names[0]
        real._keywords_ |= {"connection_id"}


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


def hook_for(connection: Connection, hook_params: Mapping[str, Any]) -> Any:
    """The hook of the connection's type: an installed provider's, or else a built-in one."""
    airflow_compat.install()
    kind, conn_id = connection.conn_type or "", connection.conn_id
    kind = _SAME_HOOK.get(kind, kind)
    if info := registry.hooks().get(kind):
        hook = resolve(":".join(info.hook_class_name.rsplit(".", 1)))
        return hook(**{**hook_params, hook.conn_name_attr: conn_id})
    if kind in _PROVIDERS_OF_TYPES:
        distribution = installed.distribution_of(_PROVIDERS_OF_TYPES[kind])
        raise DefinitionError(
            f"The connection {conn_id!r} has the type {kind!r}, whose provider is not installed: "
            f"pip install {distribution}"
        )
    if kind in _OTHER_HOOKS:
        home, id_name = _OTHER_HOOKS[kind]
        return resolve(home)(**{**hook_params, id_name: conn_id})
    # The SQL provider passes the connection's extra too, which a built-in hook reads for itself.
    extra = connection.extra_dejson
    own = {name: value for name, value in hook_params.items() if extra.get(name, ...) != value}
    return _sql_hook_class(_SQL_HOOKS.get(kind, "DbApiHook"))(conn_id, **own)


@cache
def _sql_hook_class(name: str) -> Any:
    """The built-in hook, in a class that the SQL provider's operators take for one of theirs."""
    built_in = resolve(f"{name_table.SDK}:{name}")
    theirs = import_module("airflow.providers.common.sql.hooks.sql").DbApiHook
    if issubclass(built_in, theirs):
        return built_in

    def __init__(self: Any, conn_id: str, **options: Any) -> None:
        plain = built_in(conn_id, **options)
        theirs.__init__(self, conn_id)
        vars(self).update(vars(plain))

    return type(name, (built_in, theirs), {"__init__": __init__, "__module__": built_in.__module__})
