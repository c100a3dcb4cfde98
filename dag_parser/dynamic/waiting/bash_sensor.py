"""A sensor whose poke is a Bash command."""

from collections.abc import Sequence
from typing import Unpack

from dag_parser.dynamic import checks
from dag_parser.dynamic.exceptions import PiFlowFail
from dag_parser.dynamic.task_arguments import Context
from dag_parser.dynamic.waiting.sensor import BaseSensorOperator, SensorArguments


class BashSensor(BaseSensorOperator):
    """Runs `bash_command` until it exits with 0.

    With `retry_exit_code`, only that status means "not yet", and any other fails the task.
    """

    keeps_state = False
    template_fields: Sequence[str] = ("bash_command",)
    _awaited = "its command to succeed"
    _text_fields = ("bash_command",)

    def __init__(
        self,
        *,
        bash_command: str,
        retry_exit_code: int | None = None,
        output_encoding: str = "utf-8",
        **kwargs: Unpack[SensorArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command = bash_command
        self.retry_exit_code = checks.optional(checks.count)("retry_exit_code", retry_exit_code)
        self.output_encoding = output_encoding

    def poke(self, context: Context) -> bool:
        import subprocess
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            command = ["bash", "-c", checks.text("bash_command", self.bash_command)]
            status = subprocess.call(command, stdin=subprocess.DEVNULL, cwd=folder)
        if status and self.retry_exit_code not in (None, status):
            raise PiFlowFail(
                f"Bash exited with status {status}, and retry_exit_code is {self.retry_exit_code}."
            )
        return not status
