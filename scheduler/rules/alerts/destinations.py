"""Reads the setting `alert_to`, which lists where alerts go."""

import re
from hashlib import sha256
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from dag_parser.spec.errors import did_you_mean
from scheduler.errors import UserError

MAX_DESTINATIONS = 20
_LONGEST = 2_000
_SLACK_HOST = "hooks.slack.com"
_ADDRESS = r"[A-Za-z0-9_%+'=-]+(?:\.[A-Za-z0-9_%+'=-]+)*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*"
_CONNECTION = r"[\w.-]{1,250}"
_FORMS = (
    "Write an e-mail address, smtp:CONNECTION:ADDRESS, slack, slack:CONNECTION, url:CONNECTION "
    "or a URL that starts with https://, with commas between them."
)


class Destination(Struct, frozen=True):
    """One place to which alerts are sent."""

    kind: Literal["email", "slack", "url"]
    name: str  # identifies it in the database, logs and metrics, and holds no secret
    conn_id: str | None = None
    target: str | None = None  # an e-mail address, or a URL, which is a secret

    def __repr__(self) -> str:
        return f"Destination({self.name!r})"


def parse(text: str) -> tuple[Destination, ...]:
    """Return the destinations in a list with commas or spaces, each once."""
    entries = re.findall(r"[^\s,]+", text.removeprefix("\ufeff"))
    if len(entries) > MAX_DESTINATIONS:
        raise UserError(f"alert_to takes up to {MAX_DESTINATIONS} destinations. Use a mail list.")
    found: dict[str, Destination] = {}
    for number, entry in enumerate(entries, 1):
        is_sound = len(entry) <= _LONGEST and entry.isprintable()
        if not (destination := _destination(entry) if is_sound else None):
            # What follows a slash or a colon may be the secret part of a mistyped URL.
            start = re.split(r"[^\w@.-]", entry)[0][:60]
            shown = start if start == entry else f"{start}..."
            hint = did_you_mean(start, {"slack", "smtp", "mailto", "url", "https"} - {start})
            raise UserError(
                f"Entry {number} of alert_to, {shown!r}, is not a destination.{hint} {_FORMS}"
            )
        found.setdefault(destination.name, destination)
    return tuple(found.values())


def _destination(entry: str) -> Destination | None:
    def fits(pattern: str) -> re.Match[str] | None:
        return re.fullmatch(pattern, entry, re.IGNORECASE)

    if found := fits(rf"(?:mailto:|smtp:({_CONNECTION}):)?({_ADDRESS})"):
        conn_id, address = found[1] or "smtp_default", found[2]
        through = "" if conn_id == "smtp_default" else f"smtp:{conn_id}:"
        return Destination("email", through + address.lower(), conn_id, address)
    if found := fits(rf"slack(?::({_CONNECTION}))?"):
        conn_id = found[1] or "slack_default"
        return Destination("slack", f"slack:{conn_id}", conn_id)
    if found := fits(rf"url:({_CONNECTION})"):
        return Destination("url", f"url:{found[1]}", found[1])
    if found := fits(r"(slack:|url:)?(https?://.+)"):
        return _by_url(found[2], (found[1] or "").lower())
    return None


def _by_url(url: str, prefix: str) -> Destination | None:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if not host:
        return None
    is_slack = prefix == "slack:" or (host == _SLACK_HOST and not prefix)
    kind: Literal["slack", "url"] = "slack" if is_slack else "url"
    name = f"{kind}:{host}{f':{port}' if port else ''}#{sha256(url.encode()).hexdigest()[:6]}"
    return Destination(kind, name, target=url)
