"""Operators, hooks and notifiers that reach outside the task's process."""
