"""This process as a candidate for the lead."""

import os

from scheduler.executors.supervisor.process_identity import identify
from scheduler.executors.supervisor.protocol import HOST
from scheduler.store.db.database import Database
from scheduler.store.leadership.election import Holder, Leadership, Role, leadership


def candidate(database: Database, role: Role) -> Leadership:
    me = identify(os.getpid())
    return leadership(database, Holder(database.client, role, HOST, me.pid, me.born), has_died)
