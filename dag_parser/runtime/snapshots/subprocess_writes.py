"""Finds the project's files that a task's subprocess has written.

A file that changes while a program runs may as well have been edited or deployed. So the program's
command must also name it, and for code and settings, which people edit, name it as an output. What
dbt writes in `target/` counts without being named.
"""

import _io
import os
import posix
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from dag_parser.parsing.pinning import shell_commands
from dag_parser.parsing.pinning.live_files import SETTINGS_SUFFIXES, TEXT_SUFFIXES
from dag_parser.project_paths import TEMPLATE_SUFFIXES, ProjectPaths

_EDITED = (*SETTINGS_SUFFIXES, *TEMPLATE_SUFFIXES, ".py")
_SCRIPTS = (".sh", ".bash", ".py", ".r", ".js", ".rb", ".pl")
_MAX_TEXT = 2**16  # of a command, and of each script
_MAX_FOLDERS = 8

_State = tuple[int, int, int]


class SubprocessFiles:
    """The files that a program names, as they were when it started."""

    def __init__(
        self,
        command: object,
        cwd: object,
        env: Mapping[str, str] | None,
        project: ProjectPaths,
        pinned: Iterable[str],
    ) -> None:
        """`pinned` are the absolute paths of pinned files, which are recognised by name alone."""
        self._before: dict[str, _State | None] = {}
        self._in_named_folders: list[str] = []
        self._root, self._inode = project.roots[0], 0
        env = os.environ if env is None else env
        text = _expanded(_text_of(command), env)
        pinned, lower = [*pinned], text.lower()
        if not (pinned or any(suffix in lower for suffix in (*TEXT_SUFFIXES, *_SCRIPTS))):
            return  # before any pattern is compiled, which each attempt would pay for
        self._inode = _inode(self._root)
        try:
            folders = [os.path.abspath(_text_of(cwd))]
        except OSError:  # the working folder has been deleted
            folders = ["/"]
        for folder in re.findall(r"""\bcd[ ]+["']?([^\s;&|"']+)""", text)[:_MAX_FOLDERS]:
            folders.append(os.path.join(folders[0], folder))
        text += "".join(_expanded(script, env) for script in _scripts(text, folders))
        words, changed = {*shell_commands.words(text)}, {*shell_commands.changed(text)}
        named = changed | {word for word in words if not word.lower().endswith(_EDITED)}
        names = {*map(os.path.basename, named)}
        named_folders, changed_folders = {*map(_folder, words)}, {*map(_folder, changed)}
        runs_dbt = "dbt" in map(os.path.basename, words)  # which never names what it writes
        for abspath in pinned:
            folder, name = os.path.split(abspath)
            if name in names or (runs_dbt and "/target/" in abspath):
                self._before[abspath] = _state(abspath)
                continue
            counting = changed_folders if name.lower().endswith(_EDITED) else named_folders
            if os.path.basename(folder) in counting and _state(abspath):
                self._in_named_folders.append(abspath)
        for word in named:
            if word.lower().endswith((*TEXT_SUFFIXES, ".py")):
                for abspath in _absolute_paths(word, folders):
                    if project.in_project(abspath):
                        self._before[abspath] = _state(abspath)

    def changed(self) -> list[str]:
        """Return the files that changed. In a folder that is named, only deleted files count."""
        if not self._inode or _inode(self._root) != self._inode:  # a deployment has replaced it
            return []
        written = [abspath for abspath, before in self._before.items() if _state(abspath) != before]
        return written + [abspath for abspath in self._in_named_folders if not _state(abspath)]


def _folder(word: str) -> str:
    """Return the folder that a word names: `inbox` for `data/inbox/` or `inbox/*.json`."""
    above, name = os.path.split(word.rstrip("/"))
    return os.path.basename(above) if {*"*?$"} & {*name} else name


def _text_of(command: object) -> str:
    parts = command if isinstance(command, list | tuple) else [command]
    texts = (os.fsdecode(part) for part in parts if isinstance(part, str | bytes | os.PathLike))
    return " ".join(texts)[:_MAX_TEXT]


def _expanded(text: str, env: Mapping[str, str]) -> str:
    """Substitute the variables that a command is given, or that it sets to a single word."""
    if "$" not in text:
        return text
    own = dict(re.findall(r"""\b(\w+)=["']?([^\s;&|"']+)""", text))

    def value(found: re.Match[str]) -> str:
        return _text_of(own.get(found[1]) or env.get(found[1], found[0]))[: 2**12]

    for _ in range(2):  # a value may use another variable
        text = re.sub(r"\$\{?(\w+)\}?", value, text)[:_MAX_TEXT]
    return text


def _scripts(text: str, folders: list[str]) -> Iterator[str]:
    for word in {word for word in shell_commands.words(text) if word.lower().endswith(_SCRIPTS)}:
        for abspath in _absolute_paths(word, folders):
            with suppress(OSError, ValueError):
                if stat.S_ISREG(posix.stat(abspath).st_mode):
                    with _io.open(abspath, "rb") as file:
                        yield "\n" + os.fsdecode(file.read(_MAX_TEXT))


def _absolute_paths(word: str, folders: list[str]) -> set[str]:
    return {os.path.normpath(os.path.join(folder, word)) for folder in folders}


def _inode(abspath: str) -> int:
    return state[1] if (state := _state(abspath)) else -1


def _state(abspath: str) -> _State | None:
    """Return a file's time, inode and size from the disk, whatever is pinned."""
    try:
        status = posix.stat(abspath)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ino, status.st_size
