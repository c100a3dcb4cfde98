"""Hooks for the files and programs of the machine that a task runs on."""

import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dag_parser.sdk.stored_values.connections import BaseHook
from dag_parser.sdk.stored_values.lookup import NotFound

_DEFAULT_CONNECTION = "fs_default"


class FSHook(BaseHook):
    """Gives the folder that is the `path` in a connection's extra. `fs_default` need not exist."""

    def __init__(self, fs_conn_id: str | None = _DEFAULT_CONNECTION) -> None:
        super().__init__()
        self.fs_conn_id = fs_conn_id or _DEFAULT_CONNECTION

    def get_path(self) -> str:
        """Return the folder, or "" if the connection names none or is a missing `fs_default`."""
        try:
            return str(self.get_connection(self.fs_conn_id).extra_dejson.get("path", ""))
        except NotFound:
            if self.fs_conn_id == _DEFAULT_CONNECTION:
                return ""
            raise

    basepath = property(get_path)


class SubprocessResult(NamedTuple):
    """How a command ended."""

    exit_code: int
    output: str  # the last line


class SubprocessHook(BaseHook):
    """Runs commands."""

    def run_command(
        self,
        command: Sequence[str],
        env: Mapping[str, str] | None = None,
        output_encoding: str = "utf-8",
        cwd: str | None = None,
    ) -> SubprocessResult:
        """Run the command in `cwd` or else a temporary folder, and copy its output to the log."""
        line = ""
        with (
            tempfile.TemporaryDirectory() as scratch,
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=cwd or scratch,
                env=env,
                encoding=output_encoding,
                errors="backslashreplace",
            ) as process,
        ):
            try:
                for line in process.stdout or ():
                    print(line, end="", flush=True)
                process.wait()
            finally:
                process.terminate()  # or a task's timeout would wait for it
        return SubprocessResult(process.returncode, line.rstrip())
