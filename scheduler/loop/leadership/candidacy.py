"""Makes this process a candidate for the lead."""

import os

from scheduler.executors.supervisor.process_identity import has_died, identify
from scheduler.executors.supervisor.protocol import HOST
from scheduler.store.db.database import Database
from scheduler.store.leadership.election import Holder, Leadership, Role, leadership


def candidate(database: Database, role: Role) -> Leadership:
    """Return this process's handle on the lead, which it has yet to acquire."""
    me = identify(os.getpid())
    return leadership(database, Holder(database.client, role, HOST, me.pid, me.born), has_died)
