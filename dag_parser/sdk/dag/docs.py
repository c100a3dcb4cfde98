"""Gathers the `doc_md` of a DAG and of its tasks, for their pages."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from inspect import cleandoc
from typing import TYPE_CHECKING

from dag_parser.spec.dag import DocSpec
from dag_parser.spec.limits import MAX_DOC_LENGTH, MAX_DOCS_LENGTH
from dag_parser.spec.masking import masked

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG

_CUT = "\n\n… (the rest is left out)"


def docs_of(dag: DAG) -> tuple[DocSpec, ...]:
    """Return each text once, with all that have it. A text past the limits is cut short."""
    owners: defaultdict[str, list[str]] = defaultdict(list)
    of_tasks = ((name, task.doc_md) for name, task in dag.task_dict.items())
    for name, doc in (("", dag.doc_md), *of_tasks):
        if isinstance(doc, str) and doc.strip():
            owners[doc].append(name)
    docs, room = [], MAX_DOCS_LENGTH
    for given, names in owners.items():
        text, limit = masked(cleandoc(_file_text(dag, given) or given)), min(room, MAX_DOC_LENGTH)
        shown = text if len(text) <= limit else text[:limit] + _CUT
        room -= min(len(text), limit)
        docs.append(DocSpec(shown.encode(errors="backslashreplace").decode(), tuple(names)))
    return tuple(docs)


def _file_text(dag: DAG, given: str) -> str | None:
    """Return the text of the Markdown file that `given` names, if there is one."""
    if given.endswith(".md") and "\n" not in given:
        path = os.path.join(dag.folder, given)
        with (
            suppress(OSError, ValueError),
            open(path, encoding="utf-8-sig", errors="replace") as file,
        ):
            return file.read(2 * MAX_DOC_LENGTH)
    return None
