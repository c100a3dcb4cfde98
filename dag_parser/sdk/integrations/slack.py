"""A hook and an operator that post to a Slack incoming webhook."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.http.hook import HttpHook, base_url_of, is_url
from dag_parser.sdk.stored_values.connections import BaseHook
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.masking import mask_secret

DEFAULT_CONNECTION = "slack_default"
_SLACK = "https://hooks.slack.com/services"


class SlackWebhookHook(BaseHook):
    """Posts to a Slack webhook, as in `SlackWebhookHook().send_text("Done")`.

    The URL is `webhook_url`, or the connection's password, or its host followed by its password.
    """

    def __init__(
        self,
        *,
        slack_webhook_conn_id: str | None = None,
        webhook_url: str | None = None,
        timeout: float | None = None,
        proxy: str | None = None,
    ) -> None:
        super().__init__()
        self.slack_webhook_conn_id = slack_webhook_conn_id or DEFAULT_CONNECTION
        self.webhook_url, self.timeout, self.proxy = webhook_url, timeout, proxy

    def send(self, *, headers: Mapping[str, str] | None = None, **message: Any) -> None:
        """Post the keywords, such as `text` or `blocks`, as a message. Any None is left out."""
        body = {name: value for name, value in message.items() if value is not None}
        self.send_dict(body, headers=headers)

    def send_text(self, text: str, **more: Any) -> None:
        """Post `text` as a message, with any other keywords that `send` takes."""
        self.send(text=text, **more)

    def send_dict(
        self, body: Mapping[str, Any] | str, *, headers: Mapping[str, str] | None = None
    ) -> None:
        """Post `body`, which is a dict or its JSON."""
        message = json.loads(body) if isinstance(body, str) else body
        url, extra = (self.webhook_url, {}) if self.webhook_url else self._from_connection_()
        mask_secret(url)
        options = {name: getattr(self, name) or extra.get(name) for name in ("timeout", "proxy")}
        if not is_url(url.strip()):
            raise TaskFailure("webhook_url must start with https://.")
        HttpHook().run(url, json=message, headers=headers, extra_options=options)

    def _from_connection_(self) -> tuple[str, dict[str, Any]]:
        connection = self.get_connection(self.slack_webhook_conn_id)
        extra, base = connection.extra_dejson, base_url_of(connection, "https")
        token = (connection.password or extra.get("webhook_token") or "").strip()
        if not (token or base):
            raise TaskFailure(
                f"Connection {connection.conn_id!r} has no webhook. Make the URL its password."
            )
        if token and not is_url(token):
            token = f"{(base or _SLACK).rstrip('/')}/{token.lstrip('/')}"
        return token or base, extra


class SlackWebhookOperator(BaseOperator):
    """Posts `message`, `blocks` or `attachments` to a Slack webhook.

    That is `webhook_url`, or else the one in the connection, which is `slack_default` by default.
    """

    _sent_ = ("blocks", "attachments", "channel", "username", "icon_emoji", "icon_url")
    template_fields: Sequence[str] = ("message", "webhook_url", "slack_webhook_conn_id", *_sent_)
    _text_fields_ = ("message",)

    def __init__(
        self,
        *,
        message: str | None = None,
        text: str | None = None,
        slack_webhook_conn_id: str | None = None,
        connection_id: str | None = None,
        http_conn_id: str | None = None,
        webhook_url: str | None = None,
        blocks: Sequence[Any] | None = None,
        attachments: Sequence[Any] | None = None,
        channel: str | None = None,
        username: str | None = None,
        icon_emoji: str | None = None,
        icon_url: str | None = None,
        timeout: float | None = None,
        proxy: str | None = None,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.message, self.blocks, self.attachments = message or text, blocks, attachments
        self.slack_webhook_conn_id = slack_webhook_conn_id or connection_id or http_conn_id
        self.webhook_url, self.timeout, self.proxy = webhook_url, timeout, proxy
        self.channel, self.username = channel, username
        self.icon_emoji, self.icon_url = icon_emoji, icon_url

    def execute(self, context: Context) -> None:
        post(self, self.message, self._sent_)


def post(sender: Any, text: str | None, fields: Sequence[str]) -> None:
    """Send an operator's or a notifier's fields to the webhook that it names."""
    settings = "slack_webhook_conn_id", "webhook_url", "timeout", "proxy"
    hook = SlackWebhookHook(**{name: getattr(sender, name) for name in settings})
    hook.send(text=text, **{name: getattr(sender, name) for name in fields})
