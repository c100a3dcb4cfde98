"""Everything that runs in users' processes. It knows no metadata database.

`sdk` is what DAG files use, through the public import paths in `dynamic` or through Airflow's
(`airflow_compat`). `parsing` imports those files for ingest, and `runtime` runs their tasks.
`spec` holds the data that crosses between processes, and `timetables` the time arithmetic.
"""

import sys
from importlib.machinery import ModuleSpec


class _OldNames:
    """An import hook for the paths of earlier releases. It is asked last, and seldom."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if not name.startswith("dag_parser."):
            return None
        from dag_parser.old_names import spec_of

        return spec_of(name)


sys.meta_path.append(_OldNames)
