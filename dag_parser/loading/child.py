"""Parsing one file, in a process that exists for nothing else."""

import faulthandler
import os
import signal
from pathlib import Path
from typing import NoReturn

import msgspec

from dag_parser.dynamic import current
from dag_parser.loading.asking import Ingest
from dag_parser.loading.failures import from_exception, storable
from dag_parser.loading.importing import import_file
from dag_parser.loading.messages import Event, Finished, Job, Orders
from dag_parser.loading.records import ParsedDag, Problem
from dag_parser.loading.tracing import Tracer

_exit = os._exit


def parse_and_exit(orders: Orders, job: Job, tracer: Tracer, pipe: int) -> NoReturn:
    pid = os.getpid()
    stream = os.fdopen(pipe, "wb")

    def send(event: Event) -> None:
        if os.getpid() == pid:  # the file may fork
            stream.write(msgspec.json.encode(event) + b"\n")
            stream.flush()

    def exit_with_stack(status: int) -> NoReturn:
        if os.getpid() == pid:
            faulthandler.dump_traceback(pipe)
        _exit(status)

    os._exit = exit_with_stack
    faulthandler.enable(pipe)
    faulthandler.register(signal.SIGTERM, pipe, chain=True)
    # The handler needs no interpreter lock, so the alarm also ends a file that hangs in C.
    faulthandler.register(signal.SIGALRM, pipe, chain=True)
    signal.setitimer(signal.ITIMER_REAL, orders.timeout)
    os.set_inheritable(orders.questions, False)
    current.supervisor = Ingest(orders.questions)
    tracer.install(send)
    try:
        imported = import_file(Path(orders.folder), job.file, job.source, orders.dialects)
        dags = tuple(
            ParsedDag(
                spec.head,
                msgspec.Raw(msgspec.json.encode(spec.tasks)),
                imported.lines.get(dag_id),
                spec.params,
            )
            for dag_id, spec in imported.specs.items()
        )
        warnings = (
            Problem(tracer.places.below(w.file) or w.file, w.line, storable(w.message))
            for w in imported.warnings
        )
        send(Finished(dags, tuple(warnings)))
    except BaseException as error:
        send(Finished(error=from_exception(tracer.places, job.file, error)))
    _exit(0)
