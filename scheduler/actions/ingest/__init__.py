"""Storing what DAG files define, and the versions that result. Start with `pipeline`."""
