"""Keeps one failing task, run or DAG from stopping the others. Start with `failed_passes`."""
