"""Sends a function's source and arguments to another interpreter, and reads back the result."""

import ast
import dis
import inspect
import io
import linecache
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from dag_parser.sdk import exceptions
from dag_parser.sdk.exceptions import PiFlowError, PiFlowSkip, TaskFailure

_PROTOCOL = 4  # which every Python from 3.4 reads
_SCALARS = (str, bytes, int, float, type(None), date, timedelta, Path)


def is_portable(value: object) -> bool:
    """Return whether any Python can unpickle the value."""
    if isinstance(value, dict):
        return all(map(is_portable, value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(is_portable, value))
    return isinstance(value, _SCALARS)


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, datetime) and type(value) is not datetime:
            return value.isoformat(), getattr(value, "timezone_name", None) or "UTC"
        return None


def call_in_interpreter(
    python: str,
    function: FunctionType,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    names: Mapping[str, Any],
    environment: Mapping[str, str],
    skip_statuses: Collection[int],
) -> Any:
    """Call the function in `python`, and return its result. `names` are further globals for it."""
    request: dict[str, Any] = {"function": _definition(function), "args": args, "kwargs": kwargs}
    request |= {"values": dict(names), "imports": {}, "functions": {}, "exceptions": {}}
    _add_dependencies(function, request)
    pickled = io.BytesIO()
    try:
        _Pickler(pickled, _PROTOCOL).dump(request)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise TaskFailure(
            f"An argument of {function.__name__} cannot go to another interpreter: {error}. "
            "Pass plain data."
        ) from None
    with tempfile.TemporaryDirectory(prefix="dagbeat-") as folder:
        Path(folder, "request").write_bytes(pickled.getvalue())
        # Run a copy, since Python puts a script's folder first on `sys.path`.
        script = shutil.copy(Path(__file__).with_name("script.py"), Path(folder, "_script.py"))
        status = run([python, "-u", os.fspath(script), folder], environment)
        if status in skip_statuses:
            raise PiFlowSkip(f"{python} exited with status {status}.")
        if status:
            raise TaskFailure(f"{python} exited with status {status}.")
        result = Path(folder, "result")
        return (
            _unpack_result(result.read_bytes(), request["exceptions"]) if result.exists() else None
        )


def run(command: Sequence[str], environment: Mapping[str, str] | None = None) -> int:
    """Run a command with its output in the task's log, and return its exit status."""
    sys.stdout.flush()
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, env=environment).returncode
    except OSError as error:
        raise TaskFailure(f"Cannot start {command[0]}: {error.strerror}.") from None


def _unpack_result(result: bytes, sdk_exceptions: Mapping[str, str]) -> Any:
    try:
        kind, value = pickle.loads(result)
    except (ImportError, AttributeError) as error:
        raise TaskFailure(
            f"The function returned something that only its own interpreter knows: {error}. "
            "Return plain data."
        ) from None
    if kind == "value":
        return value
    if kind in sdk_exceptions:
        raise getattr(exceptions, sdk_exceptions[kind])(value)
    if kind == "NameError":
        value += ". The function runs in another interpreter: import or define that inside it."
    raise TaskFailure(f"{kind}: {value}")


def _definition(function: FunctionType) -> dict[str, Any]:
    """Return the function's source and defaults, from which the script defines it again."""
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)
    found = [node for node in ast.walk(ast.parse("".join(lines))) if _defines(node, code)]
    if len(found) != 1:
        raise TaskFailure(
            f"The source of {function.__name__} cannot be found, so it cannot go to another "
            "interpreter. Define it with def, in a file."
        )
    node: Any = found[0]
    # Defaults and annotations may name what the other interpreter lacks. Defaults go as values.
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    if isinstance(node, ast.Lambda):
        source = f"function = {ast.unparse(node)}"
    else:
        node.decorator_list, node.returns = [], None
        source = ast.unparse(node)
    return {
        "file": f"<{function.__name__} of {os.path.basename(code.co_filename)}>",
        "source": source,
        "defaults": (function.__defaults__, function.__kwdefaults__),
    }


def _defines(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        first = min(part.lineno for part in (node, *node.decorator_list))
        return (node.name, first) == (code.co_name, code.co_firstlineno)
    if not isinstance(node, ast.Lambda) or code.co_name != "<lambda>":
        return False
    # A line may hold several lambdas, so compare the position of the body too.
    body = node.body
    starts = {(line, column) for line, _, column, _ in code.co_positions()}
    return node.lineno == code.co_firstlineno and (body.lineno, body.col_offset) in starts


def _add_dependencies(function: FunctionType, request: dict[str, Any]) -> None:
    """Add the plain values, imports and functions of the same file that the function uses."""
    for name, value in _outer_names(function):
        if isinstance(value, ModuleType):
            request["imports"][name] = value.__name__, None
            below = (f"{value.__name__}.{part}" for part in function.__code__.co_names)
            request["imports"] |= {each: (each, None) for each in below if each in sys.modules}
        elif isinstance(value, type) and issubclass(value, PiFlowError):
            # By identity, since `use_airflow_names` changes these classes' own names and modules.
            ours = {kind: own for own, kind in inspect.getmembers(exceptions, inspect.isclass)}
            request["exceptions"][name] = next(ours[base] for base in value.__mro__ if base in ours)
        elif isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            if name not in request["functions"]:
                request["functions"][name] = _definition(value)
                _add_dependencies(value, request)
        elif is_portable(value) or type(value).__module__ in ("re", "logging", "decimal"):
            request["values"][name] = value
        elif module := inspect.getmodule(value):
            own_name = getattr(value, "__qualname__", name)
            if getattr(module, own_name, None) is value:
                request["imports"][name] = module.__name__, own_name


def _outer_names(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet bound
            yield name, cell.cell_contents
    waiting = [function.__code__]
    while waiting:
        code = waiting.pop()
        waiting += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                yield step.argval, function.__globals__[step.argval]
