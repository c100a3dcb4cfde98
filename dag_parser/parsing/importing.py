"""Runs one DAG file and collects its DAGs. Use it only in a process that is thrown away after."""

import ast
import io
import linecache
import os
import sys
import zlib
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, module_from_spec
from pathlib import Path, PurePosixPath
from types import CodeType, ModuleType
from warnings import catch_warnings, simplefilter

from dag_parser import airflow_compat
from dag_parser.airflow_compat import dag_files, search_path
from dag_parser.parsing import pi_flow_alias
from dag_parser.project_paths import ProjectPaths
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition.collector import Collector, FileWarning, collecting
from dag_parser.spec.dag import DagSpec
from dag_parser.spec.dialects import DialectName

in_progress = False  # whether a DAG file is being imported


@dataclass
class Imported:
    """The DAGs and warnings that running one file produced."""

    dags: dict[str, DAG]
    lines: dict[str, int]  # where in the file each DAG was made
    warnings: list[FileWarning]
    code: CodeType
    source: bytes
    missing_packages: set[str]  # see `Collector`

    @cached_property
    def specs(self) -> dict[str, DagSpec]:
        """The DAGs' specs, which a task does not need. May raise `LocatedError` or add warnings."""
        self.warnings += dag_files.check_imports(self.code.co_filename, self.source)
        # Once the file has run, the SDK's warnings are Python's.
        with catch_warnings(record=True, action="ignore") as caught:
            simplefilter("always", UserWarning)
            specs = {dag_id: dag.spec() for dag_id, dag in self.dags.items()}
        self.warnings += dict.fromkeys(
            FileWarning(w.filename, w.lineno, str(w.message)) for w in caught
        )
        return specs


@contextmanager
def _importing() -> Iterator[None]:
    global in_progress
    outer, in_progress = in_progress, True
    try:
        yield
    finally:
        in_progress = outer


@_importing()
def import_file(
    folder: Path,
    file: str,
    source: bytes,
    dialects: Mapping[str, DialectName] = {},
    *,
    ignored: Container[str] | None = (),
    wanted: str | None = None,
) -> Imported:
    """Run `source` as the POSIX path `file` below `folder`. Any exception passes through.

    `dialects` are pinned by DAG id. The key "*" overrides the choice between Airflow's versions.

    As in Airflow, a DAG that an imported module makes belongs to the file too, unless that module
    is itself a DAG file: one in the folder that is not `ignored`. If `ignored` is None, for
    unknown, such DAGs count only when the file makes none of its own. The DAG `wanted` always
    counts.
    """
    root = os.path.abspath(folder)
    path = os.path.join(root, file)
    # At the end, so that a DAG file named `email.py` hides nothing from the standard library.
    for entry in (root, os.path.dirname(path)):
        if entry not in sys.path:
            sys.path.append(entry)
    airflow_compat.install(root)
    pi_flow_alias.install()
    search_path.file_folder = os.path.dirname(path)
    airflow_compat.choose_dialects(dialects, path, source)
    code = compile(source, path, "exec", dont_inherit=True)
    # With no modification time, linecache never replaces this with what is on disk now.
    text = decode_source(source)
    linecache.cache[path] = (len(source), None, io.StringIO(text).readlines(), path)
    with collecting(code) as collector:
        try:
            exec(code, vars(_new_module(root, file, path)))
        except Exception as failure:
            dag_files.check_imports(path, source, failure)
            raise
    own = {dag.dag_id for dag, _ in collector.dags}
    for dag, made_on, module in collector.imported:
        inside = ProjectPaths(root).in_source(module) or "../"
        is_elsewhere = inside.startswith("../") or (
            not own if ignored is None else inside in ignored
        )
        if dag.dag_id not in own and (dag.dag_id == wanted or (is_elsewhere and dag.task_dict)):
            dag.fileloc = path
            collector.dags.append((dag, made_on))
    imported = _gather(collector, file, source)
    if imported.dags:
        imported.warnings += dag_files.apply_project_config(imported.dags)
    elif line := _line_of_unmade_dag(text):
        message = (
            "This file seems to define a DAG, but running it made none. Make the DAG at the top "
            "level, or call the function that makes it."
        )
        imported.warnings.append(FileWarning(path, line, message))
    return imported


def _new_module(root: str, file: str, path: str) -> ModuleType:
    """Return a module in a package that stands for the folder, so that relative imports work."""
    package = f"dagbeat_{zlib.crc32(os.fsencode(root)):08x}"
    if package not in sys.modules:
        package_spec = ModuleSpec(package, None, is_package=True)
        package_spec.submodule_search_locations = [root]
        sys.modules[package] = module_from_spec(package_spec)
    # A slash is in no file's name, so `a.b.py` and `a/b.py` stay apart.
    parts = [part.replace(".", "/") for part in PurePosixPath(file).with_suffix("").parts]
    spec = ModuleSpec(".".join([package, *parts]), None, origin=path)
    spec.has_location = True
    sys.modules[spec.name] = module = module_from_spec(spec)
    return module


def _gather(collector: Collector, file: str, source: bytes) -> Imported:
    path = collector.code.co_filename
    dags: dict[str, DAG] = {}
    lines: dict[str, int] = {}
    warnings = [*collector.warnings, *collector.uncalled.values()]
    for dag, line in collector.dags:
        if dag.dag_id in dags:
            message = (
                f"DAG {dag.dag_id!r} replaces the one made on line {lines[dag.dag_id]}. "
                "Give each DAG its own dag_id."
            )
            warnings.append(FileWarning(path, line, message))
        dag.file = file
        dags[dag.dag_id], lines[dag.dag_id] = dag, line
        warnings += [
            FileWarning(*dag.source_location, message) for message in dag.unused_default_args()
        ]
    for task in collector.unattached_tasks:
        if task.dag is None:
            message = (
                f"Task {task.task_id!r} belongs to no DAG, and will not run. "
                "Make it inside `with DAG(...):`, or pass dag=."
            )
            warnings.append(FileWarning(*task._location_, message))
    warnings = list(dict.fromkeys(warnings))
    return Imported(dags, lines, warnings, collector.code, source, collector.missing_packages)


def _line_of_unmade_dag(text: str) -> int | None:
    """Find a `DAG(...)` call. A function with parameters is skipped, as other files' factory."""
    waiting: list[ast.AST] = [ast.parse(text)] if "DAG" in text else []
    while waiting:
        match node := waiting.pop():
            case ast.Call(func=ast.Name(id="DAG") | ast.Attribute(attr="DAG")):
                return node.lineno
            case ast.FunctionDef(args=given) if any(ast.iter_child_nodes(given)):
                continue
        waiting += reversed(list(ast.iter_child_nodes(node)))
    return None
