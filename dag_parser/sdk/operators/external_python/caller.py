"""Calls a function in another interpreter, to which it goes as source text."""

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


def call_elsewhere(
    python: str,
    function: FunctionType,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    names: Mapping[str, Any],
    environment: Mapping[str, str],
    skip_statuses: Collection[int],
) -> Any:
    """`names` are further globals for the function."""
    order: dict[str, Any] = {"function": _parcel(function), "args": args, "kwargs": kwargs}
    order |= {"values": dict(names), "imports": {}, "functions": {}, "exceptions": {}}
    _add_what_it_uses(function, order)
    pickled = io.BytesIO()
    try:
        _Pickler(pickled, _PROTOCOL).dump(order)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise TaskFailure(
            f"An argument of {function.__name__} cannot go to another interpreter: {error}. "
            "Pass plain data."
        ) from None
    with tempfile.TemporaryDirectory(prefix="dagbeat-") as folder:
        Path(folder, "order").write_bytes(pickled.getvalue())
        # A copy, since a script's folder is put first on the path of imports.
        script = shutil.copy(Path(__file__).with_name("script.py"), Path(folder, "_guest.py"))
        status = run([python, "-u", os.fspath(script), folder], environment)
        if status in skip_statuses:
            raise PiFlowSkip(f"{python} exited with status {status}.")
        if status:
            raise TaskFailure(f"{python} exited with status {status}.")
        answer = Path(folder, "answer")
        return _outcome(answer.read_bytes(), order["exceptions"]) if answer.exists() else None


def run(command: Sequence[str], environment: Mapping[str, str] | None = None) -> int:
    """Its output goes to the log."""
    sys.stdout.flush()
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, env=environment).returncode
    except OSError as error:
        raise TaskFailure(f"Cannot start {command[0]}: {error.strerror}.") from None


def _outcome(answer: bytes, ours: Mapping[str, str]) -> Any:
    try:
        kind, value = pickle.loads(answer)
    except (ImportError, AttributeError) as error:
        raise TaskFailure(
            f"The function returned something that only its own interpreter knows: {error}. "
            "Return plain data."
        ) from None
    if kind == "value":
        return value
    if kind in ours:
        raise getattr(exceptions, ours[kind])(value)
    if kind == "NameError":
        value += ". The function runs in another interpreter: import or define that inside it."
    raise TaskFailure(f"{kind}: {value}")


def _parcel(function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)
    found = [node for node in ast.walk(ast.parse("".join(lines))) if _defines(node, code)]
    if len(found) != 1:
        raise TaskFailure(
            f"The source of {function.__name__} cannot be found, so it cannot go to another "
            "interpreter. Define it with def, in a file."
        )
    node: Any = found[0]
    # What these name may not exist there. The defaults go as values.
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
    # Its line may hold others, so it is the one whose body is where the instructions are.
    body = node.body
    starts = {(line, column) for line, _, column, _ in code.co_positions()}
    return node.lineno == code.co_firstlineno and (body.lineno, body.col_offset) in starts


def _add_what_it_uses(function: FunctionType, order: dict[str, Any]) -> None:
    """Plain values, imports and the file's other functions follow it."""
    for name, value in _outer_names(function):
        if isinstance(value, ModuleType):
            order["imports"][name] = value.__name__, None
            below = (f"{value.__name__}.{part}" for part in function.__code__.co_names)
            order["imports"] |= {each: (each, None) for each in below if each in sys.modules}
        elif isinstance(value, type) and issubclass(value, PiFlowError):
            known = (base for base in value.__mro__ if base.__module__ == exceptions.__name__)
            order["exceptions"][name] = next(known).__name__
        elif isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            if name not in order["functions"]:
                order["functions"][name] = _parcel(value)
                _add_what_it_uses(value, order)
        elif is_portable(value) or type(value).__module__ in ("re", "logging", "decimal"):
            order["values"][name] = value
        elif module := inspect.getmodule(value):
            own_name = getattr(value, "__qualname__", name)
            if getattr(module, own_name, None) is value:
                order["imports"][name] = module.__name__, own_name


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
