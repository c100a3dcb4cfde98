"""The process that delivers one of the scheduler's alerts, by the hooks that notifiers use.

It reads a `Delivery` from its standard input. If that fails, it prints why and exits with 1.
"""

import re
import sys
from typing import Any, Literal

import msgspec
from msgspec import Struct

from dag_parser.spec.connections import ConnectionInfo

_LONGEST_ERROR = 500


class Delivery(Struct, frozen=True):
    """A message with its destination. It also answers the hooks' request for the connection."""

    kind: Literal["email", "slack", "url"]
    target: str | None  # an e-mail address or a URL
    conn_id: str | None
    stored: ConnectionInfo | None  # what the database has under that id
    subject: str
    body: Any  # HTML for an e-mail, and otherwise JSON

    def ask(self, request: object) -> Any:
        """Return the stored connection, as a task's supervisor would."""
        return self.stored


def deliver(delivery: Delivery) -> str | None:
    """Send the message, and return None, or else one line that says why not and has no secret."""
    from dag_parser.sdk import current
    from dag_parser.sdk.integrations.smtp import send_email
    from dag_parser.spec import masking

    current.supervisor = delivery
    try:
        if delivery.kind == "email":
            send_email(
                delivery.target or "",
                delivery.subject,
                delivery.body,
                conn_id=delivery.conn_id,
                custom_headers={"Auto-Submitted": "auto-generated"},
            )
        else:
            _post(delivery)
    except Exception as error:
        said = masking.masked(str(error) or type(error).__name__)
        return " ".join("".join(c if c.isprintable() else " " for c in said).split())[
            :_LONGEST_ERROR
        ]
    return None


def _post(delivery: Delivery) -> None:
    from dag_parser.sdk.integrations.http.client import origin
    from dag_parser.sdk.integrations.http.hook import HttpHook
    from dag_parser.sdk.integrations.slack import SlackWebhookHook
    from dag_parser.spec.masking import mask_secret

    url, conn_id, options = delivery.target, delivery.conn_id, {}
    if delivery.kind == "slack" and conn_id:
        url, extra = SlackWebhookHook(slack_webhook_conn_id=conn_id)._from_connection_()
        conn_id, options = None, {name: extra.get(name) for name in ("timeout", "proxy")}
    mask_secret(url)
    # A redirect would turn the POST into a GET, which succeeds and delivers nothing.
    options |= {"allow_redirects": False, "check_response": False}
    response = HttpHook("POST", conn_id).run(url, json=delivery.body, extra_options=options)
    if not response.is_success:
        # Only a code such as Slack's `no_service` is shown, since a page may quote the URL.
        is_code = re.fullmatch(r"[a-z_]{1,40}", response.text) and response.text not in response.url
        code = f" ({response.text})" if is_code else ""
        raise ValueError(f"{origin(response.url)} answered {response.status_code}{code}.")


if __name__ == "__main__":
    if failure := deliver(msgspec.json.decode(sys.stdin.buffer.read(), type=Delivery)):
        sys.stdout.buffer.write(f"\n{failure}\n".encode(errors="replace"))
        sys.exit(1)
