"""What a child of the fork server becomes: a template, or an attempt that imports for itself."""

import gc
import os
import sys
from pathlib import Path

from msgspec.structs import replace

from dag_parser.dynamic import DAG, current
from dag_parser.fork_server import output
from dag_parser.fork_server.channel import Channel
from dag_parser.fork_server.fork_safety import is_forkable
from dag_parser.fork_server.forking import fork_on_request
from dag_parser.fork_server.messages import Done, Hello, Load, Loaded, Start
from dag_parser.fork_server.relay import Relay
from dag_parser.fork_server.snapshot_imports import SnapshotImports
from dag_parser.fork_server.warm_up import WarmUp
from dag_parser.loading.importing import import_file
from dag_parser.running import log, perform
from dag_parser.spec import masking
from dag_parser.spec.attempt import Result
from dag_parser.spec.code import Code
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.questions import ReadFile


def take_role(channel: Channel, warm_up: WarmUp) -> None:
    os.dup2(1, 2)  # only the fork server itself writes to the scheduler's standard error
    channel.send(Hello(os.getpid()))
    match channel.receive():
        case Load(code):
            _be_template(channel, code, warm_up)
        case Start(code=Code() as code) as start:
            _run_cold(channel, code, start)


def _be_template(channel: Channel, code: Code, warm_up: WarmUp) -> None:
    """If the import raises, this process ends, and each attempt meets the error in its own log."""
    snapshot = SnapshotImports(code, channel)
    dag = _load(code, snapshot)
    log.flush()
    forkable = is_forkable(channel.descriptor)
    channel.send(Loaded(forkable))
    if not forkable:
        return
    gc.freeze()
    numpy_random = sys.modules.get("numpy.random")
    fork_on_request(channel)

    if numpy_random:  # `random` reseeds itself at a fork
        numpy_random.seed()
    channel.send(Hello(os.getpid()))
    warm_up.run(snapshot)
    start = channel.receive()
    assert isinstance(start, Start)
    _begin(channel, start)
    _report(channel, _perform(dag, start, snapshot))


def _run_cold(channel: Channel, code: Code, start: Start) -> None:
    _begin(channel, start)
    snapshot = SnapshotImports(code, channel)
    try:
        dag = _load(code, snapshot)
    except BaseException as error:
        log.say_traceback(_from_users_frame(error, snapshot))
        result = Result(
            "failed", log.summary(f"Importing {code.file} failed: {log.describe(error)}")
        )
    else:
        channel.send(Loaded(forkable=False))
        result = _perform(dag, start, snapshot)
    _report(channel, result)


def _begin(channel: Channel, start: Start) -> None:
    output.write_to(start.log)
    Relay(channel).install()
    if start.base_url:
        os.environ["DAGBEAT_BASE_URL"] = start.base_url


def _perform(dag: DAG, start: Start, snapshot: SnapshotImports) -> Result:
    try:
        return perform(dag, start.assignment, snapshot)
    except ImportError as error:  # by the SDK itself, of a library that this environment lacks
        problem = f"{log.describe(error)}. Install it for {sys.executable}."
        log.say(problem)
        return Result("failed", log.summary(problem))


def _load(code: Code, snapshot: SnapshotImports) -> DAG:
    source = snapshot.ask(ReadFile(code.file))
    if source is None:
        raise DefinitionError("The run's snapshot does not hold it. Ingest it and start a new run.")
    snapshot.install()
    current.supervisor = snapshot
    dialects = {code.dag_id: code.dialect}
    if code.dialect != "dagbeat":  # also for what the file makes outside this DAG
        dialects["*"] = code.dialect
    dags = import_file(Path(code.folder), code.file, source, dialects, wanted=code.dag_id).dags
    if code.dag_id not in dags:
        raise DefinitionError(
            f"It no longer defines the DAG {code.dag_id!r}. "
            "Make the file define the same DAGs each time that it is imported."
        )
    if code.dialect == "dagbeat":
        os.environ.setdefault("DAGS_REPO_PATH", os.path.dirname(os.path.abspath(code.folder)))
    return dags[code.dag_id]


def _from_users_frame(error: BaseException, snapshot: SnapshotImports) -> BaseException:
    frames = error.__traceback__
    while frames and snapshot.below(frames.tb_frame.f_code.co_filename) is None:
        frames = frames.tb_next
    return error.with_traceback(frames)


def _report(channel: Channel, result: Result) -> None:
    if output.is_filtered():
        log.flush()
        output.finish()
    if masking.secrets:
        wait = result.wait and replace(result.wait, reason=masking.masked(result.wait.reason))
        result = replace(result, error=result.error and masking.masked(result.error), wait=wait)
    try:
        channel.send(Done(result))
    except ValueError as error:
        problem = f"The task's XComs and events could not be sent to the scheduler: {error}"
        channel.send(Done(Result("failed", log.summary(problem), retryable=False)))
    os._exit(0)  # from here, since even returning would copy pages
