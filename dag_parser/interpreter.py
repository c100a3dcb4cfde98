"""Starts the Python interpreter that parses a source's DAG files and runs its tasks.

In this module, `python` is an absolute path, or None for the interpreter that runs dagbeat.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO

from dag_parser.spec.errors import DefinitionError

# What a user gives in place of a path, to go back to dagbeat's own interpreter.
DEFAULT = "default"

LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "launch.py")
_TAIL_BYTES = 1_000


def chosen(given: str | None, stored: str | None) -> str | None:
    """Return the interpreter to use: the one `given` as a setting, or else the source's own."""
    return stored if given is None else None if given == DEFAULT else given


def command(python: str | None, *arguments: str) -> list[str]:
    """Return the command that runs the module of dag_parser named by the first argument."""
    return [python or sys.executable, LAUNCHER, *arguments]


def environment(python: str | None) -> dict[str, str]:
    """Return this process's variables, as if that interpreter's environment were activated."""
    variables = dict(os.environ)
    if python:
        programs = os.path.dirname(python)
        variables["PATH"] = os.pathsep.join([programs, *os.get_exec_path()])
        for name in ("PYTHONHOME", "VIRTUAL_ENV"):
            variables.pop(name, None)
        if os.path.exists(os.path.join(os.path.dirname(programs), "pyvenv.cfg")):
            variables["VIRTUAL_ENV"] = os.path.dirname(programs)
    return variables


def check(python: str, timeout: float) -> str:
    """Return the interpreter's `sys.version`. Raise `DefinitionError` if it cannot be used."""
    with TemporaryFile() as output, TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command(python),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env=environment(python),
                start_new_session=True,
            )
        except OSError as error:
            raise DefinitionError(cannot_run(python, error)) from None
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise DefinitionError(timed_out(python, timeout)) from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if status != 0 or not (version := _last_line(output)).startswith("3."):
            raise DefinitionError(exited(python, status, errors))
        return version


def cannot_run(python: str, error: OSError) -> str:
    """Return the message for an interpreter that could not be executed."""
    return _unusable(python, f"{error.strerror}. Restore it, or name another with --python")


def timed_out(python: str, seconds: float) -> str:
    """Return the message for an interpreter that did not start in time."""
    return _unusable(python, f"it did not start in {seconds:g} s. Run it by hand to see why")


def exited(python: str, status: int, errors: IO[bytes]) -> str:
    """Return the message for an interpreter that exited. `errors` holds its standard error."""
    ending = f"it exited with status {status}" if status >= 0 else f"signal {-status} ended it"
    return _unusable(python, _last_line(errors) or f"{ending}. Check that it is a working Python")


def _unusable(python: str, reason: str) -> str:
    stop = "" if " pip install " in reason or reason.endswith(".") else "."
    return f"The interpreter {python} cannot be used: {reason}{stop}"


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return file.read().decode(errors="replace").replace("\0", "").strip().rpartition("\n")[2]
