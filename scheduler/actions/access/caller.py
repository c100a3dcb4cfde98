"""Who is asking for an action. The command line and the HTTP listener each say so first."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from scheduler.errors import UserError
from scheduler.rules.access.callers import Caller

CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


class Forbidden(UserError):
    """The caller lacks the right, which another caller could have."""


def current_caller() -> Caller:
    """Return the caller. With none there are no rights, so that a forgotten check fails safe."""
    if (caller := CALLER.get()) is None:
        raise Forbidden("Nobody is known to be asking for this, so it is refused.")
    return caller


def whoami() -> str:
    """Return the caller's name, for the history and the audit log."""
    return current_caller().name


@contextmanager
def as_local_user() -> Iterator[None]:
    """Act as this process's user, an administrator since they can reach the database anyway."""
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        name = f"uid {os.getuid()}"
    token = CALLER.set(Caller(name, "admin"))
    try:
        yield
    finally:
        CALLER.reset(token)
