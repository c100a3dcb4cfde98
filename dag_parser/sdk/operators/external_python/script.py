"""The script that another interpreter runs to call a task's function.

That may be a Python as old as 3.8 without dagbeat, so this imports only the standard library.
"""

from __future__ import annotations

import datetime
import importlib
import linecache
import os
import pickle
import sys
import traceback
import types
from typing import Any


class Unpickler(pickle.Unpickler):
    """Reads pendulum's datetimes as plain ones if pendulum is not installed."""

    def persistent_load(self, pid: Any) -> Any:
        """Rebuild a datetime that `caller` has sent as ISO text and the name of its zone."""
        instant = datetime.datetime.fromisoformat(pid[0])
        try:
            return importlib.import_module("pendulum").instance(instant).in_timezone(pid[1])
        except (ImportError, ValueError):
            return instant


def define(definition: dict[str, Any], names: dict[str, Any]) -> Any:
    """Define a function from its source, with `names` as its globals."""
    file, source = definition["file"], definition["source"]
    linecache.cache[file] = (0, None, source.splitlines(True), file)  # for tracebacks
    made: dict[str, Any] = {}
    exec(compile(source, file, "exec"), names, made)
    (function,) = made.values()
    function.__defaults__, function.__kwdefaults__ = definition["defaults"]
    return function


def call(request: dict[str, Any]) -> Any:
    """Rebuild the function and what it uses, call it, and return its value."""
    names = {"__name__": "__main__", **request["values"]}
    names.update({name: type(name, (Exception,), {}) for name in request["exceptions"]})
    for name, (module, attribute) in request["imports"].items():
        try:
            found = importlib.import_module(module)
            names[name] = getattr(found, attribute) if attribute else found
        except (ImportError, AttributeError):
            continue  # it is a NameError if the function does come to use it
    names.update({name: define(each, names) for name, each in request["functions"].items()})
    value = define(request["function"], names)(*request["args"], **request["kwargs"])
    if isinstance(value, types.CoroutineType):
        value = importlib.import_module("asyncio").run(value)
    return value


def main(folder: str) -> None:
    """Read the request from the folder, and write the value or the error there."""
    try:
        with open(os.path.join(folder, "request"), "rb") as file:
            value = call(Unpickler(file).load())
        result = pickle.dumps(("value", value), 4)
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        result = pickle.dumps((type(error).__name__, str(error)), 4)
    with open(os.path.join(folder, "result"), "wb") as written:
        written.write(result)


if __name__ == "__main__":
    main(sys.argv[1])
