"""Finds template files: in the code that the run is pinned to, and in `template_searchpath`."""

import io
import os
import posixpath
from collections.abc import Callable, Iterator

from dag_parser.dynamic import DAG
from dag_parser.dynamic.shaping.fields import has_markers, search_folders, source_folder
from dag_parser.spec.errors import DefinitionError

# From a POSIX path below the source's folder to the content of that file, if there is one.
ReadPinned = Callable[[str], bytes | None]


def text_of(dag: DAG, value: str, read_pinned: ReadPinned) -> str:
    """For a value that ends as the operator's template files do: that file's text, or itself."""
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


def read_template(dag: DAG, name: str, read_pinned: ReadPinned) -> str | None:
    content = next((c for c in _candidates(dag, name, read_pinned) if c is not None), None)
    return None if content is None else io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()


def _candidates(dag: DAG, name: str, read_pinned: ReadPinned) -> Iterator[bytes | None]:
    """Beside the DAG file, in each folder of the search path, and in the source's folder."""

    def pinned(folder: str) -> bytes | None:
        path = posixpath.normpath(posixpath.join(folder, name))
        return None if path.startswith(("/", "../")) else read_pinned(path)

    beside = posixpath.dirname(dag.file)
    yield pinned(beside)
    for entry in dag.template_searchpath:
        for folder in search_folders(dag, entry):
            yield pinned(os.path.relpath(folder, source_folder(dag)))
            path = os.path.normpath(os.path.join(folder, name))
            if path.startswith(os.path.join(folder, "")):  # the name may come from a run's conf
                yield read_from_disk(path)
    if beside:
        yield pinned("")


def read_from_disk(path: str) -> bytes | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read()
