"""The script that another interpreter runs to call a task's function.

It may be a Python as old as 3.8, with nothing of dagbeat's, so this is all that it imports.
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
    def persistent_load(self, pid: Any) -> Any:
        instant = datetime.datetime.fromisoformat(pid[0])
        try:
            return importlib.import_module("pendulum").instance(instant).in_timezone(pid[1])
        except (ImportError, ValueError):
            return instant


def define(parcel: dict[str, Any], names: dict[str, Any]) -> Any:
    file, source = parcel["file"], parcel["source"]
    linecache.cache[file] = (0, None, source.splitlines(True), file)  # for tracebacks
    made: dict[str, Any] = {}
    exec(compile(source, file, "exec"), names, made)
    (function,) = made.values()
    function.__defaults__, function.__kwdefaults__ = parcel["defaults"]
    return function


def call(order: dict[str, Any]) -> Any:
    names = {"__name__": "__main__", **order["values"]}
    names.update({name: type(name, (Exception,), {}) for name in order["exceptions"]})
    for name, (module, attribute) in order["imports"].items():
        try:
            found = importlib.import_module(module)
            names[name] = getattr(found, attribute) if attribute else found
        except (ImportError, AttributeError):
            continue  # it is a NameError if the function does come to use it
    names.update({name: define(each, names) for name, each in order["functions"].items()})
    value = define(order["function"], names)(*order["args"], **order["kwargs"])
    if isinstance(value, types.CoroutineType):
        value = importlib.import_module("asyncio").run(value)
    return value


def main(folder: str) -> None:
    try:
        with open(os.path.join(folder, "order"), "rb") as file:
            value = call(Unpickler(file).load())
        answer = pickle.dumps(("value", value), 4)
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        answer = pickle.dumps((type(error).__name__, str(error)), 4)
    with open(os.path.join(folder, "answer"), "wb") as written:
        written.write(answer)


if __name__ == "__main__":
    main(sys.argv[1])
