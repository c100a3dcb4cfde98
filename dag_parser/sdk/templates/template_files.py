"""Finds template files: in the code that the run is pinned to, and in `template_searchpath`."""

import io
import os
import posixpath
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from dag_parser.project_paths import TEMPLATE_SUFFIXES, ProjectPaths
from dag_parser.sdk.templates.fields import has_markers, search_folders, source_folder
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import ReadFile, Supervisor

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG

# From a POSIX path below the source's folder to the content of that file, if there is one.
ReadPinned = Callable[[str], bytes | None]


def snapshot_reader(supervisor: Supervisor) -> ReadPinned:
    """Return the reader for a task, which gets its run's version of each file."""
    return lambda path: supervisor.ask(ReadFile(path))


def disk_reader(dag: "DAG") -> ReadPinned:
    """Return the reader for a DAG file that is loading, which has no snapshot yet."""
    return lambda path: read_from_disk(os.path.join(source_folder(dag), path))


def template_text(dag: "DAG", value: str, read_pinned: ReadPinned) -> str:
    """Return the text of the template file that a field's value names, or else the value itself."""
    if "\n" in value or value.startswith(("/", "~", "$")) or has_markers(value, dag):
        return value
    if (text := read_template(dag, value, read_pinned)) is not None:
        return text
    if " " in value:  # a command, such as `bash /opt/load.sh`
        return value
    raise DefinitionError(
        f"there is no file {value!r} beside the DAG file, in its template_searchpath or in its "
        "source's folder. Add the file, or end the text with a space if it names no template."
    )


def read_template(dag: "DAG", name: str, read_pinned: ReadPinned) -> str | None:
    """Return the text of the named template file, or None if there is none."""
    content = next((c for c in _candidates(dag, name, read_pinned) if c is not None), None)
    return None if content is None else io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()


def _candidates(dag: "DAG", name: str, read_pinned: ReadPinned) -> Iterator[bytes | None]:
    """Look beside the DAG file, in each folder of the search path, and in the DAG folder."""

    # The name may come from a run's conf, so it cannot lead out of these folders.
    root = source_folder(dag)
    own = [
        path
        for folder in dict.fromkeys((posixpath.dirname(dag.file), ""))
        for path in [posixpath.normpath(posixpath.join(folder, name))]
        if not path.startswith(("/", "../"))
    ]
    yield from map(read_pinned, own[:1])
    for entry in dag.template_searchpath:
        project = ProjectPaths(root)
        for folder in search_folders(dag, entry):
            abspath = os.path.normpath(os.path.join(folder, name))
            is_within = abspath.startswith(os.path.join(folder, ""))
            if (path := project.in_project(abspath)) and (is_within or not path.startswith("..")):
                yield read_pinned(path)
            if is_within:
                yield read_from_disk(abspath)
                # A worker may have its own idea of where the project lies.
                home = os.path.join(os.environ.get("AIRFLOW_HOME") or os.getcwd(), "")
                moved = os.path.join(os.path.dirname(root), abspath.removeprefix(home))
                if moved != abspath and (path := project.in_project(moved)):
                    yield read_pinned(path)
    yield from map(read_pinned, own[1:])
    if name.lower().endswith(TEMPLATE_SUFFIXES):  # a task may have written it
        yield from (read_from_disk(os.path.join(root, path)) for path in own)


def read_from_disk(path: str) -> bytes | None:
    """Return a file's content, or None if the path is no regular file."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read()
