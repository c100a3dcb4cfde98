"""A child of the parser, which parses files until one may have changed the process's state."""

import faulthandler
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import NoReturn

import msgspec

from dag_parser.parsing.import_errors import from_exception, storable
from dag_parser.parsing.importing import Imported, import_file
from dag_parser.parsing.parser.child_reuse import Baseline
from dag_parser.parsing.parser.logged_errors import LoggedErrors
from dag_parser.parsing.parser.messages import READY, Event, FileUses, Finished, Job, ParseOptions
from dag_parser.parsing.parser.missing_packages import missing_for
from dag_parser.parsing.parser.tracing import Tracer
from dag_parser.parsing.parser.value_requests import IngestClient
from dag_parser.parsing.records import MissingPackages, ParsedDag, ProbeKind, Problem
from dag_parser.project_paths import ProjectPaths
from dag_parser.runtime.fork_safety import inherited_libraries as inherited
from dag_parser.sdk import current
from dag_parser.sdk.templates.fields import search_folders
from dag_parser.spec.dag import DagSettings

_exit = os._exit


def parse_and_exit(
    options: ParseOptions, job: Job, tracer: Tracer, logged: LoggedErrors, pipe: int
) -> NoReturn:
    """Parse this job, and more from `pipe` while the process is reusable. Events go to `pipe`."""
    pid = os.getpid()
    stream, further_jobs = os.fdopen(pipe, "wb"), os.fdopen(pipe, "rb", closefd=False)

    def send(event: Event) -> None:
        if os.getpid() == pid:  # the file may fork
            stream.write(msgspec.json.encode(event) + b"\n")
            stream.flush()

    def exit_with_stack(status: int) -> NoReturn:
        if os.getpid() == pid:
            faulthandler.dump_traceback(pipe)
        _exit(status)

    os._exit = exit_with_stack
    faulthandler.enable(pipe)
    faulthandler.register(signal.SIGTERM, pipe, chain=True)
    # The handler needs no interpreter lock, so the alarm also ends a file that hangs in C.
    faulthandler.register(signal.SIGALRM, pipe, chain=True)
    os.set_inheritable(options.request_socket, False)
    current.supervisor = IngestClient(options.request_socket)
    tracer.install(send)
    logged.install()
    if inherited.imports:
        _inherit_libraries(options, job, tracer)
    baseline = None if inherited.imports else Baseline()
    while True:
        signal.setitimer(signal.ITIMER_REAL, options.timeout)
        code = _parse(options, job, tracer, logged, send)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if not (code and baseline and os.getpid() == pid and baseline.restore(code)):
            break
        tracer.reset()
        stream.write(READY)
        stream.flush()
        job = msgspec.json.decode(further_jobs.readline(), type=Job)
    _exit(0)


def _inherit_libraries(options: ParseOptions, job: Job, tracer: Tracer) -> None:
    """Do what importing the layer's libraries would have done for this file alone."""
    from dag_parser.runtime.fork_safety.import_monitor import reseed

    reseed()
    if beside := os.path.dirname(job.file):
        for name in inherited.absent:
            tracer.find_spec(name, [os.path.join(options.folder, beside)])


def _parse(
    options: ParseOptions,
    job: Job,
    tracer: Tracer,
    logged: LoggedErrors,
    send: Callable[[Event], None],
) -> CodeType | None:
    """Parse one file and send the result. Return the file's code, or None if it failed."""
    path = os.path.join(options.folder, job.file)
    try:
        imported = import_file(
            Path(options.folder), job.file, job.source, options.dialects, ignored=options.ignored
        )
        accesses = tracer.take_accesses()
        unfinished = tuple(
            name
            for name, dag in imported.dags.items()
            if any(dag is each for each in logged.unfinished)
        )
        for dag_id in unfinished:
            del imported.dags[dag_id]
        dags = tuple(
            ParsedDag(
                _with_libraries(spec.head, job, tracer),
                msgspec.Raw(msgspec.json.encode(spec.tasks)),
                imported.lines.get(dag_id),
                spec.params,
                spec.docs,
            )
            for dag_id, spec in imported.specs.items()
        )
        uses = _uses(imported, accesses, tracer.take_accesses())
        warnings = (
            Problem(tracer.project.in_source(w.file) or w.file, w.line, storable(w.message))
            for w in imported.warnings
        )
        first_logged, swallowed = logged.take(tracer.project, job.file)
        # What only a task lacks has drawn a warning.
        missing = (
            missing_for(path, job.source, swallowed) if swallowed or imported.warnings else None
        )
        names = sorted(imported.missing_packages.union(missing.names if missing else ()))
        missing = MissingPackages(tuple(names), is_only_fault=False) if names else None
        searched = tuple(sorted(_searched(imported, tracer.project)))
        send(
            Finished(dags, tuple(warnings), None, first_logged, unfinished, missing, uses, searched)
        )
        return imported.code
    except BaseException as error:
        problem, missing = from_exception(tracer.project, job.file, error), None
        with suppress(Exception):  # the file may have broken anything, and its error matters more
            missing = missing_for(path, job.source, error)
        send(Finished(error=problem, missing=missing))
        return None


def _with_libraries(head: DagSettings, job: Job, tracer: Tracer) -> DagSettings:
    if not (job.libraries or job.unshared):
        return head
    if not job.through.items() <= tracer.loaded.items():
        unshared = "all: the local modules that it imports are not the expected ones"
        return msgspec.structs.replace(head, unshared_libraries=unshared)
    return msgspec.structs.replace(head, libraries=job.libraries, unshared_libraries=job.unshared)


def _uses(
    imported: Imported, accesses: list[tuple[ProbeKind, str]], later: list[tuple[ProbeKind, str]]
) -> FileUses | None:
    templates = [path for kind, path in later if kind == "content" and os.path.isfile(path)]
    if not (imported.dags and (accesses or templates)):
        return None
    tasks = [task for dag in imported.dags.values() for task in dag.task_dict.values()]
    has_listed = any(kind == "listing" for kind, _ in accesses)
    ids = [*imported.dags, *(task.task_id for task in tasks)] if has_listed else []
    commands = (vars(task).get("bash_command") for task in tasks)
    texts = {storable(command) for command in commands if isinstance(command, str)}
    lists = [task._expansion_.sources for task in tasks if has_listed and task._expansion_]
    return FileUses(accesses, templates, ids, list(texts), list(_texts_in(lists)))


def _searched(imported: Imported, project: ProjectPaths) -> set[str]:
    return {
        path
        for dag in imported.dags.values()
        for entry in dag.template_searchpath
        for folder in search_folders(dag, entry)
        if (path := project.in_source(folder)) and not path.startswith("../")
    }


def _texts_in(value: object, depth: int = 6) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield storable(os.fsdecode(value))
    elif depth and isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(part, depth - 1)
