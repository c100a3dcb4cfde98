"""Reads template files from the code that the run is pinned to."""

import io
import posixpath

from dag_parser.running.context import TaskContext
from dag_parser.spec.questions import ReadFile


def read_template(context: TaskContext, name: str) -> str | None:
    """The file's text, from beside the DAG file or else from the source's folder."""
    for folder in dict.fromkeys([posixpath.dirname(context.dag.file), ""]):
        path = posixpath.normpath(posixpath.join(folder, name))
        if path.startswith(("/", "../")):
            continue
        if (content := context.supervisor.ask(ReadFile(path))) is not None:
            return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    return None
