"""Finds a folder's code, its templates and its DAG files. Start with `scanning`."""
