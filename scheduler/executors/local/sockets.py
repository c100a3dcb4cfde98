"""The Unix socket at which a supervisor is reached by schedulers other than its parent."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_LONGEST_PATH = 100  # macOS allows 104 bytes, and Linux 108


@contextmanager
def _short(path: Path) -> Iterator[str]:
    if len(os.fsencode(path)) <= _LONGEST_PATH:
        yield str(path)
        return
    with TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "in").symlink_to(path.parent)
        yield f"{folder}/in/{path.name}"


def listen(path: Path) -> socket.socket:
    """Listen in a private folder, since whoever connects can read results and stop tasks."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with _short(path) as name:
        return socket.create_server(name, family=socket.AF_UNIX)


def connect(path: Path) -> socket.socket | None:
    """Return a connection, or None if nothing that this process may reach listens there."""
    end = socket.socket(socket.AF_UNIX)
    end.setblocking(False)
    try:
        with _short(path) as name:
            end.connect(name)
    except OSError:
        end.close()
        return None
    return end
