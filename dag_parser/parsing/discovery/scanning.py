"""Walks a DAG folder, and reads its code and templates."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dag_parser.parsing.discovery.ignore_files import IGNORE_FILES, Rule, ignoring_rule, read_rules
from dag_parser.parsing.discovery.ignored_templates import IgnoredTemplates, IgnoreFiles
from dag_parser.parsing.fingerprints import blob_hash
from dag_parser.parsing.pinning import live_files
from dag_parser.parsing.records import Problem
from dag_parser.project_paths import SIBLING_FOLDERS, TEMPLATE_SUFFIXES
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_CODE_FILE_BYTES

TOO_LARGE = f"is larger than {MAX_CODE_FILE_BYTES // 2**20} MiB, the limit for code and templates"


@dataclass(slots=True)
class Scan:
    """A folder's code and templates at one moment, by POSIX path relative to the folder."""

    folder: Path
    contents: dict[str, bytes] = field(default_factory=dict)
    manifest: dict[str, str] = field(default_factory=dict)  # {path: blob hash}
    ignored: set[str] = field(default_factory=set)
    links: list[str] = field(default_factory=list)  # the files that are symbolic links
    errors: list[Problem] = field(default_factory=list)  # of files and folders not read
    warnings: list[Problem] = field(default_factory=list)
    written: frozenset[str] = frozenset()  # the files that tasks have written
    pinned_again: frozenset[str] = frozenset()  # written too, but a `!pattern` pins them anyway
    live_rules: list[Rule] = field(default_factory=list)
    ignored_templates: IgnoredTemplates = field(default_factory=IgnoredTemplates)
    unread: dict[str, os.DirEntry[str]] = field(default_factory=dict)  # ignored, and so far unused

    def read_used(self, paths: Iterable[str]) -> None:
        """Read the ignored templates among these paths, and those that they name in turn."""
        waiting = list(paths)
        for path in waiting:
            if (entry := self.unread.pop(path, None)) and not self.is_live(path):
                _read_file(self, entry, path, ignored=True)
                waiting += self.ignored_templates.named_in(self.contents.get(path, b""))

    def is_live(self, path: str) -> bool:
        """Return whether tasks write a path, or it is listed as live. A folder's ends in `/`."""
        if path in self.written or not self.live_rules:
            return path in self.written
        own = path.removeprefix("../")
        forms = [own[: at + 1] for at, char in enumerate(own) if char == "/"]
        return any(ignoring_rule(self.live_rules, form) for form in (*forms, own))

    def is_declared_safe(self, path: str) -> bool:
        """Return whether a `!pattern` says that a file may be pinned, whatever it looks like."""
        own = path.removeprefix("../")
        return any(not rule.ignores and rule.matches(own) for rule in self.live_rules)


@dataclass(frozen=True, slots=True)
class Visit:
    """One folder that `walk` has listed."""

    prefix: str  # the folder's path with a closing slash; empty at the top
    files: list[os.DirEntry[str]]  # code, templates and ignore files
    real: str
    error: OSError | None = None


def is_code(name: str) -> bool:
    """Return whether a snapshot holds files of this name. Editors' hidden copies are left out."""
    return not name.startswith(".") and (
        name.endswith(".py") or name.lower().endswith(TEMPLATE_SUFFIXES)
    )


def is_skipped(folder: str) -> bool:
    """Return whether scans skip a folder: a hidden one, a cache, or one of installed packages."""
    name = os.path.basename(folder)
    return (
        name.startswith(".")
        or name in ("__pycache__", "node_modules", "site-packages", "lost+found")
        or any(os.path.exists(f"{folder}/{mark}") for mark in ("pyvenv.cfg", "conda-meta"))
    )


def is_skipped_in_sibling(folder: str) -> bool:
    """Like `is_skipped`, but also skip dbt's `target`: its project is often kept in `include`."""
    above, name = os.path.split(folder)
    return is_skipped(folder) or (name == "target" and os.path.exists(f"{above}/dbt_project.yml"))


def sibling_folders(folder: Path) -> list[Path]:
    """Return the folders beside the DAG folder whose code and templates a snapshot holds too."""
    named = (folder.parent / name for name in SIBLING_FOLDERS if name != folder.name)
    return [each for each in named if os.path.isdir(each)]


def walk(folder: Path, skips: Callable[[str], bool] = is_skipped) -> Iterator[Visit]:
    """Yield each folder after its parent, and those behind symbolic links after all the others."""
    queue: deque[tuple[str, tuple[str, ...], bool]] = deque()
    queue.append(("", (os.path.realpath(folder),), False))
    seen = set()
    while queue:
        prefix, trail, behind_link = queue.popleft()
        seen.add(trail[-1])
        try:
            with os.scandir(folder / prefix) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Visit(prefix, [], trail[-1], error)
            continue
        files, below = [], []
        for entry in entries:
            linked = entry.is_symlink()
            if not (os.path.isdir(entry) if linked else entry.is_dir()):
                if is_code(entry.name) or entry.name in IGNORE_FILES:
                    files.append(entry)
            elif not skips(entry.path):
                real = os.path.realpath(entry) if linked else os.path.join(trail[-1], entry.name)
                step = (f"{prefix}{entry.name}/", (*trail, real), behind_link or linked)
                if not linked:
                    below.append(step)
                elif not (behind_link and real in seen) and not _would_loop(real, trail):
                    seen.add(real)
                    queue.append(step)
        queue.extendleft(reversed(below))
        yield Visit(prefix, files, trail[-1])


def _would_loop(target: str, trail: tuple[str, ...]) -> bool:
    return any(Path(step).is_relative_to(target) for step in trail)


def scan(folder: Path) -> Scan:
    """Read a folder. Raises `DefinitionError` if it, or an ignore file, cannot be read."""
    result = Scan(folder)
    rules_in: dict[str, list[Rule] | None] = {}  # None: the whole folder is ignored
    searched, ignore_files = set(), IgnoreFiles(folder)
    for visit in walk(folder):
        if visit.error and not visit.prefix:
            raise DefinitionError(f"The folder {folder} {_unreadable(visit.error)}")
        path = visit.prefix.removesuffix("/")
        rules = rules_in[path[: path.rfind("/") + 1]] if path else []
        # A second way into one folder would define each of its DAGs twice.
        if rules is None or visit.real in searched or _is_ignored(result, rules, visit.prefix):
            rules = None
        else:
            searched.add(visit.real)
            rules = rules + _own_rules(visit)
            if visit.error and not isinstance(visit.error, FileNotFoundError):
                result.errors.append(Problem(path, None, f"This folder {_unreadable(visit.error)}"))
        rules_in[visit.prefix] = rules
        for entry in visit.files:
            if entry.name in IGNORE_FILES:
                continue
            file = visit.prefix + entry.name
            ignored = rules is None or _is_ignored(result, rules, file)
            is_template = not file.endswith(".py")
            if ignored and is_template and (top := ignore_files.hiding(file)) is not None:
                result.ignored_templates.add(file, top)
                result.unread[file] = entry
            else:
                _read_file(result, entry, file, ignored=ignored)
    return result


def scan_source(folder: Path, written: Collection[str] = ()) -> Scan:
    """Like `scan`, but with the sibling folders, and without the templates that stay live.

    Of the ignored templates, the scan has those that other files name. Parsing may add more.
    """
    result = scan(folder)
    result.live_rules = read_live_rules(folder)
    result.written = frozenset(path for path in written if not result.is_declared_safe(path))
    result.pinned_again = frozenset(written) - result.written
    for file in [f for f in result.manifest if not f.endswith(".py") and result.is_live(f)]:
        del result.manifest[file], result.contents[file]
    for other in sibling_folders(folder):
        top, count = f"../{other.name}/", len(result.manifest)
        for visit in walk(other, is_skipped_in_sibling):
            for entry in visit.files:
                file = top + visit.prefix + entry.name
                if file.endswith(".py"):
                    is_wanted = file not in result.written
                else:
                    is_wanted = other.name != "config" and is_code(entry.name)
                    is_wanted = is_wanted and not result.is_live(file)
                if is_wanted and (
                    not live_files.has_credential_name(file) or result.is_declared_safe(file)
                ):
                    _read_file(result, entry, file, ignored=result.is_live(file))
                    if _sets_credentials(result, file):
                        del result.manifest[file], result.contents[file]
        if len(result.manifest) > count:  # tells this snapshot from one that left the folder out
            result.contents[top], result.manifest[top] = b"", blob_hash(b"")
    if result.unread:
        result.read_used(filter(result.is_declared_safe, result.unread))
        for content in list(result.contents.values()):
            result.read_used(result.ignored_templates.named_in(content))
    return result


def read_live_rules(folder: Path) -> list[Rule]:
    """Return the rules of the folder's .dagbeatlive, which lists the files that are not pinned."""
    try:
        return read_rules(live_files.LIVE_FILE, (folder / live_files.LIVE_FILE).read_bytes())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise DefinitionError(f"{live_files.LIVE_FILE} {_unreadable(error)}") from None


def _sets_credentials(result: Scan, file: str) -> bool:
    """Detect a script of `export` lines or the like. In Python and SQL such words are just code."""
    content = result.contents.get(file)
    if not content or file.lower().endswith((".py", ".sql", ".hql", ".html", ".htm")):
        return False
    return live_files.holds_key(content) or bool(
        live_files.line_of_secret(file, content) and not result.is_declared_safe(file)
    )


def _own_rules(visit: Visit) -> list[Rule]:
    rules = []
    for entry in visit.files:
        if entry.name in IGNORE_FILES:
            file = visit.prefix + entry.name
            try:
                rules += read_rules(file, Path(entry).read_bytes())
            except OSError as error:
                raise DefinitionError(f"{file} {_unreadable(error)}") from None
    return rules


def _is_ignored(result: Scan, rules: list[Rule], path: str) -> bool:
    rule = ignoring_rule(rules, path)
    if rule and path.endswith((".py", "/")) and (ambiguity := rule.ambiguity(path)):
        result.warnings.append(ambiguity)
    return rule is not None


def _read_file(result: Scan, entry: os.DirEntry[str], file: str, *, ignored: bool) -> None:
    try:
        file.encode()
        if entry.is_symlink():
            result.links.append(file)
        if entry.stat().st_size > MAX_CODE_FILE_BYTES:
            is_sibling = file.startswith("../")
            advice = f"list it in {live_files.LIVE_FILE}" if is_sibling else "ignore this one"
            fault = (
                f"{TOO_LARGE}, and is not pinned. Keep data in another type of file, or {advice}."
            )
        else:
            if entry.is_file():
                with open(entry, "rb", buffering=0) as stream:
                    result.contents[file] = content = stream.readall()
                result.manifest[file] = blob_hash(content)
                if ignored:
                    result.ignored.add(file)
            return
    except UnicodeEncodeError:
        file = file.encode(errors="replace").decode()
        fault = "has a path that is not UTF-8. Rename it."
    except OSError as error:
        if not os.path.lexists(entry):  # deleted since it was listed
            return
        fault = _unreadable(error)
    if not ignored:
        is_dag_file = file.endswith(".py") and not file.startswith("../")
        problems = result.errors if is_dag_file else result.warnings
        problems.append(Problem(file, None, f"This file {fault}"))


def _unreadable(error: OSError) -> str:
    return f"cannot be read: {error.strerror}. Check its permissions, or where it links to."
