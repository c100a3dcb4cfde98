"""Finds DAG files, and imports them in child processes. Start with `parse_files`.

`discovery` finds the files, `parser` runs each through `importing`, and `pinning` chooses the
configuration files to store. The result is one of the `records`, which `staleness` checks later.
"""
