"""Everything that runs in users' processes. It knows no metadata database.

DAG files import from `dynamic`, which re-exports `sdk`. `parsing` imports those files at ingest,
`runtime` runs their tasks, and `spec` holds the data that goes to and from the scheduler.
"""

import sys
from importlib.machinery import ModuleSpec

_OLD_PREFIXES = "dag_parser.dynamic.", "dag_parser.airflow_names", "dag_parser.running"


class _OldNames:
    """An import hook for the paths of earlier releases.

    It is asked first, or a leftover folder of an old package would import as an empty one.
    """

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(_OLD_PREFIXES):
            return None
        from dag_parser.old_names import spec_of

        return spec_of(name)


sys.meta_path.insert(0, _OldNames)
