"""The errands that a worker holds, kept in step with their rows and with their processes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
from sqlalchemy import Connection

from dag_parser.spec.attempt import Result
from dag_parser.spec.task_requests import GetConnection, GetVariable
from dag_parser.spec.variables import StoredName
from scheduler.executors.celery.log_reader import LogReader
from scheduler.executors.celery.messages import Payload
from scheduler.executors.celery.request_relay import RequestRelay
from scheduler.executors.log_paths import log_of
from scheduler.executors.protocol import ForwardedRequest
from scheduler.executors.supervisor.protocol import PinnedCode, Ready, Requested, Supervisor
from scheduler.loop.code_cache import CodeCache
from scheduler.store.executors import log_pieces, remote_jobs
from scheduler.store.executors.log_pieces import Piece

_PIECES_AT_ONCE = 16
_NOT_BEGUN = Result("interrupted", "It was stopped before it began.")


@dataclass(slots=True, eq=False)
class ClaimedJob:
    token: str
    run: int
    code: PinnedCode
    spool: LogReader
    ready: bool
    is_announced: bool = False  # the leader has been told that it is ready
    orders: Payload | None = None
    started: bool = False
    result: Result | None = None
    abort: Result | None = None  # says why, if the result is an interruption

    def outcome(self) -> Result:
        assert self.result
        if self.abort and self.result.state == "interrupted":
            return msgspec.structs.replace(self.abort, usage=self.result.usage)
        return self.result


class ClaimedJobs:
    def __init__(self, worker: str, executor: Supervisor, folder: Path, log_cap: int) -> None:
        self._log_cap = log_cap
        self._worker, self._executor, self._folder = worker, executor, folder
        self._code_cache = CodeCache()
        self._held: dict[str, ClaimedJob] = {}
        self._pieces: list[Piece] = []  # read, and not known to be stored
        self._read_by_templates: set[StoredName] = set()
        self._values_stamp: str | None = None
        self.relay = RequestRelay(worker, executor.answer)

    def __len__(self) -> int:
        return len(self._held)

    def poll(self) -> bool:
        """Take in the executor's reports. Says whether there were any."""
        reports = self._executor.poll()
        for report in reports:
            if isinstance(report, Requested):
                if not report.token and isinstance(report.question, GetVariable | GetConnection):
                    self._read_by_templates.add(report.question.name)
                pin = report.code.key
                self.relay.put(ForwardedRequest(report.ticket, report.token, pin, report.question))
            elif isinstance(report, Ready):
                self._held[report.token].ready = True
            else:
                self._held[report.token].result = report.result
        return bool(reports)

    def refresh(self, conn: Connection) -> None:
        """Reserve a process for each new claim, and heed what the leader has written."""
        ordered = [token for token, errand in self._held.items() if errand.orders]
        rows = {row.token: row for row in remote_jobs.held_by(conn, self._worker, ordered)}
        for errand in [errand for token, errand in self._held.items() if token not in rows]:
            self._end(errand, at_once=True)  # withdrawn, or rescued
        for token, row in rows.items():
            if row.values_stamp != self._values_stamp:
                self._values_stamp = row.values_stamp
                self._executor.forget(self._read_by_templates)
            if token not in self._held:
                pin = row.version_id, row.snapshot
                code = self._code_cache.versions(conn, [pin])[pin].code
                ready = self._executor.reserve(token, code) is not None
                spool = LogReader(self._folder / token, self._log_cap)
                self._held[token] = ClaimedJob(token, row.run, code, spool, ready)
            if row.orders:
                self._held[token].orders = msgspec.json.decode(row.orders, type=Payload)
            if row.stop:
                self._end(self._held[token], at_once=False)

    def announce(self, conn: Connection) -> bool:
        """Tell the leader of those that have a process. Until then, it may take their slots back.

        Says whether there were any.
        """
        if new := [e for e in self._held.values() if e.ready and not e.is_announced]:
            remote_jobs.mark_ready(conn, self._worker, [errand.token for errand in new])
        for errand in new:
            errand.is_announced = True
        return bool(new)

    def start(self) -> None:
        for errand in self._held.values():
            if errand.ready and (orders := errand.orders) and not (errand.started or errand.result):
                errand.started = True
                log = errand.spool.path
                self._executor.start(errand.token, orders.assignment, log, orders.timeout)
                self._executor.warm(errand.code)

    def abort(self, reason: str) -> None:
        for errand in self._held.values():
            if errand.orders:
                errand.abort = Result("interrupted", reason)
                self._end(errand, at_once=True)

    def _end(self, errand: ClaimedJob, *, at_once: bool) -> None:
        if errand.started:
            self._executor.stop(errand.token, at_once=at_once)
        elif not errand.result:
            self._executor.release(errand.token)
            errand.result = _NOT_BEGUN

    def store_logs(self, conn: Connection, between: Callable[[], None], *, all_: bool) -> None:
        """Of those that have ended, or of all. `between` is called after each batch."""
        for errand in self._held.values():
            if not (errand.orders and (all_ or errand.result)):
                continue
            about = errand.orders.assignment
            name, at = log_of(self._folder, about).name, about.now or about.run.started_at
            while piece := errand.spool.next_piece(ended=errand.result is not None):
                self._pieces.append(Piece(errand.run, name, errand.token, piece[0], at, piece[1]))
                if len(self._pieces) >= _PIECES_AT_ONCE:
                    self._store_pieces(conn)
                    between()
        self._store_pieces(conn)

    def _store_pieces(self, conn: Connection) -> None:
        log_pieces.add(conn, self._pieces)
        self._pieces.clear()

    def hand_in(self, conn: Connection) -> bool:
        """Store the results, whose logs must be stored already. Says whether there were any."""
        ended = [errand for errand in self._held.values() if errand.result]
        results = {e.token: msgspec.msgpack.encode(e.outcome()) for e in ended if e.orders}
        if results:
            remote_jobs.finish(conn, results)
        for errand in ended:
            del self._held[errand.token]
            errand.spool.path.unlink(missing_ok=True)
        return bool(results)
