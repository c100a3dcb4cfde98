"""Frozen, typed data that crosses between users' processes and the scheduler, and its limits.

Start with `dag` for what ingest stores, and `attempt` for what a task process is told. Much of this
is stored as JSON, so a new field needs a default, and no field or tag is renamed.
"""
