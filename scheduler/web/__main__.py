"""The listener's process, which `serve` starts."""

import asyncio
import os
import socket
import sys
import threading
import time
from pathlib import Path

import msgspec
import uvicorn

from scheduler.actions.installation import Installation
from scheduler.actions.listening import Briefing
from scheduler.clock import Clock
from scheduler.store.database import Database, parse_url
from scheduler.web.app import application

_GRACE_SECONDS = 2


def main() -> None:
    briefing = msgspec.json.decode(sys.stdin.buffer.readline(), type=Briefing)
    database = Database(parse_url(briefing.database_url))
    found = Installation(database, Clock(briefing.now), Path(briefing.home))
    config = uvicorn.Config(application(found), log_level="error", server_header=False)
    server = uvicorn.Server(config)

    def end_with_parent() -> None:
        os.read(0, 1)
        server.should_exit = True
        time.sleep(_GRACE_SECONDS)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    asyncio.run(server.serve([socket.socket(fileno=briefing.descriptor)]))


main()
