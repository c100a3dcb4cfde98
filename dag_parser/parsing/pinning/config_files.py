"""Chooses which configuration files to pin, from what a DAG file used as it loaded."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import takewhile
from posixpath import basename
from typing import NamedTuple

from dag_parser.parsing.discovery.scanning import Scan
from dag_parser.parsing.fingerprints import ABSENT, FOLDER, blob_hash
from dag_parser.parsing.parser.messages import FileUses
from dag_parser.parsing.pinning import live_files, shell_commands
from dag_parser.parsing.pinning.live_files import LIVE_FILE, SETTINGS_SUFFIXES, TEXT_SUFFIXES
from dag_parser.parsing.records import Probe, Problem
from dag_parser.project_paths import ProjectPaths, is_in_source
from dag_parser.spec.code import (
    SUBFOLDERS,
    DiskLayout,
    FolderListing,
    child_of,
    entry_kind,
    parents_of,
)
from dag_parser.spec.limits import MAX_CODE_FILE_BYTES, MAX_PINNED_BYTES


class Pins(NamedTuple):
    """The files pinned for one DAG file, and warnings about those that could not be."""

    files: dict[str, str]  # {path: blob hash}
    layout: DiskLayout | None
    warnings: list[Problem]
    outputs: tuple[str, ...] = ()  # the absolute paths that it read, and that tasks write


class _Copy(NamedTuple):
    hash: str | None = None  # None: the file stays live
    content: bytes = b""
    warning: Problem | None = None


class Pinner:
    """Chooses the pins for one ingest. Each file is read once, however many DAG files use it."""

    def __init__(self, scan: Scan, blobs: dict[str, bytes]) -> None:
        """Pinned content is added to `blobs`, unless the scan has it."""
        self._scan, self._blobs = scan, blobs
        self._project = ProjectPaths(str(scan.folder))
        # The root and the home folder are no project: they hold many unrelated files.
        self._has_project = str(scan.folder.parent) not in ("/", os.path.expanduser("~"))
        self._copy, self._entries = cache(self._read), cache(folder_entries)
        self._path_of = cache(self._locate)

    def pins(self, uses: FileUses, probes: Collection[Probe], code: Mapping[str, str]) -> Pins:
        """Return one file's pins. `probes` leave out what it wrote, and `code` is its imports."""
        seen = {(probe.kind, probe.path): probe.seen for probe in probes}
        commands = (re.sub(r"\{\{[^{}]*\}\}", "$_", command) for command in uses.commands)
        # A target stands for any file of its name, unless its whole path is known.
        written = {
            self._path_of(os.path.normpath(target))
            if _is_literal_path(target)
            else f"/{basename(target)}"
            for command in commands
            for target in shell_commands.outputs(command)
        }
        files: dict[str, str] = {}
        presence: dict[str, str] = {}
        warnings, outputs, room = [], [], MAX_PINNED_BYTES
        # A template that is in the snapshot needs no second copy.
        templates = (
            ("content", abspath)
            for abspath in uses.templates
            if not abspath.endswith(".py") and self._path_of(abspath) not in self._scan.manifest
        )
        for kind, abspath in (*uses.accesses, *templates):
            path, found = self._path_of(abspath), seen.get((kind, abspath))  # type: ignore[arg-type]
            if path is None or kind == "listing" or path in files:
                continue
            if found == FOLDER:
                presence[path] = FOLDER
            elif kind == "content" and path in code:
                files[path] = code[path]
            elif written & {path, f"/{basename(path)}"} or self._scan.is_live(path):
                outputs.append(abspath)
            elif found is None or not self._is_pinnable(path):
                continue
            elif kind == "presence" or found == ABSENT:
                if path.lower().endswith((*TEXT_SUFFIXES, "ignore")):
                    presence[path] = found
            elif (copy := self._copy(path, abspath)).hash is None:
                warnings += [copy.warning] if copy.warning else []
            elif copy.hash != found:
                warnings.append(_not_pinned(path, "it changed while it was being ingested"))
            elif len(copy.content) > room:
                limit = f"one DAG file can pin {MAX_PINNED_BYTES // 2**20} MiB in all"
                warnings.append(_not_pinned(path, limit))
            else:
                files[path], room = copy.hash, room - len(copy.content)
                if copy.hash != self._scan.manifest.get(path):
                    self._blobs[copy.hash] = copy.content
        listings = dict(self._listings(uses, [*files, *code]))
        if not (
            files
            or any(found != FOLDER for found in presence.values())
            or any(not name.endswith("/") for each in listings.values() for name in each.names)
        ):
            return Pins({}, None, warnings, tuple(outputs))
        presence = {path: found for path, found in presence.items() if path not in files}
        home = os.environ.get("AIRFLOW_HOME", self._scan.folder.parent)
        origins = self._origin("."), self._origin(os.path.expanduser(home))
        layout = DiskLayout(
            tuple(sorted(files)), presence, listings, str(self._scan.folder), *origins
        )
        return Pins(files, layout, warnings, tuple(outputs))

    def _locate(self, abspath: str) -> str | None:
        path = self._project.in_project(abspath)
        return path if path is not None and (self._has_project or is_in_source(path)) else None

    def _origin(self, folder: str) -> str:
        abspath = os.path.abspath(folder)
        return abspath if (path := self._project.in_project(abspath)) is None else path

    def _is_pinnable(self, path: str) -> bool:
        scan = self._scan
        # Outside the source, JSON is as often another program's data as it is configuration.
        is_doubtful = not is_in_source(path) and path.lower().endswith(".json")
        is_doubtful = is_doubtful or live_files.has_credential_name(path)
        return path in scan.manifest or (
            live_files.may_be_pinned(path) and (not is_doubtful or scan.is_declared_safe(path))
        )

    def _read(self, path: str, abspath: str) -> _Copy:
        scanned = self._scan.manifest.get(path)
        is_safe = scanned or self._scan.is_declared_safe(path)
        target = "/".join(os.path.realpath(abspath).split("/")[-2:])  # if it is a link
        if not is_safe and live_files.has_credential_name(target):
            return _Copy()
        try:
            with open(abspath, "rb") as file:
                content = file.read(MAX_CODE_FILE_BYTES + 1)
        except OSError as error:
            return _Copy(warning=_not_pinned(path, f"it cannot be read ({error.strerror})"))
        if (hash_ := blob_hash(content)) == scanned:
            return _Copy(hash_, self._scan.contents[path])
        if live_files.is_binary(path, content[: 2**13]):
            return _Copy()
        if len(content) > MAX_CODE_FILE_BYTES:
            cause = f"it is larger than {MAX_CODE_FILE_BYTES // 2**20} MiB"
            return _Copy(warning=_not_pinned(path, cause))
        if live_files.holds_key(content):
            return _Copy()
        if not is_safe and (line := live_files.line_of_secret(path, content)):
            cause = "this line seems to hold a password or token"
            remedy = f" If it holds none, list it there as !{basename(path)}"
            return _Copy(warning=_not_pinned(path, cause, line, remedy))
        return _Copy(hash_, content)

    def _listings(self, uses: FileUses, used: list[str]) -> Iterator[tuple[str, FolderListing]]:
        """Yield each listed folder's entries of the kinds that the DAG is built from."""
        listed = {
            path: self._entries(abspath)
            for kind, abspath in uses.accesses
            if kind == "listing" and (path := self._path_of(abspath)) is not None
            if os.path.isdir(abspath) and not self._scan.is_live(f"{path}/")
        }
        if not listed:
            return
        words = {word for name in uses.ids for word in _words(name)}
        # A name that is mapped over is in an id only by chance.
        words -= {word for value in uses.mapped for word in _words(basename(value))}
        named = [
            child_of(folder, name)
            for folder, names in listed.items()
            for name in (_named_in_ids(names, words) if is_in_source(folder) else ())
        ]
        giving_ids = {next(parents_of(path.removesuffix("/"))) for path in named}

        def top(folder: str) -> str:
            """Return the folder at which the walk that reached this one began."""
            return [folder, *takewhile(listed.__contains__, parents_of(folder))][-1]

        kinds: defaultdict[str, set[str]] = defaultdict(set)  # by the top of each walk
        for path in (*used, *named):
            kind = entry_kind(path)
            for depth, folder in enumerate(parents_of(path.removesuffix("/"))):
                if folder in listed:
                    kinds[top(folder)].update((kind, SUBFOLDERS) if depth else (kind,))
        for folder, names in listed.items():
            pinned = kinds[top(folder)] | set(SETTINGS_SUFFIXES if is_in_source(folder) else ())
            if pinned:
                kept = tuple(name for name in names if entry_kind(name) in pinned)
                yield folder, FolderListing(tuple(sorted(pinned)), kept, folder in giving_ids)


def _named_in_ids(names: list[str], words: set[str]) -> list[str]:
    """Return the entries whose names are in task ids, if that holds for most of their kind."""
    named = [name for name in names if words.issuperset(_words(os.path.splitext(name)[0]))]
    own, total = Counter(map(entry_kind, named)), Counter(map(entry_kind, names))
    return [name for name in named if 2 * own[entry_kind(name)] > total[entry_kind(name)]]


def folder_entries(abspath: str) -> list[str]:
    """List a folder in the disk's order, on which a DAG's edges may depend. Folders end in `/`."""
    with suppress(OSError), os.scandir(abspath) as entries:
        return [e.name + "/" * e.is_dir() for e in entries if e.name.isprintable()]
    return []


def _is_literal_path(path: str) -> bool:
    return path.startswith("/") and "$" not in path


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _not_pinned(path: str, cause: str, line: int | None = None, more: str = "") -> Problem:
    return Problem(
        path,
        line,
        f"This file is not pinned: {cause}. Tasks read it from the disk as it is then, and "
        f"workers need their own copy. If that is meant, list it in {LIVE_FILE}.{more}",
    )
