"""Shims for the classes of secrets back ends, which are outside stores such as Vault."""

import json
import os
from pathlib import Path
from typing import Any

from dag_parser.airflow_compat.shims.utils import LoggingMixin
from dag_parser.sdk.stored_values import lookup
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.spec import connections
from dag_parser.spec.task_requests import GetConnection, GetVariable
from dag_parser.spec.variables import checked_name


class BaseSecretsBackend:
    """A back end. Subclasses write `get_variable`, and `get_conn_value` or `get_connection`."""

    @staticmethod
    def build_path(path_prefix: str, secret_id: str, sep: str = "/") -> str:
        """Return a secret's full name in the store, such as `airflow/connections/my_db`."""
        return f"{path_prefix}{sep}{secret_id}"

    def get_conn_value(self, conn_id: str) -> str | None:
        """Return a connection as a URI or as JSON. Before Airflow 2.3 this was `get_conn_uri`."""
        return getattr(self, "get_conn_uri", lambda conn_id: None)(conn_id=conn_id)

    def deserialize_connection(self, conn_id: str, value: str) -> Connection:
        """Build a connection from its URI or its JSON."""
        return Connection.from_json(value, conn_id)

    def get_connection(self, conn_id: str, team_name: None = None) -> Connection | None:
        """Return the connection with this id, or None if this back end does not have it."""
        value = self.get_conn_value(conn_id=conn_id)
        return self.deserialize_connection(conn_id=conn_id, value=value) if value else None

    def get_variable(self, key: str) -> str | None:
        """Return a variable's value, or None if this back end does not have it."""
        return None

    def get_config(self, key: str) -> str | None:
        """Return the secret that a `..._secret` setting names, or None if it is not here."""
        return None

    def _get_connection_class(self) -> type[Connection]:
        return Connection


class EnvironmentVariablesBackend(BaseSecretsBackend):
    """Reads the `AIRFLOW_CONN_` and `AIRFLOW_VAR_` environment variables."""

    def get_conn_value(self, conn_id: str) -> str | None:
        return os.environ.get(checked_name("connection", conn_id).in_environment() or "")

    def get_variable(self, key: str) -> str | None:
        return os.environ.get(checked_name("variable", key).in_environment() or "")


class MetastoreBackend(BaseSecretsBackend):
    """Reads the connections and variables that are stored in dagbeat."""

    def get_connection(self, conn_id: str, team_name: None = None) -> Connection | None:
        info = lookup.ask(GetConnection(conn_id))
        return None if info is None else Connection._of(info, conn_id)

    def get_variable(self, key: str) -> str | None:
        return lookup.ask(GetVariable(key))


class LocalFilesystemBackend(BaseSecretsBackend, LoggingMixin):
    """Reads `.json`, `.yaml` or `.env` files."""

    def __init__(
        self,
        variables_file_path: str | None = None,
        connections_file_path: str | None = None,
        configs_file_path: str | None = None,
    ) -> None:
        self.variables_file, self.connections_file = variables_file_path, connections_file_path
        self.configs_file = configs_file_path

    def get_connection(self, conn_id: str, team_name: None = None) -> Connection | None:
        value = _values_in(self.connections_file).get(conn_id)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, dict):
            return None if value is None else self.deserialize_connection(conn_id, value)
        return Connection._of(
            connections.from_fields(value, f"The connection {conn_id!r}"), conn_id
        )

    def get_variable(self, key: str) -> Any:
        return _values_in(self.variables_file).get(key)

    def get_config(self, key: str) -> Any:
        return _values_in(self.configs_file).get(key)


def _values_in(path: str | None) -> dict[str, Any]:
    if not path:
        return {}
    text, suffix = Path(path).read_text("utf-8-sig"), path.rpartition(".")[2].lower()
    values: Any
    if suffix == "env":
        pairs = (line.partition("=") for line in text.splitlines())
        values = {key.strip(): v.strip() for key, is_set, v in pairs if is_set and key[:1] != "#"}
    elif suffix == "json":
        values = json.loads(text)
    elif suffix in ("yaml", "yml"):
        import yaml  # type: ignore[import-untyped]

        try:
            values = yaml.safe_load(text) or {}
        except yaml.YAMLError:  # whose message quotes the line
            raise ValueError(f"{path} is not valid YAML.") from None
    else:
        raise ValueError(f"{path} must end in .json, .yaml, .yml or .env.")
    if not isinstance(values, dict):
        raise ValueError(f"{path} must hold names and their values.")
    return values
