"""Encrypting the parts of a stored wait that may hold credentials.

Those are a deferral's trigger, its `kwargs` and its event. Text without the prefix is in clear.
"""

from collections.abc import Callable

from msgspec import structs

from dag_parser.spec.attempt import Assignment, Wait, WaitEvent, json_text, memo_of
from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.state import TaskInstance

_PREFIX = "sealed "
UNREADABLE = (
    "what it stored is encrypted with a key that this scheduler lacks. "
    "Give every scheduler the same key in DAGBEAT_KEY."
)


def sealed(p: Pass, wait: Wait) -> Wait:
    def seal(text: str) -> str:
        token = None if text.startswith(_PREFIX) else p.encryptor.encrypt_if_possible(p.conn, text)
        return _PREFIX + token if token else text

    return _converted(wait, seal)


def assignment(p: Pass, ti: TaskInstance) -> Assignment:
    """With its wait in clear. If the key is gone, the wait has no trigger and reports a failure."""

    def decrypt(text: str) -> str:
        token = text.removeprefix(_PREFIX)
        return text if token == text else p.encryptor.decrypt(p.conn, token, "A deferral")

    stored = ti.assignment(p.now)
    if (wait := stored.waited) is None:
        return stored
    try:
        wait = _converted(wait, decrypt)
    except UserError:
        memo = structs.replace(memo_of(wait), payload=None)
        wait = Wait(memo=json_text(memo), event=json_text(WaitEvent(error=UNREADABLE)))
    return structs.replace(stored, waited=wait)


def _converted(wait: Wait, convert: Callable[[str], str]) -> Wait:
    if (memo := memo_of(wait)).kwargs:
        payload = memo.payload and convert(memo.payload)
        memo = structs.replace(memo, kwargs=convert(memo.kwargs), payload=payload)
        wait = structs.replace(wait, memo=json_text(memo))
    trigger, event = (text and convert(text) for text in (wait.trigger, wait.event))
    return structs.replace(wait, trigger=trigger, event=event)
