"""The files that a watch covers."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from stat import S_ISREG

from pathspec import GitIgnoreSpec

from dag_parser.spec.triggers import FileWatchSpec

ALWAYS_IGNORED = (".git", ".dagbeat", ".venv", "__pycache__", "node_modules")


class Coverage:
    """Paths are POSIX paths below the watched folder. Patterns are read as in .gitignore."""

    def __init__(self, spec: FileWatchSpec) -> None:
        self._spec = spec
        self._ignored = _patterns(*ALWAYS_IGNORED, *spec.ignore)

    @cached_property
    def _wanted(self) -> GitIgnoreSpec:
        return _patterns(self._spec.glob)

    def enters(self, folder: str) -> bool:
        return self._spec.recursive and not self._ignored.match_file(f"{folder.lower()}/")

    def covers(self, file: str) -> bool:
        return self._wanted.match_file(file.lower()) and not self._ignored.match_file(file.lower())

    def walk(self, root: str) -> Iterator[tuple[str, os.stat_result]]:
        """Links to files are followed, and links to folders are not."""
        folders = [""]
        for folder in folders:
            try:
                entries = list(os.scandir(os.path.join(root, folder)))
            except (FileNotFoundError, NotADirectoryError):
                continue
            for entry in entries:
                path = f"{folder}/{entry.name}" if folder else entry.name
                if entry.is_dir(follow_symlinks=False):
                    folders += [path] if self.enters(path) else []
                elif self.covers(path):
                    with suppress(OSError):  # it has gone, or is a broken link
                        if S_ISREG((status := entry.stat()).st_mode):
                            yield path, status


def _patterns(*lines: str) -> GitIgnoreSpec:
    # Without regard to case, since other people's systems export REPORT.CSV.
    return GitIgnoreSpec.from_lines(line.lower() for line in lines)
