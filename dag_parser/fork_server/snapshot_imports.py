"""Serving a run's pinned snapshot to the import system, in place of the folder on disk."""

import io
import linecache
import os
import sys
from contextlib import suppress
from importlib import machinery
from importlib.util import decode_source, spec_from_file_location
from types import CodeType, ModuleType
from typing import TypeVar, cast

import dag_parser
from dag_parser.fork_server.channel import Disconnected
from dag_parser.loading.places import beside
from dag_parser.spec.code import Code
from dag_parser.spec.questions import FindModule, Question, ReadFile, Supervisor

T = TypeVar("T")

_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class SnapshotImports:
    """Imports from the snapshot. It also passes on the task's requests that it cannot answer."""

    def __init__(self, code: Code, supervisor: Supervisor) -> None:
        self._files = code.files
        self._supervisor = supervisor
        self._folders = (os.path.abspath(code.folder), os.path.realpath(code.folder))
        self._found: dict[str, str | None] = {}

    def ask(self, question: Question[T]) -> T:
        if isinstance(question, ReadFile) and question.path in self._files:
            return cast(T, self._files[question.path])
        return self._supervisor.ask(question)

    def install(self) -> None:
        sys.path_hooks.insert(0, self._finder_for)
        for entry in list(sys.path_importer_cache):
            if self.below(entry) is not None:
                del sys.path_importer_cache[entry]

    def below(self, path: str) -> str | None:
        """The path within the folder ("" for the folder itself), or else as `beside` has it."""
        path = os.path.abspath(path)
        for folder in self._folders:
            if _is_within(path, folder):
                return path[len(folder) :].lstrip("/")
        return beside(self._folders[0], path)

    def find(self, stem: str) -> str | None:
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if file in self._files:
                return file
        if stem not in self._found:
            self._found[stem] = self.ask(FindModule(stem))
        return self._found[stem]

    def _finder_for(self, entry: str) -> "_Finder":
        inside = self.below(entry)
        if inside is None or self._is_installed(inside) or os.path.isfile(entry):  # or an archive
            raise ImportError("not pinned", path=entry)
        return _Finder(os.path.abspath(entry), inside, self)

    def _is_installed(self, inside: str) -> bool:
        """Whether this part of the folder holds libraries, which no snapshot covers."""
        path = self._folders[0]
        for part in filter(None, inside.split("/")):
            path = os.path.join(path, part)
            if (
                part == "site-packages"
                or path in (sys.base_prefix, *dag_parser.__path__)
                or any(os.path.exists(f"{path}/{mark}") for mark in _ENVIRONMENT_MARKS)
            ):
                return True
        return False


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


class _Finder(machinery.FileFinder):
    def __init__(self, path: str, inside: str, snapshot: SnapshotImports) -> None:
        super().__init__(
            path,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        )
        self._prefix = f"{inside}/" if inside else ""
        self._snapshot = snapshot

    def find_spec(
        self, fullname: str, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        stem = self._prefix + fullname.rpartition(".")[2]
        try:
            found = self._snapshot.find(stem)
        except Disconnected:
            # A task's own fork has no one to ask. Like a program that it runs, it sees the disk.
            return super().find_spec(fullname, target)
        path = os.path.join(self.path, (found or stem).removeprefix(self._prefix))
        if found not in (None, stem):
            loader = _Loader(fullname, path, self._snapshot)
            return spec_from_file_location(fullname, path, loader=loader)
        # Snapshots hold no compiled extensions, nor folders that have only those.
        on_disk = super().find_spec(fullname, target)
        # Of the folders beside, a version holds only what its file imported while it loaded.
        is_source = on_disk and isinstance(on_disk.loader, machinery.SourceFileLoader)
        if on_disk and (not is_source or stem.startswith("../")):
            return on_disk
        if found is None:
            return None
        portion = machinery.ModuleSpec(fullname, None)
        portion.submodule_search_locations = [path]
        return portion


class _Loader(machinery.SourceFileLoader):
    def __init__(self, fullname: str, path: str, snapshot: SnapshotImports) -> None:
        super().__init__(fullname, path)
        self._snapshot = snapshot

    def get_data(self, path: str) -> bytes:
        with suppress(Disconnected):
            inside = self._snapshot.below(path)
            if inside and (content := self._snapshot.ask(ReadFile(inside))) is not None:
                return content
        return super().get_data(path)  # a package's data, which snapshots leave out

    def get_code(self, fullname: str) -> CodeType:
        """Compile afresh: the bytecode cached on disk belongs to the file on disk."""
        source = self.get_data(self.path)
        lines = io.StringIO(decode_source(source)).readlines()
        # For tracebacks. An entry with no modification time is never checked against the disk.
        linecache.cache[self.path] = (len(source), None, lines, self.path)
        return compile(source, self.path, "exec", dont_inherit=True)
