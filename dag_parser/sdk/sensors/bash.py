"""A sensor whose poke is a Bash command."""

from collections.abc import Sequence
from typing import Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import PiFlowFail, PiFlowSkip, TaskFailure
from dag_parser.sdk.sensors.base import BaseSensorOperator, SensorArguments


class BashSensor(BaseSensorOperator):
    """Runs `bash_command` until it exits with 0.

    With `retry_exit_code`, only that status means "not yet", and any other fails the task.
    For example: `BashSensor(task_id="up", bash_command="pg_isready")`.
    """

    keeps_state = False
    template_fields: Sequence[str] = ("bash_command",)
    _waiting_for_ = "its command to succeed"
    _text_fields_ = ("bash_command",)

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
        import tempfile

        from dag_parser.sdk.operators.bash_process import run_bash

        script, code = checks.text("bash_command", self.bash_command), self.retry_exit_code
        not_yet = range(1, 256) if code is None else [code]
        try:
            with tempfile.TemporaryDirectory() as folder:
                run_bash(script, None, folder, False, skips=not_yet, encoding=self.output_encoding)
        except PiFlowSkip:
            return False
        except TaskFailure as failure:
            raise (failure if code is None else PiFlowFail(str(failure))) from None
        return True
