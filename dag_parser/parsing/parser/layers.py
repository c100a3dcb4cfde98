"""Sorts DAG files into groups that begin with the same imports, and makes a group's imports."""

import os
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib.machinery import PathFinder

from dag_parser.parsing.parser import messages
from dag_parser.parsing.parser.logged_errors import LoggedErrors
from dag_parser.parsing.parser.messages import Event, Job, ParseOptions
from dag_parser.parsing.parser.tracing import Tracer
from dag_parser.runtime.fork_safety import inherited_libraries as inherited


@dataclass(slots=True)
class Group:
    """The files of one layer, and how far that layer has got."""

    imports: tuple[str, ...]
    jobs: dict[str, Job]  # by file: those that have no result yet
    is_cut: bool = False  # the files' next import cannot be shared
    importing: int = 0  # the index of the present import
    is_loaded: bool = False


class SharedJobs:
    """The jobs that have imports beyond those of this process."""

    def __init__(self) -> None:
        self._by_import: dict[str, list[Job]] = {}  # by the first of those
        self._alone: deque[Job] = deque()
        self._groups: deque[Group] = deque()

    def add(self, job: Job) -> bool:
        """Keep the job if it has such imports, and return whether it has."""
        if more := job.libraries[len(inherited.imports) :]:
            self._by_import.setdefault(more[0], []).append(job)
        return bool(more)

    def next_job(self) -> Job | None:
        """Return a job that shares nothing with another. Call it once all have been added."""
        while self._by_import:
            jobs = self._by_import.popitem()[1]
            common = inherited.in_common(*(job.libraries for job in jobs))
            self._plan(jobs[0].libraries[:common], jobs, is_cut=False)
        return self._alone.popleft() if self._alone else None

    def next_group(self) -> Group | None:
        """Return the files for a new layer, once `next_job` has none."""
        return self._groups.popleft() if self._groups else None

    def take_back(self, group: Group) -> None:
        """Take the files that a layer has left. One that failed may do with fewer imports."""
        imports = () if group.is_loaded else group.imports[: group.importing]
        self._plan(imports, group.jobs.values(), is_cut=True)

    def _plan(self, imports: tuple[str, ...], jobs: Collection[Job], *, is_cut: bool) -> None:
        if len(jobs) > 1 and len(imports) > len(inherited.imports):
            self._groups.append(Group(imports, {job.file: job for job in jobs}, is_cut))
        else:
            self._alone += jobs


def load_layer(
    options: ParseOptions,
    group: Group,
    tracer: Tracer,
    logged: LoggedErrors,
    send: Callable[[messages.FromLayer], None],
) -> list[Job]:
    """In a new layer, make the group's imports and return the jobs that may use them.

    The process exits if a library cannot be shared.
    """
    from dag_parser.runtime.fork_safety.library_import import import_libraries

    def on_import(position: int) -> None:
        if logged.has_any:  # which is reported with the line of the file that imports the library
            os._exit(0)
        send(messages.Importing(position))

    events: list[Event] = []
    tracer.install(events.append)
    logged.install()
    if import_libraries(options.folder, group.imports, on_import) or logged.has_any:
        os._exit(0)
    tracer.pass_on(events, inherited.absent)
    send(messages.Imported())
    folders = {os.path.dirname(file) for file in group.jobs}
    # From these, a library would have imported a module that lies beside the file.
    shadowing = {
        folder
        for folder in folders
        for name in inherited.absent
        if PathFinder.find_spec(name, [os.path.join(options.folder, folder)])
    }
    return [job for job in group.jobs.values() if os.path.dirname(job.file) not in shadowing]
