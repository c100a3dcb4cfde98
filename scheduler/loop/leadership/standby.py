"""What a scheduler does for the tasks on its host while another one leads.

A leader on the same host talks to their supervisor itself. For one on another host, this passes
requests, results and stops through the database, as a worker does.
"""

from contextlib import suppress
from time import monotonic

from msgspec import msgpack
from sqlalchemy import Connection

from scheduler.executors.local import messages as m
from scheduler.executors.local.client import Client
from scheduler.executors.local.executor import leads, rank_of
from scheduler.executors.local.supervisors import Supervisors
from scheduler.executors.protocol import ForwardedRequest
from scheduler.executors.supervisor.process_identity import has_died
from scheduler.executors.supervisor.protocol import HOST
from scheduler.loop.leadership.shutdown import ShutdownSignals
from scheduler.store.db import wakeup
from scheduler.store.db.database import OUTAGE, Database
from scheduler.store.executors import remote_jobs, supervisors, workers
from scheduler.store.executors.supervisors import SupervisorRow
from scheduler.store.leadership import election

# After handing over, how long the successor has to take the lead.
HANDOVER_SECONDS = 3
_ABORT_SECONDS = 2.0  # for the leader to record the attempts that a second signal has ended
_ANSWER_SECONDS = 0.01  # between looks for the answer to a task's request
_BEAT_SECONDS = 0.5


def keep_alive(database: Database, connected: Supervisors) -> None:
    """Stop the grace of this host's tasks that have no scheduler, however long this one takes to
    start. A supervisor that has a leader declines."""
    with database.read() as conn:
        rows, rank = supervisors.load(conn)[0], rank_of(election.epoch_of(conn), leads=False)
    clients = list(filter(None, (connected.connect(row) for row in rows if row.host == HOST)))
    for client in clients:
        client.attach(rank, stays=True)
    if clients and database.postgres:  # a leader on another host counts the grace too
        with database.write() as conn:
            supervisors.heartbeat(conn, [client.id for client in clients])


class _Relaying:
    """One supervisor's attempts, kept in step with their errands."""

    def __init__(self, client: Client) -> None:
        from scheduler.executors.celery.request_relay import RequestRelay

        self.client, self.rank = client, client.rank
        self.requests = RequestRelay(client.id, client.answer)

    def exchange(self, conn: Connection, wanted: dict[str, bool]) -> bool:
        """`wanted` says of each errand whether to stop it. Says whether the leader has news."""
        client = self.client
        for token in client.attempts:
            if wanted.get(token, True):  # without an errand, it has been overruled or given up
                client.order(m.Stop(token, at_once=token not in wanted))
        ended = [each for each in client.reports if isinstance(each, m.Ended)]
        for asked in (each for each in client.reports if isinstance(each, m.Requested)):
            self.requests.put(
                ForwardedRequest(asked.ticket, asked.token, asked.pin, asked.question)
            )
        client.reports = list(ended)  # in case the database fails before they are stored
        results = dict.fromkeys(wanted.keys() - client.attempts.keys(), m.NOT_BEGUN)
        results |= {each.token: each.result for each in ended}
        if results:
            remote_jobs.finish(
                conn, {token: msgpack.encode(each) for token, each in results.items()}
            )
        client.note_recorded([each.token for each in ended])
        client.reports = []
        has_asked = self.requests.exchange(conn)
        client.flush()
        return has_asked or bool(results)


class Standby:
    def __init__(
        self, database: Database, connected: Supervisors, signals: ShutdownSignals
    ) -> None:
        self._database, self.supervisors, self.signals = database, connected, signals
        self._relaying: dict[str, _Relaying] = {}
        self._beat_at = 0.0
        self._leave_at: float | None = None

    @property
    def has_aborted(self) -> bool:
        return self._leave_at is not None

    def must_stay(self) -> bool:
        """Whether tasks that this process is responsible for still run."""
        self.supervisors.poll()
        if not self.supervisors.in_use():
            return False
        self.signals.announce_wait(self.supervisors.running_tasks())
        if self.signals.count > 1 and self._leave_at is None:
            self.supervisors.abort()
            self._leave_at = monotonic() + _ABORT_SECONDS
        return self._leave_at is None or monotonic() < self._leave_at

    def sleep(self, seconds: float) -> None:
        """Until so many seconds have passed, or a signal has come."""
        deadline, signals = monotonic() + seconds, self.signals.count
        while True:
            self.supervisors.poll()
            if self._database.postgres:
                with suppress(*OUTAGE):
                    self._look()
            left = max(0, deadline - monotonic())
            if any(each.requests for each in self._relaying.values()):
                left = min(left, _ANSWER_SECONDS)
            self.signals.sleep(left, self.supervisors)
            if monotonic() >= deadline or self.signals.count != signals:
                return

    def _look(self) -> None:
        with self._database.engine.connect() as conn:
            conn.execution_options(isolation_level="AUTOCOMMIT")
            if not (unreached := supervisors.unreached_on(conn, HOST)):
                self._relaying = {}
                return
            conn.commit()
            workers.prepare(conn)
            try:
                self._relay(conn, unreached)
            finally:
                if not conn.invalidated:
                    conn.exec_driver_sql("RESET lock_timeout")

    def _relay(self, conn: Connection, unreached: dict[SupervisorRow, dict[str, bool]]) -> None:
        is_time = monotonic() >= self._beat_at
        relaying, has_news = {}, False
        for row in unreached:
            client = self.supervisors.find(row.id)
            if client and client.is_attached and not leads(client.rank):
                known = self._relaying.get(row.id)
                is_current = known and known.client is client and known.rank == client.rank
                relaying[row.id] = known if known and is_current else _Relaying(client)
            elif has_died(row):  # so the leader need not wait for the grace to pass
                supervisors.remove(conn, [row.id])
                has_news = True
            elif is_time and (client := self.supervisors.connect(row)):
                client.attach(rank_of(election.epoch_of(conn), leads=False), stays=True)
        self._relaying = relaying
        if is_time:
            supervisors.heartbeat(conn, relaying)
            self._beat_at = monotonic() + _BEAT_SECONDS
        for row, wanted in unreached.items():
            if row.id in relaying:
                has_news |= relaying[row.id].exchange(conn, wanted)
        if has_news:
            wakeup.wake_leader(self._database, conn)
