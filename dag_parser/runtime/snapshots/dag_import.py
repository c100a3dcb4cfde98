"""Imports a run's DAG file from its snapshot."""

import os
import sys
import time
from pathlib import Path

from dag_parser.parsing.importing import import_file
from dag_parser.runtime.fork_server import module_index
from dag_parser.runtime.fork_server.channel import Channel
from dag_parser.runtime.snapshots.pinned_imports import SnapshotImports
from dag_parser.sdk import current
from dag_parser.sdk.dag.dag import DAG
from dag_parser.spec.code import PinnedCode
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import ReadFile


def install_snapshot(code: PinnedCode, channel: Channel) -> SnapshotImports:
    """Make this process import modules and read pinned files from the snapshot."""
    current.supervisor = snapshot = SnapshotImports(code, channel)
    snapshot.install()
    return snapshot


def source_of(code: PinnedCode, snapshot: SnapshotImports) -> bytes:
    """Return the content of the DAG file in the snapshot."""
    if (source := snapshot.ask(ReadFile(code.file))) is None:
        raise DefinitionError("The run's snapshot does not hold it. Ingest it and start a new run.")
    return source


def run_source(code: PinnedCode, source: bytes) -> dict[str, DAG]:
    """Run `source` as the DAG file, in the version's dialect, and return the DAGs that it makes."""
    dialects = {code.id_in_file: code.dialect}
    if code.dialect != "dagbeat":  # also for what the file makes outside this DAG
        dialects["*"] = code.dialect
    return import_file(Path(code.folder), code.file, source, dialects, wanted=code.id_in_file).dags


def load_dag(code: PinnedCode, snapshot: SnapshotImports) -> DAG:
    """Import the DAG file and return the run's DAG. Raise `DefinitionError` if it is not made."""
    current.import_began = time.time()
    last_module = next(reversed(sys.modules))
    dags = run_source(code, source_of(code, snapshot))
    if code.libraries:
        module_index.index_modules_after(last_module)
    if code.id_in_file not in dags:
        raise DefinitionError(
            f"It no longer defines the DAG {code.id_in_file!r}. "
            "Make the file define the same DAGs each time that it is imported."
        )
    if code.dialect == "dagbeat":
        os.environ.setdefault("DAGS_REPO_PATH", os.path.dirname(os.path.abspath(code.folder)))
    return dags[code.id_in_file]
