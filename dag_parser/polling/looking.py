"""One poll, from its assignment to its result."""

from dag_parser.dynamic import DAG
from dag_parser.dynamic.exceptions import TaskFailure
from dag_parser.fork_server import snapshot_files
from dag_parser.polling import conditions, files, git
from dag_parser.running import log
from dag_parser.spec.attempt import Result
from dag_parser.spec.triggers import (
    AssetWatcherSpec,
    ConditionSpec,
    FileWatchSpec,
    Finding,
    GitSpec,
    Poll,
    place,
)


def look(dag: DAG, poll: Poll) -> Result:
    """Never raises."""
    try:
        return Result("success", finding=_finding(dag, poll))
    except TaskFailure as failure:
        problem = str(failure)
        log.say(problem)
    except BaseException as error:
        problem = log.describe(error)
        log.say_traceback(error)
    finally:
        log.flush()
    return Result("failed", log.summary(problem))


def _finding(dag: DAG, poll: Poll) -> Finding:
    match spec := poll.spec:
        case FileWatchSpec():
            snapshot_files.is_serving = False  # the watched file may be one that the version pins
            return files.look(spec, place(poll.folder, spec.path), poll)
        case GitSpec():
            return git.look(spec, place(poll.folder, spec.repo), poll)
        case ConditionSpec():
            return conditions.look(spec, dag, poll)
        case AssetWatcherSpec():
            from dag_parser.polling.watching import watch

            watch(spec, dag)
            return Finding()
