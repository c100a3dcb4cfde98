"""A worker: it claims errands, and runs them with the local executor. It decides nothing."""
