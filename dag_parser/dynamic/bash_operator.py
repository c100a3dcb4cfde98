"""A task that runs a Bash script."""

import os
from collections.abc import Sequence
from typing import Unpack

from dag_parser.dynamic import checks
from dag_parser.dynamic.base_operator import BaseOperator
from dag_parser.dynamic.task_arguments import Context, TaskArguments


class BashOperator(BaseOperator):
    """Runs `bash_command`: a command, or the path of a script beside the DAG file.

    What it writes to standard output is its XCom.
    """

    template_fields: Sequence[str] = ("bash_command", "cwd")
    template_ext: Sequence[str] = (".sh", ".bash")
    _text_fields = ("bash_command", "cwd")

    def __init__(
        self,
        *,
        bash_command: str,
        cwd: str | os.PathLike[str] | None = None,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command = checks.text("bash_command", bash_command)
        folder = os.fspath(cwd) if isinstance(cwd, os.PathLike) else cwd
        self.cwd = checks.optional(checks.text)("cwd", folder)

    def execute(self, context: Context) -> str | None:
        from dag_parser.dynamic.shell import run_bash

        return run_bash(self.bash_command, self._environment(), self.cwd, self.do_xcom_push)
