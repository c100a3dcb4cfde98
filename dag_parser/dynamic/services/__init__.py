"""Operators, hooks and notifiers that reach outside the task's process."""

__all__: list[str] = []
