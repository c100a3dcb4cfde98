"""Runs one poll, with the function that is registered here for its kind of trigger."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dag_parser.runtime import log
from dag_parser.runtime.polling import conditions, files, git
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.spec import triggers as specs
from dag_parser.spec.attempt import Result
from dag_parser.spec.triggers import PollRequest, PollResult


def poll_functions(dag: DAG) -> dict[type, Callable[[Any, PollRequest], PollResult]]:
    """Return each kind's poll function, which is called with the trigger's spec and the request."""
    return {
        specs.FileWatchSpec: files.poll_files,
        specs.GitSpec: git.poll_git,
        specs.ConditionSpec: partial(conditions.poll_condition, dag),
        specs.AssetWatcherSpec: lambda spec, _: _run_watcher(dag, spec),
    }


def run_poll(dag: DAG, poll: PollRequest) -> Result:
    """Poll once. An exception is logged and becomes a failed result."""
    try:
        return Result("success", finding=poll_functions(dag)[type(poll.spec)](poll.spec, poll))
    except BaseException as error:
        problem = log.write_error(error, (TaskFailure,))
    finally:
        log.flush()
    return Result("failed", log.summary(problem))


def _run_watcher(dag: DAG, spec: specs.AssetWatcherSpec) -> PollResult:
    from dag_parser.runtime.polling.asset_watchers import watch  # asyncio is slow to import

    watch(spec, dag)
    return PollResult()
