"""A fork that skips the standard library's repairs for threads, in a process that has no others.

`threading` and `logging` renew their locks in every child. That touches over a hundred pages, each
of which is then copied. Any fork that users' code makes is repaired as usual.
"""

import os
from collections.abc import Callable
from importlib import import_module

_alone = False


def import_with_optional_repairs() -> None:
    """Has its effect only if nothing has imported these modules yet."""
    register = os.register_at_fork

    def optional(repair: Callable[[], object]) -> Callable[[], object]:
        return lambda: _alone or repair()

    def register_optional(**repairs: Callable[[], object]) -> None:
        register(**{moment: optional(repair) for moment, repair in repairs.items()})

    os.register_at_fork = register_optional  # type: ignore[assignment]
    try:
        import_module("threading")
        import_module("logging")
    finally:
        os.register_at_fork = register


def fork() -> int:
    global _alone
    _alone = True
    try:
        return os.fork()
    finally:
        _alone = False
