"""Shims for Airflow's helpers that run other programs, which providers call."""

import os
import signal
import subprocess
import threading
from collections import UserDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from dag_parser.sdk.exceptions import TaskFailure, TaskTimeout
from dag_parser.sdk.operators.external_python.virtualenvs import index_options

_SCRIPT = """\
from __future__ import annotations
import sys
import {pickling_library}

{python_callable_source}

def _main():
    given = {{"args": (), "kwargs": {{}}}}
    if {has_arguments}:
        with open(sys.argv[1], "rb") as file:
            given = {pickling_library}.load(file)
    result = {python_callable}(*given["args"], **given["kwargs"])
    with open(sys.argv[2], "wb") as file:
        if result is not None:
            {pickling_library}.dump(result, file)

_main()
"""


class _Serializers(UserDict[str, Any]):
    """The modules that can serialize a function's arguments. Each is imported when looked up."""

    def __getitem__(self, name: str) -> Any:
        return import_module(super().__getitem__(name))


SERIALIZERS = _Serializers({name: name for name in ("pickle", "dill", "cloudpickle")})


def write_python_script(jinja_context: Mapping[str, Any], filename: str) -> None:
    """Write the script of `@task.docker`, whose arguments name an input and an output file."""
    has_arguments = bool(jinja_context["op_args"] or jinja_context["op_kwargs"])
    Path(filename).write_text(_SCRIPT.format(**jinja_context, has_arguments=has_arguments), "utf-8")


def prepare_virtualenv(
    venv_directory: str,
    python_bin: str,
    system_site_packages: bool,
    requirements: Sequence[str] | None = None,
    requirements_file_path: str | None = None,
    pip_install_options: Sequence[str] | None = None,
    index_urls: Sequence[str] | None = None,
) -> str:
    """Make a virtual environment in that folder, and return its interpreter."""
    shared = ["--system-site-packages"] * system_site_packages
    execute_in_subprocess([python_bin or "python3", "-m", "venv", *shared, venv_directory])
    python = f"{venv_directory}/bin/python"
    listed = [f"-r{requirements_file_path}"] if requirements_file_path else []
    if wanted := [*(requirements or ()), *listed]:
        options = [*(pip_install_options or ()), *index_options(index_urls)]
        execute_in_subprocess([python, "-m", "pip", "install", *options, *wanted])
    return python


def execute_in_subprocess(
    cmd: Sequence[str], cwd: str | None = None, env: Mapping[str, str] | None = None
) -> None:
    """Run a command with its output in the task's log, and raise if it fails."""
    subprocess.run(cmd, cwd=cwd, env=env, check=True)


@contextmanager
def patch_environ(new_env_variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for a `with` block."""
    before = {name: os.environ.get(name) for name in new_env_variables}
    os.environ.update(new_env_variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def timeout(seconds: float = 1, error_message: str = "Timeout") -> Iterator[None]:
    """Raise `AirflowTaskTimeout` in the block after that long, on the main thread only.

    It uses a signal of its own, so that the task's `execution_timeout` still holds.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def expire(*_: object) -> None:
        raise TaskTimeout(error_message)

    timer = threading.Timer(seconds, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR2])
    before = signal.signal(signal.SIGUSR2, expire)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGUSR2, before)


def renew_from_kt(*arguments: object, **options: object) -> NoReturn:
    """Fail. The Spark provider imports this, and calls it only with `use_krb5ccache`."""
    raise TaskFailure("dagbeat renews no Kerberos tickets. Keep one fresh with kinit or k5start.")
