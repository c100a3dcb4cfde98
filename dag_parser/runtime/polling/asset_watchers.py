"""Runs an asset watcher's deferral trigger, and reports each of its events to the scheduler."""

import asyncio
import inspect
import os
import signal
from contextlib import suppress
from typing import Any

import msgspec

from dag_parser.runtime import log
from dag_parser.sdk import current
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.dag.dag_spec import watchers_of
from dag_parser.sdk.datasets import extra_as_json
from dag_parser.sdk.deferral.base_trigger import (
    BaseTrigger,
    TriggerEvent,
    serialize_trigger,
    trigger_class,
)
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.spec.task_requests import ReportWatched
from dag_parser.spec.triggers import AssetWatcherSpec

_REST_SECONDS = 0.1  # before a trigger that has ended is made again


def watch(spec: AssetWatcherSpec, dag: DAG) -> None:
    """Run the watcher until the process is told to stop. Raise if its trigger fails."""
    log.capture_logging()
    named = [w for asset, w in watchers_of(dag) if (w.name, asset.uri) == (spec.name, spec.uris[0])]
    if not named:
        raise TaskFailure("The DAG's file no longer declares this watcher. Ingest it again.")
    with suppress(asyncio.CancelledError):
        asyncio.run(_repeat(spec, named[0].trigger))


async def _repeat(spec: AssetWatcherSpec, declared: BaseTrigger) -> None:
    task = asyncio.current_task()
    assert task
    # Only at an `await`, so that an event which the trigger has yielded is always reported.
    task.get_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    while not task.cancelling():
        module, name, arguments = serialize_trigger(declared)
        trigger, fired = trigger_class(module, name)(**arguments), False
        try:
            async for event in trigger.run():
                _report(spec, event)
                fired = True
                await asyncio.sleep(0)
        finally:
            if inspect.isawaitable(cleaning := trigger.cleanup()):
                await cleaning
        if not (fired or task.cancelling()):
            raise TaskFailure(f"{name}.run() ended without an event.")
        await asyncio.sleep(_REST_SECONDS)


def _report(spec: AssetWatcherSpec, event: Any) -> None:
    if not isinstance(event, TriggerEvent):
        raise TaskFailure(f"The trigger gave {event!r:.100}. Make it yield a TriggerEvent.")
    payload = msgspec.to_builtins(event.payload, str_keys=True, enc_hook=str)
    extra = extra_as_json(spec.uris[0], {"from_trigger": True, "payload": payload})
    assert current.supervisor
    current.supervisor.ask(ReportWatched(spec.uris, extra, os.urandom(12).hex()))
