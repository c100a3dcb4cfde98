"""Helps the SDK's classes check their arguments, and report mistakes at the user's own line.

Start with `checks`. `collector` gathers the DAGs and warnings that a file produces.
"""
