"""Secrets: values that a task gets only if its run's principal holds the grant.

Three places judge what is secret. They differ because a false alarm costs something else in each:

- This module knows only the exact values that `Secret.get` has returned. A match changes an XCom
  or fails a task, so it never guesses. A task may well return a `page_token`.
- `spec.masking` knows those too, and also guesses from names such as `password`. A match only hides
  text from people, or stores a digest in place of a mapped element.
- `parsing.pinning.live_files` guesses from a file's name and text, without the values. A match
  keeps the file out of snapshots, so it lets placeholders such as `password: ${PASSWORD}` pass.
"""

import json
from typing import Any

from msgspec.structs import replace

from dag_parser.sdk import current
from dag_parser.sdk.definition import checks
from dag_parser.spec.attempt import Result
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.masking import SHORTEST_SECRET, mask_secret
from dag_parser.spec.task_requests import GetSecret

_read: set[str] = set()


class Secret:
    """A value that a task can read only if its run's principal holds the grant for it."""

    @staticmethod
    def get(name: str) -> str:
        """In a task, return the secret's value, which is masked in logs from then on."""
        key = checks.identifier("A secret's name", name).strip()
        if current.context is None or current.supervisor is None:
            raise DefinitionError(
                f"The secret {key!r} can be read only inside a task, where there is a principal. "
                "Move this into the task's function."
            )
        value = current.supervisor.ask(GetSecret(key))
        mask_secret(value)
        if len(value) >= SHORTEST_SECRET:
            _read.add(value)
        return value


def holds_granted_secret(data: bytes) -> bool:
    """Return whether the data contains a value that `Secret.get` has returned in this process."""
    return any(secret.encode() in data for secret in _read)


def without_secrets(result: Result) -> Result:
    """Mask those values in XComs and events, which are stored in the clear for others to read."""
    if not _read:
        return result
    xcoms = {key: _cleaned(text) for key, text in result.xcoms.items()}
    events = tuple(replace(event, extra=_cleaned(event.extra)) for event in result.events)
    return replace(result, xcoms=xcoms, events=events)


def _cleaned(text: str) -> str:
    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {clean(key): clean(item) for key, item in value.items()}
        for secret in sorted(_read, key=len, reverse=True) if isinstance(value, str) else ():
            value = value.replace(secret, "***")
        return [clean(item) for item in value] if isinstance(value, list) else value

    return json.dumps(clean(json.loads(text)), separators=(",", ":"))
