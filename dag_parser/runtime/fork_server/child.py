"""A child of the fork server: a layer, a warm process, or a cold attempt.

A layer imports libraries, and then forks children as the fork server does. A warm process imports
one version of a DAG, and then forks an attempt on each request. A cold attempt imports its own.
"""

import gc
import os
import stat
import sys
from contextlib import suppress
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from typing import NoReturn

from msgspec.structs import replace

from dag_parser.runtime import log
from dag_parser.runtime.dispatch import run_assignment
from dag_parser.runtime.fork_safety import inherited_libraries as inherited
from dag_parser.runtime.fork_safety.import_monitor import ImportMonitor, has_generators, reseed
from dag_parser.runtime.fork_safety.shared_resources import find_obstacle, open_descriptors
from dag_parser.runtime.fork_server.channel import Channel
from dag_parser.runtime.fork_server.exit_handlers import (
    close_files,
    forget_exit_handlers,
    run_exit_handlers,
)
from dag_parser.runtime.fork_server.fork_loop import fork_on_request
from dag_parser.runtime.fork_server.messages import (
    FORK,
    FORK_AND_WARM_UP,
    ONE_ATTEMPT,
    Done,
    Hello,
    Importing,
    LayerReady,
    Load,
    Loaded,
    LoadLibraries,
    Outdated,
    Shown,
    Start,
)
from dag_parser.runtime.fork_server.multiprocessing_spawn import serve_children
from dag_parser.runtime.fork_server.warm_up import (
    warm_up_before_import,
    warm_up_if_idle,
    warm_up_layer,
)
from dag_parser.runtime.log_files import output
from dag_parser.runtime.snapshots import dag_import
from dag_parser.runtime.snapshots.pinned_imports import SnapshotImports
from dag_parser.sdk.dag.dag import DAG
from dag_parser.spec import masking
from dag_parser.spec.attempt import Result
from dag_parser.spec.code import PinnedCode

# The fork server's environment, which no DAG file has changed.
_ENVIRONMENT = dict(os.environb)


def run_child(channel: Channel, request: bytes = FORK) -> NoReturn:
    """Greet the supervisor, become what it says, and exit."""
    try:
        os.dup2(1, 2)  # only the fork server itself writes to the scheduler's standard error
        channel.send(Hello(os.getpid()))
        if request == FORK_AND_WARM_UP:
            warm_up_before_import(channel)
        match channel.receive():
            case LoadLibraries() as order:
                _run_layer(channel, order)
            case Load(code):
                _run_warm_process(channel, code)
            case Start(code=PinnedCode() as code) as start:
                _run_cold(channel, code, start)
    finally:
        os._exit(0)  # threads that users' code left must not hold this up


def _run_layer(channel: Channel, order: LoadLibraries) -> None:
    from dag_parser.runtime.fork_safety.date_reads import DateWatch
    from dag_parser.runtime.fork_safety.library_import import import_libraries

    with DateWatch(is_on=order.watches_date) as watch:
        obstacle = import_libraries(
            order.folder, order.imports, lambda at: channel.send(Importing(at))
        )
    log.flush()
    if obstacle:
        channel.send(Loaded(log.summary(obstacle)))
        return
    inputs, modules = (
        {os.fsencode(k): v for k, v in each.items()}
        for each in (inherited.inputs, inherited.modules)
    )
    warm_up_layer()
    channel.send(
        LayerReady(inherited.absent, inputs, modules, watch.read and log.summary(watch.read))
    )
    gc.collect()
    gc.freeze()
    run_child(channel, fork_on_request(channel))


def _run_warm_process(channel: Channel, code: PinnedCode) -> None:
    """Import the DAG file, and then fork an attempt on each request.

    If the import raises, this process ends, and each attempt meets the error in its own log.
    """
    snapshot = dag_import.install_snapshot(code, channel)
    descriptors, folder = open_descriptors(), os.getcwd()
    monitor = ImportMonitor(os.path.join(os.path.abspath(code.folder), code.file))
    with monitor:
        dag = dag_import.load_dag(code, snapshot)
    log.flush()
    if obstacle := monitor.unrepeatable or find_obstacle(descriptors, monitor.opened_by_libraries):
        run_exit_handlers()
        for descriptor in open_descriptors().keys() - descriptors.keys():
            os.close(descriptor)  # and so release its lock before an attempt asks for that
        channel.send(Loaded(obstacle))
        return
    channel.send(Loaded())
    # Settled here, since each call in an attempt's process costs it pages to copy.
    has_files, must_reseed = monitor.has_files, has_generators()
    forget_exit_handlers()
    gc.freeze()
    request = fork_on_request(channel)

    if must_reseed:
        reseed()
    channel.send(Hello(os.getpid(), True, has_files and monitor.is_outdated()))
    warm_up_if_idle(channel.descriptor, snapshot, at_once=request == FORK_AND_WARM_UP)
    start = channel.receive()
    assert isinstance(start, Start)
    if has_files and monitor.is_outdated():
        _restart_interpreter(channel, folder)
    _begin(channel, code, start)
    _report(channel, _run_attempt(channel, dag, start, snapshot))


def spawn_attempt(descriptor: int) -> None:
    """Start a new interpreter for one attempt, with this descriptor for its channel."""
    os.set_inheritable(descriptor, True)
    command = [*sys.orig_argv[:-2], ONE_ATTEMPT, str(descriptor)]
    os.posix_spawn(sys.executable, command, _ENVIRONMENT)


def _restart_interpreter(channel: Channel, folder: str) -> NoReturn:
    """Replace this process's program by `exec`, since the attempt is on record with this pid."""
    channel.send(Outdated())
    with suppress(OSError):
        os.chdir(folder)
    os.set_inheritable(channel.descriptor, True)
    command = [*sys.orig_argv[:-1], ONE_ATTEMPT, str(channel.descriptor)]
    os.execve(sys.executable, command, _ENVIRONMENT)


def _run_cold(channel: Channel, code: PinnedCode, start: Start) -> None:
    snapshot = dag_import.install_snapshot(code, channel)
    if inherited.imports:
        inherited.redirect()
        reseed()
    _begin(channel, code, start)
    descriptors = open_descriptors()
    try:
        dag = dag_import.load_dag(code, snapshot)
    except BaseException as error:
        failure = log.summary(f"Importing {code.file} failed: {log.describe(error)}")
        result, callback = Result("failed", failure), start.assignment.callback
        if callback:
            log.write(f"No callback is called on {callback.moment}. {failure}")
        # A task's callback adds to the log of its try, which may have this traceback already.
        if not callback or callback.of_run or callback.error != failure:
            log.write_traceback(_from_users_frame(error, snapshot))
    else:
        channel.send(Loaded())
        left_open = {n: status for n, status in open_descriptors().items() if n not in descriptors}
        result = _run_attempt(channel, dag, start, snapshot)
        try:
            close_files({n for n, status in left_open.items() if stat.S_ISREG(status.st_mode)})
        except Exception as error:
            log.write(problem := f"A file that {code.file} opened could not be written: {error}")
            if result.state == "success":
                result = Result("failed", log.summary(problem))
    _report(channel, result)


def _begin(channel: Channel, code: PinnedCode, start: Start) -> None:
    output.write_to(start.log, start.max_log_size, must_not_fork=start.must_not_fork)
    serve_children(channel, code)
    if start.base_url:
        os.environ["DAGBEAT_BASE_URL"] = start.base_url


def _run_attempt(channel: Channel, dag: DAG, start: Start, snapshot: SnapshotImports) -> Result:
    try:
        return run_assignment(
            dag, start.assignment, snapshot, lambda text: channel.send(Shown(text))
        )
    except ImportError as error:  # by the SDK itself, of a library that this environment lacks
        problem = f"{log.describe(error)}. Install it for {sys.executable}."
        log.write(problem)
        return Result("failed", log.summary(problem))
    finally:
        run_exit_handlers()
        log.flush()


def _from_users_frame(error: BaseException, snapshot: SnapshotImports) -> BaseException:
    frames = error.__traceback__
    while frames and snapshot.in_source(frames.tb_frame.f_code.co_filename) is None:
        frames = frames.tb_next
    return error.with_traceback(frames)


def _report(channel: Channel, result: Result) -> None:
    if output.is_filtered():
        log.flush()
        output.finish()
    if masking.secrets:
        wait = result.wait and replace(result.wait, reason=masking.masked(result.wait.reason))
        result = replace(result, error=result.error and masking.masked(result.error), wait=wait)
    used = getrusage(RUSAGE_SELF)[:3], getrusage(RUSAGE_CHILDREN)[:3]
    try:
        channel.send(Done(result, used))
    except ValueError as error:
        problem = f"The task's XComs and events could not be sent to the scheduler: {error}"
        channel.send(Done(Result("failed", log.summary(problem), retryable=False), used))
    os._exit(0)  # from here, since even returning would copy pages
