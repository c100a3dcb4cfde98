"""This process as a candidate for the lead."""

import os

from scheduler.executors.protocol import HOST as HOST
from scheduler.executors.supervisor.process_identity import identify, is_alive
from scheduler.executors.supervisor.protocol import Process
from scheduler.store.db.database import Database
from scheduler.store.leadership.election import Holder, Leadership, Role, leadership


def has_died(holder: Holder) -> bool:
    return holder.host == HOST and not is_alive(Process(holder.pid, holder.born))


def candidate(database: Database, role: Role) -> Leadership:
    me = identify(os.getpid())
    return leadership(database, Holder(database.client, role, HOST, me.pid, me.born), has_died)
