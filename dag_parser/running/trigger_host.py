"""The process that runs the deferred triggers of one version of a DAG.

Each trigger has a thread and an event loop to itself, so one that blocks holds up no other.
"""

import asyncio
import inspect
import resource
import threading
import time
import traceback
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from dag_parser.dynamic import DAG
from dag_parser.dynamic.places import is_ours
from dag_parser.dynamic.waiting.packing import pack
from dag_parser.dynamic.waiting.trigger import BaseTrigger, TriggerEvent, unpack_trigger
from dag_parser.running import log
from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.memo import TRIGGERS_PER_EXCHANGE, Report, as_text
from dag_parser.spec.questions import ExchangeTriggers, Supervisor

EXCHANGE_SECONDS = 1
_CLEANUP_SECONDS = 2  # for the last triggers to clean up, before the process ends
_OPEN_FILES = 2**16  # an event loop takes three

_Reports = SimpleQueue[tuple["_Running", str]]


def host_triggers(dag: DAG, assignment: Assignment, supervisor: Supervisor) -> Result:
    log.capture_logging()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    running: dict[str, _Running] = {}
    reports: _Reports = SimpleQueue()
    fired: dict[str, str] = {}
    while True:
        orders = supervisor.ask(ExchangeTriggers(tuple(running), fired))
        for id_ in orders.stop:
            running.pop(id_).cancel()
        for id_, deferred in orders.start.items():
            running[id_] = _Running(id_, deferred, reports)
        if not running:
            break
        fired = {}
        with suppress(Empty):
            while len(fired) < TRIGGERS_PER_EXCHANGE:
                busy = fired or orders.start  # the scheduler may have more to start
                trigger, report = reports.get(timeout=0 if busy else EXCHANGE_SECONDS)
                if running.get(trigger.id) is trigger:
                    fired[running.pop(trigger.id).id] = report
    deadline = time.monotonic() + _CLEANUP_SECONDS
    for thread in threading.enumerate():
        if isinstance(thread, _Running):
            thread.join(max(0, deadline - time.monotonic()))
    log.flush()
    return Result("success")


class _Running(threading.Thread):
    def __init__(self, id_: str, deferred: Assignment, reports: _Reports) -> None:
        super().__init__(name=f"trigger of {deferred.task_id}", daemon=True)
        assert deferred.waited and deferred.waited.trigger
        self.id, self._packed, self._reports = id_, deferred.waited.trigger, reports
        self._task: asyncio.Task[None] | None = None
        self._cancelled = False
        try:
            self.start()
        except RuntimeError as error:  # the system's limit on threads
            self._fail(error)

    def cancel(self) -> None:
        self._cancelled = True
        if self._task:
            with suppress(RuntimeError):  # its loop has closed
                self._task.get_loop().call_soon_threadsafe(self._task.cancel)

    def run(self) -> None:
        try:
            asyncio.run(self._watch())
        except BaseException as error:
            self._fail(error)

    async def _watch(self) -> None:
        self._task = asyncio.current_task()
        if self._cancelled:
            return
        trigger = unpack_trigger(self._packed)
        try:
            payload = pack(await _first_payload(trigger), "The trigger's event")
            self._reports.put((self, as_text(Report(payload))))
        except BaseException as error:
            self._fail(error)
        if inspect.isawaitable(cleaning := trigger.cleanup()):
            await cleaning

    def _fail(self, error: BaseException) -> None:
        """Only a trigger's first report counts, and none once it has been cancelled."""
        if self._cancelled and isinstance(error, asyncio.CancelledError):
            return
        gist, trace = str(error), ""
        if not isinstance(error, DefinitionError):
            frames = traceback.extract_tb(error.__traceback__)
            trace = "".join(traceback.format_list([f for f in frames if not is_ours(f.filename)]))
            gist = log.describe(error)
        log.say(f"The {self.name} failed: {gist}")
        trace = trace[-10_000:].encode(errors="backslashreplace").decode()
        self._reports.put((self, as_text(Report(None, log.summary(gist), trace))))


async def _first_payload(trigger: BaseTrigger) -> Any:
    events: Any = trigger.run()
    if inspect.isawaitable(events):  # it returns its event
        event = await events
    elif inspect.isgenerator(events):
        event = next(events, None)
    else:
        event = await anext(events, None) if hasattr(events, "__anext__") else events
    if not isinstance(event, TriggerEvent):
        raise DefinitionError(
            f"{type(trigger).__name__}.run() gave {event!r:.100}. Make it yield a TriggerEvent."
        )
    return event.payload
