"""Runs (start with `dag_runs`), their callbacks and deadlines, and the history of firings.

Runs are deleted by `delete_runs` in `scheduler.store.pruning`.
"""
