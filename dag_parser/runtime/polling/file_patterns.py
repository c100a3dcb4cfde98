"""Tells which files a `FileWatch` covers."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from stat import S_ISREG

from pathspec import GitIgnoreSpec

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.triggers import FileWatchSpec

ALWAYS_IGNORED = (".git", ".dagbeat", ".venv", "__pycache__", "node_modules")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")


class FilePatterns:
    """A watch's `glob` and `ignore`, read as in .gitignore. Paths are below the watched folder."""

    def __init__(self, spec: FileWatchSpec) -> None:
        self._spec = spec
        self._ignored = _patterns(*ALWAYS_IGNORED, *spec.ignore)
        self._wanted = _patterns(spec.glob)

    @property
    def may_be_slow(self) -> bool:
        """Whether matching may be slow: it takes a name's length to the power of the stars."""
        return any(each.count("*") > 3 for each in (self._spec.glob, *self._spec.ignore))

    def enters(self, folder: str) -> bool:
        """Return whether the watch looks inside this subfolder."""
        return self._spec.recursive and not self._ignored.match_file(f"{folder.lower()}/")

    def covers(self, file: str) -> bool:
        """Return whether the file matches `glob` and is not ignored, in upper or lower case."""
        return self._wanted.match_file(file.lower()) and not self._ignored.match_file(file.lower())

    def walk(self, root: str) -> Iterator[tuple[str, os.stat_result]]:
        """Yield the covered files. Links to files are followed, and links to folders are not."""
        folders = [""]
        for folder in folders:
            try:
                entries = list(os.scandir(os.path.join(root, folder)))
            except (FileNotFoundError, NotADirectoryError):
                continue
            except PermissionError:
                if not folder:
                    raise
                continue  # one such as lost+found must not blind the whole watch
            for entry in entries:
                path = f"{folder}/{entry.name}" if folder else entry.name
                if entry.is_dir(follow_symlinks=False):
                    folders += [path] if self.enters(path) else []
                elif self.covers(path):
                    with suppress(OSError):  # it has gone, or is a broken link
                        if S_ISREG((status := entry.stat()).st_mode):
                            yield path, status


def _patterns(*lines: str) -> GitIgnoreSpec:
    try:
        # Without regard to case, since other people's systems export REPORT.CSV.
        return GitIgnoreSpec.from_lines(
            each for line in lines for each in _expand_braces(line.lower())
        )
    except (ValueError, re.error) as error:
        raise DefinitionError(
            f"The watch's glob or ignore is not a pattern ({error}). Write it as in .gitignore."
        ) from None


def _expand_braces(pattern: str) -> list[str]:
    """Expand `*.{csv,tsv}` into two patterns, and keep `#*` from being read as a comment."""
    pattern = re.sub("^#", r"\\#", pattern)
    if not (choice := _CHOICE.search(pattern)):
        return [pattern]
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    return [before + word.strip() + after for word in choice[1].split(",")]
