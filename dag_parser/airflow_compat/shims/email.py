"""Shims for the parts of `airflow.utils.email` that providers use to send mail their own way."""

from collections.abc import Iterable, Mapping
from email.message import EmailMessage
from typing import Any

from dag_parser.sdk.integrations import smtp_client

Addresses = str | Iterable[str] | None


def get_email_address_list(addresses: Addresses) -> list[str]:
    """Return the addresses as a list. A string may separate them by commas or semicolons."""
    return [str(address) for address in smtp_client.addresses("An address", addresses)]


def build_mime_message(
    mail_from: str | None,
    to: Addresses,
    subject: str,
    html_content: str,
    files: Iterable[str] | None = None,
    cc: Addresses = None,
    bcc: Addresses = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    custom_headers: Mapping[str, Any] | None = None,
) -> tuple[EmailMessage, list[str]]:
    """Return the message and all of its recipients."""
    named = {"From": mail_from, "To": to, "Cc": cc}
    shown = {header: smtp_client.addresses(header, value) for header, value in named.items()}
    headers = {**shown, "Subject": " ".join(subject.split()), **(custom_headers or {})}
    message = smtp_client.compose(headers, html_content, mime_charset, files or (), mime_subtype)
    return message, [*map(str, [*shown["To"], *shown["Cc"], *smtp_client.addresses("bcc", bcc)])]
