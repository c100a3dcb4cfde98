"""Tasks that call a function in another Python, which needs nothing of dagbeat's."""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import FunctionType
from typing import Any, Required, Unpack

from dag_parser.sdk.binding import Binding
from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.sdk.tasks import arguments
from dag_parser.sdk.tasks.arguments import TaskArguments

Location = str | os.PathLike[str]


class ExternalArguments(TaskArguments, total=False):
    """The keywords of the operators that use another interpreter."""

    python_callable: Required[Callable[..., Any]]
    op_args: Iterable[Any] | None
    op_kwargs: Mapping[str, Any] | None
    templates_dict: Mapping[str, Any] | None
    templates_exts: Sequence[str] | None
    string_args: Iterable[str] | None
    env_vars: Mapping[str, str] | None
    inherit_env: bool
    skip_on_exit_code: int | Collection[int] | None


class _ExternalOperator(PythonOperator):
    template_fields: Sequence[str] = ("python", "env_vars", *PythonOperator.template_fields)

    def __init__(
        self,
        *,
        string_args: Iterable[str] | None = None,
        env_vars: Mapping[str, str] | None = None,
        inherit_env: bool = True,
        skip_on_exit_code: int | Collection[int] | None = None,
        # Arguments always travel by pickle, and the other Python needs no particular package.
        serializer: str | None = None,
        use_dill: bool = False,
        expect_airflow: bool = False,
        expect_pendulum: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        function = self.python_callable
        while isinstance(function, functools.partial):
            function = function.func
        if not isinstance(inspect.unwrap(function), FunctionType):
            raise checks.wrong("python_callable", function, "a function written in Python")
        self.string_args = list(string_args or ())
        self.env_vars = arguments.environment("env_vars", env_vars)
        self.inherit_env = checks.flag("inherit_env", inherit_env)
        statuses = [skip_on_exit_code] if isinstance(skip_on_exit_code, int) else skip_on_exit_code
        self.skip_on_exit_code = list(statuses or ())

    def _interpreter_(self, context: Context) -> str:
        raise NotImplementedError

    def execute(self, context: Context) -> Any:
        from dag_parser.sdk.operators.external_python.caller import call_in_interpreter

        # These variables would make the other Python load this one's packages.
        inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
        environment = (inherited if self.inherit_env else {}) | (self.env or {}) | self.env_vars

        @functools.wraps(self.python_callable)
        def call(*args: Any, **kwargs: Any) -> Any:
            function: Any = self.python_callable
            while isinstance(function, functools.partial):
                args, kwargs = (*function.args, *args), function.keywords | kwargs
                function = function.func
            names = {"virtualenv_string_args": self.string_args}
            work = inspect.unwrap(function), args, kwargs, names
            python = self._interpreter_(context)
            return call_in_interpreter(python, *work, environment, self.skip_on_exit_code)

        context["templates_dict"] = self.templates_dict
        value = Binding(call).call(self.op_args, self.op_kwargs, self._portable_(context))
        if self.show_return_value_in_logs:
            print(f"Returned {value!r}")
        return value

    def _portable_(self, context: Context) -> dict[str, Any]:
        from dag_parser.sdk.operators.external_python.caller import is_portable

        binding = Binding(self.python_callable)
        wanted = [key for key in context if binding.accepts(key) or "context" in binding.named]
        values = {key: context[key] for key in wanted}
        values |= {"params": dict(values["params"])} if "params" in values else {}
        portable = {key: value for key, value in values.items() if is_portable(value)}
        parameters = list(inspect.signature(self.python_callable).parameters.values())
        for each in parameters[len(self.op_args) :]:
            not_sent = each.name in values and each.name not in {**portable, **self.op_kwargs}
            if not_sent and each.default is each.empty:
                raise TaskFailure(
                    f"{each.name!r} cannot go to another interpreter. Pass what the function "
                    "needs of it in op_kwargs, as a template."
                )
        return portable


def _location(name: str, value: Location | None) -> str | None:
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    return checks.optional(checks.one_line)(name, path)


class ExternalPythonOperator(_ExternalOperator):
    """Calls `python_callable` in `python`: the path of an interpreter, or a name on PATH.

    The function is sent as source, and its arguments and result as pickles. `env_vars` are added
    to the environment, or replace it with `inherit_env=False`.
    """

    def __init__(self, *, python: Location, **kwargs: Unpack[ExternalArguments]) -> None:
        super().__init__(**kwargs)
        self.python = checks.text("python", _location("python", python))

    def _interpreter_(self, context: Context) -> str:
        from dag_parser.sdk.operators.external_python.virtualenvs import interpreter

        return interpreter(self.python)


class PythonVirtualenvOperator(_ExternalOperator):
    """Like `ExternalPythonOperator`, in the environment `venv` or in one built for `requirements`.

    `requirements` is a list, or the name of a `.txt` file beside the DAG. Each environment is
    built once, from `python` or `python_version`, and kept in `venv_cache_path`.
    For example: `PythonVirtualenvOperator(task_id="t", python_callable=f, requirements=["rich"])`.
    """

    template_fields: Sequence[str] = (
        *("venv", "requirements", "index_urls", "pip_install_options", "venv_cache_path"),
        *_ExternalOperator.template_fields,
    )

    def __init__(
        self,
        *,
        requirements: str | Iterable[str] | None = None,
        venv: Location | None = None,
        python: Location | None = None,
        python_version: str | None = None,
        system_site_packages: bool = True,
        pip_install_options: Iterable[str] | None = None,
        index_urls: str | Iterable[str] | None = None,
        venv_cache_path: Location | None = None,
        **kwargs: Unpack[ExternalArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.requirements = _texts("requirements", requirements)
        self.venv = _location("venv", venv)
        version = checks.optional(checks.one_line)("python_version", python_version)
        self.python = _location("python", python) or (version and f"python{version.strip()}")
        self.system_site_packages = checks.flag("system_site_packages", system_site_packages)
        self.pip_install_options = _texts("pip_install_options", pip_install_options)
        self.index_urls = None if index_urls is None else _texts("index_urls", index_urls)
        self.venv_cache_path = _location("venv_cache_path", venv_cache_path)

    def _interpreter_(self, context: Context) -> str:
        from pathlib import Path

        from dag_parser.sdk.operators.external_python import virtualenvs

        cache = Path(self.venv_cache_path or virtualenvs.default_cache()).expanduser()
        if self.venv:
            folder = cache / os.path.expanduser(self.venv)
            if (python := folder / "bin" / "python").exists():
                return str(python)
            if not self.requirements:
                raise TaskFailure(
                    f"There is no environment {folder}. Make it with `python -m venv`, "
                    "or give requirements."
                )
        base = virtualenvs.interpreter(self.python or sys.executable)
        options = self.pip_install_options + virtualenvs.index_options(self.index_urls)
        lines = self._requirement_lines_(context)
        return virtualenvs.ensure_virtualenv(cache, base, lines, options, self.system_site_packages)

    def _requirement_lines_(self, context: Any) -> list[str]:
        # Not through `template_ext`, which would take any argument that ends in .txt for a file.
        from dag_parser.sdk.templates.template_files import read_template, snapshot_reader

        lines: list[str] = []
        for item in self.requirements:
            is_file = item.endswith(".txt") and not item.startswith("-") and "\n" not in item
            if is_file and os.path.isabs(item) and os.path.isfile(item):
                with open(item, encoding="utf-8-sig") as file:
                    text: str | None = file.read()
            elif is_file:
                text = read_template(context.dag, item, snapshot_reader(context.supervisor))
            else:
                text = item
            if text is None:
                raise TaskFailure(f"There is no file {item!r} of requirements beside the DAG file.")
            lines += filter(None, map(str.strip, text.splitlines()))
        return lines


def _texts(name: str, value: str | Iterable[str] | None) -> list[str]:
    listed = value if isinstance(value, Iterable | None) and not isinstance(value, str) else [value]
    return [checks.text(name, item) for item in listed or ()]
