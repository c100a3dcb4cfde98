"""Decides whether attempts can be forked from a DAG file's import. Start at `import_monitor`."""
