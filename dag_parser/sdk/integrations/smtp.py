"""A function, a hook and an operator that send e-mail through a connection's SMTP server."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypedDict, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.stored_values.connections import BaseHook, Connection
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.templates.templater import Templater
from dag_parser.spec.errors import DefinitionError

Addresses = str | Iterable[str]
Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
DEFAULT_CONNECTION = "smtp_default"


class Extras(TypedDict, total=False):
    """The optional parts of an e-mail."""

    from_email: str | None
    files: Files | None
    cc: Addresses | None
    bcc: Addresses | None
    mime_subtype: str
    mime_charset: str
    custom_headers: Mapping[str, Any] | None


MESSAGE_FIELDS = ("to", "subject", "html_content", *Extras.__annotations__)


def send_email(
    to: Addresses,
    subject: str | None,
    html_content: str | None,
    files: Files | None = None,
    dryrun: bool = False,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    conn_id: str | None = None,
    custom_headers: Mapping[str, Any] | None = None,
    from_email: str | None = None,
) -> None:
    """Send an e-mail through the connection `conn_id`, which is `smtp_default` by default.

    `files` are paths to attach. With `dryrun`, the message is built and not sent.
    For example: `send_email("ops@example.com", "Loaded", "<b>All done.</b>")`.
    """
    from dag_parser.sdk.integrations import smtp_client

    connection = BaseHook.get_connection(conn_id or DEFAULT_CONNECTION)
    login = connection.login if "@" in (connection.login or "") else "dagbeat@localhost"
    sender = from_email or _default(connection, "from_email") or login
    subject = subject or _default(connection, "subject")
    html_content = html_content or _default(connection, "html_content")
    senders = smtp_client.addresses("from_email", sender)
    if len(senders) != 1:
        raise checks.wrong("from_email", sender, "one address")
    shown = {"To": smtp_client.addresses("to", to), "Cc": smtp_client.addresses("cc", cc)}
    recipients = [*shown["To"], *shown["Cc"], *smtp_client.addresses("bcc", bcc)]
    if not recipients:
        raise DefinitionError("The e-mail has no recipient. Give `to` an address.")
    headers = {"From": senders, **shown, "Subject": " ".join(str(subject or "").split())}
    headers |= {name: str(value) for name, value in (custom_headers or {}).items()}
    attached = [files] if isinstance(files, str | os.PathLike) else files or ()
    message = smtp_client.compose(
        headers, str(html_content or ""), mime_charset, attached, mime_subtype
    )
    if not dryrun:
        smtp_client.deliver(connection, message, senders[0], recipients)
        print(f"Sent an e-mail to {', '.join(each.addr_spec for each in recipients)}.")


def message_of(sender: Any, conn_id: str | None, context: Context) -> dict[str, Any]:
    """Return an operator's or a notifier's message. The connection's templates fill any gaps."""
    from dag_parser.sdk.templates.rendering import render_value

    message = {name: getattr(sender, name) for name in MESSAGE_FIELDS}
    connection = BaseHook.get_connection(conn_id or DEFAULT_CONNECTION)
    for name in "subject", "html_content", "from_email":
        if message[name] is None and (template := _default(connection, name)):
            message[name] = render_value(template.strip(), context, (), name, Templater())
    return message


def _default(connection: Connection, field: str) -> str | None:
    """Return what the connection's extra gives for a field of the message."""
    extra = connection.extra_dejson
    if field == "from_email":
        return extra.get(field)
    if not (path := extra.get(f"{field}_template")):
        return None
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except OSError as error:
        raise TaskFailure(
            f"Cannot read {path}, the {field}_template of connection {connection.conn_id!r}: "
            f"{error.strerror}."
        ) from None


class SmtpHook(BaseHook):
    """Sends e-mail through the connection `smtp_conn_id`, as `send_email` does."""

    def __init__(self, smtp_conn_id: str = DEFAULT_CONNECTION) -> None:
        super().__init__()
        self.smtp_conn_id = smtp_conn_id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Do nothing, since each message opens and closes its own session."""

    def send_email_smtp(
        self,
        *,
        to: Addresses,
        subject: str | None = None,
        html_content: str | None = None,
        dryrun: bool = False,
        **extras: Unpack[Extras],
    ) -> None:
        """Call `send_email` with this hook's connection. The method's name is Airflow's."""
        send_email(to, subject, html_content, dryrun=dryrun, conn_id=self.smtp_conn_id, **extras)


class EmailOperator(BaseOperator):
    """Sends an e-mail. The arguments are those of `send_email`, and are templates.

    For example: `EmailOperator(task_id="mail", to="ops@example.com", subject="Loaded {{ ds }}")`.
    """

    template_fields: Sequence[str] = (*MESSAGE_FIELDS, "conn_id")
    template_ext: Sequence[str] = (".html",)
    _text_fields_ = ("subject", "html_content")

    def __init__(
        self,
        *,
        to: Addresses,
        subject: str | None = None,
        html_content: str | None = None,
        from_email: str | None = None,
        files: Files | None = None,
        cc: Addresses | None = None,
        bcc: Addresses | None = None,
        mime_subtype: str = "mixed",
        mime_charset: str = "utf-8",
        custom_headers: Mapping[str, Any] | None = None,
        conn_id: str | None = None,
        connection_id: str | None = None,
        smtp_conn_id: str | None = None,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.to, self.cc, self.bcc, self.from_email = to, cc, bcc, from_email
        self.subject, self.html_content, self.files = subject, html_content, files
        self.mime_subtype, self.mime_charset = mime_subtype, mime_charset
        self.custom_headers = custom_headers
        self.conn_id = smtp_conn_id or connection_id or conn_id or DEFAULT_CONNECTION

    def execute(self, context: Context) -> None:
        send_email(conn_id=self.conn_id, **message_of(self, self.conn_id, context))
