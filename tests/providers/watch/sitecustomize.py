"""Runs first in every Python process of the suite's schedulers, and writes down two things: each
file of the `airflow` package that is executed, and each address outside loopback, which it refuses.
"""

import _io
import os
import sys

_RECORD = os.environ["PROVIDER_SUITE_RECORD"]
_PACKAGE = "/site-packages/airflow/"
_LOCAL = None, "", "localhost", "127.0.0.1", "::1", os.uname().nodename


def _write(line):
    # Not by `open`: this would pass for a provider's own write, and keep it from being shared.
    with _io.open(_RECORD, "a") as record:
        print(line, file=record)


def _audit(event, arguments):
    if event == "exec":
        if _PACKAGE in (file := getattr(arguments[0], "co_filename", "")):
            _write(f"file {file.partition(_PACKAGE)[2]}")
    elif event in ("socket.connect", "socket.getaddrinfo"):
        address = arguments[1] if event == "socket.connect" else arguments
        if isinstance(address, tuple) and address[0] not in _LOCAL:
            _write(f"address {address[0]}")
            raise OSError(f"The provider suite reaches only loopback, and not {address[0]}.")


sys.addaudithook(_audit)
