"""Finds whether libraries read the date as they load.

`datetime.now` cannot be intercepted, so a profiler lists the functions that have run. That slows
imports by about a third, and is done only for a layer that is made just before midnight.
"""

from inspect import CO_OPTIMIZED
from types import CodeType
from typing import Any, Self

# These read the date, or make one from the clock's seconds.
_READS = frozenset(
    (
        *("now", "utcnow", "today", "yesterday", "tomorrow", "fromtimestamp", "utcfromtimestamp"),
        *("localtime", "gmtime", "ctime", "asctime"),
    )
)
_PARSERS = frozenset(("Timestamp", "to_datetime", "datetime64"))  # which take "now" and "today"


class DateWatch:
    """Watches the code that runs inside its `with` block, if it `is_on`."""

    def __init__(self, *, is_on: bool) -> None:
        self.read: str | None = None  # the place of some code that may have read the date
        self._is_on = is_on

    def __enter__(self) -> Self:
        if self._is_on:
            from cProfile import Profile

            self._profile = Profile()
            self._profile.enable()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_on:
            self._profile.disable()
            self.read = next(filter(None, map(_place_of_read, self._profile.getstats())), None)
            del self._profile


def _place_of_read(entry: Any) -> str | None:
    # `_strptime` formats fixed dates, to learn the locale's words.
    if not isinstance(code := entry.code, CodeType) or code.co_filename.endswith("/_strptime.py"):
        return None
    if _names_read(code) or any(_is_built_in_read(each.code) for each in entry.calls or ()):
        return f"{code.co_filename}:{code.co_firstlineno}"
    return None


def _names_read(code: CodeType) -> bool:
    """Go by names too, since a profiler does not see calls of all compiled code, as of Cython's."""
    if code.co_flags & CO_OPTIMIZED and not _READS.isdisjoint(code.co_names):
        return True
    texts = (each for each in code.co_consts if type(each) is str)
    return not _PARSERS.isdisjoint(code.co_names) and not _READS.isdisjoint(texts)


def _is_built_in_read(called: object) -> bool:
    if not isinstance(called, str):
        return False
    name = called.removeprefix("<built-in method ").removesuffix(">")
    return name == "time.strftime" or name.rpartition(".")[2] in _READS
