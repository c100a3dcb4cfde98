"""Whole runs: whether one may start (begin with `gate`), its params, and when it is late."""
