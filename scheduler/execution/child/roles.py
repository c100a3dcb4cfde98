"""What a child of the zygote becomes: a template, or an attempt that imports for itself."""

import gc
import os
import sys
from pathlib import Path

from msgspec.structs import replace

from dag_parser.dynamic import DAG, current
from dag_parser.loading.importing import import_file
from dag_parser.running import log, perform
from dag_parser.spec import masking
from dag_parser.spec.attempt import Result
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.questions import ReadFile
from scheduler.execution.child import output
from scheduler.execution.child.channel import Channel
from scheduler.execution.child.fork_safety import is_forkable
from scheduler.execution.child.forking import fork_on_request
from scheduler.execution.child.pinned import Pinned
from scheduler.execution.child.rehearsal import Rehearsal
from scheduler.execution.executor import Code
from scheduler.execution.messages import Done, Hello, Load, Loaded, Start


def take_role(channel: Channel, rehearsal: Rehearsal) -> None:
    os.dup2(1, 2)  # only the zygote itself writes to the scheduler's standard error
    channel.send(Hello(os.getpid()))
    match channel.receive():
        case Load(code):
            _be_template(channel, code, rehearsal)
        case Start(code=Code() as code) as start:
            _run_cold(channel, code, start)


def _be_template(channel: Channel, code: Code, rehearsal: Rehearsal) -> None:
    """If the import raises, this process ends, and each attempt meets the error in its own log."""
    pinned = Pinned(code, channel)
    dag = _load(code, pinned)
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
    rehearsal.run(pinned)
    start = channel.receive()
    assert isinstance(start, Start)
    output.write_to(start.log)
    _report(channel, perform(dag, start.assignment, pinned))


def _run_cold(channel: Channel, code: Code, start: Start) -> None:
    output.write_to(start.log)
    pinned = Pinned(code, channel)
    try:
        dag = _load(code, pinned)
    except BaseException as error:
        log.say_traceback(_from_users_frame(error, pinned))
        result = Result(
            "failed", log.summary(f"Importing {code.file} failed: {log.describe(error)}")
        )
    else:
        channel.send(Loaded(forkable=False))
        result = perform(dag, start.assignment, pinned)
    _report(channel, result)


def _load(code: Code, pinned: Pinned) -> DAG:
    source = pinned.ask(ReadFile(code.file))
    if source is None:
        raise DefinitionError("The run's snapshot does not hold it. Ingest it and start a new run.")
    pinned.install()
    current.supervisor = pinned
    dialects = {code.dag_id: code.dialect}
    if code.dialect != "dagbeat":  # also for what the file makes outside this DAG
        dialects["*"] = code.dialect
    dags = import_file(Path(code.folder), code.file, source, dialects).dags
    if code.dag_id not in dags:
        raise DefinitionError(
            f"It no longer defines the DAG {code.dag_id!r}. "
            "Make the file define the same DAGs each time that it is imported."
        )
    return dags[code.dag_id]


def _from_users_frame(error: BaseException, pinned: Pinned) -> BaseException:
    frames = error.__traceback__
    while frames and pinned.below(frames.tb_frame.f_code.co_filename) is None:
        frames = frames.tb_next
    return error.with_traceback(frames)


def _report(channel: Channel, result: Result) -> None:
    if masking.secrets:
        log.flush()
        output.finish()
        wait = result.wait and replace(result.wait, reason=masking.masked(result.wait.reason))
        result = replace(result, error=result.error and masking.masked(result.error), wait=wait)
    try:
        channel.send(Done(result))
    except ValueError as error:
        problem = f"The task's XComs and events could not be sent to the scheduler: {error}"
        channel.send(Done(Result("failed", log.summary(problem), retryable=False)))
    os._exit(0)  # from here, since even returning would copy pages
