"""The parser process's entry point, which first does the work that each child would repeat.

Its arguments are two open files: one with the options and jobs, and one for the children's output.
"""

import gc
import linecache
import signal
import sys
from importlib import import_module
from pathlib import Path

from dag_parser.sdk import LATE_MODULES

PRELOADED = ("croniter", "pendulum", *LATE_MODULES)

_FEW_FILES = 2  # as after an edit: each child does only what its file needs
# Enough for the interpreter to specialise the SDK's code here, and not in every child.
_WARM_UPS = 20
_WARM_UP_FILE = b"""
from datetime import datetime, timedelta
from dag_parser.dynamic.dag_context import DAG
from dag_parser.dynamic.operators import BashOperator, PythonOperator

def work(ti): ...

with DAG("d", schedule="5 3 * * *", start_date=datetime(2024, 1, 1), default_args={"retries": 1}):
    first = BashOperator(task_id="b", bash_command="true")
    first >> PythonOperator(task_id="p", python_callable=work)
"""


def _warm_up() -> None:
    import msgspec

    from dag_parser.parsing.importing import import_file

    path = sys.path.copy()
    for _ in range(_WARM_UPS):
        msgspec.json.encode(import_file(Path("/dev/null"), "warm_up.py", _WARM_UP_FILE).specs)
    sys.path[:] = path
    linecache.clearcache()


def main() -> None:
    """Preload the SDK if there are enough files to gain by it, and parse them all."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("it was told to stop"))
    gc.disable()  # nothing imported here is garbage

    # Only now, so that no collection slows these imports.
    import msgspec

    from dag_parser.parsing.parser.messages import ParseOptions
    from dag_parser.parsing.parser.pool import ParserPool

    with open(int(sys.argv[1]), "rb") as jobs, open(int(sys.argv[2]), "wb") as outputs:
        del sys.argv[1:]  # a DAG file may parse its arguments
        options = msgspec.json.decode(jobs.readline(), type=ParseOptions)
        if options.files > _FEW_FILES and not options.fresh_interpreters:
            for name in PRELOADED:
                import_module(name)
            _warm_up()
        parser = ParserPool.reading(options, jobs, outputs)
        gc.freeze()  # or a child's first collection would copy every page
        gc.enable()
        parser.run()


if __name__ == "__main__":
    main()
