"""Rotates the key that encrypts credentials, beside running schedulers.

Every process can first read with both keys. Then all switch to writing with the new one, and last
what is stored is encrypted again. Each step is committed alone, and can be repeated.
"""

import os
from contextlib import suppress
from typing import Annotated

from sqlalchemy import Connection

from dag_parser.spec.variables import KEY_VARIABLE
from scheduler.actions import leader
from scheduler.actions.access import identity
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Result
from scheduler.errors import Conflict, UserError
from scheduler.executors.supervisor.process_identity import has_died, identify
from scheduler.executors.supervisor.protocol import HOST
from scheduler.rules.reasons import short_list
from scheduler.rules.requests import RotateKey
from scheduler.store.access import key_rotation
from scheduler.store.access.key_rotation import KeyHolder
from scheduler.store.db.encryption import WAIT_PREFIX, WAIT_TOKEN, last_rotation
from scheduler.store.db.key_files import fingerprint_of


class RotatedKey(Result):
    """A finished rotation. Keys are named by their fingerprints."""

    key: str
    old_keys: Annotated[list[str], Doc("Those at hand that now open nothing stored.")]
    source: Annotated[str, Doc("`DAGBEAT_KEY`, or the key's file.")]
    old_files: list[str]
    credentials: Annotated[int, Doc("How many this call encrypted again.")]
    deferrals: int
    unreadable: Annotated[list[str], Doc("What no key at hand opens, and is left as it was.")]


def announce_keys(installation: Installation, command: str) -> None:
    """Record which keys this server has, so that a rotation waits until it has the new one."""
    database, keys = installation.database, list[str]()
    files = database.encryptor.files
    with suppress(UserError):
        keys = files.listed() + files.old()
    file = str(files.file_in_use.resolve()) if files.file_in_use else None
    process = HOST, os.getpid(), identify(os.getpid()).born
    own = KeyHolder(command, *process, tuple(map(fingerprint_of, keys)), file)
    with database.write() as conn:
        known = key_rotation.holders(conn)
        key_rotation.add_holder(conn, database.client, own, known.keys() - _running(conn, known))


def _running(conn: Connection, known: dict[str, KeyHolder]) -> set[str]:
    connected = key_rotation.connected_clients(conn)
    return {
        client
        for client, holder in known.items()
        if (not has_died(holder) if holder.host == HOST else client in connected)
    }


def rotate(installation: Installation) -> RotatedKey:
    """Move everything that is stored to a new key, or finish a rotation that was cut short."""
    database = installation.database
    encryptor, files = database.encryptor, database.encryptor.files
    with key_rotation.one_at_a_time(database):
        old, new = _keys(installation)
        if old != new:
            _refuse_if_lacking(installation, new)
            leader.ask(installation, RotateKey(new))
            with database.write() as conn:
                key_rotation.switch(conn, encryptor, old, new)
                identity.record(installation, conn, "rotate key", new, f"from {old}")
        # Once this is answered, no pass that began before the switch has a wait yet to commit.
        leader.ask(installation, RotateKey(new))
        unreadable: list[str] = []
        credentials = _move_credentials(installation, new, unreadable)
        deferrals = _move_waits(installation, new, unreadable)
        at_hand = {fingerprint_of(key) for key in files.listed() + files.old()}
        with database.write() as conn:
            if unreadable and (lacking := {*last_rotation(conn).pending} - at_hand):
                raise UserError(
                    f"The rotation is not finished: {short_list(unreadable)} may need the old key "
                    f"{min(lacking)}. Put that after the new one in {files.source}, with a comma "
                    "between, and run this again. If it is lost, remove or clear them first."
                )
            key_rotation.finish(conn)
    return {
        "key": new,
        "old_keys": sorted(at_hand - {new}),
        "source": files.source,
        "old_files": [str(path) for path in files.old_files()],
        "credentials": credentials,
        "deferrals": deferrals,
        "unreadable": unreadable,
    }


def _keys(installation: Installation) -> tuple[str, str]:
    """Return the key in use and the one to move to, which is made if the key is in a file."""
    database = installation.database
    encryptor, files = database.encryptor, database.encryptor.files
    with database.read() as conn:
        in_use, rotation = encryptor.key_in_use(conn), last_rotation(conn)
    if in_use is None:
        raise UserError(f"There is no key to rotate: neither {KEY_VARIABLE} nor {files.file}.")
    encryptor.require(in_use)
    first, *others = [fingerprint_of(key) for key in files.listed()] or [in_use]
    if first in rotation.retired:
        raise UserError(
            f"The first key in {files.source}, {first}, was replaced by an earlier rotation. "
            "Put the newest key first."
        )
    if first != in_use or rotation.pending or (others and {*others} <= {*rotation.retired}):
        return in_use, first
    if others or not files.file_in_use:
        raise UserError(
            f"The first key in {files.source} is the one in use. Make a new one with `openssl rand "
            "-base64 32`, and put it before that one, with a comma between, on every host. Restart "
            "each `serve` and `web`, and run this again."
        )
    with database.write() as conn:
        key_rotation.keep_in_use(conn, in_use)
    files.replace(encryptor.text_of(in_use))
    encryptor.require(new := fingerprint_of(files.listed()[0]))
    return in_use, new


def _refuse_if_lacking(installation: Installation, new: str) -> None:
    """Refuse while a server runs that could not read what the new key encrypts."""
    files = installation.database.encryptor.files
    file = str(files.file_in_use.resolve()) if files.file_in_use else None
    with installation.database.read() as conn:
        known = key_rotation.holders(conn)
        running = [known[client] for client in _running(conn, known)]
    lacking = sorted(
        f"`{each.command}` on {each.host} (pid {each.pid})"
        for each in running
        if new not in each.fingerprints and not (file and (each.host, each.file) == (HOST, file))
    )
    if lacking:
        keys = f"{files.file} and the key.old files beside it" if file else f"this {KEY_VARIABLE}"
        raise Conflict(
            f"The old key stays in use, as these started without the new key {new}: "
            f"{short_list(lacking, 20)}. Give each {keys}, restart it, and run this again."
        )


def _move_credentials(installation: Installation, new: str, unreadable: list[str]) -> int:
    database, count = installation.database, 0
    for column, name, token in key_rotation.credentials(database):
        moved = database.encryptor.reencrypted(token, new)
        if moved is None:
            unreadable.append(f"the {column.name} of {name!r} in {column.table.name}")
        elif moved != token:
            count += 1
            with database.write() as conn:  # one row at a time, so that it deadlocks with nobody
                key_rotation.replace(conn, column, name, token, moved)
    return count


def _move_waits(installation: Installation, new: str, unreadable: list[str]) -> int:
    """Have the leader encrypt the deferrals again, since it keeps them in its memory too."""
    database, count = installation.database, 0
    for page in key_rotation.waits(database, WAIT_PREFIX):
        stale = []
        for task, wait in page.items():
            tokens = WAIT_TOKEN.findall(wait)
            moved = [database.encryptor.reencrypted(token, new) for token in tokens]
            if None in moved:
                unreadable.append(f"a deferral of task {task[1]!r}")
            if any(after not in (None, token) for token, after in zip(tokens, moved, strict=True)):
                stale.append(task)
        if stale:
            leader.ask(installation, RotateKey(new, tuple(stale)))
            count += len(stale)
    return count
