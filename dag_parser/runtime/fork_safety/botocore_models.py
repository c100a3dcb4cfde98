"""Parses botocore's most used JSON files in a layer, so that its forks share that memory.

Each botocore session parses them for itself, and keeps the result. Here botocore still searches for
its files as usual. If it finds one of these, unchanged, the session gets a result that was parsed
ahead. No other session of that process gets the same one, since botocore edits them.

This needs only the standard library, so that the benchmark can offer it to Airflow too.
"""

import os
import posix
import sys
from contextlib import suppress
from functools import wraps
from typing import Any

_FILES = ("endpoints", "s3/2006-03-01/service-2", "s3/2006-03-01/endpoint-rule-set-1")
_SESSIONS = 2  # `S3Hook` has one for its client, and one for its resource

_results: list[Any] = []  # kept even when used, since freeing one would copy all of its pages


def parse_ahead() -> None:
    """Parse the files, if botocore has been imported and loads them in the way that this knows."""
    loaders: Any = sys.modules.get("botocore.loaders")
    if loaders and not _results:
        with suppress(Exception):  # any other botocore is left as it is
            _parse_with(loaders)


def _parse_with(loaders: Any) -> None:
    original = loaders.JSONFileLoader._load_file
    if original.__code__.co_varnames[:3] != ("self", "full_path", "open_method"):
        return

    def inputs(path: str, opener: object) -> tuple[object, ...]:
        status = posix.stat(path)
        return path, opener, status.st_ino, status.st_ctime_ns, loaders.json, loaders.OrderedDict

    unused: dict[tuple[object, ...], list[Any]] = {}
    for name in _FILES:
        for suffix, opener in loaders._JSON_OPEN_METHODS.items():
            if os.path.isfile(path := f"{loaders.Loader.BUILTIN_DATA_PATH}/{name}{suffix}"):
                key = inputs(path, opener)
                first = original(loaders.JSONFileLoader(), path, opener)
                unused[key] = [first, *(_copy(first) for _ in range(_SESSIONS - 1))]
                _results.extend(unused[key])

    @wraps(original)
    def load(self: object, full_path: str, open_method: object) -> Any:
        try:
            result = unused[inputs(full_path, open_method)].pop()
        except (LookupError, OSError, TypeError, ValueError):
            pass
        else:
            loaders.logger.debug("Loading JSON file: %s", full_path)
            return result
        return original(self, full_path, open_method)

    loaders.JSONFileLoader._load_file = load


def _copy(value: Any) -> Any:
    """Copy the lists and dicts, which takes a fraction of the time of `deepcopy`."""
    if isinstance(value, dict):
        return type(value)([(key, _copy(each)) for key, each in value.items()])
    return [*map(_copy, value)] if isinstance(value, list) else value
