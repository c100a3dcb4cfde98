"""Encrypts the parts of a stored wait that may hold credentials.

Those are a deferral's trigger, its `kwargs` and its event. Text without the prefix is in clear.
"""

from collections.abc import Callable

from msgspec import structs

from dag_parser.spec.attempt import Assignment, Wait, WaitEvent, json_text, memo_of
from scheduler.errors import UserError
from scheduler.loop.state import TaskInstance
from scheduler.loop.transaction import Transaction

_PREFIX = "sealed "
UNREADABLE = (
    "what it stored is encrypted with a key that this scheduler lacks. "
    "Give every scheduler the same key in DAGBEAT_KEY."
)


def encrypted(tx: Transaction, wait: Wait) -> str:
    """Return the wait as the JSON to store, encrypted if there is a key."""

    def encrypt(text: str) -> str:
        token = not text.startswith(_PREFIX) and tx.encryptor.encrypt_if_possible(tx.conn, text)
        return _PREFIX + token if token else text

    return json_text(_converted(wait, encrypt))


def decrypted_assignment(tx: Transaction, ti: TaskInstance) -> Assignment:
    """Return the task's assignment, with its wait in clear.

    If the key is gone, the wait has no trigger, and its event reports a failure.
    """

    def decrypt(text: str) -> str:
        token = text.removeprefix(_PREFIX)
        return text if token == text else tx.encryptor.decrypt(tx.conn, token, "A deferral")

    stored = ti.assignment(tx.now)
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
