"""Fills in `inspect`'s cache of which module each file belongs to.

`inspect.stack()`, which the amazon provider calls, looks at every module whenever a frame's file is
not in that cache. In a fork of a layer, this would copy about 9 MiB.
"""

import inspect
import os
import sys
from functools import cache
from itertools import takewhile
from traceback import walk_stack
from types import ModuleType


def index_layer() -> None:
    """Add all modules, and the files of the running frames that belong to none."""
    resolved = cache(os.path.realpath)
    for name, module in sys.modules.items():
        if (file := _file_of(module)) and not os.path.islink(file):
            folder, base = os.path.split(file)
            inspect._filesbymodname[name] = file  # type: ignore[attr-defined]
            for path in (file, os.path.join(resolved(folder), base)):
                inspect.modulesbyfile[path] = module.__name__
    for frame, _ in walk_stack(sys._getframe()):
        if (file := frame.f_code.co_filename) not in inspect.modulesbyfile:
            inspect.modulesbyfile[file] = getattr(inspect.getmodule(frame), "__name__", "")


def index_modules_after(last: str) -> None:
    """Add the modules that have been imported since the one of this name."""
    for name in reversed([*takewhile(last.__ne__, reversed(sys.modules))]):
        if file := _file_of(module := sys.modules.get(name)):
            inspect.modulesbyfile[file] = vars(module).get("__name__", name)


def _file_of(module: object) -> str | None:
    """Return a plain module's absolute path. Asking any other kind might make it load."""
    file = vars(module).get("__file__") if type(module) is ModuleType else None
    return file if isinstance(file, str) and file.startswith("/") else None
