"""Serves a run's snapshot to the import system, in place of the folder on disk."""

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
from dag_parser.airflow_compat import search_path
from dag_parser.parsing.pinning.live_files import has_credential_name
from dag_parser.project_paths import ProjectPaths, is_in_source
from dag_parser.runtime.fork_server.channel import Disconnected
from dag_parser.runtime.snapshots import pinned_files
from dag_parser.spec.code import PinnedCode
from dag_parser.spec.task_requests import FindModule, FindWritten, ReadFile, Supervisor, TaskRequest

T = TypeVar("T")

_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class SnapshotImports:
    """Imports from the snapshot. As the task's `Supervisor`, it forwards what it cannot answer."""

    def __init__(self, code: PinnedCode, supervisor: Supervisor) -> None:
        self._code, self._files = code, code.files
        self._supervisor = supervisor
        self._folder = os.path.abspath(code.folder)
        self._project = ProjectPaths(self._folder)
        self._found: dict[str, str | None] = {}

    def ask(self, request: TaskRequest[T]) -> T:
        """Answer a request for a module that is already in memory, and forward any other."""
        # Of any other file, only the scheduler knows whether a task has written it.
        is_module = isinstance(request, ReadFile) and request.path.endswith(".py")
        if is_module and (content := self._files.get(cast(ReadFile, request).path)) is not None:
            return cast(T, content)
        return self._supervisor.ask(request)

    def install(self) -> None:
        """Make this process's imports and file functions use the snapshot from now on."""
        sys.path_hooks.insert(0, self._finder_for)
        for entry in list(sys.path_importer_cache):
            if self._project.in_project(os.path.abspath(entry)) is not None:
                del sys.path_importer_cache[entry]
        self._serve_modules_by_path()
        search_path.version_files = self._files
        pinned_files.install(self._code, self._supervisor)

    def _serve_modules_by_path(self) -> None:
        """Serve the modules that `spec_from_file_location` loads, which asks no finder."""
        original = machinery.SourceFileLoader.get_code

        def get_code(loader: machinery.SourceFileLoader, fullname: str) -> CodeType | None:
            path = os.fspath(loader.path)
            if self.in_source(path) in self._files:
                return _Loader(fullname, path, self).get_code(fullname)
            return original(loader, fullname)

        machinery.SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def in_source(self, path: str) -> str | None:
        """Return a path relative to the DAG folder ("" for itself), such as `../plugins/x.py`."""
        inside = self._project.in_project(os.path.abspath(path))
        return inside if inside is not None and is_in_source(inside) else None

    def rules_out(self, stem: str) -> bool:
        """Return whether a module that the snapshot lacks did not exist when it was taken."""
        if not stem.startswith("../"):
            return True
        forms = f"{stem}.py", f"{stem}/__init__.py"
        with suppress(Disconnected):
            return not (
                "/." in stem
                or any(map(has_credential_name, forms))
                or self.ask(ReadFile(f"../{stem.split('/')[1]}/")) is None
                or self.ask(FindWritten(forms))
            )
        return False

    def find(self, stem: str) -> str | None:
        """Return the snapshot's file or folder for a module, such as `lib/sales`, or None."""
        if not stem:  # the DAG folder itself, as a package
            return "" if self.ask(ReadFile("__init__.py")) is None else "__init__.py"
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if file in self._files:
                return file
        if stem not in self._found:
            self._found[stem] = self.ask(FindModule(stem))
        return self._found[stem]

    def _finder_for(self, entry: str) -> "_Finder":
        if self._project.in_project(os.path.abspath(entry)) == "..":
            return _Finder(os.path.abspath(entry), self)
        inside = self.in_source(entry)
        if inside is None or self._is_installed(inside) or os.path.isfile(entry):  # or an archive
            raise ImportError("not pinned", path=entry)
        return _Finder(os.path.abspath(entry), self)

    def _is_installed(self, inside: str) -> bool:
        """Return whether this part of the folder holds libraries, which no snapshot covers."""
        path = self._folder
        for part in filter(None, inside.split("/")):
            path = os.path.join(path, part)
            if (
                part == "site-packages"
                or path in (sys.base_prefix, *dag_parser.__path__)
                or any(os.path.exists(f"{path}/{mark}") for mark in _ENVIRONMENT_MARKS)
            ):
                return True
        return False


class _Finder(machinery.FileFinder):
    def __init__(self, path: str, snapshot: SnapshotImports) -> None:
        super().__init__(
            path,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        )
        self._snapshot = snapshot

    def find_spec(
        self, fullname: str, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        name = fullname.rpartition(".")[2]
        path = os.path.join(self.path, name)
        # In the folder above, only the DAG folder and those beside it are pinned: not `config.py`.
        stem, is_above = self._snapshot.in_source(path), self._snapshot.in_source(self.path) is None
        if stem is None or (is_above and os.path.isfile(f"{path}.py")):
            return super().find_spec(fullname, target)
        try:
            found = self._snapshot.find(stem)
        except Disconnected:
            # A task's fork that cannot reach the scheduler imports from the disk.
            return super().find_spec(fullname, target)
        if found not in (None, stem):
            path += ".py" if found == f"{stem}.py" else "/__init__.py"
            loader = _Loader(fullname, path, self._snapshot)
            return spec_from_file_location(fullname, path, loader=loader)
        # Snapshots hold no compiled extensions, nor folders that have only those.
        on_disk = super().find_spec(fullname, target)
        is_source = on_disk and isinstance(on_disk.loader, machinery.SourceFileLoader)
        if on_disk and (not is_source or not self._snapshot.rules_out(stem)):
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
            inside = self._snapshot.in_source(path)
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
