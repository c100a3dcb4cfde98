"""The listener's process, which `serve` and `web` start."""

import asyncio
import gc
import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from scheduler import log_formatters
from scheduler.actions.installation import Installation
from scheduler.clock import Clock
from scheduler.server.listener import ListenerConfig
from scheduler.store.db.database import Database, parse_url

_GRACE_SECONDS = 2


def _prepare_server() -> Callable[[], None]:
    """Do all that could fail for a library's version, and return the function that serves."""
    import uvicorn

    from scheduler.web.app import application

    handler = logging.StreamHandler()
    handler.setFormatter(log_formatters.formatter(os.environ["DAGBEAT_LOG_FORMAT"]))
    logging.getLogger().addHandler(handler)
    given = msgspec.json.decode(sys.stdin.buffer.readline(), type=ListenerConfig)
    database = Database(parse_url(given.database_url), Path(given.home))
    installation = Installation(database, Clock.shifted(given.clock_shift), Path(given.home))
    hosts = os.environ["DAGBEAT_ALLOWED_HOSTS"].split()
    app = application(installation, pages=given.pages, allowed_hosts=hosts, sign_in=given.sign_in)
    config = uvicorn.Config(app, log_config=None, log_level="error", ws="none", server_header=False)
    server = uvicorn.Server(config)

    def end_with_parent() -> None:
        os.read(0, 1)
        server.should_exit = True
        time.sleep(_GRACE_SECONDS)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    if given.pages:
        from scheduler.web.pages.routes import prepare

        prepare(app, installation)
    config.load()
    return lambda: asyncio.run(server.serve([socket.socket(fileno=given.descriptor)]))


def _tell_parent(line: str) -> None:
    with suppress(OSError):  # it may have ended already
        os.write(1, f"{line}\n".encode(errors="backslashreplace"))


def main() -> None:
    """Print one line, which is empty once ready or else says what failed, and then serve."""
    gc.disable()  # starting leaves little garbage
    try:
        serve = _prepare_server()
    except Exception as error:
        _tell_parent(" ".join(f"{type(error).__name__}: {error}".split()))
        os._exit(1)
    _tell_parent("")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()  # or every full collection would walk the libraries, and stall a request for 0.1 s
    gc.enable()
    serve()


main()
