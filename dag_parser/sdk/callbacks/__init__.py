"""Callbacks of tasks and DAGs, and the notifiers that serve as callbacks. Start at `lookup`."""
