"""One poll, from its assignment to its result."""

from dag_parser.runtime import log
from dag_parser.runtime.polling import conditions, files, git
from dag_parser.runtime.snapshots import pinned_files
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.spec.attempt import Result
from dag_parser.spec.triggers import (
    AssetWatcherSpec,
    ConditionSpec,
    FileWatchSpec,
    GitSpec,
    PollRequest,
    PollResult,
    resolve_path,
)


def run_poll(dag: DAG, poll: PollRequest) -> Result:
    """Never raises."""
    try:
        return Result("success", finding=_finding(dag, poll))
    except TaskFailure as failure:
        problem = str(failure)
        log.write(problem)
    except BaseException as error:
        problem = log.describe(error)
        log.write_traceback(error)
    finally:
        log.flush()
    return Result("failed", log.summary(problem))


def _finding(dag: DAG, poll: PollRequest) -> PollResult:
    match spec := poll.spec:
        case FileWatchSpec():
            pinned_files.is_serving = False  # the watched file may be one that the version pins
            return files.poll_files(spec, resolve_path(poll.folder, spec.path), poll)
        case GitSpec():
            return git.poll_git(spec, resolve_path(poll.folder, spec.repo), poll)
        case ConditionSpec():
            return conditions.poll_condition(spec, dag, poll)
        case AssetWatcherSpec():
            from dag_parser.runtime.polling.asset_watchers import watch

            watch(spec, dag)
            return PollResult()
