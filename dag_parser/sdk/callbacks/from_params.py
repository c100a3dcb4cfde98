"""Builds the notifiers that are declared as data, in `params["_callbacks"]`."""

import inspect
from typing import Any, get_args

from dag_parser.sdk.callbacks.base_notifier import BaseNotifier
from dag_parser.sdk.callbacks.notifiers import HttpNotifier, SlackWebhookNotifier, SmtpNotifier
from dag_parser.sdk.callbacks.pagerduty import PagerDutyNotifier
from dag_parser.sdk.definition import checks, keywords
from dag_parser.sdk.definition.collector import warn
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.task import CallbackType

_WHERE = "params['_callbacks']"
_KEYS = {
    f"on_{callback_type}": callback_type for callback_type in (*get_args(CallbackType), "execute")
}
# Each type's class, and aliases of its arguments.
_HTTP = HttpNotifier, {"payload": "body", "webhook_url": "url"}
_SLACK = SlackWebhookNotifier, {"message": "text", "url": "webhook_url"}
_EMAIL = SmtpNotifier, {"body": "html_content", "message": "html_content", "from": "from_email"}
_PAGERDUTY = (
    PagerDutyNotifier,
    {"message": "summary", "event_action": "action", "class": "class_type"},
)
_TYPES: dict[str, tuple[type[BaseNotifier], dict[str, str]]] = {
    "email": _EMAIL,
    "smtp": _EMAIL,
    "slack": _SLACK,
    "slack_webhook": _SLACK,
    "http": _HTTP,
    "webhook": _HTTP,
    "http_webhook": _HTTP,
    "pagerduty": _PAGERDUTY,
}


def declared_notifiers(declared: object, callback_type: str) -> list[BaseNotifier]:
    """Return the notifiers that `declared` lists for one type of callback."""
    found = []
    for key, value in checks.named_values(_WHERE, declared).items():
        name = key.strip().lower().removesuffix("_callback")
        if name not in _KEYS:
            raise DefinitionError(f"{_WHERE} has no moment {key!r}.{did_you_mean(name, _KEYS)}")
        if _KEYS[name] == callback_type and value:
            listed = value if isinstance(value, list | tuple) else [value]
            found += [notifier_from(f"{_WHERE}[{key!r}]", item) for item in listed]
    return found


def notifier_from(where: str, item: object) -> BaseNotifier:
    """Build a notifier from a dict with a `type`. `where` names the dict in errors."""
    given = checks.named_values(where, item)
    kind = checks.choice(f"The type in {where}", given.pop("type", None), tuple(_TYPES))
    notifier, aliases = _TYPES[kind]
    known = inspect.signature(notifier).parameters
    arguments: dict[str, Any] = {}
    for word, value in given.items():
        if (name := {"conn_id": "connection_id", **aliases}.get(word, word)) in known:
            arguments[name] = value
        else:
            warn(keywords.unknown_keyword(word, where, known))
    if notifier is SmtpNotifier and "to" not in arguments:
        raise DefinitionError(f"{where} is an e-mail with no recipient. Add 'to'.")
    return notifier(**arguments)
