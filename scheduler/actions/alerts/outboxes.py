"""Moves new alerts into each destination's outbox, and sends an outbox when it is due.

Each change is made under a lock, and a try is claimed before it begins. So two schedulers that
overlap, as in a hand-over, never send the same alerts.
"""

import logging
import os
from dataclasses import dataclass
from datetime import datetime, timedelta

import msgspec
from msgspec import structs
from sqlalchemy import Connection

from dag_parser.spec import masking
from scheduler.actions.alerts import sending
from scheduler.actions.installation import Installation
from scheduler.actions.results import Result
from scheduler.rules.alerts import messages
from scheduler.rules.alerts.destinations import Destination
from scheduler.rules.alerts.outbox import KEPT, MAX_DETAIL, Alert, Outbox, Summary, load_error_key
from scheduler.rules.reasons import counted
from scheduler.store import alerts
from scheduler.store.db import stored_settings, tolerant_reads
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.ingest import catalog

log = logging.getLogger("dagbeat")

_keys = msgspec.json.Decoder(set[str])


@dataclass(frozen=True)
class AlertSettings:
    """Where alerts go, and the least time between two messages to one destination."""

    destinations: tuple[Destination, ...] = ()
    interval: timedelta = timedelta(minutes=5)


class DestinationStatus(Result):
    """How sending to one destination has gone."""

    destination: str
    unsent: int
    messages_sent: int
    last_sent_at: datetime | None
    next_try_at: datetime | None
    error: str | None


def listing(installation: Installation) -> list[DestinationStatus]:
    """List the destinations of the `serve` that led last, and earlier ones with unsent alerts."""
    with installation.database.read() as conn:
        return [
            {
                "destination": name,
                "unsent": outbox.unsent,
                "messages_sent": outbox.sent,
                "last_sent_at": outbox.sent_at,
                "next_try_at": outbox.held_until
                if outbox.unsent and not outbox.removed_at
                else None,
                "error": "alert_to no longer names it." if outbox.removed_at else outbox.error,
            }
            for name, outbox in alerts.outboxes(conn).items()
            if not outbox.has_expired(installation.clock.now())
        ]


def register(conn: Connection, settings: AlertSettings, now: datetime) -> None:
    """Store a new leader's destinations. It must do so before its first pass, which reads them.

    One that is left out keeps its unsent alerts for a time, in case that was a mistake.
    """
    stored = alerts.locked_outboxes(conn)
    wanted = {each.name: stored.get(each.name) or Outbox() for each in settings.destinations}
    removed = {name: box for name, box in alerts.in_use(stored).items() if name not in wanted}
    while removed and alerts.has_new(conn):
        _add(wanted | removed, alerts.take_new(conn), now)
    for name, outbox in removed.items():
        outbox.removed_at = now
        kept = f" It keeps {counted(outbox.unsent, 'unsent alert')} for {KEPT.days} days."
        text = "Alerts no longer go to %s, since alert_to does not name it.%s"
        log.warning(text, name, kept if outbox.unsent else "")
    if removed and not wanted:
        stored_settings.write_json(conn, StoredSetting.ALERTED_FILES, [])
    for outbox in wanted.values():
        outbox.restart(settings.interval)
    alerts.save(conn, wanted | removed)
    if gone := [name for name, outbox in stored.items() if outbox.has_expired(now)]:
        alerts.remove(conn, gone)


def report_failed_ingest(installation: Installation, source: str, error: str) -> None:
    """Add the alert that a whole folder could not be ingested."""
    alert = Alert("ingest_failed", installation.clock.now(), error[:MAX_DETAIL], source=source)
    with installation.database.write() as conn:
        alerts.add(conn, alert)


def collect(installation: Installation) -> None:
    """Put a page of the leader's new alerts, and any new load errors, into every outbox."""
    with installation.database.write() as conn:
        if outboxes := alerts.in_use(alerts.locked_outboxes(conn)):
            now = installation.clock.now()
            if new := [*_new_load_errors(conn, now), *alerts.take_new(conn)]:
                _add(outboxes, new, now)
                alerts.save(conn, outboxes)


def _add(outboxes: dict[str, Outbox], new: list[Alert], now: datetime) -> None:
    summary = Summary.of(new)
    summary.examples = [_without_secrets(alert) for alert in summary.examples]
    for outbox in outboxes.values():
        outbox.add(summary, now)


def _new_load_errors(conn: Connection, now: datetime) -> list[Alert]:
    """Return the errors that were not there at the last look, and remember those that are."""
    errors = {load_error_key(each): each for each in catalog.file_problems(conn) if not each.dag_id}
    text = stored_settings.read(conn, StoredSetting.ALERTED_FILES)
    known = tolerant_reads.decoded(_keys, text or "[]") or set()
    if known != errors.keys():
        stored_settings.write_json(conn, StoredSetting.ALERTED_FILES, list(errors))
    return [
        Alert("load_error", now, str(e.problem)[:MAX_DETAIL], source=e.source, file=e.problem.file)
        for key, e in errors.items()
        if key not in known
    ]


def _without_secrets(alert: Alert) -> Alert:
    """Hide what looks like a credential. The process that raised has hidden those that it read."""
    is_cut = len(alert.detail) == MAX_DETAIL
    detail = masking.for_display(alert.detail, masking.never_stored(), is_cut=is_cut)
    return structs.replace(alert, detail=detail)


@dataclass(frozen=True)
class Try:
    """A try at sending to a destination, once it has been made."""

    destination: str
    claim: str
    error: str | None


def send_if_due(
    installation: Installation, to: Destination, base_url: str | None, *, hurry: bool = False
) -> Try | None:
    """Claim and send the destination's outbox, if it is due. Give the result to `record`."""
    claim = os.urandom(8).hex()
    with installation.database.write() as conn:
        outbox, now = alerts.locked_outboxes(conn).get(to.name), installation.clock.now()
        if not (outbox and outbox.is_due(now, hurry=hurry)):
            return None
        summary = outbox.begin(claim, now)
        alerts.save(conn, {to.name: outbox})
    if error := sending.send(installation, to, summary, base_url):
        unsent = counted(summary.total, "alert")
        log.error("Could not send %s to %s, and will try again: %s", unsent, to.name, error)
    else:
        log.info("Sent to %s: %s", to.name, messages.subject(summary))
    return Try(to.name, claim, error)


def record(installation: Installation, made: Try, interval: timedelta) -> None:
    """Store how a try has ended. Until then, its alerts count as unsent."""
    with installation.database.write() as conn:
        if outbox := alerts.locked_outboxes(conn).get(made.destination):
            outbox.end(made.claim, made.error, installation.clock.now(), interval)
            alerts.save(conn, {made.destination: outbox})
