"""Runs one attempt of a task, with its timeout, deferral and mapping. Start with `attempt`."""
