"""Callbacks that send a message by e-mail, to Slack, or to any HTTP endpoint."""

from collections.abc import Mapping, Sequence
from typing import Any

from dag_parser.sdk.callbacks.base_notifier import BaseNotifier, current_callback
from dag_parser.sdk.context import Context
from dag_parser.sdk.integrations import slack
from dag_parser.sdk.integrations.http.hook import HttpHook, body_arguments, checked_options
from dag_parser.sdk.integrations.smtp import (
    MESSAGE_FIELDS,
    Addresses,
    Files,
    message_of,
    send_email,
)

_OUTCOMES = {
    "success": "succeeded",
    "failure": "failed",
    "retry": "failed, and will be tried again",
    "skipped": "was skipped",
    "sla_miss": "is late",
    "execute": "is starting",
}


def event_details(context: Context) -> dict[str, Any]:
    """Return what has happened, for a notifier that was given no message."""
    callback = current_callback()
    callback_type = callback.moment if callback else "execute"
    of_run = bool(
        callback and callback.of_run and (callback_type != "sla_miss" or not context["task_id"])
    )
    dag_id, task_id = context["dag_id"], None if of_run else context["task_id"]
    subject = f"DAG {dag_id}" if of_run else f"Task {task_id} of DAG {dag_id}"
    return {
        "summary": f"{subject} {_OUTCOMES[callback_type]}",
        "event": callback_type,
        "dag_id": dag_id,
        "run_id": context["run_id"],
        "task_id": task_id,
        "try_number": None if of_run else context["try_number"],
        "error": callback and callback.error,
    }


def event_summary(details: Mapping[str, Any]) -> str:
    """Return the result of `event_details` as a sentence, followed by any error."""
    return f"{details['summary']} in run {details['run_id']}. {details['error'] or ''}".strip()


class SmtpNotifier(BaseNotifier):
    """A callback that sends an e-mail, as in `on_failure_callback=SmtpNotifier("ops@example.com")`.

    The arguments are those of `EmailOperator`, and `template` is a file that holds the body.
    Without a subject or a body, it reports what has happened.
    """

    template_fields: Sequence[str] = (*MESSAGE_FIELDS, "smtp_conn_id")
    template_ext: Sequence[str] = (".html",)

    def __init__(
        self,
        to: Addresses,
        from_email: str | None = None,
        subject: str | None = None,
        html_content: str | None = None,
        files: Files | None = None,
        cc: Addresses | None = None,
        bcc: Addresses | None = None,
        mime_subtype: str = "mixed",
        mime_charset: str = "utf-8",
        custom_headers: Mapping[str, Any] | None = None,
        smtp_conn_id: str | None = None,
        *,
        connection_id: str | None = None,
        template: str | None = None,
    ) -> None:
        super().__init__()
        self.to, self.from_email, self.cc, self.bcc = to, from_email, cc, bcc
        self.subject, self.html_content, self.files = subject, html_content, files
        self.custom_headers, self.smtp_conn_id = custom_headers, smtp_conn_id or connection_id
        self.mime_subtype, self.mime_charset = mime_subtype, mime_charset
        if template is not None:
            with open(template, encoding="utf-8-sig") as file:
                self.html_content = file.read()

    def notify(self, context: Context) -> None:
        from html import escape

        message, details = message_of(self, self.smtp_conn_id, context), event_details(context)
        message["subject"] = message["subject"] or details["summary"]
        message["html_content"] = message["html_content"] or "<br>\n".join(
            escape(f"{name}: {value}") for name, value in details.items() if value
        )
        send_email(conn_id=self.smtp_conn_id, **message)


class SlackWebhookNotifier(BaseNotifier):
    """A callback that posts to Slack, as in `on_failure_callback=SlackWebhookNotifier()`.

    The arguments are those of `SlackWebhookOperator`. Without `text`, it reports what has happened.
    """

    _sent = ("blocks", "attachments", "channel", "username", "unfurl_links", "unfurl_media")
    template_fields: Sequence[str] = ("text", "webhook_url", "slack_webhook_conn_id", *_sent)

    def __init__(
        self,
        *,
        text: str | None = None,
        slack_webhook_conn_id: str | None = None,
        connection_id: str | None = None,
        webhook_url: str | None = None,
        blocks: Sequence[Any] | None = None,
        attachments: Sequence[Any] | None = None,
        channel: str | None = None,
        username: str | None = None,
        unfurl_links: bool | None = None,
        unfurl_media: bool | None = None,
        timeout: float | None = None,
        proxy: str | None = None,
    ) -> None:
        super().__init__()
        self.slack_webhook_conn_id = slack_webhook_conn_id or connection_id
        self.text, self.blocks, self.attachments = text, blocks, attachments
        self.channel, self.username = channel, username
        self.unfurl_links, self.unfurl_media = unfurl_links, unfurl_media
        self.webhook_url, self.timeout, self.proxy = webhook_url, timeout, proxy

    def notify(self, context: Context) -> None:
        from html import escape

        # Slack would read <!channel> in an error as a mention.
        text = self.text or escape(event_summary(event_details(context)), quote=False)
        slack.post(self, text, self._sent)


class HttpNotifier(BaseNotifier):
    """A callback that makes a request, as in `HttpNotifier("https://example.com/alerts")`.

    The arguments are those of `HttpOperator`. With nothing to send, it posts what has happened.
    """

    template_fields: Sequence[str] = ("endpoint", "headers", "data", "body", "http_conn_id")

    def __init__(
        self,
        url: str | None = None,
        *,
        endpoint: str | None = None,
        method: str = "POST",
        headers: Mapping[str, Any] | None = None,
        body: Any = None,
        json: Any = None,
        data: Any = None,
        http_conn_id: str | None = None,
        connection_id: str | None = None,
        extra_options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.endpoint, self.http_conn_id = url or endpoint, http_conn_id or connection_id
        self.method, self.headers = HttpHook(method).method, headers
        self.body, self.data = json if body is None else body, data
        self.extra_options = checked_options(extra_options)

    def notify(self, context: Context) -> None:
        request = {"data": self.data, "headers": self.headers, "extra_options": self.extra_options}
        if self.body is not None:
            request |= body_arguments(self.body, self.headers)
        elif self.data is None and self.method not in ("GET", "HEAD"):
            request["json"] = event_details(context)
        HttpHook(self.method, self.http_conn_id).run(self.endpoint, **request)
