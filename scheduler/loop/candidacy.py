"""This process as a candidate for the lead."""

import os

from scheduler.execution.processes import identify, is_alive
from scheduler.execution.protocol import Process
from scheduler.executors.protocol import HOST as HOST
from scheduler.store.database import Database
from scheduler.store.leadership import Holder, Leadership, Role, leadership


def has_died(holder: Holder) -> bool:
    return holder.host == HOST and not is_alive(Process(holder.pid, holder.born))


def candidate(database: Database, role: Role) -> Leadership:
    me = identify(os.getpid())
    return leadership(database, Holder(database.client, role, HOST, me.pid, me.born), has_died)
