"""Decides whether a child can parse another file, since a fork costs more than most files do.

It can only after a plain file: one that just declares DAGs, with the SDK and harmless modules.
"""

import dis
import os
import sys
import threading
from collections.abc import Iterator
from types import CodeType

from dag_parser.sdk.graph import edges, task_groups
from dag_parser.sdk.graph.task_container import current_dag

_HARMLESS = {"dag_parser", "airflow", "__future__", "datetime", "json", "math", "os", "pathlib"}
_HARMLESS |= {"pendulum", "re", "textwrap", "time", "typing"}
# Ways to change the process through those, other than by assigning to an attribute.
_SIDE_EFFECTS = frozenset(
    """
    __builtins__ __dict__ __import__ __setattr__ __setitem__ builtins close closerange delattr dup2
    eval exec fork forkpty getattr mask_secret nice putenv register_timetable set_local_timezone
    set_locale setattr setpgid setsid sys travel_to tzset umask unsetenv vars AirflowPlugin
    """.split()  # noqa: SIM905
)
_WRITES = {dis.opmap[name] for name in ("STORE_ATTR", "DELETE_ATTR")}
_IMPORT = dis.opmap["IMPORT_NAME"]


class Baseline:
    """The state of a child's process before it has parsed any file."""

    def __init__(self) -> None:
        self._path, self._modules, self._state = sys.path.copy(), set(sys.modules), _state()

    def restore(self, code: CodeType) -> bool:
        """Undo the usual effects of loading a file, and return whether it had no others."""
        sys.path[:] = self._path
        for name in sys.modules.keys() - self._modules:
            if name.startswith("dag_parser."):
                self._modules.add(name)
            elif name.partition(".")[0] == "airflow" or _is_the_file(name, code):
                del sys.modules[name]
            else:
                return False
        return _state() == self._state and all(map(_is_plain, _within(code)))


def _state() -> object:
    is_open = bool(current_dag() or task_groups._open or edges.open_scopes)
    return vars(os.environ)["_data"].copy(), os.getcwd(), threading.active_count(), is_open


def _is_the_file(name: str, code: CodeType) -> bool:
    """Return whether a module is the DAG file, or the package that stands for its folder."""
    file = getattr(sys.modules[name], "__file__", None)
    return name.startswith("dagbeat_") and file in (None, code.co_filename)


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)


def _is_plain(code: CodeType) -> bool:
    operations = set(code.co_code[::2])
    if operations & _WRITES or not _SIDE_EFFECTS.isdisjoint(code.co_names):
        return False
    if _IMPORT not in operations:
        return True
    # An import of a module that is not loaded lies in a function that has not run.
    modules = (name.partition(".")[0] for name in code.co_names if name in sys.modules)
    return _HARMLESS.issuperset(modules)
