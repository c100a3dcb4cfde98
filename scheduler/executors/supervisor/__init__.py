"""The local executor's parts that run in the scheduler's own process."""
