"""Looks after the tasks on this host while another scheduler leads.

A leader on the same host talks to their supervisor itself. For a leader on another host, a standby
passes requests, results and stops through the database, as a worker does.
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
_ANSWER_SECONDS = 0.01  # between checks for the answer to a task's request
_HEARTBEAT_SECONDS = 0.5


def keep_alive(database: Database, connected: Supervisors) -> None:
    """Keep this host's tasks alive while this scheduler starts, however long that takes.

    A supervisor with no scheduler ends its tasks after a grace period. One with a leader declines.
    """
    with database.read() as conn:
        rows, rank = supervisors.load(conn)[0], rank_of(election.epoch_of(conn), leads=False)
    clients = list(filter(None, (connected.connect(row) for row in rows if row.host == HOST)))
    for client in clients:
        client.attach(rank, stays=True)
    if clients and database.postgres:  # a leader on another host counts the grace too
        with database.write() as conn:
            supervisors.heartbeat(conn, [client.id for client in clients])


class _SupervisorRelay:
    """Keeps one supervisor's attempts in step with their remote jobs."""

    def __init__(self, client: Client) -> None:
        from scheduler.executors.celery.request_relay import RequestRelay

        self.client, self.rank = client, client.rank
        self.requests = RequestRelay(client.id, client.answer)

    def exchange(self, conn: Connection, wanted: dict[str, bool]) -> bool:
        """Pass on stops, requests and results, and return whether the leader must be woken.

        `wanted` says of each remote job whether to stop it.
        """
        client = self.client
        for token in client.attempts:
            if wanted.get(token, True):  # with no remote job, it has been abandoned or given up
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
        client.confirm_recorded([each.token for each in ended])
        client.reports = []
        has_asked = self.requests.exchange(conn)
        client.flush()
        return has_asked or bool(results)


class Standby:
    """A scheduler that does not lead. While it sleeps, it relays for supervisors on its host."""

    def __init__(
        self, database: Database, connected: Supervisors, signals: ShutdownSignals
    ) -> None:
        self._database, self.supervisors, self.signals = database, connected, signals
        self._relays: dict[str, _SupervisorRelay] = {}
        self._heartbeat_at = 0.0
        self._leave_at: float | None = None

    @property
    def has_aborted(self) -> bool:
        """Whether a second signal has made this process end its running tasks."""
        return self._leave_at is not None

    def must_stay(self) -> bool:
        """Return whether tasks that this process is responsible for still run."""
        self.supervisors.poll()
        if not self.supervisors.in_use():
            return False
        self.signals.announce_wait(self.supervisors.running_tasks())
        if self.signals.count > 1 and self._leave_at is None:
            self.supervisors.abort()
            self._leave_at = monotonic() + _ABORT_SECONDS
        return self._leave_at is None or monotonic() < self._leave_at

    def sleep(self, seconds: float) -> None:
        """Relay until so many seconds have passed, or a signal has come."""
        deadline, signals = monotonic() + seconds, self.signals.count
        while True:
            self.supervisors.poll()
            if self._database.postgres:
                with suppress(*OUTAGE):
                    self._relay_unreached()
            left = max(0, deadline - monotonic())
            if any(each.requests for each in self._relays.values()):
                left = min(left, _ANSWER_SECONDS)
            self.signals.sleep(left, self.supervisors)
            if monotonic() >= deadline or self.signals.count != signals:
                return

    def _relay_unreached(self) -> None:
        with self._database.engine.connect() as conn:
            conn.execution_options(isolation_level="AUTOCOMMIT")
            if not (unreached := supervisors.unreached_on(conn, HOST)):
                self._relays = {}
                return
            conn.commit()
            workers.prepare(conn)
            try:
                self._relay(conn, unreached)
            finally:
                if not conn.invalidated:
                    conn.exec_driver_sql("RESET lock_timeout")

    def _relay(self, conn: Connection, unreached: dict[SupervisorRow, dict[str, bool]]) -> None:
        is_time = monotonic() >= self._heartbeat_at
        relays, has_news = {}, False
        for row in unreached:
            client = self.supervisors.find(row.id)
            if client and client.is_attached and not leads(client.rank):
                known = self._relays.get(row.id)
                is_current = known and known.client is client and known.rank == client.rank
                relays[row.id] = known if known and is_current else _SupervisorRelay(client)
            elif has_died(row):  # so the leader need not wait for the grace to pass
                supervisors.remove(conn, [row.id])
                has_news = True
            elif is_time and (client := self.supervisors.connect(row)):
                client.attach(rank_of(election.epoch_of(conn), leads=False), stays=True)
        self._relays = relays
        if is_time:
            supervisors.heartbeat(conn, relays)
            self._heartbeat_at = monotonic() + _HEARTBEAT_SECONDS
        for row, wanted in unreached.items():
            if row.id in relays:
                has_news |= relays[row.id].exchange(conn, wanted)
        if has_news:
            wakeup.wake_leader(self._database, conn)
