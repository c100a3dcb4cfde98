"""The list of runs across DAGs, and the page of one run. Start with `run`."""
