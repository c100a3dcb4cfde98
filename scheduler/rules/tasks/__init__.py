"""The tasks of a run: when each may start, is retried or is cleared. Start with `progress`."""
