"""The real class of an `ObjectStoragePath`: universal_pathlib's path, with Airflow's additions."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

import fsspec  # type: ignore[import-untyped]
from upath import UPath

from dag_parser.sdk import current, extension_points
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.sdk.stored_values.lookup import NotFound

try:
    from upath.extensions import ProxyUPath
except ImportError:
    from dag_parser.sdk.object_storage.upath_proxy import ProxyUPath  # type: ignore[assignment]


class ObjectStoragePath(ProxyUPath):
    """A path that keeps its connection, and can copy and move between file systems."""

    conn_id: ClassVar[str | None] = None
    _lazy_fs: ClassVar["_LazyFileSystem | None"] = None

    @classmethod
    def _from_upath(cls, path: Any, /) -> Self:
        if cls._lazy_fs:
            path._fs_cached = cls._lazy_fs  # where a path keeps its file system
        return super()._from_upath(path)

    @property
    def fs(self) -> Any:
        """The fsspec file system that holds the path. Its first use may sign in to a cloud."""
        return self._lazy_fs.made if self._lazy_fs else self.__wrapped__.fs

    @property
    def bucket(self) -> str:
        """The bucket's name, which Azure calls a container. It is empty for a local path."""
        return urlsplit(str(self)).netloc

    container = bucket

    @property
    def key(self) -> str:
        """The path below the bucket, with no leading slash."""
        return self.path.lstrip("/").removeprefix(self.bucket).lstrip("/")

    @property
    def namespace(self) -> str:
        """The protocol and bucket, as in "s3://bucket", or else the protocol alone."""
        return f"{self.protocol}://{self.bucket}" if self.bucket else self.protocol

    def size(self) -> int:
        """Return the file's size in bytes."""
        return int(self.fs.size(self.path))

    def checksum(self) -> int:
        """Return a number that changes with the file. It may hash metadata, and not content."""
        return int(self.fs.checksum(self.path))

    def ukey(self) -> str:
        """Return fsspec's hash of the file's properties, which tells whether it has changed."""
        return str(self.fs.ukey(self.path))

    def sign(self, expiration: int = 100, **options: Any) -> str:
        """Return a URL that gives access for `expiration` seconds."""
        return str(self.fs.sign(self.path, expiration=expiration, **options))

    def read_block(self, offset: int, length: int, delimiter: bytes | None = None) -> bytes:
        """Read `length` bytes from `offset`. Both ends move on to the next `delimiter`, if any."""
        return bytes(self.fs.read_block(self.path, offset, length, delimiter))

    def copy(self, dst: Any, recursive: bool = False) -> Self:  # type: ignore[override]
        """Copy to `dst`, on any file system. A file copied to a folder goes into that folder."""
        target: Any = storage_path([dst], None, {})
        if self.is_dir():
            if not recursive:
                raise IsADirectoryError(f"{self} is a folder. Pass recursive=True.")
            children = list(self.iterdir())
            target.mkdir(parents=True, exist_ok=True)
            for child in children:
                child.copy(target / child.name, recursive)
        else:
            target = target / self.name if target.is_dir() else target
            if str(target) == str(self):
                raise shutil.SameFileError(f"{self} cannot be copied onto itself.")
            with self.open("rb") as source, target.open("wb") as sink:
                shutil.copyfileobj(source, sink)
        copied: Self = target
        return copied

    def move(self, path: Any, recursive: bool = False) -> Self:  # type: ignore[override]
        """Copy to `path`, as `copy` does, then delete the original and return the new path."""
        moved = self.copy(path, recursive)
        self.fs.rm(self.path, recursive=recursive)
        return moved


@lru_cache(maxsize=256)
def _class_for(conn_id: str | None, lazy_fs: "_LazyFileSystem | None") -> type[ObjectStoragePath]:
    """Return a subclass for the connection, so that paths derived from a path keep it too."""
    names = {"conn_id": conn_id, "_lazy_fs": lazy_fs, "__module__": __name__}
    return type(ObjectStoragePath.__name__, (ObjectStoragePath,), names)


def storage_path(
    parts: Sequence[Any], conn_id: str | None, options: Mapping[str, Any]
) -> ObjectStoragePath:
    """Build a path from the arguments of `ObjectStoragePath(...)`."""
    first, *rest = parts or ["."]
    if isinstance(first, ObjectStoragePath) and not (conn_id or options):
        return first.joinpath(*rest)
    scheme, separator, location = str(first).partition("://")
    if separator and "@" in location.partition("/")[0].partition(":")[0]:
        named, _, location = location.partition("@")
        conn_id = conn_id or named
    text = scheme + separator + location
    protocol = options.get("protocol") or (scheme if separator else "file")
    if protocol in ("file", "local") or current.dialect_of("") == "dagbeat":
        path = UPath(
            text, *rest, **{"protocol": protocol, **_settings(conn_id, protocol), **options}
        )
        return _class_for(conn_id, None)._from_upath(path)
    path = UPath(text, *rest, **{"protocol": protocol, **options})
    return _class_for(conn_id, _LazyFileSystem(path, conn_id))._from_upath(path)


class _LazyFileSystem:
    """A path's file system in an Airflow file, which is a provider's if one has the scheme.

    It is made at its first use, since a provider may sign in to its cloud for it.
    """

    def __init__(self, path: UPath, conn_id: str | None) -> None:
        self._protocol, self._options = path.protocol, dict(path.storage_options)
        self._conn_id = conn_id

    @cached_property
    def made(self) -> Any:
        protocol, options, conn_id = self._protocol, self._options, self._conn_id
        if factory := extension_points.filesystem_factory(protocol):
            return factory(conn_id, options) if options else factory(conn_id)
        return fsspec.filesystem(protocol, **{**_settings(conn_id, protocol), **options})

    def __getattr__(self, name: str) -> Any:
        if name == "made" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.made, name)


def _settings(conn_id: str | None, protocol: str) -> dict[str, Any]:
    # Without its connection, a cloud's library looks for credentials in the environment.
    with suppress(NotFound):
        if conn_id and protocol not in ("file", "local"):
            connection = Connection.get(conn_id)
            settings = connection.extra_dejson
            if region := settings.pop("region_name", None):
                settings["client_kwargs"] = {"region_name": region}
            if connection.login:
                names = ("key", "secret") if protocol == "s3" else ("username", "password")
                settings.update(zip(names, (connection.login, connection.password), strict=True))
            return settings
    return {}
