"""Encrypts the parts of a stored wait that may hold credentials.

Those are a deferral's trigger, its `kwargs` and its event. Text without the prefix is in clear.
"""

from collections.abc import Callable

from msgspec import structs

from dag_parser.spec.attempt import Assignment, Wait, WaitEvent, json_text, memo_of
from scheduler.errors import UserError
from scheduler.loop.state import State, TaskInstance
from scheduler.loop.transaction import Transaction
from scheduler.rules.requests import RotateKey
from scheduler.store.access import key_rotation
from scheduler.store.db import schema
from scheduler.store.db.encryption import WAIT_PREFIX, WAIT_TOKEN

UNREADABLE = (
    "what it stored is encrypted with a key that this scheduler lacks. "
    "Give every scheduler the same key in DAGBEAT_KEY."
)


def encrypted(tx: Transaction, wait: Wait) -> str:
    """Return the wait as the JSON to store, encrypted if there is a key."""

    def encrypt(text: str) -> str:
        token = not text.startswith(WAIT_PREFIX) and tx.encryptor.encrypt_if_possible(tx.conn, text)
        return WAIT_PREFIX + token if token else text

    return json_text(_converted(wait, encrypt))


def decrypted_assignment(tx: Transaction, ti: TaskInstance) -> Assignment:
    """Return the task's assignment, with its wait in clear.

    If the key is gone, the wait has no trigger, and its event reports a failure.
    """

    def decrypt(text: str) -> str:
        token = text.removeprefix(WAIT_PREFIX)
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


def same_under_any_key(wait: str) -> str:
    """Return a stored wait with only those parts of its tokens that a rotation leaves alone."""
    return WAIT_TOKEN.sub(lambda token: f"{token[0][:12]}{len(token[0])}", wait)


def without_tokens(text: str) -> str:
    """Remove the encrypted parts from a copy of a wait, since no rotation would find them."""
    return WAIT_TOKEN.sub("", text)


def rotate(tx: Transaction, state: State, request: RotateKey) -> None:
    """Encrypt these tasks' waits with the new key, in the database and in memory."""
    encryptor, new = tx.encryptor, request.fingerprint
    if not encryptor.has(new):
        raise UserError(
            f"The scheduler lacks the new key {new}, as it is not in its {encryptor.files.source}. "
            "Give it both keys, restart it, and run this again."
        )
    stored = key_rotation.waits_of(tx.conn, [*request.tasks]) if request.tasks else {}
    moved = {}
    for (number, task_id, map_index), wait in stored.items():
        name, task = (task_id, map_index), None
        if run := state.runs.get(number):
            task = run.progress.find(*name) or run.progress.dormant.get(name)
        if own := task.wait if task else wait:
            text = WAIT_TOKEN.sub(lambda old: encryptor.reencrypted(old[0], new) or old[0], own)
            moved[number, *name] = task, text
    for (number, task_id, map_index), (task, text) in moved.items():
        if task:
            task.wait = text
        row = {"run": number, "task_id": task_id, "map_index": map_index, "wait": text}
        tx.changes.update(schema.tasks, row)


def _converted(wait: Wait, convert: Callable[[str], str]) -> Wait:
    if (memo := memo_of(wait)).kwargs:
        payload = memo.payload and convert(memo.payload)
        memo = structs.replace(memo, kwargs=convert(memo.kwargs), payload=payload)
        wait = structs.replace(wait, memo=json_text(memo))
    trigger, event = (text and convert(text) for text in (wait.trigger, wait.event))
    return structs.replace(wait, trigger=trigger, event=event)
