"""One cache of compiled SQL for all of a process's engines.

A real process has one engine, and compiles a statement once. Here each test makes new engines, and
so does each command that it calls.
"""

from functools import partial
from unittest import mock

from sqlalchemy import create_engine
from sqlalchemy.util import LRUCache

from scheduler.store.db import database


class _ByKindOfDialect:
    """SQLAlchemy's keys start with the engine's own dialect object, which this replaces."""

    def __init__(self):
        self._compiled = LRUCache(1000)

    def get(self, key):
        return self._compiled.get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        self._compiled[type(key[0]), *key[1:]] = compiled


def sharing_compiled_sql():
    sharing = partial(create_engine, execution_options={"compiled_cache": _ByKindOfDialect()})
    return mock.patch.object(database, "create_engine", sharing)
