"""Alembic's entry point. `scheduler.store.migrate` supplies the connection and the lock."""

from alembic import context

from scheduler.store.migrate import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
