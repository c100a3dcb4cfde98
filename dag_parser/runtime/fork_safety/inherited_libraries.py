"""What this process has inherited from the layers of libraries that it was forked from.

`library_import` fills this in. In any other process it is empty.
"""

import posix
import time
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from dag_parser.intercepting import Interceptor

UNSETTLED = 1  # the stamp of a file that may have changed while it was used: it matches no other
TICK_NS = 10**7  # of the clock that stamps files

imports: list[str] = []  # in order, each as "module" or "module:name"
bound: dict[str, tuple[dict[str, Any], object]] = {}  # each such name's namespace, and its value
absent: set[str] = set()  # the top-level modules that libraries looked for in vain
inputs: dict[str, int] = {}  # the stamps of the folders of packages, and of other files read
modules: dict[str, int] = {}  # the stamps of the libraries' own files
wrappers: list[Interceptor] = []  # which a library holds after `from os import stat`


def redirect() -> None:
    """Give libraries the functions that they would get if they were imported now."""
    for wrapper in wrappers:
        wrapper.redirect()


def in_common(*each: Sequence[str]) -> int:
    """Return the number of imports with which all of these begin."""
    return len(list(takewhile(lambda step: len(set(step)) == 1, zip(*each, strict=False))))


def stamp(path: str | bytes, *, settled: bool = False) -> int:
    """Return a number that changes with a file. If `settled`, a just-written one never matches."""
    try:
        changed = posix.stat(path).st_ctime_ns
    except (OSError, ValueError):
        return 0
    return UNSETTLED if settled and abs(time.time_ns() - changed) < TICK_NS else changed
