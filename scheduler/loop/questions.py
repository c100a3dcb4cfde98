"""Answering task processes, which have no database connection of their own."""

from typing import assert_never

from dag_parser.spec.attempt import ConsumedEvents, FindModule, PullXComs, ReadFile, XComValue
from scheduler.execution.executor import Asked, Code
from scheduler.loop.passes import Pass
from scheduler.store import dags, events, runs


def answer(p: Pass, asked: Asked) -> object:
    slot = p.slots.get(asked.token)
    run = slot.key[0] if slot else 0
    match question := asked.question:
        case PullXComs():
            rows = runs.pull_xcoms(p.conn, run, question.key, question.task_ids)
            return [XComValue(*row) for row in rows]
        case ConsumedEvents():
            return events.consumed_by(p.conn, run)
        case ReadFile():
            return _read_file(p, asked.code, question.path)
        case FindModule():
            return _find_module(p, asked.code, question.stem)
        case _:
            assert_never(question)


def _read_file(p: Pass, code: Code, path: str) -> bytes | None:
    if path in code.files:
        return code.files[path]
    blob = p.library.snapshot(p.conn, code.snapshot).blobs.get(path)
    return dags.load_blobs(p.conn, [blob])[blob] if blob else None


def _find_module(p: Pass, code: Code, stem: str) -> str | None:
    snapshot = p.library.snapshot(p.conn, code.snapshot)
    for files in (code.files, snapshot.blobs):
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in files:
                return path
    is_folder = stem in snapshot.folders or any(f.startswith(f"{stem}/") for f in code.files)
    return stem if is_folder else None
