"""Airflow's import paths, mapped onto the SDK. Until `airflow` is imported, only this is loaded."""

import ast
import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec

from dag_parser.airflow_names.beside import search_beside
from dag_parser.dynamic import current
from dag_parser.dynamic.harvest import Notice
from dag_parser.spec.dialects import DialectName

__all__ = ["check", "choose_dialects", "install", "runnable"]


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != "airflow":
            return None
        from dag_parser.airflow_names.modules import spec_of

        return spec_of(name)


def install(folder: str | os.PathLike[str] | None = None) -> None:
    """Make `import airflow` give the SDK in this process. For tests: loading a file does it too.

    Given the DAG folder, its modules and the `plugins` beside it become importable as well.
    """
    if folder is not None:
        search_beside(os.path.abspath(folder))
    if _Finder in sys.meta_path:
        return
    if _is_in_use():
        raise ImportError(
            "Airflow itself is already imported, so dagbeat cannot stand in for it. "
            "Call install() before anything imports airflow, such as at the top of conftest.py."
        )
    sys.meta_path.insert(0, _Finder)
    choose_dialects({})


def _is_in_use() -> bool:
    return "airflow" in sys.modules


def choose_dialects(
    pinned: Mapping[str, DialectName], path: str | None = None, source: bytes = b""
) -> None:
    """Settle the dialect of DAGs made from now on: by the file at `path`, or else by their maker.

    `pinned` is by DAG id. Its key "*" overrides the choice between Airflow's versions.
    """

    def dialect_of(dag_id: str) -> DialectName:
        dialect = pinned.get(dag_id)
        if dialect is None and _is_in_use():
            from dag_parser.airflow_names.inference import infer

            dialect = infer(path, source)
        return "dagbeat" if dialect in (None, "dagbeat") else pinned.get("*", dialect)

    current.dialect_of = dialect_of


def runnable(source: bytes) -> bytes | ast.Module:
    """What to compile, so that an unsupported import which is never used does no harm."""
    if b"airflow" not in source:
        return source
    from dag_parser.airflow_names.lacks import without_idle_lacks

    return without_idle_lacks(source)


def check(path: str, source: bytes, failure: Exception | None = None) -> list[Notice]:
    """Raises `PlacedError` if the file needs parts of Airflow that dagbeat lacks, naming all."""
    if not _is_in_use() and b"airflow" not in source:
        return []
    from dag_parser.airflow_names.lacks import report

    return report(path, source, failure)
