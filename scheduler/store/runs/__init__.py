"""Runs (start with `dag_runs`), their callbacks and deadlines, and the history of firings."""
