"""Secrets back ends: outside stores of connections and variables, such as Vault."""

import json
import os
import threading
from functools import cache
from pathlib import Path
from typing import Any

from dag_parser import airflow_compat
from dag_parser.airflow_compat.shims.configuration import conf
from dag_parser.airflow_compat.shims.utils import LoggingMixin, import_string
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.stored_values import lookup
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.spec import connections
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.masking import mask_secret
from dag_parser.spec.task_requests import GetConnection, GetVariable
from dag_parser.spec.variables import checked_name

_asking = threading.local()


class BackendFailed(TaskFailure, DefinitionError):
    """Not `NotFound`: a default or a stored value must not stand in for one that is unreachable."""


class BaseSecretsBackend:
    """Subclass it and write `get_variable`, and `get_conn_value` or `get_connection`."""

    @staticmethod
    def build_path(path_prefix: str, secret_id: str, sep: str = "/") -> str:
        return f"{path_prefix}{sep}{secret_id}"

    def get_conn_value(self, conn_id: str) -> str | None:
        """A connection as a URI or as JSON. Before Airflow 2.3 this was `get_conn_uri`."""
        return getattr(self, "get_conn_uri", lambda conn_id: None)(conn_id=conn_id)

    def deserialize_connection(self, conn_id: str, value: str) -> Connection:
        return Connection.from_json(value, conn_id)

    def get_connection(self, conn_id: str, team_name: None = None) -> Connection | None:
        value = self.get_conn_value(conn_id=conn_id)
        return self.deserialize_connection(conn_id=conn_id, value=value) if value else None

    def get_variable(self, key: str) -> str | None:
        return None

    def get_config(self, key: str) -> str | None:
        return None

    def _get_connection_class(self) -> type[Connection]:
        return Connection


class EnvironmentVariablesBackend(BaseSecretsBackend):
    def get_conn_value(self, conn_id: str) -> str | None:
        return os.environ.get(checked_name("connection", conn_id).in_environment() or "")

    def get_variable(self, key: str) -> str | None:
        return os.environ.get(checked_name("variable", key).in_environment() or "")


class MetastoreBackend(BaseSecretsBackend):
    """What is stored in dagbeat."""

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


def _configured() -> tuple[str, str]:
    """The back end's class path, and its arguments as JSON. Airflow 3 may have one for tasks."""
    if path := conf.get("workers", "secrets_backend", fallback="").strip():
        return path, conf.get("workers", "secrets_backend_kwargs", fallback="")
    return conf.get("secrets", "backend").strip(), conf.get("secrets", "backend_kwargs")


@cache
def _backend(path: str, arguments: str, pid: int) -> Any:
    """One for each process, since a fork must not share its client's sockets."""
    airflow_compat.install()
    try:
        keywords = json.loads(arguments.strip() or "{}")
    except ValueError as error:
        raise ValueError(f"backend_kwargs is not JSON: {error}") from None
    mask_secret(keywords)
    return import_string(path)(**keywords)


def get_custom_secret_backend() -> Any:
    path, arguments = _configured()
    return _backend(path, arguments, os.getpid()) if path else None


def ask_backend(method: str, name: str) -> Any:
    """What the configured back end has under the name, or None. Raises `BackendFailed`."""
    if vars(_asking):  # the back end is reading a connection or a setting of its own
        return None
    _asking.busy = True
    try:
        backend = get_custom_secret_backend()
        return backend and getattr(backend, method)(name)
    except Exception as error:
        path = conf.get("workers", "secrets_backend", fallback="") or conf.get("secrets", "backend")
        raise BackendFailed(
            f"The secrets back end {path} failed when asked for {name!r}: "
            f"{type(error).__name__}: {error}"
        ) from error
    finally:
        del _asking.busy
