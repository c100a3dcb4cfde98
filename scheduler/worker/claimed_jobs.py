"""Keeps the remote jobs that a worker has claimed in step with their rows and their processes."""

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
    """One attempt or callback on this worker. It starts once it has a process and a payload."""

    token: str
    run: int
    code: PinnedCode
    log: LogReader
    ready: bool
    is_announced: bool = False  # the leader has been told that it is ready
    payload: Payload | None = None
    started: bool = False
    result: Result | None = None
    abort: Result | None = None  # says why, if the result is an interruption

    def outcome(self) -> Result:
        """Return the ended job's result, with the worker's own reason if it aborted the job."""
        assert self.result
        if self.abort and self.result.state == "interrupted":
            return msgspec.structs.replace(self.abort, usage=self.result.usage)
        return self.result


class ClaimedJobs:
    """A worker's jobs, from the claim until the result is stored."""

    def __init__(self, worker: str, supervisor: Supervisor, folder: Path, log_cap: int) -> None:
        self._log_cap = log_cap
        self._worker, self._supervisor, self._folder = worker, supervisor, folder
        self._code_cache = CodeCache()
        self._held: dict[str, ClaimedJob] = {}
        self._pieces: list[Piece] = []  # read, and not known to be stored
        self._read_at_import: set[StoredName] = set()
        self._values_stamp: str | None = None
        self.relay = RequestRelay(worker, supervisor.answer)

    def __len__(self) -> int:
        return len(self._held)

    def poll(self) -> bool:
        """Take in the supervisor's reports, and return whether there were any."""
        reports = self._supervisor.poll()
        for report in reports:
            if isinstance(report, Requested):
                if not report.token and isinstance(report.question, GetVariable | GetConnection):
                    self._read_at_import.add(report.question.name)
                pin = report.code.key
                self.relay.put(ForwardedRequest(report.ticket, report.token, pin, report.question))
            elif isinstance(report, Ready):
                self._held[report.token].ready = True
            else:
                self._held[report.token].result = report.result
        return bool(reports)

    def refresh(self, conn: Connection) -> None:
        """Reserve a process for each new claim, and apply the leader's payloads and stops."""
        ordered = [token for token, job in self._held.items() if job.payload]
        rows = {row.token: row for row in remote_jobs.held_by(conn, self._worker, ordered)}
        for job in [job for token, job in self._held.items() if token not in rows]:
            self._end(job, at_once=True)  # withdrawn, or rescued
        for token, row in rows.items():
            if row.values_stamp != self._values_stamp:
                self._values_stamp = row.values_stamp
                self._supervisor.forget(self._read_at_import)
            if token not in self._held:
                pin = row.version_id, row.snapshot
                code = self._code_cache.versions(conn, [pin])[pin].code
                ready = self._supervisor.reserve(token, code) is not None
                log = LogReader(self._folder / token, self._log_cap)
                self._held[token] = ClaimedJob(token, row.run, code, log, ready)
            if row.orders:
                self._held[token].payload = msgspec.json.decode(row.orders, type=Payload)
            if row.stop:
                self._end(self._held[token], at_once=False)

    def announce(self, conn: Connection) -> bool:
        """Tell the leader which jobs have got a process, and return whether any have.

        Until it is told, the leader may take their slots back.
        """
        if new := [e for e in self._held.values() if e.ready and not e.is_announced]:
            remote_jobs.mark_ready(conn, self._worker, [job.token for job in new])
        for job in new:
            job.is_announced = True
        return bool(new)

    def start(self) -> None:
        """Start each waiting job that now has both its process and its payload."""
        for job in self._held.values():
            if job.ready and (payload := job.payload) and not (job.started or job.result):
                job.started = True
                log = job.log.path
                self._supervisor.start(job.token, payload.assignment, log, payload.timeout)
                if not job.code.has_one_task:
                    self._supervisor.warm(job.code)

    def abort(self, reason: str) -> None:
        """Kill the jobs that have a payload, and have them end as interrupted for this reason."""
        for job in self._held.values():
            if job.payload:
                job.abort = Result("interrupted", reason)
                self._end(job, at_once=True)

    def _end(self, job: ClaimedJob, *, at_once: bool) -> None:
        if job.started:
            self._supervisor.stop(job.token, at_once=at_once)
        elif not job.result:
            self._supervisor.release(job.token)
            job.result = _NOT_BEGUN

    def store_logs(self, conn: Connection, between: Callable[[], None], *, all_: bool) -> None:
        """Store the logs of ended jobs, or of all. Call `between` after each batch."""
        for job in self._held.values():
            if not (job.payload and (all_ or job.result)):
                continue
            about = job.payload.assignment
            name, at = log_of(self._folder, about).name, about.now or about.run.started_at
            while piece := job.log.next_piece(ended=job.result is not None):
                self._pieces.append(Piece(job.run, name, job.token, piece[0], at, piece[1]))
                if len(self._pieces) >= _PIECES_AT_ONCE:
                    self._store_pieces(conn)
                    between()
        self._store_pieces(conn)

    def _store_pieces(self, conn: Connection) -> None:
        log_pieces.add(conn, self._pieces)
        self._pieces.clear()

    def store_results(self, conn: Connection) -> bool:
        """Store the results, after their logs, and return whether there were any."""
        ended = [job for job in self._held.values() if job.result]
        results = {e.token: msgspec.msgpack.encode(e.outcome()) for e in ended if e.payload}
        if results:
            remote_jobs.finish(conn, results)
        for job in ended:
            del self._held[job.token]
            job.log.path.unlink(missing_ok=True)
        return bool(results)
