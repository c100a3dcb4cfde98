"""Chooses the hook for a connection's type, for `Connection.get_hook`."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from dag_parser import airflow_compat
from dag_parser.airflow_compat import installed, name_table
from dag_parser.airflow_compat.name_lookup import resolve
from dag_parser.airflow_compat.providers import registry
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.spec.errors import DefinitionError

_SQL_HOOKS = {"postgres": "PostgresHook", "mysql": "MySqlHook", "sqlite": "SqliteHook"}
_OTHER_HOOKS = {
    "fs": ("airflow.hooks.filesystem:FSHook", "fs_conn_id"),
    "http": (f"{name_table.SDK}:HttpHook", "http_conn_id"),
    "slackwebhook": (f"{name_table.SDK}:SlackWebhookHook", "slack_webhook_conn_id"),
    "smtp": (f"{name_table.SDK}:SmtpHook", "smtp_conn_id"),
}
_SAME_HOOK = {"https": "http", "smtps": "smtp"}  # types that only dagbeat tells apart
# The provider of each well-known type of connection that is not a database.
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


def hook_for(connection: Connection, hook_params: Mapping[str, Any]) -> Any:
    """Return the hook for the connection's type: a provider's, or else a built-in one."""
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
        location, id_name = _OTHER_HOOKS[kind]
        return resolve(location)(**{**hook_params, id_name: conn_id})
    # The SQL provider passes the connection's extra too, which a built-in hook reads for itself.
    extra = connection.extra_dejson
    own = {name: value for name, value in hook_params.items() if extra.get(name, ...) != value}
    return _sql_hook_class(_SQL_HOOKS.get(kind, "DbApiHook"))(conn_id, **own)


@cache
def _sql_hook_class(name: str) -> Any:
    """Return a subclass of the built-in hook that the SQL provider's operators accept."""
    built_in = resolve(f"{name_table.SDK}:{name}")
    base = import_module("airflow.providers.common.sql.hooks.sql").DbApiHook
    if issubclass(built_in, base):
        return built_in

    def __init__(self: Any, conn_id: str, **options: Any) -> None:
        plain = built_in(conn_id, **options)
        base.__init__(self, conn_id)
        vars(self).update(vars(plain))

    return type(name, (built_in, base), {"__init__": __init__, "__module__": built_in.__module__})
