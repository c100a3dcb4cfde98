"""A wrapper of universal_pathlib's paths for versions before 0.3, which Airflow 2 installs."""

from collections.abc import Iterator
from functools import total_ordering
from typing import Any, Self

from upath import UPath


@total_ordering
class ProxyUPath:
    """Passes everything to the path that it holds, and wraps each path that comes back."""

    __wrapped__: Any

    @classmethod
    def _from_upath(cls, path: Any) -> Self:
        made = cls()
        made.__wrapped__ = path
        return made

    def _wrapped(self, value: Any) -> Any:
        if isinstance(value, Iterator) and not hasattr(value, "read"):
            return map(self._wrapped, value)
        return self._from_upath(value) if isinstance(value, UPath) else value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        found = getattr(self.__wrapped__, name)
        if name == "parents":
            return tuple(map(self._wrapped, found))
        if name == "fs" or not callable(found):
            return self._wrapped(found)
        return lambda *args, **options: self._wrapped(found(*map(_plain, args), **options))

    def __truediv__(self, other: Any) -> Self:
        return self._from_upath(self.__wrapped__ / _plain(other))

    def __fspath__(self) -> str:
        return str(self.__wrapped__.__fspath__())

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ == _plain(other))

    def __lt__(self, other: object) -> bool:
        return bool(self.__wrapped__ < _plain(other))

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __str__(self) -> str:
        return str(self.__wrapped__)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


def _plain(value: Any) -> Any:
    return value.__wrapped__ if isinstance(value, ProxyUPath) else value
