"""Runs a module of dag_parser under any interpreter: `PYTHON launch.py MODULE [ARGUMENT...]`.

It imports dag_parser from where this file lies, without putting the folder above on `sys.path`.
So that interpreter sees none of dagbeat's other packages. With no MODULE, it prints its version.

Python 2 must be able to read this file, to get as far as saying that it is too old.
"""

import os
import sys

# What any DAG file may need. Every Airflow environment has all but the first two.
REQUIRED = ("msgspec", "tzdata", "croniter", "jinja2", "pendulum", "psutil")
VERSION = sys.version.split()[0]

if tuple(sys.version_info) < (3, 11):
    sys.exit("it is Python " + VERSION + ", and dagbeat needs 3.11 or later")

if __name__ == "__main__" and not sys.flags.safe_path:
    del sys.path[0]  # this folder, whose `spec` or `runtime` would hide a user's module

# Not only as the main module: a process that `multiprocessing` spawns runs this file again.
if "dag_parser" not in sys.modules:
    from importlib.util import module_from_spec, spec_from_file_location

    init = os.path.join(os.path.dirname(__file__), "__init__.py")
    spec = spec_from_file_location("dag_parser", init)
    assert spec and spec.loader
    sys.modules["dag_parser"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["dag_parser"])

if __name__ == "__main__":
    from importlib import import_module
    from importlib.util import find_spec
    from runpy import run_module

    missing = [name for name in REQUIRED if find_spec(name) is None]
    if missing:
        from shlex import quote

        remedy = quote(sys.executable) + " -m pip install " + " ".join(missing)
        sys.exit("it lacks " + ", ".join(missing) + ". Run: " + remedy)
    if len(sys.argv) > 1:
        run_module(sys.argv.pop(1), run_name="__main__")
    else:
        import_module("dag_parser.spec.attempt")  # which a broken msgspec fails
        print(sys.version)
