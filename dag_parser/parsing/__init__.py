"""Finding DAG files, and importing them in child processes."""
