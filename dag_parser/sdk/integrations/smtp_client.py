"""Builds an e-mail, guarding against header injection, and hands it to an SMTP server."""

import mimetypes
import os
import re
import smtplib
import ssl
from collections.abc import Iterable, Mapping
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, getaddresses, make_msgid
from pathlib import Path
from typing import Any

from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.common import is_on
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.spec.errors import DefinitionError

MAX_ATTACHED_BYTES = 64 * 2**20
TIMEOUT_SECONDS = 30
_SSL_PORT, _SUBMISSION_PORT = 465, 587


def addresses(name: str, value: str | Iterable[str] | None) -> list[Address]:
    """Parse the addresses in the argument `name`."""
    found = []
    for text in [value] if isinstance(value, str) else value or ():
        if not (line := checks.text(name, text).strip(" \t\r\n,;")):
            continue
        for display, address in getaddresses([checks.one_line(name, line).replace(";", ",")]):
            user, _, domain = address.rpartition("@")
            if not (user and domain) or " " in address:
                raise checks.wrong(name, line, "e-mail addresses, as in 'ops@example.com'")
            found.append(Address(display, user, domain))
    return found


def compose(
    headers: Mapping[str, Any],
    html: str,
    charset: str,
    files: Iterable[str | os.PathLike[str]],
    subtype: str,
) -> EmailMessage:
    """Build an HTML message with these headers and attachments."""
    message = EmailMessage()
    stamps = {"Date": formatdate(localtime=True), "Message-ID": make_msgid(domain="dagbeat")}
    for name, value in {**stamps, **headers}.items():
        if not re.fullmatch(r"[!-9;-~]+", name):
            raise checks.wrong("A header's name", name, "ASCII with no space or colon")
        if isinstance(value, str) and value:
            checks.one_line(f"The header {name}", value)
        del message[name]
        if value:
            message[name] = value
            # An encoded word, such as =?utf-8?q?=0A?=, has only now been decoded.
            checks.one_line(f"The header {name}", str(message[name]))
    message.set_content(html, "html", charset=charset, cte="quoted-printable")
    room = MAX_ATTACHED_BYTES
    for path in map(Path, files):
        try:
            with path.open("rb") as file:
                content = file.read(room + 1)
        except OSError as error:
            raise TaskFailure(f"Cannot attach {path}: {error.strerror}.") from None
        if (room := room - len(content)) < 0:
            raise TaskFailure(
                f"With {path}, the attachments pass {MAX_ATTACHED_BYTES:,} bytes. Send a link."
            )
        kind, encoding = mimetypes.guess_type(path.name)
        main, sub = (kind if kind and not encoding else "application/octet-stream").split("/")
        name = checks.one_line("An attachment's name", path.name)
        # By its Content-ID, the body can show it: <img src="cid:chart.png">.
        message.add_attachment(content, maintype=main, subtype=sub, filename=name, cid=f"<{name}>")
    if message.is_multipart():
        message.set_type(f"multipart/{checks.one_line('mime_subtype', subtype)}")
    return message


def deliver(
    connection: Connection, message: EmailMessage, sender: Address, recipients: list[Address]
) -> None:
    """Send the message through the connection's server, over TLS where it is offered."""
    extra, host = connection.extra_dejson, connection.host
    if not host:
        raise DefinitionError(f"Connection {connection.conn_id!r} has no host. Give it one.")
    asks_ssl = connection.conn_type == "smtps" or is_on(extra.get("ssl"))
    port = connection.port or (_SSL_PORT if asks_ssl else _SUBMISSION_PORT)
    implicit_ssl = (asks_ssl or port == _SSL_PORT) and not is_on(extra.get("disable_ssl"))
    timeout = float(extra.get("timeout", TIMEOUT_SECONDS))
    server = f"The SMTP server {host}:{port} of connection {connection.conn_id!r}"
    try:
        with (
            smtplib.SMTP_SSL(host, port, timeout=timeout, context=_ssl_context(extra))
            if implicit_ssl
            else smtplib.SMTP(host, port, timeout=timeout)
        ) as smtp:
            smtp.ehlo_or_helo_if_needed()
            if not implicit_ssl and not is_on(extra.get("disable_tls")):
                if smtp.has_extn("starttls"):
                    smtp.starttls(context=_ssl_context(extra))
                elif connection.password or is_on(extra.get("starttls")):
                    raise TaskFailure(
                        f"{server} offers no STARTTLS, so nothing was sent. To send in the clear, "
                        'put {"disable_tls": true} in the connection\'s extra.'
                    )
            if connection.login and connection.password:
                smtp.login(connection.login, connection.password)
            refused = smtp.send_message(
                message, sender.addr_spec, [each.addr_spec for each in recipients]
            )
    except ssl.SSLCertVerificationError as error:
        raise TaskFailure(
            f"{server} is not trusted: {error.verify_message}. For a private authority, "
            'put {"ca_file": PATH} in the connection\'s extra.'
        ) from None
    except OSError as error:
        raise TaskFailure(f"{server} did not take the e-mail: {error}") from None
    if refused:
        raise TaskFailure(f"{server} refused {', '.join(refused)}. The others were sent it.")


def _ssl_context(extra: Mapping[str, Any]) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=extra.get("ca_file"))
    if extra.get("ssl_context") == "none":
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
