"""The public `ObjectStoragePath`, which imports universal_pathlib only when a path is made."""

from typing import Any


class _Lazy(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return type(instance).__module__ == f"{__package__}.path"


class ObjectStoragePath(metaclass=_Lazy):
    """A `pathlib`-like path on any file system of fsspec, such as `s3://conn_id@bucket/key`.

    The storage options come from the connection, which may also be `conn_id`, and from `options`.
    """

    def __new__(cls, *parts: Any, conn_id: str | None = None, **options: Any) -> Any:
        """Import the real class from the module `path`, and return an instance of that."""
        from dag_parser.sdk.object_storage.path import storage_path

        return storage_path(parts, conn_id, options)
