"""`Connection`, which says how to reach another system, and `BaseHook`, the base of clients."""

import json
import os
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

from msgspec import structs

from dag_parser.sdk import extension_points
from dag_parser.sdk.orm_columns import HasColumns
from dag_parser.sdk.stored_values import lookup
from dag_parser.sdk.stored_values.secrets import Secret
from dag_parser.spec import connections
from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.masking import mask_secret
from dag_parser.spec.task_requests import GetConnection
from dag_parser.spec.variables import checked_name

if TYPE_CHECKING:
    from logging import Logger

_FIELDS = [name for name in ConnectionInfo.__struct_fields__ if name != "password_secret"]


class Connection(metaclass=HasColumns):
    """The address and credentials of another system: `Connection.get("warehouse").host`.

    Give the constructor either the fields or a `uri`. Making or changing one stores nothing:
    `dagbeat connections add` does that. The password is masked in logs.
    """

    EXTRA_KEY = "__extra__"

    def __init__(
        self,
        conn_id: str | None = None,
        conn_type: str | None = None,
        description: str | None = None,
        host: str | None = None,
        login: str | None = None,
        password: str | None = None,
        schema: str | None = None,
        port: int | None = None,
        extra: str | dict[str, Any] | None = None,
        uri: str | None = None,
    ) -> None:
        given = (conn_type, description, host, login, password, schema, port, extra)
        fields = dict(zip(_FIELDS, given, strict=True), uri=uri)
        info = connections.from_fields(fields, f"The connection {conn_id!r}")
        self.conn_id, self.conn_type, self.description = conn_id, info.conn_type, info.description
        self.host, self.port, self.schema = info.host, info.port, info.schema
        self.login, self.password, self.extra = info.login, info.password, info.extra
        self._mask_()

    def _mask_(self) -> None:
        mask_secret({"password": self.password, "extra": self.extra, "host": self.host})
        if self.password:
            from base64 import b64encode

            # Also the form that it has in an Authorization header.
            mask_secret(b64encode(f"{self.login or ''}:{self.password}".encode(errors="replace")))

    @classmethod
    def get(cls, conn_id: str) -> Self:
        """Return the connection with that id, or raise `NotFound`."""
        name = checked_name("connection", conn_id)
        env_name = lookup.environment_override(name)
        if found := extension_points.from_secrets_backend("get_connection", name.key):
            found._mask_()  # a back end may have set the password after making it
            return cast(Self, found)
        if env_name:
            return cls._of(connections.from_text(os.environ[env_name], env_name), conn_id)
        if (info := lookup.ask(GetConnection(name.key))) is None:
            raise lookup.not_found(name)
        return cls._of(info, conn_id)

    @classmethod
    def get_connection_from_secrets(cls, conn_id: str) -> Self:
        """Return the connection with that id, or raise `NotFound`: Airflow 2's name for `get`."""
        return cls.get(conn_id)

    @classmethod
    def from_json(cls, value: str, conn_id: str | None = None) -> Self:
        """Make a connection from a JSON object of its fields, such as `as_json` returns."""
        return cls._of(connections.from_text(value, f"The connection {conn_id!r}"), conn_id)

    @classmethod
    def from_uri(cls, uri: str, conn_id: str | None = None) -> Self:
        """Make a connection from a URI, such as `postgres://login:password@host:5432/schema`."""
        return cls(conn_id, uri=uri)

    @classmethod
    async def async_get(cls, conn_id: str) -> Self:
        """Like `get`, but look the connection up in a thread, so that the event loop goes on."""
        import asyncio

        return await asyncio.to_thread(cls.get, conn_id)

    def get_hook(self, *, hook_params: dict[str, Any] | None = None) -> Any:
        """Return the hook for its type: an installed provider's, or else a built-in one."""
        return extension_points.hook_for(self, hook_params or {})

    def test_connection(self) -> tuple[bool, str]:
        """Return whether its hook can connect, and a message."""
        try:
            outcome: tuple[bool, str] = self.get_hook().test_connection()
        except Exception as error:
            return False, str(error)
        return outcome

    @classmethod
    def _of(cls, info: ConnectionInfo, conn_id: str | None) -> Self:
        if info.password_secret:
            info = structs.replace(info, password=Secret.get(info.password_secret))
        return cls(conn_id, **{name: getattr(info, name) for name in _FIELDS})

    @property
    def extra_dejson(self) -> dict[str, Any]:
        """`extra`, decoded from JSON."""
        extra: dict[str, Any] = json.loads(self.extra or "{}")
        return extra

    async def aextra_dejson(self) -> dict[str, Any]:
        """Return `extra_dejson`, for providers' code that awaits it."""
        return self.extra_dejson

    def get_extra_dejson(self, nested: bool = False) -> dict[str, Any]:
        """Return `extra` as a dict. With `nested`, values that are JSON text are decoded too."""
        extra = self.extra_dejson
        for key, value in extra.items() if nested else ():
            with suppress(TypeError, ValueError):
                extra[key] = json.loads(value)
        return extra

    def set_password(self, value: str | None) -> None:
        """Replace the password of this object only, and mask the new one in logs."""
        self.password = value
        self._mask_()

    def set_extra(self, value: str | None) -> None:
        """Replace the JSON in `extra` of this object only, and mask its secrets in logs."""
        self.extra = value
        self._mask_()

    def to_dict(self, *, prune_empty: bool = False) -> dict[str, Any]:
        """Return the id and fields, with `extra` decoded. `prune_empty` drops None and `{}`."""
        fields = {"conn_id": self.conn_id, **self._fields(), "extra": self.extra_dejson}
        return {k: v for k, v in fields.items() if not (prune_empty and v in (None, {}))}

    def get_password(self) -> str | None:
        """Return the password in the clear: Airflow's method for what `password` gives."""
        return self.password

    def get_extra(self) -> str | None:
        """Return the extra as JSON text: Airflow's method for what `extra` gives."""
        return self.extra

    def get_uri(self) -> str:
        """Return the connection in Airflow's URI format, with its password in the clear."""
        return connections.to_uri(ConnectionInfo(**self._fields()))

    def as_json(self) -> str:
        """Return the fields that are set as JSON, with the password but without the id."""
        fields = self._fields() | {"extra": self.extra_dejson}
        return json.dumps({name: value for name, value in fields.items() if value})

    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}

    def __repr__(self) -> str:
        return self.conn_id or ""


class BaseHook:
    """The base class of hooks, which are clients for the system that a `Connection` describes.

    A subclass reads its connection with `get_connection(conn_id)`, and defines `get_conn()`.
    """

    def __init__(self, logger_name: str | None = None) -> None:
        self._logger_name = logger_name

    @cached_property
    def log(self) -> "Logger":
        """A logger that is named `logger_name`, or else after the hook's class."""
        # Many hooks do not call `__init__`.
        from logging import getLogger

        return getLogger(getattr(self, "_logger_name", None) or type(self).__name__)

    @classmethod
    def get_connection(cls, conn_id: str) -> Connection:
        """Return the connection with that id, or raise `NotFound`."""
        return cls._adapted_(Connection.get(conn_id))

    @staticmethod
    def _adapted_(connection: Connection) -> Connection:
        """Return the connection as this hook must see it. `built_in_fallback` overrides this."""
        return connection

    @classmethod
    def logger(cls) -> "Logger":
        """Return a logger that is named after the hook's class, for code that has no instance."""
        from logging import getLogger

        return getLogger(cls.__name__)

    @classmethod
    async def aget_connection(cls, conn_id: str) -> Connection:
        """Like `get_connection`, but without blocking the event loop."""
        return cls._adapted_(await Connection.async_get(conn_id))

    @classmethod
    def get_hook(cls, conn_id: str, hook_params: dict[str, Any] | None = None) -> Any:
        """Return a hook of the class that suits the connection's type, made with `hook_params`."""
        return cls.get_connection(conn_id).get_hook(hook_params=hook_params)

    @classmethod
    async def aget_hook(cls, conn_id: str, hook_params: dict[str, Any] | None = None) -> Any:
        """Like `get_hook`, but look the connection up without blocking the event loop."""
        return (await cls.aget_connection(conn_id)).get_hook(hook_params=hook_params)

    def get_conn(self) -> Any:
        """Return the client or the open connection."""
        raise NotImplementedError(f"{type(self).__name__} must define get_conn().")
