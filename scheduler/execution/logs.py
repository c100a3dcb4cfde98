"""Where an attempt's log is kept."""

import re
from hashlib import sha256
from pathlib import Path

_PLAIN = re.compile(r"[a-z0-9_][a-z0-9_.+-]*")
_UNSAFE = re.compile(r"[^A-Za-z0-9_.+-]|^[.+-]")
_READABLE_LENGTH = 100


def run_folder(root: Path, dag_id: str, run_id: str) -> Path:
    return root.joinpath(_name(dag_id), _name(run_id))


def log_path(
    root: Path, dag_id: str, run_id: str, task_id: str, map_index: int, try_number: int
) -> Path:
    index = "" if map_index < 0 else f",map={map_index}"
    file = f"{_name(task_id)}{index},try={try_number}.log"
    return root.joinpath(_name(dag_id), _name(run_id), file)


def _name(identifier: str) -> str:
    """The id itself where every file system keeps it apart; else a likeness and a digest."""
    if len(identifier) <= _READABLE_LENGTH and _PLAIN.fullmatch(identifier):
        return identifier
    digest = sha256(identifier.encode(errors="surrogatepass")).hexdigest()[:20]
    return f"{_UNSAFE.sub('_', identifier[:_READABLE_LENGTH])}~{digest}"
