"""Tasks that run a Bash script."""

import os
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Unpack

from dag_parser.sdk.binding import Binding
from dag_parser.sdk.context import Context, run_variables
from dag_parser.sdk.definition import checks
from dag_parser.sdk.mapping.expansion import protect_from_rendering
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.xcom.xcom_arg import XComArg, or_resolved_later

_BY_DIALECT: Any = object()


class BashOperator(BaseOperator):
    """A task that runs a Bash command: `BashOperator(task_id="say", bash_command="echo {{ ds }}")`.

    Any exit status but 0 fails it. Its standard output is its XCom or, in a file written for
    Airflow, the last line of that. It also takes the arguments of `BaseOperator`.

    Args:
        bash_command: A command, or the path of a `.sh` or `.bash` file beside the DAG file.
        cwd: The folder to run in.
        skip_on_exit_code: The exit statuses that skip the task. `skip_exit_code` is its old name.
        output_encoding: The encoding of the output.
        output_processor: A function that turns the output into the XCom.
    """

    template_fields: Sequence[str] = ("bash_command", "cwd")
    template_ext: Sequence[str] = (".sh", ".bash")
    _text_fields_ = ("bash_command", "cwd")

    def __init__(
        self,
        *,
        bash_command: str | XComArg,
        cwd: str | os.PathLike[str] | None = None,
        skip_on_exit_code: int | Container[int] | None = _BY_DIALECT,
        skip_exit_code: int | None = None,
        output_encoding: str = "utf-8",
        output_processor: Callable[[str], Any] | None = None,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command = or_resolved_later(checks.text)("bash_command", bash_command)
        folder = os.fspath(cwd) if isinstance(cwd, os.PathLike) else cwd
        self.cwd = or_resolved_later(checks.optional(checks.text))("cwd", folder)
        skips = skip_on_exit_code if skip_exit_code is None else skip_exit_code
        skips = self._dialect_.bash_skip_status if skips is _BY_DIALECT else skips
        if not isinstance(skips, int | Container | None) or isinstance(skips, str):
            raise checks.wrong("skip_on_exit_code", skips, "a status, a list of them or None")
        self.skip_on_exit_code = (
            [] if skips is None else [skips] if isinstance(skips, int) else skips
        )
        self.output_encoding = _encoding("output_encoding", output_encoding)
        self.output_processor = checks.optional(checks.function)(
            "output_processor", output_processor
        )

    def execute(self, context: Context) -> Any:
        from tempfile import TemporaryDirectory

        from dag_parser.sdk.operators.bash_process import run_bash

        dialect, environment = self._dialect_, self._environment_()
        if dialect.run_variables and "ti" in context:
            environment = {**(environment or os.environ), **run_variables(context)}
        with (
            TemporaryDirectory(prefix="dagbeat-", ignore_cleanup_errors=True)
            if self.cwd is None and dialect.bash_folder == "temporary"
            else nullcontext(self.cwd)
        ) as folder:
            output = run_bash(
                checks.text("bash_command", self.bash_command),
                environment,
                folder,
                self.do_xcom_push,
                skips=self.skip_on_exit_code,
                encoding=self.output_encoding,
                last_line=dialect.bash_xcom == "last_line",
            )
        if self.output_processor and output is not None:
            return self.output_processor(output)
        return output


class BashFunctionOperator(BashOperator):
    """The operator of `@task.bash`, which runs the command that a function returns."""

    template_fields: Sequence[str] = ("op_args", "op_kwargs", "cwd")
    _computed_fields_ = ("bash_command",)

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Iterable[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(bash_command="", **kwargs)
        self.python_callable = python_callable
        self.op_args, self.op_kwargs = list(op_args or ()), dict(op_kwargs or {})

    def execute(self, context: Context) -> Any:
        """Call the function, render the command that it returns, and run that in Bash."""
        command = Binding(self.python_callable).call(self.op_args, self.op_kwargs, context)
        if not isinstance(command, str) or not command.strip():
            raise checks.wrong("The result of a @task.bash function", command, "a command")
        data = [self.op_args, self.op_kwargs, context["dag_run"].conf, context["ti"].pulled]
        self.bash_command = self.render_template(protect_from_rendering(data)(command), context)
        return super().execute(context)

    def _positional_names_(self) -> Sequence[str]:
        return Binding(self.python_callable).positional


def _encoding(name: str, value: str) -> str:
    try:
        b" ".decode(checks.text(name, value), "replace")
    except LookupError:
        raise checks.wrong(name, value, "an encoding such as 'utf-8'") from None
    return value
