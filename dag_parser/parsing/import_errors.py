"""Explains where a DAG file failed to load, why, and what to do about it."""

import re
import signal
import sys
import traceback
from collections.abc import Iterable

from dag_parser.parsing.parser.messages import ChildOutput
from dag_parser.parsing.records import Problem
from dag_parser.project_paths import ProjectPaths
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.masking import masked

MAX_MESSAGE_LENGTH = 2_000

_FRAME = re.compile(r'^  File "(.*)", line (\d+) in ', re.MULTILINE)
_OPERANDS = re.compile(r"unsupported operand type\(s\) for (?:>>|<<): '(\w+)' and '(\w+)'")
_INTO_A_TASK = "Code outside tasks runs whenever the file is loaded: move this into a task."

Frame = tuple[str, int | None]


def from_exception(project: ProjectPaths, file: str, error: BaseException) -> Problem:
    """Return the problem for an exception that a DAG file raised."""
    frames: list[Frame] = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
    elif isinstance(error, DefinitionError) and (named := getattr(error, "file", None)):
        absolute = named if named.startswith("/") else project.roots[0] + named
        frames.append((absolute, getattr(error, "line", None)))
    return locate_problem(project, file, frames, _explain(error))


def from_child_exit(
    project: ProjectPaths, output: ChildOutput, stacks: bytes, timeout: float
) -> Problem:
    """Return the problem for a child that ended with no result. `stacks` is faulthandler's dump."""
    if output.late:
        message = (
            f"Loading did not finish in {timeout:g} s. {_INTO_A_TASK} "
            "For a slow import, allow more time with --parse-timeout."
        )
    elif output.status < 0:
        cause = signal.strsignal(-output.status)
        message = f"Loading crashed with signal {-output.status} ({cause}). {_INTO_A_TASK}"
    else:
        message = f"Loading ended its process with status {output.status}. {_INTO_A_TASK}"
    for thread in stacks.decode("unicode_escape", errors="replace").split("\n\n"):
        frames = [(path, int(line)) for path, line in reversed(_FRAME.findall(thread))]
        if any(project.in_source(path) == output.file for path, _ in frames):
            return locate_problem(project, output.file, frames, message)
    return Problem(output.file, None, message)


def storable(message: str) -> str:
    """Return users' text with secrets masked, in a length and alphabet that any database stores."""
    message = masked(message)
    if len(message) > MAX_MESSAGE_LENGTH:
        half = MAX_MESSAGE_LENGTH // 2
        message = f"{message[:half]} ... {message[-half:]}"
    return message.replace("\0", "\\0").encode(errors="backslashreplace").decode()


def locate_problem(
    project: ProjectPaths, file: str, frames: Iterable[Frame], message: str
) -> Problem:
    """Return a problem at the DAG file's innermost line, naming the local module it had entered."""
    local = [(inside, line) for path, line in frames if (inside := project.in_source(path))]
    line = next((line for path, line in reversed(local) if path == file), None)
    if local and local[-1][0] != file:
        module, its_line = local[-1]
        message = f"In {module}{f':{its_line}' if its_line else ''}: {message}"
    return Problem(file, line or None, storable(message))


def _explain(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, DefinitionError):
        return str(error)
    if isinstance(error, SystemExit):
        return (
            f"The file called sys.exit({error.code!r}) while it loaded. Put that call under "
            '`if __name__ == "__main__":`, or list the file in .dagbeatignore if it is a script.'
        )
    text = str(error.msg if isinstance(error, SyntaxError) else error).strip()
    summary = f"{name}: {text}" if text else name
    summary += "" if summary.endswith((".", "?", "!")) else "."
    if isinstance(error, SyntaxError | ValueError) and "null bytes" in text:
        return f"{summary} It may be UTF-16: save it as UTF-8."
    if isinstance(error, SyntaxError):
        undecodable = "codec can't decode" in text or "encoding" in text
        return f"{summary} {'Save the file as UTF-8.' if undecodable else 'Correct the syntax.'}"
    if isinstance(error, ModuleNotFoundError) and text.startswith("No module named"):
        return f"{summary} Install it for {sys.executable}, or put it in the DAG folder."
    if isinstance(error, TypeError) and (operands := _OPERANDS.fullmatch(text)):
        if {"TaskFunction", "GroupFunction"} & {*operands.groups()}:
            return f"{summary} Call each decorated function to make its task, as in a() >> b()."
        if {*operands.groups()} <= {"list", "tuple"}:
            return (
                f"{summary} To link two lists of tasks, use cross_downstream(a, b) or chain(a, b)."
            )
    if isinstance(error, EOFError):
        return f"{summary} A DAG file cannot ask for input: read a setting or a file instead."
    if isinstance(error, ImportError):
        return summary if "dagbeat" in text else f"{summary} Correct the import."
    return f"{summary} Correct this line, or move it into a task if it need not run at load time."
