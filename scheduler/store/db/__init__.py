"""The database itself, and what differs between Postgres and SQLite. Start with `schema`."""
