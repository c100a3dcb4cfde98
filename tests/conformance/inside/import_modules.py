"""Imports providers' modules under Airflow or dagbeat, a batch in each fork."""

import gc
import sys
import sysconfig
import traceback
from functools import partial
from importlib import import_module

from forks import in_a_fork, libraries_among, preload, read_orders, record

PACKAGES = sysconfig.get_path("purelib") + "/"
executed = set()  # Airflow's files, even those whose import then failed


def note_execution(event, arguments):
    if event == "exec":
        file = getattr(arguments[0], "co_filename", "")
        if file.startswith(f"{PACKAGES}airflow/"):
            executed.add(file.removeprefix(PACKAGES))


def attempt(name, file, on_dagbeat):
    before, error, place = set(sys.modules), None, ""
    try:
        import_module(name)
    except BaseException as failure:
        traceback.print_exc()
        error = f"{type(failure).__name__}: {failure}"
        for frame, line in traceback.walk_tb(failure.__traceback__):
            if frame.f_code.co_filename.startswith(f"{PACKAGES}airflow/providers/"):
                place = f"at {frame.f_code.co_filename.removeprefix(PACKAGES)}:{line}"
    core = {path for path in executed if not path.startswith("airflow/providers/")}
    if on_dagbeat and core:
        error, place = "Airflow's core was imported", f"{min(core)} and {len(core) - 1} more"
    elif not error and file not in executed:
        error = "It imports, but its installed file was not executed"
    libraries = libraries_among(module for module in list(sys.modules) if module not in before)
    return {"error": error, "place": place, "libraries": libraries}


def attempt_all(batch, on_dagbeat):
    return {name: attempt(name, file, on_dagbeat) for name, file in batch.items()}


def main(orders):
    sys.addaudithook(note_execution)
    preload(orders["libraries"])
    if orders["on_dagbeat"]:
        import_module("dag_parser.airflow_names").install()
    else:
        import_module("airflow.models")
    gc.freeze()
    for batch in orders["batches"]:
        results = in_a_fork(partial(attempt_all, batch, orders["on_dagbeat"]), 900)
        lost = {"error": "The process crashed or hung", "place": "", "libraries": []}
        for name in batch:
            record(orders, name, **(results[name] if results else lost))


main(read_orders())
