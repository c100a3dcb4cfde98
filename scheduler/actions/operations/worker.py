"""Running a Celery worker, for `dagbeat worker`."""

import logging
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from dag_parser import interpreter
from scheduler.actions.operations.executors import CeleryInstallation
from scheduler.errors import UserError
from scheduler.executors.supervisor.children import Timeouts
from scheduler.executors.supervisor.protocol import HOST
from scheduler.executors.supervisor.supervisor import LocalSupervisor
from scheduler.loop.leadership.shutdown import ExitReason, ShutdownSignals
from scheduler.rules.reasons import counted
from scheduler.store.executors.workers import WorkerRow

log = logging.getLogger("dagbeat")


def run_worker(
    installation: CeleryInstallation,
    queues: Sequence[str],
    slots: int,
    heartbeat_timeout: float,
    python: str | None = None,
    base_url: str | None = None,
) -> None:
    """Execute tasks from these queues until a signal stops the worker."""
    url = installation.broker()  # first, as it explains a missing Celery
    from scheduler.executors.celery.broker import Receiver, without_credentials, without_traceback
    from scheduler.worker.service import Worker

    for handler in logging.getLogger().handlers:
        handler.addFilter(without_traceback)
    if own := interpreter.chosen(python, None):
        interpreter.check(own, Timeouts().load)
    database = installation.database
    database.check_sessions()
    me = WorkerRow(database.client, HOST, os.getpid(), ",".join(queues), slots)
    with (
        ShutdownSignals().caught() as signals,
        TemporaryDirectory(prefix="dagbeat-worker-", ignore_cleanup_errors=True) as folder,
        closing(
            LocalSupervisor(python=python, base_url=base_url, settings=installation.processes)
        ) as executor,
        closing(Receiver(url, queues, slots)) as receiver,
    ):
        room, names = counted(slots, "slot"), ", ".join(queues)
        broker = without_credentials(url)
        log.info("Working for %s with %s, on %s at %s.", database, room, names, broker)
        worker = Worker(database, me, heartbeat_timeout, executor, receiver, signals, Path(folder))
        if worker.run() == ExitReason.ABORTED:
            raise UserError("Aborted. Tasks that were cut off count as interrupted.")
        if not signals.count:
            raise UserError("Celery has stopped, for the reason above. Check the broker's URL.")
