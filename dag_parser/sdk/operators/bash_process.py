"""Runs a Bash script, and copies its output to the log as it comes."""

import json
import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Container, Iterator
from contextlib import ExitStack

from dag_parser.sdk.exceptions import PiFlowSkip, TaskFailure, TaskInterrupted
from dag_parser.spec.limits import MAX_XCOM_BYTES

_LONGEST_ARGUMENT = 100_000  # Linux refuses an argument of 128 KiB
_PIPE_CAPACITY = 2**20  # at most, so one read empties it
_POLL_SECONDS = 0.05
_STRAGGLER_SECONDS = 0.2  # for a `tee` that outlives the script by a moment
_TRAP_SECONDS = 2


def run_bash(
    script: str,
    env: dict[str, str] | None,
    cwd: str | None,
    keep: bool,
    *,
    skips: Container[int] = (),
    encoding: str = "utf-8",
    last_line: bool = False,
) -> str | None:
    """Run the script. Raise unless it exits with 0; a status in `skips` skips the task.

    With `keep`, return the stripped output, or only its last line if the whole is too large.
    """
    if cwd is not None and not os.path.isdir(cwd):
        raise TaskFailure(f"cwd {cwd!r} is not a folder. Create it, or correct the path.")
    output = _Output(encoding, last_line)
    sys.stdout.flush()
    with ExitStack() as stack:
        encoded = script.encode(errors="surrogateescape")  # UTF-8, whatever the locale
        arguments, passed = [b"-c", encoded], []
        if len(encoded) > _LONGEST_ARGUMENT:
            file = stack.enter_context(tempfile.TemporaryFile())
            file.write(encoded)
            file.seek(0)
            arguments, passed = [b"/dev/fd/%d" % file.fileno()], [file.fileno()]
        # Errors get a pipe too: were they to go to the log's file, `> /dev/stderr` would empty it.
        (out, out_writer), (errors, errors_writer) = os.pipe(), os.pipe()
        stack.callback(os.close, out)
        stack.callback(os.close, errors)
        try:
            # No new session: the executor ends the script's children through the task's group.
            process = subprocess.Popen(
                [shutil.which("bash") or "/bin/bash", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=out_writer,
                stderr=errors_writer if keep else out_writer,
                env=env,
                cwd=cwd,
                pass_fds=passed,
            )
        finally:
            os.close(out_writer)
            os.close(errors_writer)
        try:
            for chunk in _copy_output(process, out, errors):
                if keep:
                    output.add(chunk)
            status = process.wait()
        except BaseException as error:
            # An interruption reached the whole group, and a second signal would cut traps short.
            if not isinstance(error, TaskInterrupted):
                process.terminate()
            for _ in _copy_output(process, out, errors, time.monotonic() + _TRAP_SECONDS):
                pass
            raise
    if status < 0:
        raise TaskFailure(f"Bash was ended by signal {-status} ({signal.strsignal(-status)}).")
    if status in skips:
        raise PiFlowSkip(f"Bash exited with status {status}.")
    if status:
        raise TaskFailure(f"Bash exited with status {status}.")
    return output.xcom() if keep else None


def _copy_output(
    process: subprocess.Popen[bytes], out: int, errors: int, deadline: float = float("inf")
) -> Iterator[bytes]:
    """Copy both pipes to the log, and yield the standard output.

    It stops soon after the script ends, since a background child may hold a pipe open.
    """
    last = b"\n"
    with selectors.DefaultSelector() as selector:
        selector.register(out, selectors.EVENT_READ)
        selector.register(errors, selectors.EVENT_READ)
        while selector.get_map() and (now := time.monotonic()) < deadline:
            if process.poll() is not None:
                deadline = min(deadline, now + _STRAGGLER_SECONDS)
            for pipe in sorted(key.fd for key, _ in selector.select(_POLL_SECONDS)):
                if not (chunk := os.read(pipe, _PIPE_CAPACITY)):
                    selector.unregister(pipe)
                    continue
                sys.stdout.buffer.write(chunk)
                sys.stdout.buffer.flush()
                last = chunk
                if pipe == out:
                    yield chunk
    if not last.endswith(b"\n"):
        print(flush=True)


class _Output:
    """Keeps as much of the end of the output as could fit in an XCom."""

    def __init__(self, encoding: str, last_line: bool) -> None:
        self._encoding, self._last_line = encoding, last_line
        self._kept = bytearray()
        self._whole = True

    def add(self, chunk: bytes) -> None:
        self._kept += chunk

        if (excess := len(self._kept) - MAX_XCOM_BYTES) > 0:
            del self._kept[:excess]
            self._whole = False

    def xcom(self) -> str | None:
        """Return the text to push: all of it if it fits, or else its last line, or else None."""
        if self._last_line:
            last = self._kept.removesuffix(b"\n").rpartition(b"\n")[2]
            self._whole = self._whole or len(last) < len(self._kept) - 1
            self._kept = last
        if self._whole and (text := self._if_it_fits(self._kept)) is not None:
            return text
        kept = self._kept.rstrip()
        start = kept.rfind(b"\n") + 1
        line = self._if_it_fits(kept[start:]) if start or self._whole else None
        outcome = (
            "so is its last line: none is pushed" if line is None else "its last line is pushed"
        )
        print(f"The output is past the XCom limit of {MAX_XCOM_BYTES:,} bytes, and {outcome}.")
        return line

    def _if_it_fits(self, output: bytearray) -> str | None:
        text = output.decode(self._encoding, errors="replace")
        text = text.rstrip() if self._last_line else text.strip()
        fits = len(text) <= MAX_XCOM_BYTES and len(json.dumps(text)) <= MAX_XCOM_BYTES
        return text if fits else None
