"""A callback that opens or resolves an incident through PagerDuty's Events API, version 2."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from dag_parser.sdk.callbacks.base_notifier import BaseNotifier
from dag_parser.sdk.callbacks.notifiers import event_details, event_summary
from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.http.hook import HttpHook, base_url_of
from dag_parser.sdk.stored_values.connections import BaseHook
from dag_parser.spec.masking import mask_secret

_SERVER, _PATH = "https://events.pagerduty.com", "/v2/enqueue"
_SEVERITIES = ("critical", "error", "warning", "info")
_ACTIONS = ("trigger", "acknowledge", "resolve")
_LONGEST_SUMMARY = 1_024


class PagerDutyNotifier(BaseNotifier):
    """A callback that sends an event to the PagerDuty service of `connection_id`.

    The connection's `routing_key` extra, or else its password, names the service. Its host, if it
    has one, replaces PagerDuty's usual address.
    """

    template_fields: Sequence[str] = (
        *("connection_id", "summary", "severity", "source", "dedup_key"),
        *("component", "group", "class_type", "custom_details"),
    )

    def __init__(
        self,
        *,
        connection_id: str = "pagerduty_default",
        summary: str | None = None,
        severity: str = "error",
        source: str | None = None,
        action: str = "trigger",
        dedup_key: str | None = None,
        component: str | None = None,
        group: str | None = None,
        class_type: str | None = None,
        custom_details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.connection_id = checks.text("connection_id", connection_id)
        self.summary, self.source, self.dedup_key = summary, source, dedup_key
        self.severity = checks.text("severity", severity)
        if "{" not in severity:
            checks.choice("severity", severity, _SEVERITIES)
        self.action = checks.choice("action", action, _ACTIONS)
        self.component, self.group, self.class_type = component, group, class_type
        self.custom_details = custom_details

    def notify(self, context: Context) -> None:
        connection, details = BaseHook.get_connection(self.connection_id), event_details(context)
        key = str(connection.extra_dejson.get("routing_key") or connection.password or "").strip()
        if not key:
            raise TaskFailure(
                f"Connection {self.connection_id!r} has no routing key. Give it the service's "
                "integration key as its password, or as routing_key in its extra."
            )
        mask_secret(key)
        payload = {
            "summary": str(self.summary or event_summary(details))[:_LONGEST_SUMMARY],
            "severity": checks.choice("severity", self.severity, _SEVERITIES),
            "source": self.source or details["dag_id"],
            "component": self.component,
            "group": self.group,
            "class": self.class_type,
            "custom_details": self.custom_details or details,
        }
        # One incident for each task instance or run, even if a crash repeats the callback.
        index = context["map_index"] if details["task_id"] else None
        subject = repr((details["dag_id"], details["run_id"], details["task_id"], index))
        event = {
            "routing_key": key,
            "event_action": self.action,
            "dedup_key": self.dedup_key or hashlib.sha256(subject.encode()).hexdigest(),
            "payload": {name: value for name, value in payload.items() if value is not None},
        }
        server = base_url_of(connection, "https") or _SERVER
        HttpHook().run(server.rstrip("/").removesuffix(_PATH) + _PATH, json=event)
