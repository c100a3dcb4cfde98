"""Sends one message to one destination, from a child process.

So the scheduler talks to no other server and runs no secrets back end, and a server that answers
slowly for ever can be cut off.
"""

import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec
from msgspec import structs
from sqlalchemy.exc import DBAPIError

from dag_parser.runtime.alert_delivery import Delivery
from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.variables import StoredName
from scheduler.actions.installation import Installation
from scheduler.actions.results import Result
from scheduler.errors import UserError
from scheduler.rules.alerts import messages
from scheduler.rules.alerts.destinations import Destination
from scheduler.rules.alerts.outbox import SEND_TIMEOUT, Alert, Summary
from scheduler.rules.reasons import command
from scheduler.store.access import connections, grants

_TEST = "This is a test, from `dagbeat alerts test`. Nothing has failed."


class Tested(Result):
    """Whether a destination took a test message."""

    destination: str
    sent: bool
    error: str | None


def send_test(
    installation: Installation, destinations: Sequence[Destination], base_url: str | None
) -> list[Tested]:
    """Send a test message to each destination, in the way that alerts are sent."""
    if not destinations:
        raise UserError("Alerts have no destination. Set alert_to, or give --alert-to.")
    summary = Summary.of([Alert("test", installation.clock.now(), _TEST)])

    def test(to: Destination) -> Tested:
        error = send(installation, to, summary, base_url)
        return {"destination": to.name, "sent": error is None, "error": error}

    with ThreadPoolExecutor(len(destinations)) as threads:
        return list(threads.map(test, destinations))


def missing_connection(installation: Installation, to: Destination) -> str | None:
    """Return what to do if the destination names a connection that nothing can provide."""
    from dag_parser.airflow_compat import settings as airflow_settings  # and much of the SDK

    names = (f"{section}_{key}" for section, key in airflow_settings.given())
    if not to.conn_id or any("secrets_backend" in name for name in names):
        return None
    name = StoredName("connection", to.conn_id)
    with installation.database.read() as conn:
        if name.in_environment() or connections.get_encrypted(conn, to.conn_id):
            return None
    return f"There is no connection {to.conn_id!r}. {name.remedy()}"


def send(
    installation: Installation, to: Destination, summary: Summary, base_url: str | None
) -> str | None:
    """Send the summary. Return None if the destination took it, or else why it did not."""
    try:
        stored = _stored_connection(installation, to)
    except UserError as error:
        return str(error)
    except DBAPIError as error:
        return installation.database.explain(error)
    wording = {"email": messages.as_html, "slack": messages.for_slack, "url": messages.as_json}
    body, subject = wording[to.kind](summary, base_url), messages.subject(summary)
    return in_child(Delivery(to.kind, to.target, to.conn_id, stored, subject, body))


def _stored_connection(installation: Installation, to: Destination) -> ConnectionInfo | None:
    if not to.conn_id or StoredName("connection", to.conn_id).in_environment():
        return None
    encryptor = installation.database.encryptor
    with installation.database.read() as conn:
        info = connections.get(conn, encryptor, to.conn_id)
        if not (info and (name := info.password_secret)):
            return info
        # It takes no grant, since only administrators set connections, and they may use any secret.
        if name not in grants.secret_names(conn):
            remedy = command("secrets", "set", name)
            raise UserError(f"Connection {to.conn_id!r} needs the secret {name!r}: {remedy}")
        password = grants.secret(conn, encryptor, name)
    return structs.replace(info, password=password, password_secret=None)


def in_child(delivery: Delivery) -> str | None:
    """Make the delivery in a new process, and return its error, if it has one."""
    seconds = SEND_TIMEOUT.total_seconds()
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", Delivery.__module__],
            input=msgspec.json.encode(delivery),
            capture_output=True,
            timeout=seconds,
            start_new_session=True,  # Ctrl-C is for `serve`, which lets it finish
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"It had not taken the message after {seconds:g} s."
    except OSError as error:
        return f"The sending process could not start: {error}"
    if done.returncode == 0:
        return None
    said = done.stdout.decode(errors="replace").strip().rpartition("\n")[2]
    return said or f"The sending process ended with status {done.returncode}."
